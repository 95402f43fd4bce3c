"""Other programs on the host, and those outside that ask about it."""

import http.client
import json
import socket
import struct
import subprocess
from contextlib import closing

import pytest
from zone_rig import start_pod

from harness.checks import eventually, expect_answers, expect_no_answer
from harness.egress import free_address
from harness.places import Target
from harness.services import NODE_PORT
from harness.tracing import ovenbird
from lab import apt, steps
from lab.cluster import hosts, layout, netns

CONFLIST = "/etc/cni/net.d/10-ovenbird.conflist"


def findings(node):
    nodes = json.loads(ovenbird("status", "-o", "json").stdout)["nodes"]
    [own] = [each for each in nodes if each["name"] == node.name]
    return {each["reason"]: each["message"] for each in own.get("findings", [])}


def test_a_load_balancer_is_answered_as_kube_proxy_would(cluster, make, node, outside):
    def expect(port, path, status, **fields):
        def attempt(timeout):
            for family in node.families:
                with closing(http.client.HTTPConnection("node")) as connection:
                    target = Target(node.address(family), port, "TCP")
                    connection.sock = outside.connect(target, timeout).socket
                    connection.request("GET", path)
                    response = connection.getresponse()
                    body = json.load(response)
                assert (response.status, {key: body[key] for key in fields}) == (status, fields)

        eventually(attempt, f"{path} on port {port}")

    node.start_agent()
    service = make.load_balancer(start_pod(make, "pod", node), externalTrafficPolicy="Local")
    own_port = service.spec["healthCheckNodePort"]
    expect(10256, "/healthz", 200, healthy=True, nodeEligible=True)
    expect(own_port, "/", 200, serviceProxyHealthy=True, localEndpoints=1)

    make.callback(cluster.api.patch, node.path, {"spec": {"taints": None}})
    taint = {"key": "ToBeDeletedByClusterAutoscaler", "effect": "NoSchedule"}
    cluster.api.patch(node.path, {"spec": {"taints": [taint]}})
    expect(10256, "/healthz", 503, healthy=True, nodeEligible=False)
    expect(10256, "/livez", 200, healthy=True)

    # The script that would start it again is stopped first.
    vswitchd = node.sh("cat /run/openvswitch/ovs-vswitchd.pid").strip()
    node.sh(f"kill -STOP $(ps -o ppid= -p {vswitchd}); kill -KILL {vswitchd}")
    expect(10256, "/livez", 503, healthy=False)
    expect(own_port, "/", 503, serviceProxyHealthy=False, localEndpoints=1)


def test_a_chained_plugin_stays_and_a_damaged_list_is_replaced(node):
    node.start_agent()
    plain = node.run("cat", CONFLIST)
    config = json.loads(plain)
    config["plugins"].append({"type": "istio-cni", "exclude_namespaces": ["kube-system"]})
    chained = json.dumps(config, indent=2)
    for before, after in ((chained, chained), (chained[:-9], plain)):
        node.run("tee", CONFLIST, stdin=before)
        node.start_agent()
        steps.wait_for("the list", lambda after=after: node.run("cat", CONFLIST) == after, 30)


@pytest.mark.parametrize("program", ["iptables-nft", "iptables-legacy"])
def test_a_firewall_that_does_not_forward_is_named_with_its_cure(make, node, far, outside, program):
    world = outside.world(layout.IPV4)
    node.sh(f"""{program} -P FORWARD DROP
        {program} -A FORWARD -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT""")
    node.start_agent()
    pod = start_pod(make, "pod", node)
    expect_no_answer(pod, world, control=node)
    [warning] = steps.wait_for("an Event", lambda: node.warnings("ForwardingBlocked"), 30)
    assert "the policy of the chain FORWARD" in warning
    assert findings(node) == {"ForwardingBlocked": warning}
    assert "iptables -I FORWARD -i ovn-k8s-mp0 -j ACCEPT" in ovenbird("status").stdout

    for link in ("ovn-k8s-mp0", "ovenbird-gw"):
        assert link in warning
        node.sh(f"for way in i o; do {program} -I FORWARD -$way {link} -j ACCEPT; done")
    assert not findings(node)
    expect_answers(pod, world, outside)
    expect_answers(pod, far.targets(), far)


def test_kube_proxy_is_noticed(node):
    node.start_agent()
    assert not findings(node)
    for add, remove in {
        "nft add table ip kube-proxy": "nft delete table ip kube-proxy",
        "iptables-nft -t nat -N KUBE-SERVICES": "iptables-nft -t nat -X KUBE-SERVICES",
        "iptables-legacy -t nat -N KUBE-SERVICES": "true",
    }.items():
        node.sh(add)
        assert list(findings(node)) == ["KubeProxyFound"]
        steps.wait_for("an Event", lambda: node.warnings("KubeProxyFound"), 30)
        node.sh(remove)


def advertise(router, link, lifetime):
    """A router advertisement with no options."""
    raw = (socket.AF_INET6, socket.SOCK_RAW, socket.IPPROTO_ICMPV6)
    with closing(netns.open_socket(router.namespace, *raw)) as sock:
        sock.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_MULTICAST_HOPS, 255)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, link.encode())
        sock.sendto(struct.pack("!BBHBBHII", 134, 0, 0, 64, 0, lifetime, 0, 0), ("ff02::1", 0))


def test_router_advertisements_still_count_once_the_host_forwards(node, outside):
    def has_route(lifetime):
        advertise(outside, "eth1", lifetime)
        return "proto ra" in node.run("ip", "-6", "route", "show", "default")

    node.run("sysctl", "net.ipv6.conf.all.forwarding=0", "net.ipv6.conf.eth0.accept_ra=0")
    steps.wait_for("the route", lambda: has_route(600), 30)
    node.start_agent()
    assert "proto ra" in node.run("ip", "-6", "route", "show", "default")
    steps.wait_for("the route to be withdrawn", lambda: not has_route(0), 30)
    wanted = {"all.forwarding": "1", "eth0.accept_ra": "0", "ovn-k8s-mp0.accept_ra": "0"}
    wanted["default.accept_ra"] = "1"
    assert {name: node.sh(f"sysctl -n net.ipv6.conf.{name}").strip() for name in wanted} == wanted


def test_a_udp_flow_that_began_while_our_table_was_gone_is_translated(make, node, far, outside):
    node.start_agent()
    entries = make.load_balancer(far).targets(NODE_PORT, via=node)
    expect_answers(outside, entries, far)
    entry = next(each for each in entries if each.protocol == "UDP")
    own = "table inet own { chain c { type filter hook input priority 0; ct state new; }; }"
    with closing(outside.connect(entry, 1)) as flow:
        with node.agent_paused():
            node.run("nft", f"flush ruleset; {own}")
            with pytest.raises(ConnectionRefusedError):
                flow.ask()
        assert eventually(lambda _: flow.ask()).who == far.name


def test_the_hosts_older_nft_can_list_our_tables(make, node, far, outside):
    """That of Debian 12 is 1.0.6, which crashes on some of what the image's 1.1 can write."""
    apt.install("the tests", ["nftables"])
    node.start_agent("shared")
    make.load_balancer(far, externalTrafficPolicy="Local", loadBalancerSourceRanges=["10.0.0.0/8"])
    make.assignable(node)
    address = free_address(layout.IPV4, 1)
    make.egress_ip(address)
    expect_answers(
        start_pod(make, "pod", node), outside.world(layout.IPV4), outside, source=address
    )
    node.run("ovs-appctl", "bridge/reconnect", "breth0")
    steps.wait_for("the hold", lambda: "ovenbird_outage" in node.run("nft", "list", "tables"), 30)
    listing = steps.output(*hosts.network_command(node.name, "nft", "list", "ruleset"))
    assert address in listing and "ovenbird_outage" in listing


def test_the_charts_open_vswitch_leaves_the_hosts_alone(node):
    node.boot("idle")
    node.sh("""mkdir -p /run/openvswitch
        ovsdb-tool create /run/host.db /usr/share/openvswitch/vswitch.ovsschema
        ovsdb-server /run/host.db --remote=punix:/run/openvswitch/db.sock --pidfile --detach
        ovs-vsctl --no-wait init -- set Open_vSwitch . external_ids:system-id=own""")
    command = hosts.command(node.name, "ovenbird-daemon", "switch", "userspace")
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as daemon:
        try:
            assert "the host runs its own ovsdb-server" in daemon.stderr.readline()
            assert node.sh("ovs-vsctl get Open_vSwitch . external_ids:system-id") == "own\n"
            assert "ovs-vswitchd" not in node.run("ps", "-e")
        finally:
            node.power_off()


def test_a_nic_is_not_lent_to_an_open_vswitch_that_would_seize_it_at_boot(node):
    node.sh("ovs-vsctl set Open_vSwitch . external_ids:rundir=/run/openvswitch")
    assert "--delete-transient-ports" in node.refusal("shared")
    node.sh("echo OVS_CTL_OPTS=--delete-transient-ports >>/etc/default/openvswitch-switch")
    node.start_agent("shared")
