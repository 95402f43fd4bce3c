"""Cluster policies and firewalls while nodes lag, restart, or cannot carry them."""

import itertools
import threading
from contextlib import closing

from zone_rig import events, start_pod

from harness import barrier
from harness.checks import expect_answers, expect_no_answer, expect_on_flow, open_flow
from harness.cluster import NAMESPACE
from harness.places import OTHER_PORT, PORT, Target
from harness.policies import (
    DENY_ALL,
    EVERYWHERE,
    allow,
    banp,
    cnp,
    deny,
    firewall,
    from_,
    namespace,
    port,
    qos,
    to,
)
from lab import steps
from lab.cluster import capture

POD = namespace(NAMESPACE, name="pod")
EVERYONE = {"namespaces": {}}


def flow_count(node):
    """Without the drop recorder's table, where a flood of drops gets a flow."""
    listed = node.run("ovs-ofctl", "--no-stats", "dump-flows", "br-int").splitlines()
    return sum("table=250," not in flow.partition("actions=")[0] for flow in listed)


def tiers(node):
    mark = f'external_ids:ovenbird-owner="Policies/{NAMESPACE}"'
    return set(node.run("ovn-nbctl", "--bare", "--columns=tier", "find", "ACL", mark).split())


def commits(node):
    return node.run("cat", "/run/ovn/ovnnb_db.db").count('"ACL":')


def udp(place, number=PORT):
    return [target for target in place.targets(number) if target.protocol == "UDP"]


def test_network_policy_changes_tier_without_a_gap_and_at_no_cost_while_alone(
    cluster, make, node, far
):
    node.start_agent()
    pod = start_pod(make, "pod", node)
    make.policy(
        {
            "podSelector": {"matchLabels": {"name": "pod"}},
            "ingress": [{"ports": [{"port": OTHER_PORT}]}],
        }
    )
    allowed = Target(pod.address(cluster.families[0]), OTHER_PORT, "TCP")
    expect_no_answer(far, pod.targets(), control=(far, [allowed]))
    assert tiers(node) == {"0"}
    flows, before, done = flow_count(node), commits(node), threading.Event()

    def knock():
        with closing(far.connect(udp(pod)[0])) as forbidden, open_flow(far, allowed, pod) as kept:
            while not done.wait(0.002):
                forbidden.socket.send(b"forbidden")
                kept.ask()

    with closing(capture.Capture(pod.namespace, "eth0")) as seen:
        knocking = steps.Background(knock)
        try:
            for _ in range(3):
                path = make.create(
                    cnp("elsewhere", namespace("nowhere"), ingress=[from_("Deny", EVERYONE)])
                )
                steps.wait_for("the move", lambda: tiers(node) == {"2"}, 30)
                barrier.wait()
                cluster.api.delete(path)
                steps.wait_for("the move back", lambda: tiers(node) == {"0"}, 30)
                barrier.wait()
        finally:
            done.set()
        knocking.result()
        assert seen.wrappings("token") and not seen.wrappings("forbidden")
    assert commits(node) == before + 6
    assert flow_count(node) == flows


def test_a_connection_that_is_cut_stays_cut_until_it_is_allowed(cluster, make, node, far):
    node.start_agent()
    pod = start_pod(make, "pod", node)
    with (
        open_flow(far, udp(pod)[0], pod) as flow,
        closing(capture.Capture(pod.namespace, "eth0")) as seen,
    ):
        make.create(cnp("other", POD, egress=[to("Pass", EVERYONE)]))
        path = make.create(
            banp(
                POD,
                ingress=[
                    from_(
                        "Deny", EVERYONE, ports=[{"portNumber": {"protocol": "UDP", "port": PORT}}]
                    )
                ],
            )
        )
        expect_no_answer(far, udp(pod), control=(far, udp(pod, OTHER_PORT)))
        for _ in range(10):
            flow.socket.send(b"forbidden")
            far.ask(udp(pod, OTHER_PORT)[0])
        assert not seen.wrappings("forbidden")
        cluster.api.delete(path)
        expect_on_flow(flow, pod)


def test_a_denial_holds_for_a_peer_that_the_node_has_not_heard_of(make, node, node2, far):
    node.start_agent()
    pod = start_pod(make, "pod", node)
    strangers = namespace(NAMESPACE, name="stranger")
    make.create(
        cnp("no-strangers", POD, ingress=[from_("Deny", strangers)], egress=[to("Deny", strangers)])
    )
    barrier.wait()
    with node.agent_paused():
        stranger, friend = (start_pod(make, name, node2) for name in ("stranger", "friend"))
        expect_no_answer(stranger, pod.targets(), control=(far, pod.targets()), lagging=[node])
        expect_no_answer(pod, stranger.targets(), control=far, lagging=[node])
        expect_answers(node2, udp(pod), pod)
    expect_no_answer(stranger, pod.targets(), control=(friend, pod.targets()))


def test_a_pod_that_is_deleted_by_force_stays_behind_its_rules(
    cluster, make, node, far, outside, world
):
    node.start_agent()
    pod, other = (start_pod(make, name, node) for name in ("pod", "other"))
    path = make.create(
        cnp(
            "closed",
            POD,
            "Baseline",
            egress=[to("Deny", {"networks": EVERYWHERE}, protocols=port(PORT))],
        )
    )
    cluster.api.delete(f"{pod.pod.path}?gracePeriodSeconds=0")
    expect_no_answer(pod, far.targets(), control=(node, pod.targets()))
    cluster.api.delete(path)
    make.create(firewall(NAMESPACE, *DENY_ALL))
    expect_no_answer(pod, world, control=other)


def status_of(api, path, is_wanted):
    def read():
        status = api.get(path).get("status")
        return status if status and is_wanted(status) else None

    return steps.wait_for("the status", read, 30)


def test_what_is_past_a_limit_fails_closed_and_says_where(cluster, make, node, far, outside, world):
    node.start_agent("routed", "--object-flow-limit=1000")
    api, pod = cluster.api, start_pod(make, "pod", node)
    first = [allow(cidrSelector=f"{target.address}/32") for target in world[:1]]
    many = [
        each(cidrSelector=f"198.18.{at}.0/24")
        for at, each in zip(range(90), itertools.cycle([allow, deny]))
    ]
    walled = make.create(firewall(NAMESPACE, *first, *many))
    expect_no_answer(pod, outside.targets(), control=(pod, world[:2] + far.targets()))
    [message] = status_of(api, walled, lambda status: status["messages"])["messages"]
    assert message.startswith(
        f"{node.name}: EgressFirewall Rules not correctly applied: it is past"
    )
    assert events(api, walled, "LimitExceeded")

    networks = [
        {"networks": [f"10.{peer}.{2 * at}.0/24" for at in range(25)]} for peer in range(25)
    ]
    large = make.create(cnp("large", POD, egress=[to("Deny", *networks)]))
    expect_no_answer(pod, far.targets(), control=(far, pod.targets()))
    conditions = status_of(api, large, lambda status: len(status["conditions"]) == 2)["conditions"]
    assert [(each["type"], each["reason"]) for each in conditions] == [
        ("Ready", "SetupFailed"),
        (f"Ready-In-Zone-{node.name}", "SetupFailed"),
    ]

    api.patch(large, {"spec": {"egress": [to("Deny", networks[0])]}})
    api.patch(walled, {"spec": {"egress": first}})
    [ready] = status_of(api, large, lambda status: len(status["conditions"]) == 1)["conditions"]
    assert (ready["status"], ready["observedGeneration"]) == ("True", 2)
    assert (
        status_of(api, walled, lambda status: not status["messages"])["status"]
        == "EgressFirewall Rules applied"
    )
    expect_answers(pod, outside.targets(), outside)


def test_a_firewall_whose_rows_are_refused_lets_nothing_out(
    cluster, make, node, far, outside, world
):
    node.start_agent()
    pod, rules = start_pod(make, "pod", node), [deny(cidrSelector="198.18.0.0/15")]
    path = make.create(firewall(NAMESPACE, *rules))
    find = (
        "--bare",
        "--columns=name",
        "find",
        "Port_Group",
        f'external_ids:ovenbird-owner="EgressFirewall/{NAMESPACE}"',
    )
    group = steps.wait_for("its group", lambda: node.run("ovn-nbctl", *find).strip(), 30)
    cluster.api.delete(path)
    steps.wait_for("its name", lambda: node.run("ovn-nbctl", "pg-add", group) == "", 30)
    make.create(firewall(NAMESPACE, *rules))
    assert (
        "refuses" in status_of(cluster.api, path, lambda status: status["messages"])["messages"][0]
    )
    expect_no_answer(pod, world, control=far)
    node.run("ovn-nbctl", "pg-del", group)
    expect_answers(pod, world, outside)


def test_a_restart_writes_nothing(cluster, make, node, far, world):
    node.start_agent()
    pod = start_pod(make, "pod", node, annotations={"kubernetes.io/egress-bandwidth": "1G"})
    annotations = {
        "k8s.ovn.org/acl-logging": '{"deny": "info"}',
        "k8s.ovn.org/multicast-enabled": "true",
    }
    make.annotate(f"/api/v1/namespaces/{NAMESPACE}", annotations)
    paths = [
        make.create(
            cnp("admin", POD, ingress=[from_("Deny", EVERYONE, protocols=port(OTHER_PORT))])
        ),
        make.create(firewall(NAMESPACE, allow(nodeSelector={}), *DENY_ALL)),
        make.create(qos(NAMESPACE, {"dscp": 8})),
    ]
    expect_no_answer(pod, world, control=far)
    for path in paths:
        status_of(cluster.api, path, bool)

    def written():
        log = node.run("cat", "/run/ovn/ovnnb_db.db").splitlines()
        versions = [cluster.api.get(path)["status"] for path in paths]
        return versions, [
            line for line in log if '"_comment":"ovenbird"' in line and "NB_Global" not in line
        ]

    before = written()
    node.start_agent()
    expect_no_answer(far, pod.targets(OTHER_PORT), control=(far, pod.targets()))
    assert written() == before
