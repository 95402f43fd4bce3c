"""Nodes with DHCP, a network manager, a resolver, keepalived and a firewall, as servers have.

The first has systemd-networkd and ufw, and the second NetworkManager and firewalld. The tests tell
one story, from the install to the uninstall, and the hosts have to be well after each.
"""

import json
from contextlib import ExitStack

import pytest

from harness import helm, manual
from harness.checks import eventually, expect_answers, expect_no_answer
from harness.egress import free_address
from harness.host_state import network_of
from harness.places import OTHER_PORT, PORT, Target
from harness.services import NODE_PORT
from harness.tracing import ovenbird
from harness.zone import Zone
from lab import steps
from lab.cluster import chart, kube, layout, lifecycle

pytestmark = [pytest.mark.ovenbird, pytest.mark.managed_hosts]

FLOATING = "172.19.0.77"
PRIORITY = """sed -i 's/priority {old}$/priority {new}/' /etc/keepalived/keepalived.conf
    kill -HUP $(cat /run/keepalived.pid)"""
FIREWALLS = ("ufw", "firewalld")
CHECK_PORT = 7090
OPEN_TEST_PORTS = (
    f"ufw allow in on eth0 to any port {PORT}; ufw allow {CHECK_PORT}",
    f"firewall-cmd --permanent --add-port={{{PORT},{CHECK_PORT}}}/{{tcp,udp}}\n"
    "firewall-cmd --reload",
)


def documented(firewall):
    """The commands that the manual gives."""
    blocks = manual.blocks(manual.GUIDES / "install.md")
    [script] = [block.script for block in blocks if block.script.startswith(f"# {firewall}\n")]
    return script


def addresses(node):
    [link] = json.loads(node.run("ip", "--json", "-4", "address", "show", "eth0"))
    return {each["local"]: each for each in link["addr_info"]}


def expect_well(cluster):
    """Each host has a lease that is being renewed, its DNS and its rules. One has the VIP."""

    def expect_lease(node):
        def left():
            return addresses(node)[node.address(layout.IPV4)]["valid_life_time"]

        def is_renewed():
            seen.append(left())
            return seen[-1] > seen[-2]

        seen = [steps.wait_for(f"the address of {node}", left, 60)]
        assert seen[0] <= 120
        steps.wait_for(f"{node} to renew its lease", is_renewed, 120)
        assert layout.IPV4.outside in node.run("resolvectl", "query", "--cache=no", "outside.test")

    def has_one_holder(_):
        assert [node for node in cluster.nodes if FLOATING in addresses(node)] == cluster.nodes[:1]

    steps.parallel(*(lambda node=node: expect_lease(node) for node in cluster.nodes))
    eventually(has_one_holder)
    for node in cluster.nodes:
        node.serve()
        expect_answers(cluster.outside, node.targets(), node)
        for target in node.targets(OTHER_PORT):
            with pytest.raises(OSError):
                cluster.outside.ask(target, 1)


def expect_pods(cluster, make):
    (node1, node2), outside = cluster.nodes[:2], cluster.outside
    near, far = make.pod("near", node1), make.pod("far", node2)
    service = make.load_balancer(far)
    expect_answers(near, far.targets() + service.targets(), far, source=near)
    for pod in (near, far):
        expect_answers(pod, outside.world(layout.IPV4), outside, source=pod.node)
        expect_answers(outside, service.targets(NODE_PORT, via=pod.node), far)
    return near, far


@pytest.fixture(autouse=True)
def hosts_stay_well(cluster, node1, node2, outside):
    yield
    expect_well(cluster)


def test_the_firewalls_are_named_and_the_manual_cures_them(cluster, make):
    status = json.loads(ovenbird("status", "-o", "json").stdout)
    found = [[each["message"] for each in node["findings"]] for node in status["nodes"]]
    assert "chain FORWARD" in found[0][0]
    assert "table inet firewalld" in found[1][0]
    for node, firewall, more in zip(cluster.nodes, FIREWALLS, OPEN_TEST_PORTS, strict=True):
        node.run("bash", "-ec", documented(firewall) + more)
    assert "findings" not in ovenbird("status", "-o", "json").stdout
    expect_pods(cluster, make)
    done = ovenbird("check", f"--port={CHECK_PORT}")
    assert done.returncode == 0, done.stdout


def test_node_ports_follow_keepaliveds_address(cluster, make, node1, node2, outside):
    _, far = expect_pods(cluster, make)
    ports = make.load_balancer(far).spec["ports"]
    entries = [Target(FLOATING, port["nodePort"], port["protocol"]) for port in ports]
    own = [Target(FLOATING, PORT, "TCP")]
    expect_answers(outside, entries, far)
    expect_answers(outside, own, node1)
    with ExitStack() as stack:
        node1.run("sh", "-ec", PRIORITY.format(old=248, new=1))
        stack.callback(node1.run, "sh", "-ec", PRIORITY.format(old=1, new=248))
        steps.wait_for("the other node to take it", lambda: FLOATING in addresses(node2), 30)
        expect_answers(outside, own, node2)
        assert FLOATING not in node1.run("ip", "address")
        expect_answers(outside, entries, far)
    expect_answers(outside, own, node1)


def test_an_egress_ip_outlasts_the_managers_reload(cluster, make, node1, node2, outside):
    reloads = {
        node1: "touch /etc/systemd/network/eth0.network; networkctl reload; "
        "/usr/lib/systemd/systemd-networkd-wait-online --interface=eth0:routable",
        node2: "nmcli connection reload; nmcli device reapply eth0",
    }
    pods = expect_pods(cluster, make)
    for node, pod in zip(cluster.nodes, pods, strict=True):
        make.assignable(node)
        [address] = make.egress_ip(free_address(layout.IPV4)).addresses
        expect_answers(pod, outside.world(layout.IPV4), outside, source=address)
        rules = network_of(node)["rules"]
        with Zone(cluster, node).paused("ovenbird node"):
            node.run("sh", "-ec", reloads[node])
            assert network_of(node)["rules"] == rules
        expect_answers(pod, outside.world(layout.IPV4), outside, source=address)
        cluster.clear_egress()


def test_restarts(cluster, make):
    for node in cluster.nodes:
        for component in ("node", "ovs"):
            Zone(cluster, node).replace_pod(component)
    expect_pods(cluster, make)


def test_a_mode_that_would_end_the_lease_is_refused(cluster, make, outside):
    near, far = expect_pods(cluster, make)
    before = [network_of(node) for node in cluster.nodes]
    try:
        helm.upgrade("gateway.mode=shared")
        pods = f"/api/v1/namespaces/{chart.NAMESPACE}/pods"
        refusal = "on a lease, from DHCP or SLAAC"
        steps.wait_for("the refusal", lambda: refusal in json.dumps(cluster.api.items(pods)))
        assert [network_of(node) for node in cluster.nodes] == before
        expect_answers(near, far.targets(), far)
    finally:
        helm.upgrade()
        lifecycle.wait_until_ready(cluster.options)
    expect_no_answer(outside, near.node.targets(OTHER_PORT), control=near.node)


def reboot(cluster):
    for node in cluster.nodes:
        node.close()
        lifecycle.stop_node(node.name)
        lifecycle.start_node(node.name)


def test_a_reboot(cluster, make):
    reboot(cluster)
    for node in cluster.nodes:
        Zone(cluster, node).wait_until_ready()
    lifecycle.wait_until_ready(cluster.options)
    expect_pods(cluster, make)


def test_an_uninstall(cluster):
    helm.upgrade("podNetwork.uninstall=true")
    rollout = ("rollout", "status", "daemonset/ovenbird-node", "--timeout=300s")
    kube.kubectl("--namespace", chart.NAMESPACE, *rollout)
    kube.helm("uninstall", "ovenbird", "--namespace", chart.NAMESPACE)
    expect_well(cluster)
    left = [network_of(node) for node in cluster.nodes]
    reboot(cluster)
    expect_well(cluster)
    assert [network_of(node) for node in cluster.nodes] == left
