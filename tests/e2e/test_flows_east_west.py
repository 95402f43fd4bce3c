"""E1 to E10: from a pod to pods and Services."""

import pytest

from harness.checks import HIDDEN
from harness.services import CLUSTER_IP, EXTERNAL_IP, LOAD_BALANCER, NODE_PORT, VIPS
from lab.cluster.capture import BARE, GENEVE

pytestmark = pytest.mark.parallel

BACKENDS = pytest.mark.parametrize(
    ("backend", "underlay"), [("near", []), ("far", [GENEVE])], ids=["same_node", "other_node"]
)


@pytest.fixture
def via_host(cluster):
    """Unless the gateway mode is shared, whatever leaves the node bare goes through the host."""
    return cluster.options.gateway_mode != "shared"


@pytest.fixture
def source_at_entry(cluster, client):
    """Kubernetes leaves it open. Ovenbird keeps the pod's address, and kube-proxy hides it."""
    return client if cluster.is_ovenbird else HIDDEN


@pytest.mark.smoke
def test_E1_pod_to_pod_on_the_same_node(flow, client, near):
    flow(client, near.targets(), who=near, source=client)


@pytest.mark.smoke
def test_E2_pod_to_pod_on_another_node(flow, client, far):
    flow(client, far.targets(), who=far, source=client, underlay=[GENEVE])


@pytest.mark.smoke
@BACKENDS
def test_E3_pod_to_cluster_ip(flow, service_of, place, client, backend, underlay):
    targets = service_of(place(backend)).targets(CLUSTER_IP)
    flow(client, targets, who=place(backend), source=client, underlay=underlay)


@BACKENDS
@pytest.mark.parametrize("kind", [EXTERNAL_IP, LOAD_BALANCER])
def test_E4_pod_to_external_vip(
    flow, service_of, place, client, source_at_entry, kind, backend, underlay
):
    targets = service_of(place(backend)).targets(kind)
    flow(client, targets, who=place(backend), source=source_at_entry, underlay=underlay)


@BACKENDS
def test_E5_pod_to_its_own_nodes_node_port(
    flow, service_of, place, client, node1, source_at_entry, backend, underlay
):
    targets = service_of(place(backend)).targets(NODE_PORT, via=node1)
    flow(client, targets, who=place(backend), source=source_at_entry, underlay=underlay)


@pytest.mark.smoke
def test_E6_pod_to_another_nodes_node_port(flow, service_of, client, far, node2, via_host):
    targets = service_of(far).targets(NODE_PORT, via=node2)
    flow(client, targets, who=far, source=HIDDEN, underlay=[BARE], management_port=via_host)


@pytest.mark.parametrize("kind", VIPS)
def test_E7_pod_to_vip_with_host_backend_on_the_same_node(flow, service_of, client, node1, kind):
    flow(client, service_of(node1).targets(kind), who=node1, source=client, management_port=True)


@pytest.mark.parametrize("kind", VIPS)
def test_E8_pod_to_vip_with_host_backend_on_another_node(
    flow, service_of, client, node1, node2, via_host, kind
):
    targets = service_of(node2).targets(kind)
    flow(client, targets, who=node2, source=node1, underlay=[BARE], management_port=via_host)


def test_E9_pod_to_node_port_with_host_backend_on_the_same_node(flow, service_of, client, node1):
    targets = service_of(node1).targets(NODE_PORT, via=node1)
    flow(client, targets, who=node1, source=client, management_port=True)


def test_E10_pod_to_node_port_with_host_backend_on_another_node(
    flow, service_of, client, node1, node2, via_host
):
    targets = service_of(node2).targets(NODE_PORT, via=node1)
    flow(client, targets, who=node2, source=node1, underlay=[BARE], management_port=via_host)
