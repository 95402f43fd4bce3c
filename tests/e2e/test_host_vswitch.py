"""Open vSwitch run by the hosts and not the chart."""

import pytest

from harness import helm
from harness.checks import expect_answers
from harness.host_state import network_of
from harness.services import NODE_PORT
from harness.zone import Zone
from lab.cluster import chart, lifecycle

pytestmark = [pytest.mark.ovenbird, pytest.mark.once, pytest.mark.destructive]

MAPPINGS = "external_ids:ovn-bridge-mappings"
START = """
    mkdir -p /run/openvswitch
    ovsdb-tool create /run/host.db /usr/share/openvswitch/vswitch.ovsschema
    ovsdb-server /run/host.db --remote=punix:/run/openvswitch/db.sock --pidfile --detach
    ovs-vsctl --no-wait init -- set Open_vSwitch . external_ids:system-id=own-$(hostname) \\
        external_ids:ovn-bridge-mappings=theirs:br-theirs
    ovs-vswitchd --pidfile --detach
"""


@pytest.fixture
def hosts_run_it(cluster):
    zones = [Zone(cluster, node) for node in cluster.nodes]

    def reboot(*settings, script="true"):
        for node in cluster.nodes:
            lifecycle.stop_node(node.name)
        helm.upgrade(*settings)
        for pod in (pod for zone in zones for pod in zone.pods("ovs")):
            path = f"/api/v1/namespaces/{chart.NAMESPACE}/pods/{pod['metadata']['name']}"
            cluster.api.delete(f"{path}?gracePeriodSeconds=0")
        for node in cluster.nodes:
            lifecycle.start_node(node.name)
            node.run("sh", "-ec", script)
        for zone in zones:
            zone.wait_until_ready()
        lifecycle.wait_until_ready(cluster.options)

    try:
        reboot("ovs.enabled=false", script=START)
        assert not any(zone.pods("ovs") for zone in zones)
        yield zones
    finally:
        reboot()


@pytest.mark.long
def test_the_hosts_open_vswitch_carries_the_pods_and_outlasts_them(hosts_run_it, make, cluster):
    (node1, node2), outside = cluster.nodes[:2], cluster.outside
    client, far = make.pod("client", node1), make.pod("far", node2)
    service = make.load_balancer(far)
    expect_answers(client, far.targets() + service.targets(), far, source=client)
    expect_answers(outside, service.targets(NODE_PORT, via=node1), far)
    for zone in hosts_run_it:
        assert zone.column("sb", "Chassis", "name") == [f"own-{z.node}" for z in hosts_run_it]
        mappings = zone.ctl("ovs", "get", "Open_vSwitch", ".", MAPPINGS)
        assert mappings == f'"theirs:br-theirs,physnet:{zone.bridge}"'

    helm.upgrade("ovs.enabled=false", "podNetwork.uninstall=true")
    chart.wait_until_ready(cluster.options)
    for zone in hosts_run_it:
        assert zone.ctl("ovs", "list-br") == ""
        assert zone.ctl("ovs", "get", "Open_vSwitch", ".", MAPPINGS) == '"theirs:br-theirs"'
        network = network_of(zone.node)
        assert set(network["links"]) <= {"lo", "eth0", "eth1", "ovs-netdev", "ovs-system"}
        assert network["links"]["eth0"] == [zone.node.address(f) for f in cluster.families]
        assert not network["our table"] and not network["files"]
