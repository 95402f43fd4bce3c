"""Each kind of Service address from pods, hosts and outside, and the Services to be left alone."""

import pytest

from harness.checks import eventually, expect_answers, expect_no_answer
from harness.places import PORT, PROTOCOLS, Target
from harness.services import (
    CLUSTER_IP,
    ENTRIES,
    EXTERNAL_IP,
    LOAD_BALANCER,
    NODE_PORT,
    ports,
)

pytestmark = pytest.mark.parallel

ORIGINS = ["client", "node1", "node2", "outside"]


@pytest.mark.parametrize("origin", ["client", "node1", "node2"])
def test_cluster_ip_spreads_over_backends(service_of, place, near, far, origin):
    expect_answers(place(origin), service_of(near, far).targets(), near, far)


@pytest.mark.parametrize("origin", ORIGINS)
@pytest.mark.parametrize("kind", ENTRIES)
def test_entry_spreads_over_backends(service_of, place, node1, near, far, kind, origin):
    expect_answers(place(origin), service_of(near, far).targets(kind, via=node1), near, far)


@pytest.mark.parametrize("origin", ORIGINS)
def test_node_port_on_the_second_nic(service_of, place, node1, near, far, origin):
    targets = service_of(near, far).targets(NODE_PORT, via=node1, nic=1)
    expect_answers(place(origin), targets, near, far)


@pytest.mark.parametrize("origin", ["node1", "outside"])
@pytest.mark.parametrize("kind", ENTRIES)
def test_entry_with_host_network_backends(service_of, place, node1, node2, kind, origin):
    targets = service_of(node1, node2).targets(kind, via=node1)
    expect_answers(place(origin), targets, node1, node2)


@pytest.mark.parametrize("origin", ["client", "node1", "outside"])
def test_load_balancer_without_node_ports(service_of, place, node1, near, far, origin):
    service = service_of(near, far, allocateLoadBalancerNodePorts=False)
    assert not any("nodePort" in port for port in service.spec["ports"])
    targets = service.targets(LOAD_BALANCER, EXTERNAL_IP, via=node1)
    expect_answers(place(origin), targets, near, far)


@pytest.mark.parametrize("origin", ["client", "outside"])
def test_external_ip_that_is_a_nodes_own_address(make, place, cluster, node1, far, origin):
    service = make.service(far, externalIPs=[node1.address(f) for f in cluster.families])
    expect_answers(place(origin), service.targets(EXTERNAL_IP), far)
    expect_answers(place(origin), node1.targets(), node1)  # its other ports stay the node's


def test_services_share_an_external_ip_on_different_ports(make, outside, node1, near, far):
    first = make.load_balancer(near)
    second = make.service(far, externalIPs=first.addresses(EXTERNAL_IP), ports=ports(81))
    expect_answers(outside, first.targets(EXTERNAL_IP, via=node1), near)
    expect_answers(outside, second.targets(EXTERNAL_IP, via=node1), far)
    gone = first.targets(EXTERNAL_IP, via=node1)
    first.delete()
    expect_no_answer(outside, gone, control=(outside, second.targets(EXTERNAL_IP, via=node1)))
    expect_answers(outside, second.targets(EXTERNAL_IP, via=node1), far)


@pytest.mark.alone
@pytest.mark.parametrize("origin", ["client", "node1"])
def test_ip_mode_proxy_leaves_the_address_to_the_load_balancer(make, place, outside, far, origin):
    service = make.load_balancer(far)
    addresses, targets = service.addresses(LOAD_BALANCER), service.targets(LOAD_BALANCER)
    with outside.holding(addresses):
        expect_answers(place(origin), targets, far)
        service.set_ingress(addresses, mode="Proxy")
        expect_answers(place(origin), targets, outside)


@pytest.mark.once
def test_a_port_that_the_service_lacks_is_not_forwarded(service_of, client, near):
    service = service_of(near)
    expect_answers(client, service.targets(), near)
    addresses = service.addresses(CLUSTER_IP)
    expect_no_answer(
        client,
        [Target(ip, PORT, p) for ip in addresses for p in PROTOCOLS],
        control=(client, service.targets()),
    )


@pytest.mark.once
def test_headless_service_is_left_to_dns(make, cluster, client, near, far):
    service = make.service(clusterIP="None", selector={"role": "backend"})
    addresses = {pod.address(family) for pod in (near, far) for family in cluster.families}

    def attempt(_):
        assert addresses <= set(client.run("nslookup", service.dns_name).split())

    eventually(attempt)
    for pod in (near, far):
        expect_answers(client, pod.targets(), pod, source=client)


@pytest.mark.once
def test_external_name_service_is_left_to_dns(make, client, near):
    other, service = make.service(near), make.service(near)
    before = service.targets()
    expect_answers(client, before, near)
    service.update(type="ExternalName", externalName=other.dns_name)
    expect_no_answer(client, before, control=near)

    def attempt(_):
        assert other.spec["clusterIP"] in client.run("nslookup", service.dns_name).split()

    eventually(attempt)


def test_service_of_another_proxy_is_left_alone(make, client, node1, outside, far):
    service = make.load_balancer(far)
    inside, entries = service.targets(), service.targets(*ENTRIES, via=node1)
    cases = [(client, inside), (node1, inside), (outside, entries)]
    for origin, targets in cases:
        expect_answers(origin, targets, far)
    service.label({"service.kubernetes.io/service-proxy-name": "another"})
    for origin, targets in cases:
        expect_no_answer(origin, targets, control=node1)
    service.label({"service.kubernetes.io/service-proxy-name": None})
    for origin, targets in cases:
        expect_answers(origin, targets, far)
