"""A node learns of other nodes' pods only as far as its own need it."""

import re
import urllib.parse
from contextlib import closing

from zone_rig import start_pod

from harness import barrier
from harness.checks import eventually, expect_answers, expect_no_answer, expect_on_flow, open_flow
from harness.cluster import NAMESPACE, Factory
from harness.egress import free_address
from harness.places import OTHER_PORT, PORT, PROTOCOLS, Target
from harness.policies import cnp, from_, namespace
from harness.recording import flows
from harness.tracing import steps_of, trace
from lab import images, steps
from lab.cluster import capture, layout

MANY = 256


def watched(node):
    """Each watch's namespace and label selector."""
    found = set()
    for watch in barrier.pod_watches(node.name):
        url = urllib.parse.urlsplit(watch["path"])
        labels = urllib.parse.parse_qs(url.query).get("labelSelector", [""])[0]
        found.add(("".join(re.findall("namespaces/([^/]+)", url.path)), labels))
    return found


def expect_watches(node, *scopes):
    def matches():
        if (now := watched(node)) != set(scopes):
            raise steps.Failure(f"it has {now}")
        return True

    steps.wait_for(f"watches for {scopes}", matches, 30)


def admit(name, *peers):
    ports = [{"port": PORT, "protocol": each} for each in PROTOCOLS]
    rule = {"from": list(peers), "ports": ports}
    return {"podSelector": {"matchLabels": {"name": name}}, "ingress": [rule]}


def udp(place):
    return Target(place.address(layout.IPV4), PORT, "UDP")


def pods_with(**labels):
    return {"podSelector": {"matchLabels": labels}}


def test_watches_follow_the_policies_of_the_nodes_pods(cluster, make, node, far):
    node.start_agent()
    policy = make.policy(admit("pod", pods_with(name="far")))
    start_pod(make, "unselected", node)
    barrier.wait()
    assert watched(node) == set()

    pod = start_pod(make, "pod", node)
    for target in pod.targets():
        assert far.ask(target).who == pod.name, "ADD has returned before its peers were known"
    assert watched(node) == {(NAMESPACE, "name=far")}

    anywhere = pods_with(name="nobody") | {"namespaceSelector": {}}
    cluster.api.patch(policy, {"spec": admit("pod", anywhere)})
    expect_no_answer(far, pod.targets(), control=(node, pod.targets()))
    expect_watches(node, ("", "name=nobody"))
    cluster.api.delete(policy)
    expect_watches(node)


def test_only_an_egress_ips_holder_watches_its_pods(make, node, node2, far, outside):
    node.start_agent()
    egress = make.egress_ip(free_address(layout.IPV4), tier="gold")
    make.label(far.pod.path, {"tier": "gold"})
    make.assignable(node)
    expect_answers(far, outside.world(layout.IPV4), outside, source=egress.addresses[0])
    assert watched(node) == {(NAMESPACE, "tier=gold")}
    expect_watches(node2)
    egress.delete()
    expect_watches(node)


def test_a_drop_names_a_pod_that_is_not_watched(make, node, far):
    node.start_agent()
    pod = start_pod(make, "pod", node)
    make.policy({"podSelector": {"matchLabels": {"name": "pod"}}})
    barrier.wait()

    def attempt(_):
        far.send(target for target in pod.targets() if target.protocol == "UDP")
        sources = [flow["source"] for flow in flows("--pod", pod.pod.name, verdict="dropped")]
        assert sources == [f"pod/{NAMESPACE}/{far.pod.name}"] * len(pod.families)

    eventually(attempt)
    assert watched(node) == set()


def add_crowd(make, api, node, **labels):
    """Pods that only the API knows, with addresses outside every node's subnet."""
    folder = f"/api/v1/namespaces/{NAMESPACE}/pods"
    make.callback(api.delete, f"{folder}?labelSelector=crowd&gracePeriodSeconds=0")
    spec = {"nodeName": node, "containers": [{"name": "main", "image": images.BUSYBOX}]}
    for number in range(MANY):
        metadata = {"name": f"crowd-{number}", "labels": {"crowd": "", **labels}}
        api.create(folder, {"metadata": metadata, "spec": spec})
        status = {
            "phase": "Running",
            "podIPs": [{"ip": f"10.244.{200 + number // 128}.{3 + number % 128}"}],
        }
        api.patch(f"{folder}/crowd-{number}/status", {"status": status})


def test_a_restarted_agent_is_ready_once_a_slow_list_of_peers_has_come(cluster, make, node):
    add_crowd(make, cluster.api, "elsewhere", team="blue")
    node.start_agent()
    start_pod(make, "pod", node)
    make.policy(admit("pod", pods_with(team="blue")))
    barrier.wait()
    node.stop_agent()
    node.run(
        "nft",
        "table inet slow { chain input { type filter hook input priority 0; "
        "tcp sport 6443 limit rate over 100 kbytes/second drop; }; }",
    )
    node.start_agent()
    assert [watch["pods"] for watch in barrier.pod_watches(node.name)] == [MANY]


def test_policies_with_many_peers_share_their_flows(cluster, make, node, far, new_namespace):
    others = make.enter_context(Factory(cluster, new_namespace()))
    add_crowd(make, cluster.api, "elsewhere", team="blue")
    node.start_agent()
    first, second = start_pod(make, "first", node), start_pod(others, "second", node)
    closed = start_pod(make, "closed", node)
    blue = pods_with(team="blue") | {"namespaceSelector": {}}
    make.policy(admit("closed", pods_with(name="nobody")))
    policies = {first: make.policy(admit("first", blue))}

    def flows_for_a_peer():
        barrier.wait()
        return node.run("ovs-ofctl", "dump-flows", "br-int", "ip,nw_src=10.244.200.3").count(
            "nw_src"
        )

    alone = flows_for_a_peer()
    policies[second] = others.policy(admit("second", blue))
    assert flows_for_a_peer() == alone > 0
    expect_no_answer(far, first.targets(), control=(node, first.targets()))

    make.label(far.pod.path, {"team": "blue"})
    for pod, path in policies.items():
        expect_answers(far, pod.targets(), pod)
        expect_no_answer(far, pod.targets(OTHER_PORT), control=pod)
        allowed = steps_of(trace(far.pod, pod.targets()[0]), "allow")
        name = f"NetworkPolicy/{pod.pod.metadata['namespace']}/{path.rpartition('/')[2]}"
        assert [step["object"] for step in allowed] == [name]
    expect_no_answer(far, closed.targets(), control=first)

    # The baseline has no say about a pod that a NetworkPolicy isolates.
    unselected = start_pod(make, "unselected", node)
    deny = [from_("Deny", {"namespaces": {}})]
    make.create(cnp("baseline", namespace(NAMESPACE), "Baseline", 0, ingress=deny))
    expect_no_answer(far, unselected.targets(), control=first)

    with (
        open_flow(far, udp(first), first) as flow,
        closing(capture.Capture(first.namespace, "eth0")) as seen,
    ):
        cluster.label(far.pod.path, {"team": "red"})
        expect_no_answer(far, first.targets(), control=(node, first.targets()))
        flow.socket.send(b"forbidden")
        node.ask(udp(first))
        assert not seen.wrappings("forbidden")
        cluster.label(far.pod.path, {"team": "blue"})
        expect_on_flow(flow, first)

    rows = node.run("grep", "-c", "-E", "ACL|Port_Group|Address_Set", "/run/ovn/ovnnb_db.db")
    node.start_agent()
    barrier.wait()
    assert (
        node.run("grep", "-c", "-E", "ACL|Port_Group|Address_Set", "/run/ovn/ovnnb_db.db") == rows
    )
