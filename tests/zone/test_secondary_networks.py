"""Pods on secondary networks, with real packets. The test calls the plugin, as Multus does too."""

import json
import re
import socket

import pytest
from zone_rig import start_pod

from harness import networks
from harness.checks import eventually, expect_answers, expect_no_answer
from harness.cluster import NAMESPACE, Factory
from harness.networks import Interface, asking, cudn, definition, multi_policy, udn
from harness.places import OTHER_PORT, PORT, PROTOCOLS, Target
from harness.recording import flows
from harness.runtime import Sandbox
from harness.tracing import answer_of, roles
from harness.zone import Zone
from lab import steps
from lab.cluster import layout, netns

BOTH = ["10.90.0.0/24", "fd00:90::/64"]
SPARE = "--physical-networks=office:eth1"
UNCONFIGURE = "ip address flush eth1; ip link set eth1 down"


@pytest.fixture
def define(cluster, make):
    return lambda item: networks.create(cluster.api, make, item)


def join(make, name, node, *asked, **more):
    return start_pod(make, name, node, annotations=asking(*asked), **more)


def trace(client, server, *flags, port=PORT):
    ends = [f"pod/{box.pod.metadata['namespace']}/{box.pod.name}" for box in (client, server)]
    return answer_of("trace", ends[0], f"{ends[1]}:{port}", *flags)


def secondary_rows(zone):
    owners = zone.ctl("nb", "--bare", "--columns=external_ids", "list", "Logical_Switch")
    return re.findall(r"ovenbird-owner=Network/\S+", owners)


def test_each_topology_carries_packets_and_costs_a_node_nothing_once_unused(
    cluster, make, define, node, node2
):
    node.start_agent()
    zone = Zone(cluster, node)
    empty = zone.footprint()
    define(udn("flat", "Layer2", subnets=BOTH, mtu=1300))
    define(definition("routed", "layer3", subnets="10.91.0.0/16/24,fd00:91::/48"))
    define(udn("bare", "Layer2", ipam={"mode": "Disabled"}))
    fixed = {
        "name": "bare",
        "interface": "own",
        "ips": ["10.92.0.7/24"],
        "mac": "02:00:00:00:09:07",
    }
    server = join(make, "server", node2, "flat", "routed", fixed)
    assert not secondary_rows(zone)

    client = join(make, "client", node, "flat", "routed", {"name": "bare", "ips": ["10.92.0.8/24"]})
    neighbour = join(make, "neighbour", node, "flat", "routed")
    assert client.links() == ["lo", "eth0", "net1", "net2", "net3"]
    assert "mtu 1300" in client.ip("link", "show", "net1")
    assert "02:00:00:00:09:07" in server.ip("link", "show", "own")
    for near, far in ("net1", "net1"), ("net2", "net2"), ("net3", "own"):
        there = Interface(server, far)
        expect_answers(client, there.targets(), server, source=Interface(client, near))
    for name in "net1", "net2":
        expect_answers(client, Interface(neighbour, name).targets(), neighbour)
    expect_answers(client, server.targets(), server, source=client)
    entries = json.loads(client.pod.get()["metadata"]["annotations"]["k8s.ovn.org/pod-networks"])
    assert entries[f"{NAMESPACE}/flat"]["tunnel_id"] > 0
    assert entries[f"{NAMESPACE}/routed"]["role"] == "secondary"

    assert roles(trace(client, server, "--network=flat")) == ["pod", "transit-switch", "pod"]
    routed = trace(client, server, "--network=routed")
    assert routed["verdict"] == "delivered" and roles(routed).count("cluster-router") == 2
    assert routed["seen"]["source"] == Interface(client, "net2").ips[0]
    nobody = answer_of("trace", f"pod/{NAMESPACE}/{client.pod.name}", "10.91.200.9")
    assert nobody["drop"]["cause"] == "no-route"
    listed = {each["name"]: each for each in answer_of("status")["networks"]}
    assert (listed[f"{NAMESPACE}/flat"]["pods"], listed[f"{NAMESPACE}/flat"]["nodes"]) == (3, 2)

    written = len(zone.transactions("nb"))
    node.start_agent()
    expect_answers(client, Interface(server).targets(), server)
    assert len(zone.transactions("nb")) == written

    for box in client, neighbour:
        box.destroy()
        cluster.api.delete(f"{box.pod.path}?gracePeriodSeconds=0")
    steps.wait_for("the rows to go", lambda: not secondary_rows(zone), 30)
    assert zone.footprint() == empty


def test_namespaces_share_only_what_the_cluster_gives_them(
    cluster, make, define, node, node2, new_namespace
):
    node.start_agent()
    other, subnets = new_namespace(), "10.90.0.0/24"
    define(definition("blue", "layer2", subnets=subnets))
    define(udn("green", "Layer2", subnets=[subnets]))
    define(definition("blue", "layer2", other, subnets=subnets))
    define(definition("green", "layer2", other, name=f"{NAMESPACE}_green", subnets=subnets))
    define(cudn("common", "Layer2", NAMESPACE, other, subnets=["10.93.0.0/24"]))

    def at(network, address):
        return {"name": network, "ips": [address]}

    server = join(
        make, "server", node2, at("blue", "10.90.0.20"), at("green", "10.90.0.21"), "common"
    )
    friend = join(make, "friend", node, "blue")
    blue = Interface(server).targets()
    with Factory(cluster, other) as elsewhere:
        for network, interface in ("blue", "net1"), ("green", "net2"):
            stranger = join(elsewhere, "stranger", node, at(network, "10.90.0.30"), "common")
            targets = Interface(server, interface).targets()
            expect_no_answer(stranger, targets, control=(friend, blue))
            expect_answers(stranger, Interface(server, "net3").targets(), server)
            stranger.destroy()
        intruder = elsewhere.pending_pod("intruder", node, annotations=asking(f"{NAMESPACE}/blue"))
        networks.expect_event(cluster.api, intruder, "NetworkNotAllowed", "another namespace")


def test_a_policy_holds_on_its_network_alone_and_is_named_for_its_drops(
    cluster, make, define, node, node2
):
    node.start_agent("routed", "--record-allowed=true")
    define(udn("flat", "Layer2", subnets=BOTH))
    define(udn("routed", "Layer3", subnets=[{"cidr": "10.91.0.0/16"}]))
    define(udn("bare", "Layer2", ipam={"mode": "Disabled"}))
    ports = [{"port": PORT, "protocol": each} for each in PROTOCOLS]
    peers = [
        {"podSelector": {"matchLabels": {"name": "friend"}}},
        {"ipBlock": {"cidr": "10.92.0.1/32"}},
    ]
    spec = {"podSelector": {"matchLabels": {"name": "server"}}, "policyTypes": ["Ingress"]}
    define(
        multi_policy("guard", "flat, bare", spec | {"ingress": [{"from": peers, "ports": ports}]})
    )

    def start(name, where, host):
        return join(
            make, name, where, "flat", "routed", {"name": "bare", "ips": [f"10.92.0.{host}/24"]}
        )

    friend, stranger = start("friend", node2, 1), start("stranger", node2, 2)
    server = start("server", node, 3)
    zones = node.run("ovs-vsctl", "get", "Bridge", "br-int", "external_ids")
    assert zones.count(f"ct-zone-{NAMESPACE}_{server.pod.name}") == 4
    for name in "net1", "net3":
        guarded = Interface(server, name)
        expect_answers(friend, guarded.targets(), server)
        expect_no_answer(stranger, guarded.targets(), control=(friend, guarded.targets()))
        expect_no_answer(friend, guarded.targets(OTHER_PORT), control=guarded)
        expect_answers(server, Interface(stranger, name).targets(), stranger)
    expect_answers(stranger, Interface(server, "net2").targets() + server.targets(), server)

    policy = f"MultiNetworkPolicy/{NAMESPACE}/guard"
    assert trace(stranger, server, "--network=flat")["drop"]["objects"] == [policy]
    source = f"pod/{NAMESPACE}/{stranger.pod.name}"

    def is_recorded(_):
        stranger.send(Interface(server).targets()[1:2])
        assert flows(
            "--verdict=dropped", network=f"{NAMESPACE}_flat", source=source, objects=[policy]
        )
        stranger.ask(Interface(server, "net2").targets()[0])
        assert flows("--verdict=allowed", network=f"{NAMESPACE}_routed", source=source)

    eventually(is_recorded, "the flows")

    # Deleted by force, it has lost the labels that the policy went by.
    guarded = Interface(server)
    cluster.api.delete(f"{server.pod.path}?gracePeriodSeconds=0")
    expect_no_answer(stranger, guarded.targets(), control=Interface(friend))


def map_bridge(node):
    mappings = node.run("ovs-vsctl", "get", "Open_vSwitch", ".", "external_ids:ovn-bridge-mappings")
    datapath = node.run("ovs-vsctl", "get", "Bridge", "br-int", "datapath_type").strip()
    node.sh(f"""ovs-vsctl add-br br-office -- set Bridge br-office datapath_type={datapath}
        ovs-vsctl add-port br-office eth1
        ovs-vsctl set Open . external_ids:ovn-bridge-mappings=office:br-office,{mappings}""")
    return lambda: node.sh(f"""ovs-vsctl del-br br-office
        ovs-vsctl set Open_vSwitch . external_ids:ovn-bridge-mappings={mappings}""")


def expect_nic_in_bridge(node, is_there):
    def look():
        mappings = node.run("ovs-vsctl", "get", "Open", ".", "external_ids:ovn-bridge-mappings")
        ports = node.run("ovs-vsctl", "--bare", "--columns=name", "list", "Port").split()
        return ("office:" in mappings, "eth1" in ports) == (is_there, is_there)

    steps.wait_for("the bridge to follow", look, 30)


def test_a_nic_that_the_host_uses_is_not_taken(make, define, node):
    def expect_refusal(network, cause):
        box = Sandbox(make.pending_pod("refused", node, annotations=asking(network)))
        steps.wait_for(cause, lambda: cause in box.call("ADD").body["msg"], 30)

    uses = {
        "eth0": ("true", "eth0 is the uplink"),
        "eth1": ("true", "eth1 has the address 172.20."),
        "absent": ("true", "this node has no interface absent"),
        "parent": (
            "ip link add link parent name guest type macvlan",
            "carries the interface guest",
        ),
        "member": ("ip link add br0 type bridge; ip link set member master br0", "a port of br0"),
        "bgp": ("ip route add 2001:db8::/32 via fe80::1 dev bgp", "has the route to 2001:db8::/32"),
        "dhcp": ("true", "a DHCP client listens on dhcp"),
        "theirs": ("ovs-vsctl --no-wait add-br br-x -- add-port br-x theirs", "in another bridge"),
    }
    for nic, (command, _) in uses.items():
        define(definition(nic, "localnet", physicalNetworkName=nic))
        if nic not in ("eth0", "eth1", "absent"):
            node.sh(f"ip link add name {nic} up type veth peer name {nic}-peer; {command}")
    client = netns.open_socket(node.namespace, socket.AF_PACKET, socket.SOCK_DGRAM)
    make.enter_context(client).bind(("dhcp", 0x0800))
    listed = ",".join(f"{nic}:{nic}" for nic in uses)
    node.start_agent("shared", "--cni-timeout=1", f"--physical-networks={listed}")
    # As when its network manager restarts.
    node.sh(UNCONFIGURE)
    for nic, (_, cause) in uses.items():
        expect_refusal(nic, cause)
    assert "ovn-ph-" not in node.run("ovs-vsctl", "list-br")

    node.sh("ip link add name absent type veth peer name absent-peer")
    steps.wait_for("a late NIC's bridge", lambda: node.run("ovs-vsctl", "port-to-br", "absent"), 30)


def test_a_spare_nic_is_given_back(make, node, node2, outside):
    # With the kernel's default, a host answers on any NIC for any of its addresses.
    node.sh(
        "for link in all default eth1; do echo 0 >/proc/sys/net/ipv4/conf/$link/rp_filter; done"
    )
    own = [target for target in node.targets() if target.family == layout.IPV4]
    detour = own[0].address, "dev", "eth1"
    outside.run("ip", "route", "add", *detour)
    make.callback(outside.run, "ip", "route", "delete", *detour)
    expect_answers(outside, own, node)
    node.sh(UNCONFIGURE)
    node.start_agent("routed", SPARE)
    expect_nic_in_bridge(node, True)
    expect_no_answer(outside, own, control=(node2, own))

    # The NIC may be its only way to the API server.
    node.sh("nft add table inet cut")
    node.sh(
        "nft add chain inet cut out '{ type filter hook output priority 0; tcp dport 6443 drop; }'"
    )
    node.sh(f"ip address add {node.address(layout.IPV4, 1)}/24 dev eth1")
    expect_nic_in_bridge(node, False)
    expect_answers(outside, own, node)
    node.sh(f"ip address add {node.address(layout.IPV6, 1)}/64 dev eth1")
    node.sh("nft delete table inet cut; " + UNCONFIGURE)

    for flags, is_taken in ([SPARE], True), ([], False), ([SPARE], True):
        node.start_agent("routed", *flags)
        expect_nic_in_bridge(node, is_taken)
    node.stop_agent()
    node.run("ovenbird", "clean-host", "--switch=host")
    assert "ovn-ph-" not in node.run("ovs-vsctl", "list-br")
    assert "office" not in node.run("ovs-vsctl", "get", "Open", ".", "external_ids")


def test_localnet_reaches_its_vlan_of_a_physical_network(
    cluster, make, define, node, node2, outside
):
    node.sh(UNCONFIGURE)
    node.start_agent("routed", "--cni-timeout=3")
    block = {"physicalNetworkName": "office", "subnets": ["10.94.0.0/24"]}
    vlan = {"mode": "Access", "access": {"id": 200}}
    define(cudn("plain", "Localnet", NAMESPACE, **block, excludeSubnets=["10.94.0.128/25"]))
    define(cudn("tagged", "Localnet", NAMESPACE, **block, vlan=vlan))
    early = Sandbox(make.pending_pod("early", node, annotations=asking("plain")))
    assert "office is not in the chart's networks.physical" in early.call("ADD").body["msg"]
    assert early.links() == ["lo"]

    make.callback(map_bridge(node2))
    node.start_agent("routed", SPARE)
    outside.run("ip", "address", "add", "10.94.0.200/24", "dev", "eth1")
    make.callback(outside.run, "ip", "address", "delete", "10.94.0.200/24", "dev", "eth1")
    machine = [Target("10.94.0.200", PORT, protocol) for protocol in PROTOCOLS]
    plain, tagged, peer = (
        join(make, name, where, network)
        for name, where, network in (
            ("plain", node, "plain"),
            ("a", node, "tagged"),
            ("b", node2, "tagged"),
        )
    )
    expect_answers(plain, machine, outside, source=Interface(plain))
    expect_answers(tagged, Interface(peer).targets(), peer, source=Interface(tagged))
    expect_no_answer(tagged, machine, control=(plain, machine))
    assert "mtu 1500" in plain.ip("link", "show", "net1")
    assert roles(trace(tagged, peer, "--network=tagged")) == [
        *("pod", "switch", "bridge", "underlay", "bridge", "switch", "pod")
    ]


def test_a_vlan_may_share_the_gateway_bridge(make, define, node, node2):
    for name, more in ("tagged", {"vlanID": 300}), ("untagged", {}):
        define(
            definition(
                name, "localnet", physicalNetworkName="physnet", subnets="10.95.0.0/24", **more
            )
        )

    def refusal(network):
        pod = make.pending_pod("refused", node, annotations=asking(network))
        return Sandbox(pod).call("ADD").body["msg"]

    node.start_agent("routed", "--cni-timeout=2")
    assert "has a NIC only in the gateway modes shared and local" in refusal("tagged")
    node.start_agent("shared", "--cni-timeout=2")
    assert "carries only networks with a VLAN" in refusal("untagged")
    make.callback(node2.start_agent)
    for each in node, node2:
        each.start_agent("shared")
    one, two = (join(make, "pod", where, "tagged") for where in (node, node2))
    expect_answers(one, Interface(two).targets() + two.targets(), two)


def test_multus_gets_each_interface_once(cluster, make, define, node, node2):
    node.start_agent()
    flat = definition("flat", "layer2", subnets=BOTH[0])
    foreign = definition("other", "", type="macvlan")
    for item in flat, foreign:
        define(item)
    server = join(make, "server", node2, "flat")
    route = {"name": "flat", "interface": "second", "default-route": ["10.90.0.250"]}
    alone = join(make, "alone", node, "flat", "other", route)
    networks.expect_event(cluster.api, alone.pod, "Unsupported", "net2")
    assert alone.links() == ["lo", "eth0", "net1", "second"]
    assert alone.ip("route", "show", "default").split()[:5] == [
        "default",
        "via",
        "10.90.0.250",
        "dev",
        "second",
    ]
    assert alone.call("DEL").code == 0

    make.callback(node.run, "rm", "/etc/cni/net.d/00-multus.conf")
    node.run("touch", "/etc/cni/net.d/00-multus.conf")
    box = join(make, "client", node, "flat", "other", route)

    def call(command, interface, **more):
        config = json.loads(flat["spec"]["config"]) | more
        return box.call(command, config, plugin="ovn-k8s-cni-overlay", ifname=interface)

    for interface in "net1", "second":
        assert interface not in box.links(), "Multus would refuse to go on"
        result = call("ADD", interface).body
        assert call("ADD", interface).body == result
        assert result["cniVersion"] == "0.3.1" and result["interfaces"][-1]["name"] == interface
        assert [ip["address"] for ip in result["ips"]] == [f"{Interface(box, interface).ips[0]}/24"]
        assert call("CHECK", interface, cniVersion="1.0.0", prevResult=result).code == 0
        own = Interface(box, interface)
        expect_answers(server, own.targets(), box)
    assert len(Zone(cluster, node).footprint()["veths"]) == 3
    assert call("ADD", "net9").code == 7
    assert call("ADD", "net1", netAttachDefName=f"{NAMESPACE}/another").code == 7

    assert call("DEL", "net1").code == 0
    assert box.links() == ["lo", "eth0", "second"]
    assert call("ADD", "net1").code == 0
    expect_answers(server, Interface(box).targets(), box)
    assert box.call("DEL").code == 0
    assert box.links() == ["lo"]


def test_an_address_stays_taken_while_a_sandbox_may_have_it(cluster, make, define, node, node2):
    node.start_agent()
    path = define(
        definition("one", "layer2", subnets="10.90.0.0/30", excludeSubnets="10.90.0.2/32")
    )
    first = join(make, "first", node, "one")
    assert Interface(first).ips == ["10.90.0.1"]
    node.stop_agent()
    cluster.api.delete(f"{first.pod.path}?gracePeriodSeconds=0")
    second = make.pending_pod("second", node2, annotations=asking("one"))
    make.callback(cluster.api.delete, f"{second.path}?gracePeriodSeconds=0")
    networks.expect_event(cluster.api, second, "NoAddressLeft")

    # The plugin can remove only the primary interface by itself.
    assert first.call("DEL").code == 0
    node.start_agent()
    assert first.links() == ["lo"]
    box = Sandbox(second).add()
    make.callback(box.destroy)
    assert Interface(box).ips == ["10.90.0.1"]
    cluster.api.delete(path)
    late = make.pending_pod("late", node, annotations=asking("one"))
    networks.expect_event(cluster.api, late, "NetworkNotAllowed", "being taken away")
    assert cluster.api.get(path)["metadata"]["finalizers"]


def test_pods_that_may_not_start(cluster, make, node, new_namespace):
    node.start_agent()
    malformed = Sandbox(make.pending_pod("malformed", node, annotations=asking("a@eth0")))
    reply = malformed.call("ADD")
    assert reply.code == 7 and "two interfaces would have the name eth0" in reply.body["msg"]
    primary = new_namespace({"k8s.ovn.org/primary-user-defined-network": ""})
    with Factory(cluster, primary) as labelled:
        box = Sandbox(labelled.pending_pod("pod", node))
        assert "no primary user-defined networks" in box.call("ADD").body["msg"]
    assert box.links() == malformed.links() == ["lo"]
