"""Traffic policies, health checks, source ranges, affinity and traffic distribution."""

import http.client
import json
import time
from contextlib import closing

import pytest

from harness.checks import BATCH, expect_answers, expect_no_answer, for_each
from harness.services import (
    CLUSTER_IP,
    ENTRIES,
    EXTERNAL_IP,
    LOAD_BALANCER,
    NODE_PORT,
    Endpoint,
    terminating,
)

pytestmark = pytest.mark.parallel

ZONE = "topology.kubernetes.io/zone"


def test_external_local_uses_the_entered_node_and_keeps_the_source(
    service_of, outside, node1, node2, near, far
):
    service = service_of(near, far, externalTrafficPolicy="Local")
    expect_answers(outside, service.targets(*ENTRIES, via=node1), near, source=outside)
    expect_answers(outside, service.targets(*ENTRIES, via=node2), far, source=outside)


def test_external_local_on_the_second_nic(service_of, outside, node1, near, far):
    service = service_of(near, far, externalTrafficPolicy="Local")

    def attempt(target, timeout):
        answers = [outside.ask(target, timeout) for _ in range(BATCH)]
        expected = (near.name, outside.address(target.family, nic=1))
        assert {(answer.who, answer.source) for answer in answers} == {expected}

    for_each(outside, service.targets(NODE_PORT, via=node1, nic=1), attempt)


def test_external_local_with_host_network_backends(service_of, outside, node1, node2):
    service = service_of(node1, node2, externalTrafficPolicy="Local")
    expect_answers(outside, service.targets(*ENTRIES, via=node1), node1, source=outside)


def test_external_local_without_node_ports(service_of, outside, node1, near, far):
    service = service_of(
        near, far, externalTrafficPolicy="Local", allocateLoadBalancerNodePorts=False
    )
    targets = service.targets(EXTERNAL_IP, LOAD_BALANCER, via=node1)
    expect_answers(outside, targets, near, source=outside)


def test_external_local_forwards_nothing_from_a_node_without_backends(
    make, outside, node1, node2, near, far
):
    service = make.load_balancer(near, far, externalTrafficPolicy="Local")
    expect_answers(outside, service.targets(*ENTRIES, via=node1), near)
    service.set_backends(far)
    expect_no_answer(outside, service.targets(*ENTRIES, via=node1), control=node1)
    expect_answers(outside, service.targets(*ENTRIES, via=node2), far)


@pytest.mark.parametrize("origin", ["client", "node1"])
@pytest.mark.parametrize("kind", [CLUSTER_IP, EXTERNAL_IP, LOAD_BALANCER])
def test_external_local_does_not_bind_clients_in_the_cluster(service_of, place, far, kind, origin):
    expect_answers(place(origin), service_of(far, externalTrafficPolicy="Local").targets(kind), far)


def test_external_local_prefers_its_terminating_backends_to_ready_ones_elsewhere(
    make, client, outside, node1, near, far
):
    service = make.load_balancer(near, far, externalTrafficPolicy="Local")
    expect_answers(client, service.targets(), near, far)
    service.set_backends(terminating(near), far)
    expect_answers(client, service.targets(), far)  # so node1 knows of the change
    expect_answers(outside, service.targets(*ENTRIES, via=node1), near, source=outside)
    service.set_backends(terminating(near, serving=False), far)
    expect_no_answer(outside, service.targets(*ENTRIES, via=node1), control=node1)


def test_health_check_node_port_counts_ready_local_backends(
    make, outside, node1, node2, client, near, far
):
    service = make.load_balancer(client, near, externalTrafficPolicy="Local")

    def expect_health(node, status, count):
        def attempt(target, timeout):
            with closing(http.client.HTTPConnection(target.address, target.port)) as connection:
                connection.sock = outside.connect(target, timeout).socket
                connection.request("GET", "/healthz")
                response = connection.getresponse()
                body = json.load(response)
            assert (response.status, body["localEndpoints"]) == (status, count)
            assert body["service"]["name"] == service.name

        for_each(outside, health_targets(node), attempt)

    def health_targets(node, port=service.spec["healthCheckNodePort"]):
        return [target for target in node.targets(port) if target.protocol == "TCP"]

    expect_health(node1, 200, 2)
    expect_health(node2, 503, 0)
    service.set_backends(terminating(near), far)
    expect_health(node1, 503, 0)
    expect_health(node2, 200, 1)

    def closed(target, timeout):
        try:
            outside.connect(target, timeout).close()
        except ConnectionRefusedError:
            return
        raise AssertionError("the port is still open")

    service.update(externalTrafficPolicy="Cluster")
    for_each(outside, health_targets(node2), closed)


@pytest.mark.parametrize(
    ("origin", "backend"), [("client", "near"), ("node1", "near"), ("node2", "far")]
)
def test_internal_local_stays_on_the_node(service_of, place, near, far, origin, backend):
    service = service_of(near, far, internalTrafficPolicy="Local")
    expect_answers(place(origin), service.targets(), place(backend))


@pytest.mark.parametrize("origin", ["client", "node1"])
def test_internal_local_forwards_nothing_without_local_backends(make, place, near, far, origin):
    service = make.service(near, far, internalTrafficPolicy="Local")
    expect_answers(place(origin), service.targets(), near)
    service.set_backends(far)
    expect_no_answer(place(origin), service.targets(), control=far)


@pytest.mark.parametrize("origin", ["client", "node1", "outside"])
@pytest.mark.parametrize("kind", ENTRIES)
def test_internal_local_does_not_bind_entries(service_of, place, node1, near, far, kind, origin):
    for backends in ((near, far), (far,)):
        service = service_of(*backends, internalTrafficPolicy="Local")
        expect_answers(place(origin), service.targets(kind, via=node1), *backends)


@pytest.mark.parametrize("policy", ["Cluster", "Local"])
def test_source_ranges_guard_the_load_balancer_ip_only(make, cluster, outside, node1, near, policy):
    service = make.load_balancer(near, externalTrafficPolicy=policy)

    def answered_from_afar(target, timeout):
        assert outside.ask(target, timeout, source=target.family.outside).who == near.name

    guarded = service.targets(LOAD_BALANCER, via=node1)
    for_each(outside, guarded, answered_from_afar)
    underlay = [f"{f.nic_prefixes[0]}0/{f.nic_length}" for f in cluster.families]
    service.update(loadBalancerSourceRanges=underlay)
    for family in cluster.families:
        expect_no_answer(
            outside,
            [t for t in guarded if t.family == family],
            family.outside,
            control=(outside, [t for t in node1.targets() if t.family == family]),
        )
    expect_answers(outside, guarded, near)
    for_each(outside, service.targets(NODE_PORT, EXTERNAL_IP, via=node1), answered_from_afar)
    service.update(loadBalancerSourceRanges=None)
    for_each(outside, guarded, answered_from_afar)


def expect_one_backend(origin, targets):
    def attempt(target, timeout):
        assert len({origin.ask(target, timeout).who for _ in range(BATCH + 1)}) == 1

    for_each(origin, targets, attempt)


@pytest.mark.parametrize(
    ("origin", "kinds"),
    [("client", [CLUSTER_IP]), ("node1", [CLUSTER_IP]), ("outside", ENTRIES)],
    ids=["pod", "host", "outside"],
)
def test_client_ip_affinity(make, place, node1, near, far, origin, kinds):
    service = make.load_balancer(near, far)
    targets = service.targets(*kinds, via=node1)
    expect_answers(place(origin), targets, near, far)
    service.update(sessionAffinity="ClientIP")
    expect_one_backend(place(origin), targets)
    service.update(sessionAffinity="None", sessionAffinityConfig=None)
    expect_answers(place(origin), targets, near, far)


@pytest.mark.ovenbird
@pytest.mark.parametrize("origin", ["near", "outside"])
def test_affinity_serves_a_clients_first_packet(make, place, zone1, far, origin):
    service = make.load_balancer(far, sessionAffinity="ClientIP")
    targets = service.targets(EXTERNAL_IP, via=zone1.node)
    # Other clients show that the Service is there, and leave this one unknown to it.
    expect_answers(place("client"), targets, far)
    expect_answers(zone1.node, targets, far)
    zone1.wait_for_affinity_flows()
    assert {place(origin).ask(target).who for target in targets} == {far.name}


@pytest.mark.once
def test_affinity_outlasts_new_backends(make, client, near, far, node1, node2):
    service = make.service(far, sessionAffinity="ClientIP")
    expect_answers(client, service.targets(), far)
    service.set_backends(near, far, node1, node2)
    plain = make.service(near)  # made later, so by the time that it works the change is in
    expect_answers(client, plain.targets(), near)
    assert {client.ask(target).who for target in service.targets() * 5} == {far.name}


@pytest.mark.once
def test_affinity_lets_go_of_a_removed_backend(make, client, near, far):
    service = make.service(near, sessionAffinity="ClientIP")
    expect_answers(client, service.targets(), near)
    service.set_backends(far)
    expect_answers(client, service.targets(), far)


@pytest.mark.once
def test_affinity_ends_after_its_timeout(make, client, near, far, node1, node2):
    timeout = {"clientIP": {"timeoutSeconds": 1}}
    service = make.service(
        near, far, node1, node2, sessionAffinity="ClientIP", sessionAffinityConfig=timeout
    )
    expect_one_backend(client, service.targets())
    stuck = {target: client.ask(target).who for target in service.targets()}
    # Each round is a new draw among four, so chance alone fails this once in 250 million runs.
    for _ in range(15):
        time.sleep(2.5)  # the idle time is what is tested: asking any sooner renews the affinity
        stuck = {target: who for target, who in stuck.items() if client.ask(target).who == who}
        if not stuck:
            break
    assert not stuck


@pytest.fixture
def zones(make, cluster, node1, node2):
    def label(node, zone):
        cluster.api.patch(f"/api/v1/nodes/{node.name}", {"metadata": {"labels": {ZONE: zone}}})

    for node, zone in ((node1, "east"), (node2, "west")):
        make.callback(label, node, None)
        label(node, zone)


@pytest.mark.parametrize("preference", ["PreferClose", "PreferSameZone", "PreferSameNode"])
def test_traffic_distribution(make, zones, client, node2, outside, near, far, preference):
    service = make.load_balancer(selector={"role": "backend"}, trafficDistribution=preference)
    expect_answers(client, service.targets(), near)
    expect_answers(node2, service.targets(), far)
    expect_answers(outside, service.targets(NODE_PORT, via=node2), far)
    service.update(trafficDistribution=None)
    expect_answers(client, service.targets(), near, far)


@pytest.mark.once
def test_hints_are_followed_only_when_they_are_complete(make, zones, client, node1, near, far):
    def zone(name):
        return {"forZones": [{"name": name}]}

    def node(name):
        return {"forNodes": [{"name": name}], **zone("west")}

    service = make.service()
    # A case with one backend lies between those with both, so that each shows a change.
    for near_hints, far_hints, backends in [
        (zone("west"), zone("east"), [far]),  # the hint counts, not where the pod is
        (zone("west"), zone("west"), [near, far]),  # none is for this zone
        (node("another"), node(node1.name), [far]),
        ({}, zone("east"), [near, far]),  # one has no hint
    ]:
        service.set_backends(Endpoint(near, hints=near_hints), Endpoint(far, hints=far_hints))
        expect_answers(client, service.targets(), *backends)
