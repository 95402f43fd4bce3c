"""An egress IP that the host holds never looks like the node's own address."""

import json

import pytest
from zone_rig import start_pod

from harness.checks import expect_answers
from harness.egress import free_address, who_answers_for
from lab import steps
from lab.cluster import layout


def listed(node, family):
    """In the kernel's order. A kubelet without --node-ip takes the first."""
    show = ("address", "show", "eth0", "scope", "global")
    links = json.loads(node.run("ip", "--json", f"-{family.version}", *show))
    return [each["local"] for link in links for each in link["addr_info"] if each]


@pytest.fixture
def hold(make, node, outside):
    def in_family(family):
        node.start_agent()
        make.assignable(node)
        address = free_address(family)
        egress = make.egress_ip(address)
        pod = start_pod(make, "pod", node)
        expect_answers(pod, outside.world(family), outside, source=address)
        return egress, address

    return in_family


def test_an_ipv4_one_stays_behind_an_address_that_comes_anew(node, hold):
    _, address = hold(layout.IPV4)
    own = node.address(layout.IPV4)
    assert listed(node, layout.IPV4) == [own, address]

    # So that there is no moment without an address of the host's.
    node.sh(f"ip address add {own}/23 dev eth0; ip address delete {own}/24 dev eth0")
    steps.wait_for("the order", lambda: listed(node, layout.IPV4) == [own, address], 30)

    node.sh(f"ip address delete {own}/23 dev eth0")
    steps.wait_for("no address to be left", lambda: not listed(node, layout.IPV4), 30)


def test_an_ipv6_one_is_answered_for_but_not_listed(node, outside, hold):
    def proxied():
        return {each["dst"] for each in json.loads(node.sh("ip --json -6 neighbor show proxy"))}

    node.sh("ip -6 neighbor add proxy fd00:19::77 dev eth0")
    egress, address = hold(layout.IPV6)
    assert listed(node, layout.IPV6) == [node.address(layout.IPV6)]
    assert proxied() == {"fd00:19::77", address}
    # A router checks on what it knows by unicast.
    outside.run("ip", "neighbor", "change", address, "dev", "eth0", "nud", "probe")
    known = ("ip", "neighbor", "show", address)
    steps.wait_for("the probe's answer", lambda: "REACHABLE" in outside.run(*known), 30)

    node.sh("sysctl net.ipv6.conf.eth0.forwarding=0")
    node.start_agent()
    steps.wait_for("the NIC to have it", lambda: address in listed(node, layout.IPV6), 30)
    steps.wait_for("its answer", lambda: who_answers_for(outside, [node], address), 30)

    egress.delete()
    steps.wait_for("it to go", lambda: f"{address}/" not in node.run("ip", "address"), 30)
    assert proxied() == {"fd00:19::77"}
