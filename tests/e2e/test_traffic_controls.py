"""Bandwidth limits, EgressQoS, multicast, ACL logs and the host-network namespace."""

import json
import re

import pytest

from harness import barrier, policies
from harness.checks import eventually, expect_answers, expect_no_answer
from harness.cluster import NAMESPACE, Factory
from harness.egress import free_address
from harness.places import OTHER_PORT, PORT, Target
from harness.policies import DENY_ALL, anp, firewall, from_, namespace, qos
from harness.services import LOAD_BALANCER
from harness.tracing import steps_of, trace
from harness.traffic_controls import Group, dscp_seen, throughput
from harness.zone import Zone
from lab import steps
from lab.cluster import chart, kube

pytestmark = [pytest.mark.ovenbird, pytest.mark.parallel]

OWN = f"/api/v1/namespaces/{NAMESPACE}"
INGRESS, EGRESS = "kubernetes.io/ingress-bandwidth", "kubernetes.io/egress-bandwidth"


@pytest.mark.alone
def test_bandwidth_limits(make, near, far, node1, outside):
    """The rates are far below what the lab carries, so the meters set the pace.

    Each pod has one connection, as a second one's acknowledgements would use up part of its limit.
    """
    fast, slow = {INGRESS: "4M", EGRESS: "10M"}, {INGRESS: "2Mi", EGRESS: "1M"}
    pod, fast_sink, other, slow_source = (
        make.pod(f"limited-{index}", node1, annotations=limits)
        for index, limits in enumerate((fast, fast, slow, slow))
    )
    first, last = pod.families[0], pod.families[-1]
    ways = {
        (pod, outside, first): 10e6,
        (far, fast_sink, last): 4e6,
        (near, other, first): 2 << 20,
        (slow_source, far, last): 1e6,
    }
    running = {way: steps.Background(lambda way=way: throughput(*way, 5)) for way in ways}
    assert {way: task.result() for way, task in running.items()} == pytest.approx(ways, rel=0.2)
    notes = [step["text"] for step in steps_of(trace(pod, other.targets()[0]), "note")]
    assert [re.findall(r"\d+ kbit/s|\w+-bandwidth", note) for note in notes] == [
        ["10000 kbit/s", "egress-bandwidth"],
        ["2097 kbit/s", "ingress-bandwidth"],
    ]


@pytest.mark.once
def test_a_bad_bandwidth_fails_add(idle_pod, sandbox):
    reply = sandbox(idle_pod(annotations={EGRESS: "10 Mbit"})).call("ADD")
    assert reply.code == 7
    assert EGRESS in reply.body["msg"] and "10 Mbit" in reply.body["msg"]


def test_egress_qos(cluster, make, client, near, far, outside):
    blocks = [
        f"{family.outside}/{24 if family.version == 4 else 64}" for family in cluster.families
    ]
    only_client = {"podSelector": {"matchLabels": {"name": "client"}}}
    rules = [{"dscp": 46, "dstCIDR": block, **only_client} for block in blocks]
    path = make.create(qos(NAMESPACE, *rules, {"dscp": 10, **only_client}))
    service = make.service(far)
    barrier.wait()
    world = [target for family in cluster.families for target in outside.world(family)]

    def attempt(_):
        assert {dscp_seen(client, target, outside) for target in world} == {46}
        assert {dscp_seen(client, target, outside) for target in outside.targets()} == {10}
        assert {dscp_seen(client, target, far) for target in service.targets()} == {10}
        assert {dscp_seen(near, target, outside) for target in world} == {0}

    eventually(attempt)
    [note] = [step for step in steps_of(trace(client, world[0]), "note") if step.get("object")]
    assert (note["text"], note["object"]) == (
        "Marked with DSCP 46 by the rule egress[0]",
        f"EgressQoS/{NAMESPACE}/default",
    )
    status = steps.wait_for("its status", lambda: cluster.api.get(path).get("status"), 30)
    assert status["status"] == "EgressQoS Rules applied"


@pytest.mark.alone
@pytest.mark.parametrize("rules", [[], [{"dscp": 10}]], ids=["alone", "with EgressQoS"])
def test_a_limited_pod_with_an_egress_ip_still_answers(cluster, make, node1, node2, outside, rules):
    pod = make.pod("limited", node1, labels={"tier": "gold"}, annotations={EGRESS: "100M"})
    make.assignable(node2)
    family = cluster.families[0]
    make.egress_ip(address := free_address(family), tier="gold")
    make.create(qos(NAMESPACE, *rules))
    service = make.load_balancer(pod, externalTrafficPolicy="Local")
    expect_answers(pod, outside.world(family), outside, source=address)
    make.enter_context(
        outside.holding([remote := "198.51.100.77" if family.version == 4 else "2001:db8:77::1"])
    )
    for target in service.targets(LOAD_BALANCER, via=node1):
        if target.family == family:
            answer = eventually(lambda timeout, target=target: outside.ask(target, timeout, remote))
            assert (answer.who, answer.source) == (pod.name, remote)


@pytest.mark.alone
def test_multicast_stays_in_its_namespace(cluster, make, client, near, far, node1, node2):
    strangers = {}
    for name in ("e2e-also-multicast", "e2e-no-multicast"):
        cluster.empty_namespace(name)
        other = make.enter_context(Factory(cluster, name))
        strangers[name] = [other.pending_pod("stranger", node) for node in (node1, node2)]
    enabled, plain = ([pod.wait_until_running() for pod in pods] for pods in strangers.values())
    for path in (OWN, "/api/v1/namespaces/e2e-also-multicast"):
        make.annotate(path, {"k8s.ovn.org/multicast-enabled": "true"})
    make.policy({"podSelector": {}, "policyTypes": ["Ingress", "Egress"]})
    make.create(firewall(NAMESPACE, *DENY_ALL))
    barrier.wait()
    for family in cluster.families:
        with Group(family, near, far, *enabled, *plain) as group:

            def attempt(timeout, group=group):
                assert group.reached_from(client, timeout) == {near, far}
                assert group.reached_from(enabled[1], timeout) == set(enabled)
                assert group.reached_from(plain[0], timeout) == {plain[0]}  # by its own loopback

            eventually(attempt, f"multicast over {family}")


def logged(cluster, node):
    """The name, verdict and severity of each line about this test's namespace."""
    [agent] = Zone(cluster, node).pods("node")
    log = kube.kubectl(
        "logs", "-n", chart.NAMESPACE, agent["metadata"]["name"], "-c", "ovn-controller"
    )
    lines = re.findall(r'acl_log.*name="(.*?)", verdict=(\w+), severity=(\w+)', log)
    return [line for line in lines if f":{NAMESPACE}:" in line[0]]


@pytest.mark.once
def test_acl_logs(cluster, make, client, near, far, outside):
    logging = "k8s.ovn.org/acl-logging"
    make.annotate(OWN, {logging: json.dumps({"deny": "alert", "allow": "notice"})})
    rules = [{"ports": [{"port": 1}]}, {"ports": [{"port": PORT}]}]
    name = make.policy(
        {"podSelector": {"matchLabels": {"name": "near"}}, "ingress": rules}
    ).rpartition("/")[2]
    make.create(firewall(NAMESPACE, *DENY_ALL))
    admin = anp(
        NAMESPACE,
        namespace(NAMESPACE, name="near"),
        ingress=[from_("Pass", namespace(NAMESPACE, name="far"))],
    )
    admin["metadata"]["annotations"] = {logging: '{"pass": "info", "deny": "loud"}'}
    make.create(admin)
    family = client.families[0]
    tcp, closed = (Target(near.address(family), port, "TCP") for port in (PORT, OTHER_PORT))
    expect_no_answer(client, [closed, Target(family.outside, PORT, "TCP")], control=(far, [tcp]))
    wanted = {
        (f"NP:{NAMESPACE}:{name}:Ingress:1", "allow", "notice"),
        (f"NP:{NAMESPACE}:Ingress", "drop", "alert"),
        (f"EF:{NAMESPACE}:{int(family.version == 6)}", "drop", "alert"),
        (f"ANP:{NAMESPACE}:Ingress:0", "pass", "info"),
    }
    steps.wait_for("the lines", lambda: set(logged(cluster, client.node)) >= wanted, 30)

    before, flood = (
        len(logged(cluster, client.node)),
        client.connect(Target(family.outside, PORT, "UDP")),
    )
    make.callback(flood.close)
    for _ in range(2000):
        flood.socket.send(b"x")
    steps.wait_for("more lines", lambda: len(logged(cluster, client.node)) > before, 30)
    assert len(logged(cluster, client.node)) - before < 500


@pytest.mark.alone
def test_the_host_network_namespace(cluster, make, client, near, far, node1, node2):
    path = "/api/v1/namespaces/ovn-host-network"
    steps.wait_for(
        "an earlier test's namespace to go", lambda: not cluster.has_namespace("ovn-host-network")
    )
    service = make.service(near)
    anyone = make.policy(
        {
            "podSelector": {"matchLabels": {"name": "near"}},
            "ingress": [{"from": [{"namespaceSelector": {}}]}],
        }
    )
    expect_no_answer(node2, near.targets() + service.targets(), control=(far, near.targets()))

    make.host_network_namespace(role="ingress")
    cluster.api.patch(
        anyone,
        {
            "spec": {
                "ingress": [{"from": [{"namespaceSelector": {"matchLabels": {"role": "ingress"}}}]}]
            }
        },
    )
    make.create(
        policies.cnp(
            NAMESPACE, namespace(NAMESPACE), ingress=[from_("Deny", namespace("ovn-host-network"))]
        )
    )
    expect_no_answer(far, near.targets(), control=(node2, near.targets() + service.targets()))

    cluster.label(path, {"role": None})
    expect_no_answer(node2, near.targets(), control=(node1, near.targets()))
