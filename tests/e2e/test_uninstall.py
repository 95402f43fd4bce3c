"""The guides to uninstalling and installing. Every pod loses its network meanwhile."""

import re

import pytest

from harness import helm, manual, networks
from harness.checks import expect_answers
from harness.egress import free_address
from harness.host_state import expect_tunnel_nic_back, network_of
from lab.cluster import chart, lifecycle, state

pytestmark = [pytest.mark.ovenbird, pytest.mark.once, pytest.mark.destructive]


@pytest.mark.long
def test_a_host_is_left_as_a_boot_would_leave_it(cluster, make, client, node1, outside):
    node1.run("ip", "link", "add", "name", "spare", "type", "veth", "peer", "name", "cable")
    helm.upgrade("networks.physical.office=spare")
    chart.wait_until_ready(cluster.options)
    make.assignable(node1)
    family = cluster.families[0]
    address = free_address(family, 1)
    make.egress_ip(address)
    expect_answers(client, outside.world(family), outside, source=address)
    network = networks.create(
        cluster.api, make, networks.udn("kept", "Layer2", ipam={"mode": "Disabled"})
    )
    networks.expect_condition(cluster.api, network, "NetworkCreated", "True")
    installed = network_of(node1)
    assert cluster.options.gateway_bridge in installed["links"]
    assert any(link.startswith("ovn-ph-") for link in installed["links"])

    try:
        manual.follow(cluster, "uninstall.md")
        cluster.api.delete(network)
        assert not networks.find(cluster.api, network)
        node1.run("ip", "link", "delete", "spare")
        left = [network_of(node) for node in cluster.nodes]
        expect_answers(outside, node1.targets(), node1)
        for node in cluster.nodes:
            lifecycle.stop_node(node.name)
            lifecycle.start_node(node.name)
        booted = [network_of(node) for node in cluster.nodes]
        installed_again = manual.follow(cluster, "install.md")
    finally:
        lifecycle.up(state.require().options)

    assert left == booted
    assert all(installed[part] != left[0][part] for part in installed)
    assert re.search(r"^E2 .* passed", installed_again, re.M)


@pytest.mark.long
@pytest.mark.openstack
def test_a_chassis_that_was_not_deleted_first_gives_its_nic_back_too(cluster, chassis):
    try:
        manual.follow(cluster, "uninstall.md")
        for node in cluster.nodes:
            expect_tunnel_nic_back(cluster, node)
    finally:
        for node in cluster.nodes:
            lifecycle.stop_node(node.name)
        lifecycle.up(state.require().options)
