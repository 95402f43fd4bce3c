"""Egress IPs while nodes fail, and while they only seem to."""

import time
from contextlib import ExitStack, closing

import pytest

from harness.checks import eventually, expect_answers, open_flow
from harness.egress import ASSIGNABLE, WATCHED_PORTS, Watch, chatter, free_address, who_answers_for
from harness.faults import cut_off, deaf_to_probes
from harness.zone import Zone
from lab import steps
from lab.cluster import chart, layout, lifecycle

pytestmark = pytest.mark.ovenbird

LEASE = f"/apis/coordination.k8s.io/v1/namespaces/{chart.NAMESPACE}/leases/ovenbird-cluster-manager"


def leader(cluster):
    name = cluster.api.get(LEASE)["spec"].get("holderIdentity", "").partition("_")[0]
    return next((node for node in cluster.nodes if node.name == name), None)


@pytest.fixture
def held_by(make, cluster):
    """One object for each family and NIC, all on that node, with every node assignable."""

    def give(holder, **labels):
        make.assignable(holder)
        kinds = [(family, nic) for nic in (0, 1) for family in cluster.families]
        objects = {kind: make.egress_ip(free_address(*kind), **labels) for kind in kinds}
        for each in objects.values():
            each.wait_for_holders(holder)
        make.assignable(*(node for node in cluster.nodes if node is not holder))
        expect_only(cluster, objects, holder)
        return objects

    return give


def answerers(cluster, objects):
    def ask(nic, egress):
        return lambda: who_answers_for(cluster.outside, cluster.nodes, egress.addresses[0], nic)

    asked = [steps.Background(ask(nic, egress)) for (_, nic), egress in objects.items()]
    return [each.result() for each in asked]


def expect_only(cluster, objects, *nodes):
    def attempt(_):
        assert answerers(cluster, objects) == [set(nodes)] * len(objects)

    eventually(attempt)


@pytest.mark.once
def test_restarts_move_nothing_and_break_nothing(held_by, cluster, client, outside, zone1, zone2):
    objects = held_by(zone2.node)
    family = cluster.families[0]
    winner = min((objects[family, nic] for nic in (0, 1)), key=lambda each: each.metadata["name"])
    targets, address = outside.world(family), winner.addresses[0]
    expect_answers(client, targets, outside, source=address)
    before = [each.get() for each in objects.values()]
    with ExitStack() as stack:
        flows = [stack.enter_context(open_flow(client, target, outside)) for target in targets]
        zone2.kill("ovenbird node")
        zone2.wait_until_ready()
        assert zone2.metric("ovenbird_ovsdb_transactions_total") == 0
        zone2.replace_pod("node")
        old = leader(cluster)
        Zone(cluster, old).replace_pod("cluster-manager")
        steps.wait_for("a leader", lambda: leader(cluster))
        assert {flow.ask().source for flow in flows} == {address}
    assert [each.get() for each in objects.values()] == before


@pytest.mark.once
def test_an_api_server_out_of_reach_stops_nothing(held_by, cluster, node2):
    objects = held_by(node2)
    with cut_off(layout.API_HOST, cluster.nodes):
        for _ in range(6):
            assert answerers(cluster, objects) == [{node2}] * len(objects)
    for each in objects.values():
        each.wait_for_holders(node2)


def test_a_node_that_is_cut_off_stops_answering_even_if_none_takes_over(
    make, cluster, node1, node2
):
    make.assignable(node2)
    kinds = [(family, nic) for nic in (0, 1) for family in cluster.families]
    objects = {kind: make.egress_ip(free_address(*kind)) for kind in kinds}
    expect_only(cluster, objects, node2)
    with cut_off(node2, [node1, layout.API_HOST]):
        expect_only(cluster, objects)
    expect_only(cluster, objects, node2)
    lifecycle.wait_until_ready(cluster.options)


@pytest.mark.once
def test_a_node_that_returns_never_answers_for_what_has_moved(held_by, cluster, node1, node2):
    objects = held_by(node2)
    with cut_off(node2, [node1, layout.API_HOST]):
        for each in objects.values():
            each.wait_for_holders(node1)
        expect_only(cluster, objects, node1)
    for _ in range(8):
        assert answerers(cluster, objects) == [{node1}] * len(objects)
    lifecycle.wait_until_ready(cluster.options)


@pytest.mark.once
@pytest.mark.long
def test_a_holder_that_misses_the_news_yields_to_the_announcement(held_by, cluster, node1, node2):
    """It still reaches the other nodes, so nothing else tells it that it is out of date."""
    objects = held_by(node2)
    with cut_off(node2, [layout.API_HOST]):
        cluster.label(node2.path, {ASSIGNABLE: None})
        for each in objects.values():
            each.wait_for_holders(node1)
        expect_only(cluster, objects, node1)
    lifecycle.wait_until_ready(cluster.options)


@pytest.mark.once
def test_a_second_nics_address_is_let_go_while_open_vswitch_hangs(make, cluster, node1, zone2):
    make.assignable(zone2.node)
    objects = {(family, 1): make.egress_ip(free_address(family, 1)) for family in cluster.families}
    expect_only(cluster, objects, zone2.node)
    make.assignable(node1)
    with zone2.paused("ovs-vswitchd"):
        cluster.label(zone2.node.path, {ASSIGNABLE: None})
        expect_only(cluster, objects, node1)
    lifecycle.wait_until_ready(cluster.options)


@pytest.mark.once
@pytest.mark.long
def test_an_address_stops_going_to_and_fro_between_live_nodes(make, cluster, node1, node2):
    """Each manager hears its own node, and not the other."""
    make.assignable(node1)
    egress = make.egress_ip(free_address(cluster.families[0]))
    egress.wait_for_holders(node1)
    make.assignable(node2)
    waits = []
    for holder, heir in ((node1, node2), (node2, node1), (node1, node2)):
        start = time.monotonic()
        with deaf_to_probes(holder):
            egress.wait_for_holders(heir)
        waits.append(time.monotonic() - start)
    assert waits[2] >= 10
    moves = steps.wait_for("three Events", lambda: len(found := egress.events()) == 3 and found, 30)
    assert all("EgressIPMoved" in each and "does not answer probes" in each for each in moves)


@pytest.mark.parametrize("nic", [0, 1])
@pytest.mark.long
def test_nothing_leaks_during_pod_churn_and_a_power_cut(make, cluster, outside, nic):
    """The holder is the leader's node, so the other cluster manager has to move the address."""
    holder = steps.wait_for("a leader", lambda: leader(cluster))
    [other] = [node for node in cluster.nodes[:2] if node is not holder]
    family = cluster.families[-nic]
    make.assignable(holder)
    egress = make.egress_ip(address := free_address(family, nic))
    egress.wait_for_holders(holder)
    make.assignable(other)
    # The other run's pods may still be ending, and sending under no egress IP.
    own_ports = WATCHED_PORTS[1 + nic :: 2]
    watch, ports = make.enter_context(closing(Watch(outside))), iter(own_ports)

    def churn(*nodes):
        """Each pod begins to send as it starts, to a port of its own."""
        pods = {}
        for node in nodes * 2:
            port = next(ports)
            once = f"timeout 1 wget -q http://{layout.host_port(family.outside, port)} &"
            script = f"trap exit TERM; for i in $(seq 300); do {once} sleep 0.2; done"
            pods[port] = make.pending_pod(
                "churn", node, container={"command": ["sh", "-c", script]}
            )
        for port in pods:
            watch.wait_for_more(address, port, count=2)
        return list(pods.values())

    with chatter(make.pod("steady", other), family):
        for pod in churn(holder, other)[:2]:
            pod.delete()
        holder.close()
        make.callback(lifecycle.wait_until_ready, cluster.options)
        make.callback(lifecycle.start_node, holder.name)
        lifecycle.stop_node(holder.name)
        churn(other)
        egress.wait_for_holders(other)
        watch.wait_for_more(address)

        lifecycle.start_node(holder.name)
        lifecycle.wait_until_ready(cluster.options)
        churn(holder)
        assert who_answers_for(outside, cluster.nodes, address, nic) == {other}
    assert egress.holders() == {address: other.name}
    sources = {port: set(watch.sources([port])) for port in (WATCHED_PORTS[0], *own_ports)}
    assert {port: seen for port, seen in sources.items() if seen - {address}} == {}
