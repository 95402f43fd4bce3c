"""Fields that change on a live Service, and the UDP flows that a change leaves stale."""

from contextlib import closing

import pytest

from harness.checks import (
    HIDDEN,
    eventually,
    expect_answers,
    expect_no_answer,
    expect_on_flow,
    open_flow,
)
from harness.places import OTHER_PORT, PORT
from harness.services import (
    CLUSTER_IP,
    ENTRIES,
    EXTERNAL_IP,
    LOAD_BALANCER,
    NODE_PORT,
    VIPS,
    fresh_addresses,
    ports,
)

pytestmark = pytest.mark.parallel


@pytest.fixture
def moves(client, node1, outside, far):
    """Checks that a change moves those kinds of address: the old ones end and the new ones work."""

    def check(service, kinds, change):
        def reachable():
            inside = service.targets(*kinds, via=node1)
            entries = service.targets(*(k for k in kinds if k != CLUSTER_IP), via=node1)
            return {client: inside, node1: inside, outside: entries}

        before = reachable()
        for origin, targets in before.items():
            expect_answers(origin, targets, far)
        change()
        for origin, targets in reachable().items():
            expect_answers(origin, targets, far)
            expect_no_answer(origin, set(before[origin]) - set(targets), control=(origin, targets))

    return check


def test_port_changes(make, moves, far):
    service = make.load_balancer(far)
    moves(service, VIPS, lambda: service.update(ports=ports(81)))


def test_protocol_changes(make, moves, far):
    tcp, udp = ports()
    service = make.load_balancer(far, ports=[tcp])
    moves(service, (CLUSTER_IP, *ENTRIES), lambda: service.update(ports=[udp]))


def test_node_port_changes(make, moves, far):
    # Kubernetes hands out the lowest ports of the range last.
    service = make.service(far, type="NodePort", ports=ports(nodePort=30001))
    moves(service, [NODE_PORT], lambda: service.update(ports=ports(nodePort=30002)))


def test_external_ips_change(make, moves, cluster, far):
    service = make.load_balancer(far)
    addresses = fresh_addresses(cluster.families)
    moves(service, [EXTERNAL_IP], lambda: service.update(externalIPs=addresses))


def test_load_balancer_ips_change(make, moves, cluster, far):
    service = make.load_balancer(far)
    moves(service, [LOAD_BALANCER], lambda: service.set_ingress(fresh_addresses(cluster.families)))


def test_type_changes(make, cluster, client, outside, node1, far):
    service = make.service(far)
    service.update(type="NodePort")
    expect_answers(outside, service.targets(NODE_PORT, via=node1), far)
    service.update(type="LoadBalancer")
    service.set_ingress(fresh_addresses(cluster.families))
    entries = service.targets(NODE_PORT, LOAD_BALANCER, via=node1)
    expect_answers(outside, entries, far)
    service.update(type="ClusterIP")
    expect_no_answer(outside, entries, control=node1)
    expect_answers(client, service.targets(), far)


@pytest.mark.once
def test_selector_and_target_port_change(make, client, near, far):
    service = make.service(selector={"name": "near"})
    expect_answers(client, service.targets(), near, port=PORT)
    service.update(selector={"name": "far"})
    expect_answers(client, service.targets(), far, port=PORT)
    service.update(ports=ports(targetPort=OTHER_PORT))
    expect_answers(client, service.targets(), far, port=OTHER_PORT)


def test_external_policy_changes(make, outside, node1, near, far):
    service = make.load_balancer(near, far)
    entries = service.targets(*ENTRIES, via=node1)
    expect_answers(outside, entries, near, far, source=HIDDEN)
    service.update(externalTrafficPolicy="Local")
    expect_answers(outside, entries, near, source=outside)
    service.update(externalTrafficPolicy="Cluster")
    expect_answers(outside, entries, near, far, source=HIDDEN)


@pytest.mark.once
def test_internal_policy_changes(make, client, near, far):
    service = make.service(near, far)
    expect_answers(client, service.targets(), near, far)
    service.update(internalTrafficPolicy="Local")
    expect_answers(client, service.targets(), near)
    service.update(internalTrafficPolicy="Cluster")
    expect_answers(client, service.targets(), near, far)


@pytest.mark.dual_stack
def test_live_service_turns_dual_stack_and_back(make, client, node1, outside, far, family):
    single = {"ipFamilyPolicy": "SingleStack", "ipFamilies": [str(family)]}
    service = make.service(type="NodePort", selector={"name": "far"}, **single)

    def reachable():
        vips = service.targets()
        return {client: vips, node1: vips, outside: service.targets(NODE_PORT, via=node1)}

    for origin, targets in reachable().items():
        expect_answers(origin, targets, far)
    service.update(ipFamilyPolicy="RequireDualStack")
    assert len(service.spec["clusterIPs"]) == 2
    dual = reachable()
    for origin, targets in dual.items():
        expect_answers(origin, targets, far)
    service.update(clusterIPs=service.spec["clusterIPs"][:1], **single)
    for origin, targets in reachable().items():
        expect_no_answer(origin, set(dual[origin]) - set(targets), control=node1)
        expect_answers(origin, targets, far)


def udp(targets):
    return [target for target in targets if target.protocol == "UDP"]


def udp_targets(service, origin, via):
    kinds = ENTRIES if origin == "outside" else (CLUSTER_IP, *ENTRIES)
    return udp(service.targets(*kinds, via=via))


@pytest.mark.parametrize(
    ("origin", "via"),
    [
        ("client", "node1"),
        ("client", "node2"),
        ("node1", "node1"),
        ("node2", "node2"),
        ("outside", "node1"),
        ("outside", "node2"),
    ],
)
def test_udp_flows_leave_a_removed_backend(make, place, near, far, origin, via):
    # The old backend keeps answering, so only a cleared flow can reach the new one.
    service = make.load_balancer(near)
    targets = udp_targets(service, origin, place(via))
    flows = [make.enter_context(open_flow(place(origin), target, near)) for target in targets]
    service.set_backends(far)
    for flow in flows:
        expect_on_flow(flow, far)


@pytest.mark.parametrize("node_ports", [True, False], ids=["node_ports", "no_node_ports"])
def test_udp_flows_leave_a_removed_local_backend(make, outside, node1, client, near, node_ports):
    service = make.load_balancer(
        near, externalTrafficPolicy="Local", allocateLoadBalancerNodePorts=node_ports
    )
    kinds = ENTRIES if node_ports else (EXTERNAL_IP, LOAD_BALANCER)
    targets = udp(service.targets(*kinds, via=node1))
    flows = [make.enter_context(open_flow(outside, target, near)) for target in targets]
    service.set_backends(client)
    for flow in flows:
        expect_on_flow(flow, client)


@pytest.mark.parametrize("origin", ["client", "node1", "outside"])
def test_udp_flow_older_than_the_first_backend_reaches_it(make, place, node1, far, origin):
    service = make.load_balancer()
    targets = udp_targets(service, origin, node1)
    flows = [make.enter_context(closing(place(origin).connect(t, 0.05))) for t in targets]
    for flow in flows:
        with pytest.raises(OSError):
            flow.ask()
    service.set_backends(far)
    for flow in flows:
        expect_on_flow(flow, far)


def test_deleted_service_answers_no_more(make, client, node1, outside, far):
    service = make.load_balancer(far)
    entries = service.targets(*ENTRIES, via=node1)
    cases = {client: service.targets() + entries, node1: service.targets(), outside: entries}
    for origin, targets in cases.items():
        expect_answers(origin, targets, far)
    service.delete()
    for origin, targets in cases.items():
        expect_no_answer(origin, targets, control=node1)


@pytest.mark.ovenbird  # kube-proxy 1.34 lets them go on
@pytest.mark.parametrize("origin", ["client", "node1", "outside"])
def test_udp_flows_end_with_their_service(make, place, node1, far, origin):
    service = make.load_balancer(far)
    targets = udp_targets(service, origin, node1)
    flows = [make.enter_context(open_flow(place(origin), target, far)) for target in targets]
    service.delete()

    def who_answers(flow):
        flow.socket.settimeout(0.3)
        try:
            return flow.ask().who
        except OSError:
            return None

    def attempt(_):
        assert not any(map(who_answers, flows))

    eventually(attempt)
