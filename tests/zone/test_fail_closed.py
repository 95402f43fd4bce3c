"""What was meant to restrict traffic does so even when it cannot be carried out."""

import json
import socket
import struct

import pytest
from zone_rig import events, start_pod

from bench import workload
from harness.checks import expect_answers, expect_no_answer
from harness.cluster import NAMESPACE, policies_in
from harness.egress import EGRESS_IPS, free_address
from harness.places import OTHER_PORT, PORT, PROTOCOLS, Target
from harness.runtime import Sandbox
from lab import steps
from lab.cluster import kube, layout, netns

DEFINITION = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/egressips.k8s.ovn.org"


def names(node, table, condition):
    return node.run("ovn-nbctl", "--bare", "--columns=name", "find", table, condition).split()


def test_a_policy_whose_rows_are_refused_still_isolates(cluster, make, node, far):
    node.start_agent()
    pod = start_pod(make, "pod", node)
    own = {"podSelector": {"matchLabels": {"name": "pod"}}}
    only = [{"ports": [{"port": OTHER_PORT, "protocol": each} for each in PROTOCOLS]}]
    heir = {"metadata": {"name": "heir"}, "spec": own | {"ingress": only}}
    folder = policies_in(NAMESPACE)
    make.callback(cluster.api.delete, f"{folder}/heir")
    cluster.api.create(folder, heir)
    mark = f'external_ids:ovenbird-policy="NetworkPolicy/{NAMESPACE}/heir"'
    [group] = steps.wait_for("its group", lambda: names(node, "Port_Group", mark), 30)
    cluster.api.delete(f"{folder}/heir")
    first = make.policy(own)
    steps.wait_for("its name", lambda: node.run("ovn-nbctl", "pg-add", group) == "", 30)

    with node.agent_paused():
        cluster.api.create(folder, heir)
        cluster.api.delete(first)
    steps.wait_for("an Event", lambda: node.warnings("RowsRefused"), 30)
    expect_no_answer(far, pod.targets(), control=(node, pod.targets()))

    node.run("ovn-nbctl", "pg-del", group)
    expect_no_answer(far, pod.targets(), control=(far, pod.targets(OTHER_PORT)))


def test_an_egress_ip_whose_rows_are_refused_lets_nothing_out(make, node, far, outside):
    """In shared mode the host's rules play no part."""
    node.start_agent("shared", "--cni-timeout=3")
    pod, world = start_pod(make, "pod", node), outside.world(layout.IPV4)
    address, mark = free_address(layout.IPV4), 'external_ids:ovenbird-owner="EgressIP/taken"'
    egress = make.egress_ip(address, name="taken", tier="gold")
    make.label(pod.pod.path, {"tier": "gold"})
    [taken] = steps.wait_for("its set", lambda: names(node, "Address_Set", mark), 30)
    egress.delete()
    steps.wait_for(
        "its name", lambda: node.run("ovn-nbctl", "create", "Address_Set", f"name={taken}")
    )
    expect_answers(pod, world, outside, source=node)

    make.egress_ip(address, name="taken", tier="gold")
    expect_no_answer(pod, world, control=far)
    reply = Sandbox(make.pending_pod("late", node, labels={"tier": "gold"})).call("ADD")
    assert "the rows of EgressIP/taken are refused" in reply.body["msg"]


def test_a_policy_with_a_value_from_the_future_isolates(cluster, make, node, far):
    """The API server does not check what it reads from etcd."""
    node.start_agent()
    pod = start_pod(make, "pod", node)
    known = [{"port": OTHER_PORT, "protocol": each} for each in PROTOCOLS]
    rules = [{"ports": [{"protocol": "QUIC"}]}, {"ports": known}]
    policy = {
        "apiVersion": "networking.k8s.io/v1",
        "kind": "NetworkPolicy",
        "metadata": {"name": "odd", "namespace": NAMESPACE, "uid": "odd"},
        "spec": {"podSelector": {"matchLabels": {"name": "pod"}}, "ingress": rules},
    }
    key, path = f"/registry/networkpolicies/{NAMESPACE}/odd", f"{policies_in(NAMESPACE)}/odd"
    workload.etcd(
        "put", {"key": workload.encoded(key), "value": workload.encoded(json.dumps(policy))}
    )
    make.callback(cluster.api.delete, path)
    expect_no_answer(far, pod.targets(), control=(far, pod.targets(OTHER_PORT)))
    assert "QUIC" in steps.wait_for("an Event", lambda: events(cluster.api, path, "Unreadable"))[0]


def test_pods_start_without_the_kind_egress_ip_and_obey_it_once_it_is_back(
    cluster, make, node, outside, world
):
    node.start_agent()
    definition = cluster.api.get(DEFINITION)
    definition["metadata"] = {"name": definition["metadata"]["name"]}

    def is_served():
        try:
            return bool(cluster.api.get(EGRESS_IPS))
        except kube.ApiError:
            return False

    cluster.api.delete(DEFINITION)
    try:
        steps.wait_for("the kind to go", lambda: not is_served(), 30)
        expect_answers(start_pod(make, "early", node), world, outside, source=node)
        node.start_agent()
        expect_answers(start_pod(make, "later", node), world, outside, source=node)
    finally:
        steps.wait_for(
            "the CRD", lambda: cluster.api.create(DEFINITION.rpartition("/")[0], definition)
        )
        steps.wait_for("the kind", is_served, 30)

    egress = make.egress_ip(free_address(layout.IPV4))
    pod = start_pod(make, "selected", node)
    with pytest.raises(TimeoutError):
        pod.ask(world[0], 1)
    make.assignable(node)
    expect_answers(pod, outside.world(layout.IPV4), outside, source=egress.addresses[0])


def send_frame(place, mac, address, port, payload):
    """A UDP datagram to that MAC address, whatever the routes say."""
    ends = socket.inet_aton(place.address(layout.IPV4)) + socket.inet_aton(address)
    header = struct.pack("!BBHHHBB", 0x45, 0, 28 + len(payload), 0, 0, 64, socket.IPPROTO_UDP)
    checksum = -sum(struct.unpack("!9H", header + ends)) % 0xFFFF
    packet = header + struct.pack("!H", checksum) + ends
    packet += struct.pack("!4H", 9, port, 8 + len(payload), 0) + payload
    with netns.open_socket(place.namespace, socket.AF_PACKET, socket.SOCK_DGRAM) as sock:
        sock.sendto(packet, ("eth0", 0x0800, 0, 0, bytes.fromhex(mac.strip().replace(":", ""))))


@pytest.mark.parametrize("mode", ["routed", "shared"])
def test_a_host_port_on_the_loopback_is_for_the_host_alone(make, node, outside, mode):
    node.start_agent(mode)
    mapped = [(ip, PORT, each) for ip in ("127.0.0.1", "::1") for each in PROTOCOLS]
    mapped.append(("127.0.0.1", PORT + 9, "UDP"))
    listed = [
        {"hostIP": ip, "hostPort": port + 20, "containerPort": port, "protocol": protocol}
        for ip, port, protocol in mapped
    ]
    pod = start_pod(make, "pod", node, container={"ports": listed})
    for ip, port, protocol in mapped[:4]:
        # Linux routes nothing from ::1.
        source = node.address(layout.IPV6) if ip == "::1" else None
        assert node.ask(Target(ip, port + 20, protocol), source=source).who == pod.name
    with pytest.raises(ConnectionRefusedError):
        node.ask(Target(node.address(layout.IPV4), PORT + 20, "TCP"))

    def expect_only_the_last(receiver, sender, mac, *targets):
        with netns.open_socket(receiver.namespace, socket.AF_INET, socket.SOCK_DGRAM) as server:
            server.bind(("", PORT + 9))
            server.settimeout(30)
            for address, port in targets:
                send_frame(sender, mac, address, port, address.encode())
            assert server.recv(100).decode() == targets[-1][0]

    nic, management = (node.sh(f"cat /sys/class/net/{n}/address") for n in ("eth0", "ovn-k8s-mp0"))
    own = pod.address(layout.IPV4)
    expect_only_the_last(pod, outside, nic, ("127.0.0.1", PORT + 29), (own, PORT + 9))
    to_host = [("127.0.0.1", PORT + 9), (own.rpartition(".")[0] + ".2", PORT + 9)]
    with node.agent_paused():
        node.run("nft", "flush", "ruleset")
        expect_only_the_last(node, pod, management, *to_host)

    pod.destroy()
    pod.pod.delete()
    node.lab.api.delete(f"{pod.pod.path}?gracePeriodSeconds=0")
    setting = "cat /proc/sys/net/ipv4/conf/ovn-k8s-mp0/route_localnet"
    steps.wait_for("the setting to go", lambda: node.sh(setting) == "0\n", 30)
