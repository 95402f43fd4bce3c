"""G3 to G8, and I5's reply: pods that an EgressIP selects."""

import pytest

from harness.checks import expect_answers
from harness.egress import free_address
from harness.services import ENTRIES
from lab.cluster.capture import BARE, GENEVE

pytestmark = pytest.mark.ovenbird


@pytest.fixture
def egress_on(make, family, client, outside):
    """Gives the node an address for the pods of node1, and returns it once it works."""

    def give(node, nic=0):
        make.assignable(node)
        address = free_address(family, nic)
        make.egress_ip(address).wait_for_holders(node)
        expect_answers(client, outside.world(family), outside, source=address)
        return address

    return give


@pytest.mark.smoke
def test_G3_egress_ip_on_this_node(flow, egress_on, cluster, world, client, node1, outside):
    way = {"underlay": [BARE], "management_port": cluster.options.gateway_mode == "routed"}
    flow(client, world, who=outside, source=egress_on(node1), **way)


@pytest.mark.smoke
def test_G4_egress_ip_on_this_nodes_second_nic(flow, egress_on, world, client, node1, outside):
    address = egress_on(node1, nic=1)
    flow(client, world, who=outside, source=address, management_port=True, second_nic=node1)


@pytest.mark.gateway("shared")
@pytest.mark.parametrize("nic", [0, 1])
def test_G5_to_a_node_by_the_gateway_router(flow, egress_on, client, node1, node2, nic):
    egress_on(node1, nic)
    flow(client, node2.targets(), who=node2, source=node1, underlay=[BARE])


@pytest.mark.gateway("routed", "local")
@pytest.mark.parametrize("nic", [0, 1])
def test_G6_to_a_node_by_the_host(flow, egress_on, client, node1, node2, nic):
    egress_on(node1, nic)
    flow(client, node2.targets(), who=node2, source=node1, underlay=[BARE], management_port=True)


@pytest.mark.smoke
def test_G7_egress_ip_on_another_node(flow, egress_on, cluster, world, client, node2, outside):
    way = {
        "underlay": [GENEVE],
        "management_port": cluster.options.gateway_mode == "routed" and node2,
    }
    flow(client, world, who=outside, source=egress_on(node2), **way)


@pytest.mark.smoke
def test_G8_egress_ip_on_another_nodes_second_nic(flow, egress_on, world, client, node2, outside):
    way = {"underlay": [GENEVE], "management_port": node2, "second_nic": node2}
    flow(client, world, who=outside, source=egress_on(node2, nic=1), **way)


@pytest.mark.parametrize(("holder", "nic"), [("node1", 0), ("node1", 1), ("node2", 0)])
def test_I5_I6_replies_keep_their_way(
    flow, egress_on, service_of, place, cluster, outside, node1, near, holder, nic
):
    egress_on(place(holder), nic)
    targets = service_of(near, externalTrafficPolicy="Local").targets(*ENTRIES, via=node1)
    way = {"underlay": [BARE], "management_port": cluster.options.gateway_mode != "shared"}
    flow(outside, targets, who=near, source=outside, **way)


def test_the_cluster_sees_the_pods_own_address(egress_on, service_of, client, far, node1, node2):
    egress_on(node2)
    expect_answers(client, far.targets() + service_of(far).targets(), far, source=client)
    expect_answers(client, node1.targets(), node1, source=client)


@pytest.mark.parametrize("via", ["node1", "node2"])
def test_selected_pods_still_serve(egress_on, service_of, place, near, far, node2, outside, via):
    egress_on(node2)
    expect_answers(far, near.targets(), near)
    expect_answers(place(via), service_of(near).targets(), near)
    expect_answers(outside, service_of(near).targets(*ENTRIES, via=place(via)), near)
