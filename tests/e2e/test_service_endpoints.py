"""Ports, slices and the conditions of endpoints."""

import pytest

from harness.checks import BATCH, expect_answers, expect_refusal, for_each, open_flow
from harness.places import OTHER_PORT, PORT
from harness.services import ENTRIES, SERVICE_PORT, Endpoint, ports, terminating

pytestmark = pytest.mark.parallel


def expect_listeners(origin, targets, listeners):
    """Each backend answers, on its own port."""

    def attempt(target, timeout):
        answers = [origin.ask(target, timeout) for _ in range(BATCH)]
        expected = {(backend.name, port) for backend, port in listeners.items()}
        assert {(answer.who, answer.port) for answer in answers} == expected

    for_each(origin, targets, attempt)


def test_several_ports(make, client, outside, node1, far):
    service = make.load_balancer(
        selector={"name": "far"},
        ports=ports(targetPort=PORT) + ports(81, "other-", targetPort=OTHER_PORT),
    )
    for origin, targets in [
        (client, service.targets()),
        (outside, service.targets(*ENTRIES, via=node1)),
    ]:
        for target_port in (PORT, OTHER_PORT):
            declared = [port for port in service.spec["ports"] if port["targetPort"] == target_port]
            numbers = {port[key] for port in declared for key in ("port", "nodePort")}
            expect_answers(origin, [t for t in targets if t.port in numbers], far, port=target_port)


@pytest.mark.once
def test_tcp_and_udp_on_one_port_have_their_own_backends(make, client, near, far):
    service = make.service()
    tcp, udp = ports(PORT)
    service.set_backends(near, slice_name="tcp", slice_ports=[tcp])
    service.set_backends(far, slice_name="udp", slice_ports=[udp])
    for protocol, backend in (("TCP", near), ("UDP", far)):
        expect_answers(client, [t for t in service.targets() if t.protocol == protocol], backend)


@pytest.mark.once
def test_several_slices(make, client, near, far):
    service = make.service(near)
    service.set_backends(near, far, slice_name="second")
    expect_answers(client, service.targets(), near, far)
    service.delete_slices("second")
    expect_answers(client, service.targets(), near)  # the first slice still lists it


def test_named_target_port_differs_between_pods(make, client, outside, node1, near, far):
    named = [port | {"targetPort": f"probe-{port['name']}"} for port in ports(SERVICE_PORT)]
    service = make.load_balancer(selector={"role": "backend"}, ports=named)
    listeners = {near: PORT, far: OTHER_PORT}
    expect_listeners(client, service.targets(), listeners)
    expect_listeners(outside, service.targets(*ENTRIES, via=node1), listeners)


@pytest.mark.parametrize("origin", ["client", "node1"])
def test_service_without_selector_reaches_a_backend_outside(make, place, outside, node1, origin):
    expect_answers(place(origin), make.service(outside).targets(), outside, source=node1)


@pytest.mark.once
def test_selector_finds_a_host_network_pod(make, client, node2):
    make.pending_pod("on-host", node2, hostNetwork=True)
    service = make.service(selector={"name": "on-host"})
    expect_answers(client, service.targets(), node2)


@pytest.mark.once
def test_only_ready_endpoints_are_used(make, client, near, far):
    service = make.service(near, Endpoint(far, ready=False, serving=False))
    expect_answers(client, service.targets(), near)
    service.set_backends(terminating(near), far)
    expect_answers(client, service.targets(), far)


@pytest.mark.parametrize("origin", ["client", "node1"])
def test_terminating_endpoints_are_the_last_resort(make, place, near, far, origin):
    service = make.service(terminating(near, serving=False), terminating(far))
    expect_answers(place(origin), service.targets(), far)
    service.set_backends(terminating(near, serving=False), terminating(far, serving=False))
    expect_refusal(place(origin), service.targets())


@pytest.mark.once
def test_internal_local_falls_back_on_its_own_terminating_endpoints(make, client, near, far):
    service = make.service(terminating(near), far, internalTrafficPolicy="Local")
    expect_answers(client, service.targets(), near)


@pytest.mark.parametrize("origin", ["client", "node1", "outside"])
def test_tcp_connection_outlives_its_endpoint_turning_terminating(
    make, place, node1, near, far, origin
):
    service = make.load_balancer(near)
    targets = service.targets(*ENTRIES, via=node1) if origin == "outside" else service.targets()
    tcp = [target for target in targets if target.protocol == "TCP"]
    flows = [make.enter_context(open_flow(place(origin), target, near)) for target in tcp]
    service.set_backends(terminating(near), far)
    expect_answers(place(origin), tcp, far)
    assert [flow.ask().who for flow in flows] == [near.name] * len(tcp)


@pytest.mark.once
def test_publish_not_ready_addresses(make, client, node2):
    gate = [{"conditionType": "example.com/never"}]
    pod = make.pod("never-ready", node2, readinessGates=gate)
    service = make.service(selector={"name": "never-ready"}, publishNotReadyAddresses=True)
    expect_answers(client, service.targets(), pod)
    service.update(publishNotReadyAddresses=False)
    expect_refusal(client, service.targets())
