"""A container's hostPort."""

import pytest

from harness.checks import expect_answers, expect_no_answer
from harness.places import PORT, PROTOCOLS

pytestmark = pytest.mark.parallel

HOST_PORT = 7090


def host_ports(port):
    return {"ports": [{"hostPort": port, "containerPort": PORT, "protocol": p} for p in PROTOCOLS]}


@pytest.fixture(scope="module")
def host_port_pod(make_for_module, node1):
    return make_for_module.pod("mapped", node1, container=host_ports(HOST_PORT))


@pytest.mark.parametrize("origin", ["client", "far", "node1", "node2", "outside"])
def test_host_port(place, host_port_pod, node1, origin):
    expect_answers(place(origin), node1.targets(HOST_PORT), host_port_pod, port=PORT)


def test_host_port_is_on_its_node_only_and_goes_with_the_pod(make, outside, node1, node2):
    pod = make.pod("passing", node1, container=host_ports(HOST_PORT + 1))
    expect_answers(outside, node1.targets(HOST_PORT + 1), pod)
    expect_no_answer(outside, node2.targets(HOST_PORT + 1), control=node2)
    pod.delete()
    node1.serve(HOST_PORT + 1)  # hidden for as long as the port is still mapped
    expect_answers(outside, node1.targets(HOST_PORT + 1), node1)
