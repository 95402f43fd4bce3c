"""What the kernel's datapath does otherwise: meters, reassembly and SCTP."""

import socket
import time
from contextlib import closing
from ipaddress import ip_network

import pytest
from flows import expect_silence
from test_sctp import over_sctp

from harness import checks, dns, policies
from harness.cluster import NAMESPACE, Factory
from harness.places import OTHER_PORT, PORT, Target
from harness.policies import DENY_ALL, allow, cnp, firewall, from_, namespace
from harness.recording import expect_recorded, flows
from harness.services import ports
from harness.tracing import answer_of
from lab import steps
from lab.cluster import layout, netns

BULK_PORT = OTHER_PORT + 1
RANGE = ip_network("198.18.0.0/16")
# Sends one datagram to the last address of each answer.
LOOK_UP_AND_ASK = """
import socket, sys
server, port = sys.argv[1], int(sys.argv[2])
query = b"id\\1\\0\\0\\1" + bytes(6) + b"\\1a\\5large\\4test\\0\\0\\1\\0\\1"
for _ in range(20):
    with socket.socket(type=socket.SOCK_DGRAM) as sock:
        sock.settimeout(30)
        sock.sendto(query, (server, 53))
        answer = sock.recv(65536)
        sock.sendto(b'{"token": ""}', (socket.inet_ntoa(answer[-4:]), port))
        print(len(answer), b"external" in sock.recv(65536))
"""
SEND = """
import socket, sys
sock = socket.create_connection((sys.argv[1], int(sys.argv[2])))
while True:
    sock.sendall(bytes(1 << 16))
"""


def test_answers_in_fragments_open_their_addresses(cluster, places, make):
    client, outside, addresses = places["client"], places["outside"], map(str, RANGE.hosts())
    server = make.enter_context(closing(dns.Server(outside)))
    server.records["a.large.test"] = lambda _: [next(addresses) for _ in range(200)]
    service = make.enter_context(Factory(cluster, "kube-system")).service(ports=ports(53))
    service.set_backends(outside, slice_ports=ports(53))
    outside.run("ip", "route", "add", "local", str(RANGE), "dev", "lo")
    make.callback(outside.run, "ip", "route", "delete", "local", str(RANGE), "dev", "lo")
    to_server = allow(cidrSelector=f"{outside.address(layout.IPV4)}/32")
    make.create(firewall(NAMESPACE, allow(dnsName="*.large.test"), to_server, *DENY_ALL))
    expect_silence(client, [Target(str(RANGE[-2]), PORT, "UDP")], control=outside.targets()[0])
    steps.wait_for(
        "its flows",
        lambda: "controller(" in client.node.run("ovs-ofctl", "dump-flows", "br-int", "table=65"),
        60,
    )

    lines = client.run_inside(
        "python3", "-c", LOOK_UP_AND_ASK, service.spec["clusterIP"], str(PORT)
    ).splitlines()
    assert len(lines) == 20
    assert all(
        int(size) > 2 * layout.POD_MTU and answered == "True"
        for size, answered in map(str.split, lines)
    )


def test_an_egress_limit_holds_for_tcp(places, make):
    client, outside, seconds = places["client"], places["outside"], 15
    make.annotate(client.path, {"kubernetes.io/egress-bandwidth": "2M"})
    steps.wait_for(
        "its meter",
        lambda: (
            "rate=2000" in client.node.run("ovs-ofctl", "-OOpenFlow15", "dump-meters", "br-int")
        ),
        60,
    )
    with netns.open_socket(outside.namespace, socket.AF_INET, socket.SOCK_STREAM) as listener:
        listener.bind(("", BULK_PORT))
        listener.listen()
        listener.settimeout(120)
        client.start_inside("python3", "-c", SEND, layout.IPV4.outside, str(BULK_PORT))
        with listener.accept()[0] as sink:
            sink.settimeout(60)
            received, start = 0, time.monotonic()
            while (elapsed := time.monotonic() - start) < seconds:
                received += len(sink.recv(1 << 20))
    assert 8 * received / elapsed == pytest.approx(2e6, rel=0.2)


@pytest.mark.parametrize("tier", ["Admin", "Baseline"])
def test_a_cluster_policy_by_sctp_port(places, make, tier):
    client, far = places["client"], places["far"]
    own = namespace(NAMESPACE)
    rules = [from_("Accept", own, protocols=policies.port(PORT, "SCTP")), from_("Deny", own)]
    make.create(cnp("by-port", own, tier, ingress=rules))
    expect_silence(client, over_sctp(far, OTHER_PORT) + far.targets(), control=over_sctp(far)[0])
    for target in over_sctp(far):
        assert (
            checks.eventually(lambda timeout, target=target: client.ask(target, timeout)).who
            == far.name
        )


def test_drops_and_connections_are_listed_and_a_flood_is_metered(places, make):
    client, near, far = places["client"], places["near"], places["far"]
    path = make.policy({"podSelector": {"matchLabels": far.metadata["labels"]}})
    for family in far.families:
        target = Target(far.address(family), 1000, "UDP")
        drop = expect_recorded(client, target, destinationAddress=target.address, port=1000)
        assert drop["objects"] == [f"NetworkPolicy/{NAMESPACE}/{path.split('/')[-1]}"]

    service = make.service(near)
    checks.eventually(lambda timeout: client.ask(service.targets()[0], timeout))
    [allowed] = flows("--verdict=allowed", service=f"svc/{NAMESPACE}/{service.name}")
    assert (allowed["destination"], allowed["port"]) == (f"pod/{NAMESPACE}/{near.name}", PORT)

    def is_metered(_):
        near.send([Target(far.address(layout.IPV4), 1001, "UDP")] * 3000)
        assert answer_of("flows", "-n", NAMESPACE)["skipped"] > 0

    checks.eventually(is_metered)
    assert f"nw_src={near.address(layout.IPV4)} " in far.node.run(
        "ovs-ofctl", "dump-flows", "br-int", "table=250"
    )
    expect_recorded(client, Target(far.address(layout.IPV4), 1002, "UDP"), port=1002)
