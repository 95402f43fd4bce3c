"""G1, G2 and I1 to I7: between pods and the outside."""

import pytest

from harness.checks import HIDDEN
from harness.services import ENTRIES, EXTERNAL_IP, LOAD_BALANCER
from lab.cluster.capture import BARE, GENEVE

pytestmark = pytest.mark.parallel

shared = pytest.mark.gateway("shared")
local = pytest.mark.gateway("routed", "local")
each_entry = pytest.mark.parametrize("kind", ENTRIES)


@shared
@pytest.mark.smoke
def test_G1_pod_to_outside_by_the_gateway_router(flow, world, client, node1, outside):
    flow(client, world, who=outside, source=node1, underlay=[BARE])


@local
def test_G2_pod_to_outside_by_the_host(flow, world, client, node1, outside):
    flow(client, world, who=outside, source=node1, underlay=[BARE], management_port=True)


@shared
@each_entry
def test_I1_outside_to_backend_on_that_node(flow, service_of, outside, node1, near, kind):
    targets = service_of(near).targets(kind, via=node1)
    flow(outside, targets, who=near, source=HIDDEN, underlay=[BARE])


@shared
@pytest.mark.smoke
@each_entry
def test_I2_outside_to_backend_on_another_node(flow, service_of, outside, node1, far, kind):
    targets = service_of(far).targets(kind, via=node1)
    flow(outside, targets, who=far, source=HIDDEN, underlay=[BARE, GENEVE])


@local
@each_entry
def test_I3_outside_by_the_host_to_backend_on_that_node(
    flow, service_of, outside, node1, near, kind
):
    targets = service_of(near).targets(kind, via=node1)
    flow(outside, targets, who=near, source=HIDDEN, underlay=[BARE])


@local
@each_entry
def test_I4_outside_by_the_host_to_backend_on_another_node(
    flow, service_of, outside, node1, far, kind
):
    targets = service_of(far).targets(kind, via=node1)
    flow(outside, targets, who=far, source=HIDDEN, underlay=[BARE, GENEVE])


@shared
@pytest.mark.smoke
@each_entry
def test_I5_local_policy_by_the_gateway_router(flow, service_of, outside, node1, near, far, kind):
    targets = service_of(near, far, externalTrafficPolicy="Local").targets(kind, via=node1)
    flow(outside, targets, who=near, source=outside, underlay=[BARE])


@local
@each_entry
def test_I6_local_policy_by_the_host(flow, service_of, outside, node1, near, far, kind):
    targets = service_of(near, far, externalTrafficPolicy="Local").targets(kind, via=node1)
    flow(outside, targets, who=near, source=outside, underlay=[BARE], management_port=True)


@local
@pytest.mark.parametrize("kind", [EXTERNAL_IP, LOAD_BALANCER])
def test_I7_local_policy_without_node_ports(flow, service_of, outside, node1, near, far, kind):
    service = service_of(
        near, far, externalTrafficPolicy="Local", allocateLoadBalancerNodePorts=False
    )
    targets = service.targets(kind, via=node1)
    flow(outside, targets, who=near, source=outside, underlay=[BARE], management_port=True)
