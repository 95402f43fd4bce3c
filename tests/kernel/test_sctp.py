"""SCTP, with the kernel's own sockets at both ends."""

import pytest
from emulated import neighbour
from flows import expect, expect_silence
from installation import PLAIN, in_setups

from harness.checks import HIDDEN
from harness.places import OTHER_PORT, PORT, Target
from harness.services import NODE_PORT, SERVICE_PORT

pytestmark = in_setups(*PLAIN)


def over_sctp(place, port=PORT):
    return [Target(place.address(family), port, "SCTP") for family in place.families]


def node_port_service(make, backend, **spec):
    port = {"name": "sctp", "protocol": "SCTP"}
    ports = [port | {"port": SERVICE_PORT, "targetPort": PORT}]
    service = make.service(type="NodePort", ports=ports, **spec)
    service.set_backends(backend, slice_ports=[port | {"port": PORT}])
    return service


@pytest.fixture
def stranger(places):
    with neighbour(places["node2"]) as made:
        yield made


def test_pods_reach_each_other_and_cluster_ips(places, make):
    client = places["client"]
    for backend in (places["near"], places["far"]):
        for target in over_sctp(backend) + node_port_service(make, backend).targets():
            expect(client, target, backend, client, client.node)


def test_a_pod_reaches_the_outside(places, stranger):
    client = places["client"]
    for target in over_sctp(stranger):
        expect(client, target, stranger, client.node, client.node)


def test_the_outside_reaches_node_ports(places, make, stranger):
    node = places["node1"]
    for backend, policy, source in (
        (places["near"], "Cluster", HIDDEN),
        (places["far"], "Cluster", HIDDEN),
        (places["near"], "Local", stranger),
    ):
        service = node_port_service(make, backend, externalTrafficPolicy=policy)
        for target in service.targets(NODE_PORT, via=node):
            expect(stranger, target, backend, source, node)


def test_a_policy_admits_one_port_and_protocol(places, make):
    client, far = places["client"], places["far"]
    closed = over_sctp(far, OTHER_PORT) + far.targets(PORT)
    for target in closed:
        expect(client, target, far, client, client.node)
    make.policy({"podSelector": {}, "ingress": [{"ports": [{"protocol": "SCTP", "port": PORT}]}]})
    expect_silence(client, closed, control=over_sctp(far)[0])
    for target in over_sctp(far):
        expect(client, target, far, client, client.node)
