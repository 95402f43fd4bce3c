"""Uplinks that are no bare NIC: bridges that the hosts' own managers made, a bond and a VLAN."""

import json
from contextlib import closing
from functools import partial

from installation import BRIDGED, STACKED, in_setups

from harness import checks
from harness.checks import HIDDEN
from harness.host_state import network_of
from harness.services import NODE_PORT
from lab.cluster import hosts, layout
from lab.cluster.capture import Capture
from lab.vms import uplinks


def ways_over(node, pod, other, outside, make):
    """Each way that crosses the node's uplink, as a client, a target, its server and the source."""
    service = make.service(pod, type="NodePort")
    world = [target for family in node.families for target in outside.world(family)]
    return [
        *((pod, target, other, pod) for target in other.targets()),
        *((pod, target, outside, node) for target in world),
        *((outside, target, pod, HIDDEN) for target in service.targets(NODE_PORT, via=node)),
    ]


def expect_on_link(node, nic, ways):
    def attempt(client, target, server, source, timeout):
        with closing(Capture(hosts.network(layout.SWITCH), node.switch_port(nic))) as link:
            answer = client.ask(target, timeout)
            assert answer.who == server.name
            checks.check_source(answer, client, target, source)
            assert link.wrappings(answer.token)

    for way in ways:
        checks.eventually(partial(attempt, *way), f"{way[0]} to {way[1]}")


@in_setups(*BRIDGED)
def test_a_bridge_that_the_host_made_is_used_as_it_is(cluster, places, make, setup):
    """netplan made the first node's, of Open vSwitch, and NetworkManager the second's, of Linux."""
    near, far = places["near"], places["far"]
    assert near.node.run("ovs-vsctl", "iface-to-br", "eth0").strip() == uplinks.BRIDGE
    assert f"master {uplinks.BRIDGE} " in far.node.run("ip", "link", "show", "eth0")
    for pod, other, mode in zip((near, far), (far, near), setup.modes, strict=True):
        node = pod.node
        expect_on_link(node, 0, ways_over(node, pod, other, places["outside"], make))
        annotations = cluster.api.get(node.path)["metadata"]["annotations"]
        assert json.loads(annotations["k8s.ovn.org/l3-gateway-config"])["default"]["mode"] == mode
        on_bridge = network_of(node)["links"][uplinks.BRIDGE]
        assert set(map(node.address, node.families)) <= set(on_bridge)


@in_setups(*STACKED)
def test_traffic_crosses_the_vlan(places, make):
    """The switch's port takes nothing but that VLAN's frames."""
    node = places["node2"]
    assert f"802.1Q id {uplinks.VLAN} " in node.run("ip", "-d", "link", "show", "type", "vlan")
    expect_on_link(node, 0, ways_over(node, places["far"], places["near"], places["outside"], make))


@in_setups(*STACKED)
def test_traffic_crosses_either_link_of_the_bond(places, make):
    node = places["node1"]
    ways = ways_over(node, places["near"], places["far"], places["outside"], make)
    active = node.run("cat", "/sys/class/net/bond0/bonding/active_slave").strip()
    first, second = {"eth0": (0, 2), "eth2": (2, 0)}[active]
    expect_on_link(node, first, ways)
    node.run("ip", "link", "set", active, "down")
    make.callback(node.run, "ip", "link", "set", active, "up")
    expect_on_link(node, second, ways)
