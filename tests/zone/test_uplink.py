"""The host keeps its addresses, routes and rules, whatever is done with the gateway."""

import json

import pytest
from zone_rig import start_pod

from harness.checks import eventually, expect_answers, expect_no_answer
from harness.places import OTHER_PORT, PORT, PROTOCOLS, Target
from harness.services import NODE_PORT
from lab import steps
from lab.cluster import layout

default_and_shared = pytest.mark.parametrize("mode", ["routed", "shared"])
OWN_ROUTES = """
    ip route add 198.18.0.0/24 via 172.19.0.1 mtu 1300 metric 7
    ip route add 198.18.1.0/24 via 172.19.0.1 table 30
    ip route add 2001:db8:18::/64 via fd00:19::1
"""


def configuration(node, link):
    """The host's own addresses and routes on that link."""

    def listing(*words):
        return json.loads(node.run("ip", "--json", *words, "dev", link))

    addresses = [
        (each["local"], each["prefixlen"])
        for found in listing("address", "show", "scope", "global")
        for each in found["addr_info"]
        if each and each.get("metric") != 176
    ]
    routes = [
        route
        for family in ("-4", "-6")
        for route in listing(family, "route", "show", "table", "all")
        if route.get("protocol") not in ("kernel", "176")
    ]
    return sorted(addresses), sorted(routes, key=str)


def links(node):
    return {link["ifname"] for link in json.loads(node.run("ip", "--json", "link"))}


def wait_for_mode(node, mode):
    def has_mode():
        annotations = node.lab.api.get(node.path)["metadata"]["annotations"]
        return json.loads(annotations["k8s.ovn.org/l3-gateway-config"])["default"]["mode"] == mode

    steps.wait_for(f"the mode {mode}", has_mode, 60)
    node.wait_until_ready()


def expect_network(make, node, far, outside, world):
    pod = start_pod(make, "pod", node)
    expect_answers(outside, node.targets(), node)
    expect_answers(pod, far.targets(), far, source=pod)
    expect_answers(pod, world, outside, source=node)
    expect_answers(outside, make.load_balancer(pod).targets(NODE_PORT, via=node), pod)


def test_the_default_mode_does_not_touch_the_nic(make, node, far, outside, world):
    def nic():
        settings = "cd /proc/sys/net; grep -r . ipv4/conf/eth0 | grep -v 'forward\\|redirects'"
        return configuration(node, "eth0"), node.sh(f"ip -details link show eth0; {settings}")

    node.sh(OWN_ROUTES)
    before = nic()
    node.start_agent()
    expect_network(make, node, far, outside, world)
    assert nic() == before
    assert "eth0" not in node.run("ovs-vsctl", "show")


def test_a_nic_gets_everything_back_when_another_or_none_is_to_be_the_uplink(node, outside):
    node.sh(OWN_ROUTES)
    before = {link: configuration(node, link) for link in ("eth0", "eth1")}
    node.start_agent("shared")
    assert configuration(node, "breth0") == before["eth0"]

    node.start_agent("shared", "--gateway-interface=eth1")
    assert configuration(node, "eth0") == before["eth0"]
    assert configuration(node, "breth1") == before["eth1"]
    expect_answers(outside, node.targets(), node)

    # The first release turned IPv6 off on the NIC that it took.
    node.run("sysctl", "net.ipv6.conf.eth1.disable_ipv6=1")
    # A next hop for eth1 is left over, and must not stop an agent whose uplink is eth0.
    node.start_agent("routed", f"--gateway-nexthop={outside.address(layout.IPV4, 1)}")
    assert {link: configuration(node, link) for link in before} == before
    assert not {"breth0", "breth1"} & links(node)
    expect_answers(outside, node.targets(), node)


def test_a_deleted_bridge_loses_nothing(make, node, far, outside, world):
    def expect_whole(_):
        assert configuration(node, "breth0") == before

    node.sh(OWN_ROUTES)
    before = configuration(node, "eth0")
    node.start_agent("shared")
    for damage in ("ovs-vsctl del-br breth0", "ip link set breth0 down"):
        node.sh(damage)
        eventually(expect_whole, damage)

    # As if an agent had been killed after it had put back one address.
    node.stop_agent()
    node.sh("""ovs-vsctl del-br breth0
        mv /run/ovenbird/uplink.json /run/ovenbird/uplink.json.restoring
        ip address add 172.19.0.2/24 dev eth0""")
    node.start_agent("shared")
    expect_whole(0)
    expect_network(make, node, far, outside, world)


@default_and_shared
def test_a_floating_address_works_until_its_owner_removes_it(make, node, far, outside, mode):
    floating = {"172.19.0.77": 32, "fd00:19::77": 128}
    node.run("ip", "address", "add", "172.19.0.76/32", "dev", "eth0")
    node.start_agent(mode)
    node.run("ip", "address", "delete", "172.19.0.76/32", "dev", "eth0")
    service = make.service(far, type="NodePort")
    for address, length in floating.items():
        node.run("ip", "address", "add", f"{address}/{length}", "dev", "eth0")
        own = [Target(address, PORT, protocol) for protocol in PROTOCOLS]
        entries = [Target(address, p["nodePort"], p["protocol"]) for p in service.spec["ports"]]
        expect_answers(outside, own, node)
        expect_answers(outside, entries, far)
        # Only an IPv4 address is heard through a bridge.
        wait_for_mode(node, mode if length == 32 else "routed")
        node.run("ip", "address", "delete", f"{address}/{length}", "dev", "eth0")
        assert address not in node.run("ip", "address")
        expect_no_answer(outside, own + entries, control=node)


@default_and_shared
def test_a_lease_that_comes_later_expires(node, outside, mode):
    node.start_agent(mode)
    node.sh("ip address add 172.19.0.78/24 dev eth0 valid_lft 600 preferred_lft 600")
    wait_for_mode(node, "routed")
    expect_answers(outside, [Target("172.19.0.78", PORT, "TCP"), *node.targets()], node)
    node.sh("ip address change 172.19.0.78/24 dev eth0 valid_lft 1 preferred_lft 1")
    steps.wait_for("the lease to end", lambda: "172.19.0.78" not in node.run("ip", "address"), 30)
    expect_answers(outside, node.targets(), node)


@default_and_shared
def test_a_rule_that_names_the_nic_holds(make, node, far, outside, world, mode):
    node.start_agent(mode)
    rule = f"type filter hook input priority 0; iifname eth0 th dport {OTHER_PORT} drop"
    unrelated = "chain other { iifname breth0 accept; }"
    node.run("nft", f"table inet mine {{ chain input {{ {rule}; }}; {unrelated}; }}")
    wait_for_mode(node, "routed")
    expect_no_answer(outside, node.targets(OTHER_PORT), control=node)
    if mode == "shared":
        [warning] = steps.wait_for("an Event", lambda: node.warnings("GatewayModeChanged"), 30)
        assert "eth0 is named in the nftables table inet mine" in warning
        node.start_agent(mode)  # it has pods by now, so it is not refused
        wait_for_mode(node, "routed")
    expect_network(make, node, far, outside, world)


def test_a_further_address_stays_where_its_owner_put_it_across_a_restart(node):
    node.start_agent("shared")
    node.sh("ip address add 172.19.0.79/24 dev eth0")
    wait_for_mode(node, "routed")
    node.start_agent("shared")
    assert "breth0" not in links(node)
    node.sh("ip address delete 172.19.0.79/24 dev eth0")
    assert ("172.19.0.2", 24) in configuration(node, "eth0")[0]


def move_to(bridge):
    return f"""
        ip link set {bridge} up
        ip address flush dev eth0 scope global
        ip address add 172.19.0.2/24 dev {bridge} valid_lft 900 preferred_lft 900
        ip address add fd00:19::2/64 dev {bridge} nodad
        ip route replace default via 172.19.0.1 dev {bridge}
        ip route replace default via fd00:19::1 dev {bridge}
    """


def test_the_hosts_own_open_vswitch_bridge_is_used_as_it_is(make, node, far, outside, world):
    def bridge():
        columns = "--columns=_uuid,name,other_config,external_ids,datapath_type"
        rows = node.run("ovs-vsctl", columns, "list", "Bridge", "br-ex")
        return rows, node.run("ovs-vsctl", "list", "Port", "eth0"), configuration(node, "br-ex")

    kind = "netdev" if "userspace" in node.sh("cat /lab/datapath") else "system"
    mac = node.sh("cat /sys/class/net/eth0/address").strip()
    settings = f"datapath_type={kind} other_config:hwaddr={mac}"
    node.sh(f"ovs-vsctl add-br br-ex -- set Bridge br-ex {settings}")
    # With the user-space datapath, the kernel sees each frame on the NIC too.
    rule = "type filter hook prerouting priority -500; iifname eth0 drop"
    node.run("nft", f"table inet mine {{ chain duplicates {{ {rule}; }}; }}")
    node.sh("ovs-vsctl add-port br-ex eth0" + move_to("br-ex"))
    before = bridge()
    node.start_agent("shared")
    wait_for_mode(node, "shared")
    expect_network(make, node, far, outside, world)
    assert bridge() == before
    assert "dynamic" in node.run("ip", "-4", "address", "show", "br-ex")

    node.start_agent()
    assert bridge() == before
    assert "169.254.169" not in node.run("ip", "address", "show", "br-ex")
    assert "PERMANENT" not in node.run("ip", "neighbour", "show", "dev", "br-ex")
    assert node.sh("ovs-ofctl --no-stats dump-flows br-ex").split() == [
        "priority=0",
        "actions=NORMAL",
    ]
    expect_network(make, node, far, outside, world)


def test_a_linux_bridge_is_used_as_it_is(make, node, far, outside, world):
    node.sh("ip link add br0 type bridge; ip link set eth0 master br0" + move_to("br0"))
    before = configuration(node, "br0")
    node.start_agent("shared")
    expect_network(make, node, far, outside, world)
    assert configuration(node, "br0") == before


def test_the_pods_mtu_follows_the_link(make, node):
    node.start_agent()
    assert f"mtu {layout.POD_MTU} " in start_pod(make, "pod", node).ip("link", "show", "eth0")
    node.run("ip", "link", "set", "eth0", "mtu", "1450")
    steps.wait_for("a new start", lambda: node.log().count("ready for pods") == 2, 60)
    assert "mtu 1350 " in start_pod(make, "pod", node).ip("link", "show", "eth0")
