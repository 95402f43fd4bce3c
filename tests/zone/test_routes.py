"""Pods, hosts and neighbours go by the host's routes, in every mode."""

import json
import socket
from contextlib import closing
from functools import partial

import pytest
from zone_rig import start_pod

from harness.checks import expect_answers, expect_no_answer, for_each
from harness.egress import free_address
from harness.places import PORT, PROTOCOLS, Target
from harness.services import CLUSTER_IP, NODE_PORT, ports
from harness.tracing import trace
from lab import steps
from lab.cluster import layout, netns

each_mode = pytest.mark.parametrize("mode", layout.GATEWAY_MODES)


def on_second_nic(host, family):
    return [Target(host.address(family, 1), PORT, protocol) for protocol in PROTOCOLS]


@each_mode
def test_what_the_host_routes_by_another_nic_leaves_by_it(make, node, node2, outside, mode):
    node.start_agent(mode)
    pod = start_pod(make, "pod", node)
    to_pod = make.load_balancer(pod)
    for family in node.families:
        second = node.address(family, 1)
        expect_answers(pod, on_second_nic(node2, family), node2, source=second)
        node.run("ip", "route", "replace", "default", "via", outside.address(family, 1))
        expect_answers(pod, outside.world(family), outside, source=second)
        expect_answers(pod, [t for t in node2.targets() if t.family == family], node2, source=node)
        # A client that is answered by the second NIC still enters by the first.
        entries = [t for t in to_pod.targets(NODE_PORT, via=node) if t.family == family]
        for_each(outside, entries, partial(outside.ask, source=family.outside))
    traced = trace(node, to_pod.targets()[0])
    assert traced["verdict"] == "delivered", traced["summary"]


@each_mode
def test_a_udp_backend_on_every_address_of_the_host_is_heard(make, node, outside, mode):
    """Such a server answers from the address that its route gives, not the one that was asked."""
    node.start_agent(mode)
    service = make.service(type="NodePort", ports=ports(targetPort=PORT + 9))
    service.set_backends(node, slice_ports=ports(PORT + 9))
    server = make.enter_context(
        netns.open_socket(node.namespace, socket.AF_INET6, socket.SOCK_DGRAM)
    )
    server.bind(("::", PORT + 9))

    def attempt(client, target, timeout):
        server.settimeout(timeout)
        with closing(client.connect(target, timeout)) as connection:
            connection.socket.send(b"echo")
            server.sendto(*server.recvfrom(100))
            assert connection.socket.recv(100) == b"echo"

    for client, kind in ((node, CLUSTER_IP), (outside, NODE_PORT)):
        targets = [t for t in service.targets(kind, via=node) if t.protocol == "UDP"]
        for_each(client, targets, partial(attempt, client))


def test_an_internal_ip_on_the_second_nic_carries_the_tunnels(make, node, far):
    node.run("ip", "link", "set", "eth1", "mtu", "1400")
    internal = f"--node-ip={','.join(node.address(family, 1) for family in node.families)}"
    assert "does not fit the uplink eth1" in node.refusal("routed", internal, "--mtu=1400")
    node.start_agent("routed", internal)
    assert f"on the uplink eth1, with tunnels from {node.address(layout.IPV4, 1)}" in node.log()
    pod = start_pod(make, "pod", node)
    assert "mtu 1300 " in pod.ip("link", "show", "eth0")
    expect_answers(pod, far.targets(), far, source=pod)


@each_mode
def test_a_neighbour_that_routes_to_pods_is_never_taken_for_a_node(make, node, far, outside, mode):
    def through_node(place):
        return [Target(t.address, t.port, t.protocol, via=node) for t in place.targets()]

    node.start_agent(mode)
    pod = start_pod(make, "pod", node)
    source = None if mode == "shared" else outside
    expect_answers(outside, through_node(pod), pod, source=source)
    expect_no_answer(outside, through_node(far), control=(node, far.targets()))

    # The host sends this address to a Service's local backends, for its own DNAT alone.
    local = make.load_balancer(pod, externalTrafficPolicy="Local")
    expect_answers(outside, local.targets(NODE_PORT, via=node), pod, source=outside)
    inner = [Target("fd69::3", p["nodePort"], p["protocol"], node) for p in local.spec["ports"]]
    expect_no_answer(outside, inner, control=node)

    # Nor for a pod, or its own Service. The honest packet comes last, and has to arrive first.
    for family in node.families:
        kind = socket.AF_INET6 if family.version == 6 else socket.AF_INET
        forged = [far.address(family), "fd69::5" if family.version == 6 else "169.254.169.5"]
        with (
            outside.holding(forged),
            closing(netns.open_socket(pod.namespace, kind, socket.SOCK_DGRAM)) as listener,
        ):
            listener.bind((pod.address(family), 0))
            listener.settimeout(30)
            where = (outside.namespace, *listener.getsockname()[:2], socket.SOCK_DGRAM, 5)
            for sender in (*forged, outside.address(family)):
                with closing(netns.connect(*where, sender)) as sock:
                    sock.send(sender.encode())
            assert listener.recv(100).decode() == outside.address(family)


@pytest.mark.parametrize("mode", ["routed", "shared"])
def test_a_node_local_cache_is_reached_even_with_an_egress_ip(make, node, node2, outside, mode):
    cache = [Target("169.254.25.10", PORT, protocol) for protocol in PROTOCOLS]
    node.start_agent(mode)
    node.sh("ip link add nodelocaldns type veth; ip address add 169.254.25.10/32 dev nodelocaldns")
    pod = start_pod(make, "pod", node, labels={"egress": "yes"})
    expect_answers(pod, cache, node, source=pod)
    make.assignable(node2)
    egress = make.egress_ip(free_address(layout.IPV4), egress="yes")
    expect_answers(pod, outside.world(layout.IPV4), outside, source=egress.addresses[0])
    expect_answers(pod, cache, node, source=pod)
    assert (
        "169.254"
        not in node.lab.api.get(node.path)["metadata"]["annotations"]["k8s.ovn.org/host-cidrs"]
    )


@pytest.mark.parametrize("mode", ["routed", "shared"])
def test_hosts_reach_a_second_service_range_and_keep_their_own_networks(
    cluster, make, node, far, outside, mode
):
    node.start_agent(mode)
    folder = "/apis/networking.k8s.io/v1/servicecidrs"
    for name, cidrs in {
        "more": ["10.97.0.0/24", "fd00:10:97::/112"],
        "rash": ["172.20.0.0/23"],
    }.items():
        if name not in [each["metadata"]["name"] for each in cluster.api.items(folder)]:
            cluster.api.create(folder, {"metadata": {"name": name}, "spec": {"cidrs": cidrs}})
        make.callback(cluster.api.delete, f"{folder}/{name}")
    addresses = ["10.97.0.9", "fd00:10:97::9"]
    service = steps.wait_for(
        "the range", lambda: make.service(far, clusterIP=addresses[0], clusterIPs=addresses), 30
    )
    expect_answers(node, service.targets(), far)
    expect_answers(start_pod(make, "pod", node), service.targets(), far)

    [warning] = steps.wait_for("an Event", lambda: node.warnings("ServiceRangeUnusable"), 30)
    assert "172.20.0.0/23 overlaps 172.20.0.0/24" in warning
    [route] = json.loads(node.run("ip", "--json", "route", "get", outside.address(layout.IPV4, 1)))
    assert route["dev"] == "eth1"
