"""What `ovenbird trace` says of drops, and of objects. The flows' own tests check its hops."""

import json
import re
from contextlib import contextmanager
from dataclasses import replace
from html.parser import HTMLParser

import pytest

from harness.checks import eventually, expect_answers, expect_no_answer, expect_refusal
from harness.cluster import NAMESPACE
from harness.egress import ASSIGNABLE, free_address
from harness.places import OTHER_PORT, PORT, Target
from harness.recording import expect_recorded
from harness.services import CLUSTER_IP, LOAD_BALANCER, NODE_PORT
from harness.tracing import answer_of, end, ovenbird, roles, steps_of, trace
from harness.zone import port_name
from lab.cluster import kube

pytestmark = pytest.mark.ovenbird
once = pytest.mark.once


def expect_drop(client, target, cause, node):
    def attempt(_):
        traced = trace(client, target)
        assert traced["verdict"] == "dropped", traced["summary"]
        assert traced["drop"]["cause"] == cause, traced["summary"]
        assert traced["hops"][-1]["node"] == node.name
        return traced["drop"]

    return eventually(attempt, "the trace")


def expect_delivery(client, target, *flags):
    def attempt(_):
        traced = trace(client, target, *flags)
        assert traced["verdict"] == "delivered", traced["summary"]
        return traced

    return eventually(attempt, "the trace")


def in_family(targets, family):
    return next(target for target in targets if target.family == family)


def object_of(path):
    return f"NetworkPolicy/{NAMESPACE}/{path.split('/')[-1]}"


@once
def test_a_drop_names_every_policy_that_isolates(make, client, far, node1, node2, family):
    shut, opened = (in_family(far.targets(port), family) for port in (PORT, OTHER_PORT))
    selector = {"podSelector": {"matchLabels": {"name": "far"}}}
    deny = make.policy(selector)
    allow = make.policy(selector | {"ingress": [{"ports": [{"port": OTHER_PORT}]}]})
    expect_no_answer(client, [shut], control=(client, far.targets(OTHER_PORT)[:1]))
    drop = expect_drop(client, shut, "policy", node2)
    assert drop["objects"] == sorted([object_of(deny), object_of(allow)])
    assert f"for ingress, and no rule lets in tcp port {PORT}" in drop["message"]
    assert [s["object"] for s in steps_of(expect_delivery(client, opened), "allow")] == [
        object_of(allow)
    ]

    egress = make.policy({"podSelector": {}, "policyTypes": ["Egress"]})
    assert expect_drop(client, opened, "policy", node1)["objects"] == [object_of(egress)]


@once
def test_it_names_the_service_and_the_backend(make, client, near, far):
    service = make.service(near, far, sessionAffinity="ClientIP")
    target = next(each for each in service.targets() if each.protocol == "UDP")
    for backend in (near, far):
        traced = expect_delivery(client, target, f"--backend={end(backend, target.family)}")
        [dnat] = steps_of(traced, "dnat")
        assert dnat["object"] == f"Service/{NAMESPACE}/{service.name}"
        assert dnat["to"] == f"{backend.address(target.family)}:{PORT}"
        assert traced["hops"][-1]["name"] == f"{NAMESPACE}/{backend.name}"
    # From here on the client has its backend.
    chosen = eventually(lambda timeout: client.ask(target, timeout)).who
    assert trace(client, target)["hops"][-1]["name"] == f"{NAMESPACE}/{chosen}"


@pytest.mark.smoke
def test_hairpins_and_hosts_show_the_source_that_is_seen(
    service_of, near, far, node1, node2, outside, family
):
    ways = [
        (near, service_of(near).targets(), near),
        (node1, far.targets(), far),
        (node1, service_of(far).targets(), far),
        (node1, service_of(node1).targets(), node1),
        (node2, service_of(node1).targets(NODE_PORT, via=node2), node1),
        (outside, service_of(node1).targets(NODE_PORT, via=node1), node1),
        (outside, service_of(near).targets(NODE_PORT, via=node1, nic=1), near),
    ]
    for client, targets, backend in ways:
        target = in_family(targets, family)
        answer = eventually(lambda timeout, c=client, t=target: c.ask(t, timeout))
        traced = expect_delivery(client, target)
        assert (traced["seen"]["source"], traced["hops"][-1]["node"]) == (
            answer.source,
            backend.node.name,
        ), (client, target)


def test_a_service_says_why_it_takes_no_connection(make, client, far, node1, outside, family):
    empty = make.service(selector={"name": "nobody"})
    target = in_family(empty.targets(), family)
    expect_refusal(client, [target])
    drop = expect_drop(client, target, "no-endpoints", node1)
    assert drop["objects"] == [f"Service/{NAMESPACE}/{empty.name}"]
    assert "Its selector name=nobody matches no pod" in drop["message"]
    for sender in (client, node1):
        expect_drop(sender, Target(target.address, 81, "TCP"), "no-service", node1)

    elsewhere = make.load_balancer(far, externalTrafficPolicy="Local")
    target = in_family(elsewhere.targets(NODE_PORT, via=node1), family)
    assert "policy is Local" in expect_drop(outside, target, "no-endpoints", node1)["message"]

    wrong = end(outside, family), f"svc/{NAMESPACE}/{elsewhere.name}:81", f"--via={node1}"
    assert "No Service has tcp" in ovenbird("trace", *wrong).stdout

    fenced = make.load_balancer(far, loadBalancerSourceRanges=["192.0.2.0/24"])
    for sender in (client, outside):
        target = in_family(fenced.targets(LOAD_BALANCER, via=node1), family)
        drop = expect_drop(sender, target, "source-ranges", node1)
        assert drop["objects"] == [f"Service/{NAMESPACE}/{fenced.name}"]


@once
def test_an_address_that_nothing_has_has_no_route(client, far, node1, node2, family):
    unused = re.sub(r"\w+$", "200", far.address(family))
    assert (
        "No pod on"
        in expect_drop(client, Target(unused, PORT, "TCP"), "no-route", node2)["message"]
    )
    beyond = "10.244.200.9" if family.version == 4 else "fd00:10:244:200::9"
    expect_drop(client, Target(beyond, PORT, "UDP"), "no-route", node1)


@once
def test_a_port_that_is_not_bound_is_named_at_either_end(make, client, node2, zone2):
    pod = make.pod("unplugged", node2)
    [veth] = zone2.column("ovs", "Interface", "name", f"external_ids:iface-id={port_name(pod)}")
    node2.run("ip", "link", "delete", veth)
    for sender, receiver in ((client, pod), (pod, client)):
        drop = expect_drop(sender, receiver.targets()[0], "port-not-bound", node2)
        assert drop["objects"] == [f"Pod/{NAMESPACE}/{pod.name}"]


def test_an_egress_ip_is_named_when_it_translates_and_when_it_drops(
    cluster, make, client, node1, node2, outside
):
    family = cluster.families[0]
    target = outside.world(family)[0]
    make.assignable(node2)
    for nic in (0, 1):
        address = free_address(family, nic)
        egress = make.egress_ip(address)
        expect_answers(client, [target], outside, source=address)
        [snat] = steps_of(trace(client, target), "snat")
        assert (snat["to"], snat["object"]) == (address, f"EgressIP/{egress.metadata['name']}")
        if nic == 0:
            egress.delete()
    status = json.loads(ovenbird("status", "-o", "json").stdout)["egressIPs"]
    assert status == [{"name": egress.metadata["name"], "address": address, "node": node2.name}]
    cluster.label(node2.path, {ASSIGNABLE: None})
    drop = expect_drop(client, target, "no-egress-ip", node1)
    assert drop["objects"] == [snat["object"]]
    [status] = answer_of("status")["egressIPs"]
    assert ASSIGNABLE in status["problem"] and ASSIGNABLE in drop["message"]
    recorded = expect_recorded(
        client, replace(target, protocol="UDP"), reason="no-egress-ip", protocol="udp"
    )
    assert recorded["objects"] == drop["objects"]


@contextmanager
def by_hand(node, add, remove):
    node.run(*add)
    try:
        yield
    finally:
        node.run(*remove)


@once
def test_what_someone_has_added_by_hand_shows(client, far, node1, node2):
    target, to_host = far.targets()[0], node1.targets()[0]
    match = f"ip4.dst == {target.address} /* <script>alert(1)</script> */"
    acl = (node2.name, "to-lport", "3000", match)
    with by_hand(node2, ("ovn-nbctl", "acl-add", *acl, "drop"), ("ovn-nbctl", "acl-del", *acl)):
        expect_no_answer(client, [target], control=node2)
        assert (
            f"ACL with priority 3000: drop ({match})"
            in expect_drop(client, target, "foreign-rule", node2)["message"]
        )
        expect_recorded(client, far.targets()[1], reason="foreign-rule", protocol="udp")
        for form in ("html", "mermaid"):
            ends = end(client, target.family), f"{target.address}:{PORT}"
            drawn = ovenbird("trace", *ends, "-o", form).stdout
            assert "alert(1)" in drawn
            assert "<script" not in drawn

    policy = ("ovn_cluster_router", "3000", f"ip4.dst == {target.address}")
    add, remove = (
        ("ovn-nbctl", "lr-policy-add", *policy, "drop"),
        ("ovn-nbctl", "lr-policy-del", *policy),
    )
    with by_hand(node1, add, remove):
        assert "routing policy" in expect_drop(client, target, "foreign-rule", node1)["message"]

    flow = f"priority=500,tcp,nw_dst={target.address}"
    add, remove = (
        ("add-flow", "br-int", f"{flow},actions=drop"),
        ("--strict", "del-flows", "br-int", flow),
    )
    with by_hand(node1, ("ovs-ofctl", *add), ("ovs-ofctl", *remove)):
        assert target.address in expect_drop(client, target, "flow", node1)["rule"]

    rules = f"ct state established accept; tcp dport {{ 22, {PORT} }} counter reject"
    table = f"table inet mine {{ chain guard {{ type filter hook input priority 0; {rules}; }}; }}"
    with by_hand(node1, ("nft", table), ("nft", "delete table inet mine")):
        expect_refusal(client, [to_host])
        assert "table inet mine" in expect_drop(client, to_host, "firewall", node1)["message"]
        expect_delivery(client, node1.targets(OTHER_PORT)[0])
    expect_delivery(client, target)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags = []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))


@once
def test_each_form_of_output_shows_the_way(cluster, service_of, client, far, node1, node2):
    service = service_of(far)
    expect_delivery(client, service.targets(CLUSTER_IP)[0])
    words = ("trace", "-n", NAMESPACE, f"pod/{client.name}", f"svc/{service.name}:80")
    text = kube.kubectl("ovenbird", *words)
    assert f"[Service {NAMESPACE}/{service.name}]" in text
    assert f"Delivered to the pod {NAMESPACE}/{far.name}" in text
    assert text.index(f"on {node1}\n") < text.index("GENEVE") < text.index(f"on {node2}\n")
    assert ovenbird(*words, "-o=mermaid").stdout.count(" --> ") == 7

    tags = Page(ovenbird(*words, "-ohtml").stdout).tags
    assert sum(each.get("class", "").startswith("part lit") for _, each in tags) == 7
    assert not [tag for tag, each in tags if {"src", "href"} & each.keys() or tag == "script"]

    from_service = ovenbird(
        "-n", NAMESPACE, "trace", f"svc/{service.name}", f"node/{node1}", "-p", "icmp", "-o", "json"
    )
    entrance = "underlay" if cluster.options.gateway_mode == "routed" else "bridge"
    assert roles(json.loads(from_service.stdout))[-2:] == [entrance, "host"]


@once
def test_an_agent_that_is_down_is_named(cluster, client, far, node2, zone2):
    def node_status():
        nodes = json.loads(ovenbird("status", "-o", "json").stdout)["nodes"]
        return next(each for each in nodes if each["name"] == node2.name)

    well = node_status()
    assert (well["sync"], set(well["daemons"].values())) == ("synced", {"ok"})
    assert well["pods"] == len(zone2.veths())
    with zone2.paused("ovn-northd"):
        assert "ovn-northd not answering" in ovenbird("status").stdout
    words = "trace", "-n", NAMESPACE, f"pod/{client.name}", f"pod/{far.name}"
    with zone2.paused("ovenbird node"):
        assert (
            "within 3 s; it may be busy, so try a longer --timeout"
            in ovenbird(*words, "--timeout=3s").stderr
        )
    with zone2.without_agent():
        done = ovenbird(*words)
        assert (done.returncode, done.stdout) == (1, "")
        assert f"the agent on {node2} is down" in done.stderr
        assert node_status()["daemons"] == {"agent": "down"}
    assert not cluster.api.items("/apis/ovenbird.io/v1alpha1/inquiries")
