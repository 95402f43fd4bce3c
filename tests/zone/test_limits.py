"""What one namespace does, the node's other namespaces do not notice."""

import ipaddress
import random
import socket
import time

import pytest
from zone_rig import events, start_pod

from harness.checks import expect_answers, expect_no_answer, open_flow
from harness.cluster import NAMESPACE, Factory
from harness.places import OTHER_PORT, PORT
from harness.services import ports
from harness.tracing import trace
from lab import steps
from lab.cluster import layout, netns


@pytest.fixture
def others(cluster, node, new_namespace):
    with Factory(cluster, new_namespace()) as factory:
        yield factory


def flows(node):
    return int(node.run("ovs-ofctl", "dump-aggregate", "br-int").rpartition("=")[2])


def test_large_policies_are_merged_or_refused(cluster, make, others, node, far, outside, world):
    node.start_agent()
    tenant, before = start_pod(make, "tenant", node), flows(node)
    own = {"podSelector": {"matchLabels": {"name": "tenant"}}}
    ingress = [{"port": PORT + 1 + i, "endPort": 60000} for i in range(1000)]
    make.policy(own | {"ingress": [{"ports": ingress}]})
    chance = random.Random(1)
    holes = [f"{ipaddress.IPv6Address(chance.getrandbits(128))}/128" for _ in range(1000)]
    everything = [{"cidr": "::/0", "except": holes}, {"cidr": "0.0.0.0/0"}]
    egress = [{"to": [{"ipBlock": block} for block in everything]}]
    large = make.policy(own | {"policyTypes": ["Egress"], "egress": egress})

    [event] = steps.wait_for("an Event", lambda: events(cluster.api, large, "LimitExceeded"), 30)
    assert "allows nothing" in event
    open_port = [target for target in tenant.targets(OTHER_PORT) if target.protocol == "TCP"]
    expect_no_answer(far, tenant.targets(), control=(far, open_port))
    neighbour = start_pod(others, "neighbour", node)
    expect_no_answer(tenant, world, control=(neighbour, world))
    assert "past a limit" in trace(tenant.pod, world[0])["summary"]
    others.policy({"podSelector": {}})
    expect_no_answer(far, neighbour.targets(), control=(far, open_port))
    assert flows(node) - before < 1000

    cluster.api.delete(large)
    expect_answers(tenant, world, outside)


def test_the_groups_of_a_large_service_can_be_listed(cluster, make, node):
    """IPv6 at the gateway router has the largest buckets."""
    node.start_agent()
    service = make.service(ipFamilies=["IPv6"], ipFamilyPolicy="SingleStack")
    folder = f"/apis/discovery.k8s.io/v1/namespaces/{NAMESPACE}/endpointslices"
    make.callback(cluster.api.delete, folder)
    for part in range(5):
        addresses = [f"2001:db8:{part + 1}::{number + 1:x}" for number in range(1000)]
        metadata = {"name": f"part-{part}", "labels": {"kubernetes.io/service-name": service.name}}
        content = {"endpoints": [{"addresses": [each]} for each in addresses], "ports": ports(PORT)}
        cluster.api.create(folder, {"metadata": metadata, "addressType": "IPv6", **content})

    def largest():
        groups = node.run("ovs-ofctl", "-O", "OpenFlow15", "dump-groups", "br-int").splitlines()
        return max(group.count("bucket=") for group in groups)

    steps.wait_for("its groups", lambda: largest() == 500, 60)
    found = steps.wait_for("an Event", lambda: events(cluster.api, service.path, "LimitExceeded"))
    assert "a subset of its backends" in found[0]


@pytest.mark.parametrize("mode", ["routed", "shared"])
def test_a_pod_cannot_fill_the_connection_table(make, others, node, outside, world, mode):
    """With the default limit, and Open vSwitch's table as small as the host's."""
    node.start_agent(mode)
    flooder, neighbour = start_pod(make, "flooder", node), start_pod(others, "neighbour", node)
    table = int(node.sh("cat /proc/sys/net/netfilter/nf_conntrack_max"))
    node.run("ovs-appctl", "dpctl/ct-set-maxconns", str(table))
    established = make.enter_context(open_flow(flooder, world[0], outside))

    def tracked():
        return int(node.run("ovs-appctl", "dpctl/ct-get-nconns"))

    def flood():
        """Tells whether it has stopped adding to the table."""
        before = tracked()
        for _ in range(40):
            with netns.open_socket(flooder.namespace, socket.AF_INET, socket.SOCK_DGRAM) as sock:
                for port in range(10_000, 10_100):
                    sock.sendto(b"", (layout.IPV4.outside, port))
            neighbour.ask(world[0], 30)  # and so the datapath has caught up
        return tracked() - before < 1000

    deadline = time.monotonic() + 300
    while not flood():
        assert time.monotonic() < deadline
    assert table // 8 <= tracked() < table
    expect_no_answer(flooder, world, control=(neighbour, world))
    assert established.ask().who == outside.name

    node.run("ovs-appctl", "dpctl/flush-conntrack")
    expect_answers(flooder, world, outside)
