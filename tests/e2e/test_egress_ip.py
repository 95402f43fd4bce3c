"""Which node gets an egress IP, which pods use it, and that they use no other."""

import re
from collections import Counter
from contextlib import closing

import pytest

from harness.checks import eventually, expect_answers, expect_no_answer, for_each, open_flow
from harness.cluster import NAMESPACE
from harness.egress import ASSIGNABLE, Watch, chatter, free_address, who_answers_for
from harness.host_state import network_of
from lab import paths, steps
from lab.cluster import kube

pytestmark = pytest.mark.ovenbird
each_nic = pytest.mark.parametrize("nic", [0, 1])


@pytest.fixture
def primary(cluster):
    return cluster.families[0]


@pytest.mark.once
def test_addresses_are_spread_with_one_of_an_object_on_a_node(make, primary, node1, node2):
    make.assignable(node1, node2)
    three = make.egress_ip(*(free_address(primary) for _ in range(3)), name="three")
    three.wait_for_holders(node1, node2)
    steps.wait_for("an Event", lambda: "has another address" in str(three.events()), 30)

    singles = [make.egress_ip(free_address(primary)) for _ in range(4)]
    steps.wait_for("their addresses", lambda: all(each.holders() for each in singles), 30)
    load = Counter(node for each in singles for node in each.holders().values())
    assert load == {node1.name: 2, node2.name: 2}


def test_several_addresses_share_the_load(make, family, world, client, outside, node1, node2):
    make.assignable(node1, node2)
    egress = make.egress_ip(free_address(family), free_address(family, nic=1))

    def attempt(target, timeout):
        assert {client.ask(target, timeout).source for _ in range(30)} == set(egress.addresses)

    # Open vSwitch spreads UDP by its addresses alone, so that fragments stay together.
    for_each(client, [target for target in world if target.protocol == "TCP"], attempt)


@pytest.mark.once
def test_a_bad_address_gets_an_event_and_the_others_work(
    make, primary, client, outside, node1, node2
):
    make.assignable(node1, node2)
    taken, good = free_address(primary), free_address(primary)
    first = make.egress_ip(taken, role="nobody")
    first.wait_for_holders(node1)
    reasons = {
        "1.2.3": "InvalidEgressIP: .*not an IP address",
        node2.address(primary, 1): f"EgressIPConflict: .*an address of the node {node2.name}",
        taken: f"EgressIPConflict: .*claimed by the EgressIP {first.metadata['name']}",
        primary.outside: "NoMatchingNodeFound: .*on the network of no node",
    }
    second = make.egress_ip(*reasons, good)

    def attempt(_):
        for address, reason in reasons.items():
            assert any(address in w and re.match(reason, w) for w in second.events()), address

    eventually(attempt)
    assert (list(first.holders()), list(second.holders())) == ([taken], [good])
    expect_answers(client, outside.world(primary), outside, source=good)


@pytest.mark.once
@pytest.mark.parametrize("order", ["ab", "ba"])
def test_of_two_objects_the_first_by_name_wins(make, primary, client, near, outside, node1, order):
    make.assignable(node1)
    made = {name: make.egress_ip(free_address(primary), name=name) for name in order}
    for each in made.values():
        each.wait_for_holders(node1)
    expect_answers(client, outside.world(primary), outside, source=made["a"].addresses[0])
    made["a"].update(podSelector={"matchLabels": {"name": "near"}})
    expect_answers(client, outside.world(primary), outside, source=made["b"].addresses[0])
    expect_answers(near, outside.world(primary), outside, source=made["a"].addresses[0])


@pytest.mark.parametrize(("holder", "nic"), [("node1", 0), ("node1", 1), ("node2", 0)])
def test_labels_and_deletion_take_effect_on_live_udp_flows(
    make, cluster, place, family, world, client, node1, outside, holder, nic
):
    make.assignable(place(holder))
    egress = make.egress_ip(free_address(family, nic), tier="gold")
    egress.update(namespaceSelector={"matchLabels": {"paying": "yes"}})
    make.label(f"/api/v1/namespaces/{NAMESPACE}", {"paying": "yes"})
    flow = make.enter_context(open_flow(client, world[1], outside))

    def expect_source(address):
        def attempt(timeout):
            flow.socket.settimeout(timeout)
            assert flow.ask().source == address

        eventually(attempt)
        expect_answers(client, world, outside, source=address)

    expect_source(node1.address(family))
    make.label(client.path, {"tier": "gold"})
    expect_source(egress.addresses[0])
    cluster.label(f"/api/v1/namespaces/{NAMESPACE}", {"paying": "no"})
    expect_source(node1.address(family))
    cluster.label(f"/api/v1/namespaces/{NAMESPACE}", {"paying": "yes"})
    expect_source(egress.addresses[0])
    egress.delete()
    expect_source(node1.address(family))


@each_nic
def test_without_a_holder_traffic_is_dropped_in_the_listed_family(
    make, cluster, family, world, client, near, outside, node1, node2, nic
):
    egress = make.egress_ip(free_address(family, nic), name="client")
    egress.update(podSelector={"matchLabels": {"name": "client"}})
    steps.wait_for("an Event", egress.events, 30)
    expect_no_answer(client, world, control=node2)
    for other in set(cluster.families) - {family}:
        expect_answers(client, outside.world(other), outside, source=node1)

    make.assignable(node2)
    expect_answers(client, world, outside, source=egress.addresses[0])
    cluster.label(node2.path, {ASSIGNABLE: None})
    egress.wait_for_holders()
    expect_no_answer(client, world, control=node2)
    expect_answers(client, node2.targets(), node2)
    expect_answers(near, world, outside, source=node1)


@each_nic
def test_only_the_holder_answers_and_a_new_one_announces_itself(
    make, cluster, family, outside, node1, node2, nic
):
    address = free_address(family, nic)

    def expect_holder(node):
        def attempt(_):
            assert who_answers_for(outside, cluster.nodes, address, nic) == {node}

        eventually(attempt)

    make.assignable(node1)
    egress = make.egress_ip(address, role="nobody")
    expect_holder(node1)
    make.assignable(node2)
    cluster.label(node1.path, {ASSIGNABLE: None})
    egress.wait_for_holders(node2)
    # The outside sends nothing there, so only an announcement can change its entry.
    known = ("ip", "neighbor", "show", address)
    steps.wait_for("the news", lambda: f":{node2.number:02x} " in outside.run(*known), 30)
    expect_holder(node2)
    steps.wait_for("an Event", lambda: f"moved from {node1} to {node2}" in str(egress.events()), 30)

    egress.delete()
    steps.wait_for("silence", lambda: not who_answers_for(outside, cluster.nodes, address, nic), 30)
    for node in (node1, node2):
        listings = ("address", "rule", "route show table all", "neighbor show proxy")
        left = "".join(node.run("ip", f"-{family.version}", *each.split()) for each in listings)
        assert address not in left
        assert "fwmark" not in left
        assert " table 419" not in left


@pytest.mark.parametrize(
    ("holder", "nic"), [("node1", 0), ("node1", 1), ("node2", 0), ("node2", 1)]
)
def test_a_pods_first_packet_has_the_address(
    make, place, sandbox, primary, client, outside, holder, nic
):
    make.assignable(place(holder))
    egress = make.egress_ip(free_address(primary, nic))
    expect_answers(client, outside.world(primary), outside, source=egress.addresses[0])
    box = sandbox().add()
    assert {box.ask(target).source for target in outside.world(primary)} == set(egress.addresses)


@pytest.mark.once
def test_an_object_holds_before_it_has_a_status(make, sandbox, primary, outside, zone1, zone2):
    make.assignable(zone1.node)
    watch = make.enter_context(closing(Watch(outside)))
    with zone1.paused("ovenbird cluster-manager"), zone2.paused("ovenbird cluster-manager"):
        egress = make.egress_ip(free_address(primary))
        box = sandbox().add()
        make.enter_context(chatter(box, primary))
        expect_no_answer(box, outside.world(primary), control=zone2.node)
        assert "status" not in egress.get()
    watch.wait_for_more(egress.addresses[0])
    assert set(watch.sources()) == set(egress.addresses)


@each_nic
def test_nothing_leaks_while_the_holder_lags(make, primary, client, outside, zone2, nic):
    """The pod's node reroutes at once, and the holder has no SNAT yet."""
    make.assignable(zone2.node)
    address = free_address(primary, nic)
    watch = make.enter_context(closing(Watch(outside)))
    with zone2.paused("ovenbird node"):
        make.egress_ip(address).wait_for_holders(zone2.node)
        expect_no_answer(client, outside.world(primary), control=zone2.node, lagging=[zone2.node])
        make.enter_context(chatter(client, primary))
        expect_no_answer(client, outside.world(primary), control=zone2.node, lagging=[zone2.node])
        assert not watch.sources()
    watch.wait_for_more(address)
    assert set(watch.sources()) == {address}


@pytest.mark.parametrize(("holder", "nic"), [("node1", 0), ("node1", 1), ("node2", 0)])
def test_nothing_leaks_from_a_pod_that_is_deleted_by_force(
    make, place, sandbox, primary, outside, zone1, holder, nic
):
    make.assignable(place(holder))
    address = free_address(primary, nic)
    make.egress_ip(address).wait_for_holders(place(holder))
    box = sandbox().add()
    watch = make.enter_context(closing(Watch(outside)))
    make.enter_context(chatter(box, primary))
    watch.wait_for_more(address)
    with zone1.paused("ovn-northd"):  # so that the host is ahead of OVN
        zone1.api.delete(f"{box.pod.path}?gracePeriodSeconds=0")
        steps.wait_for("its quarantine", lambda: zone1.column("nb", "Port_Group", "name"), 30)
        expect_answers(zone1.node, box.targets(), box)
    expect_no_answer(box, outside.world(primary), control=(zone1.node, outside.world(primary)))
    assert set(watch.sources()) == {address}


@pytest.mark.once
@pytest.mark.long
def test_a_udp_flow_follows_a_change_that_the_agent_finds_when_it_starts(
    make, primary, client, outside, zone1
):
    make.assignable(zone1.node)
    egress = make.egress_ip(free_address(primary), tier="gold")
    egress.wait_for_holders(zone1.node)
    flow = make.enter_context(open_flow(client, outside.world(primary)[1], outside))
    with zone1.paused("ovenbird node"):
        make.label(client.path, {"tier": "gold"})
        assert flow.ask().source == zone1.node.address(primary)
        zone1.kill("ovenbird node")

    def attempt(timeout):
        flow.socket.settimeout(timeout)
        assert flow.ask().source == egress.addresses[0]

    eventually(attempt)
    zone1.replace_pod("node")


@pytest.mark.once
def test_the_example_applies(make, node1):
    example = paths.CHECKOUT / "examples/egress-ip.yaml"
    make.assignable(node1)
    make.callback(kube.kubectl, "delete", "-f", example)
    kube.kubectl("apply", "-f", example)
    steps.wait_for("its address", lambda: node1.name in kube.kubectl("get", "eip"), 30)


@pytest.mark.once
def test_a_second_nics_address_route_and_rule_are_put_back(make, primary, client, outside, node1):
    make.assignable(node1)
    address = free_address(primary, 1)
    make.egress_ip(address)
    expect_answers(client, outside.world(primary), outside, source=address)
    whole = network_of(node1)
    [rule] = [rule for rule in whole["rules"] if "fwmark" in rule]
    for damage in (
        f"rule delete fwmark {rule['fwmark']}",
        f"route flush table {rule['table']}",
        f"address delete {address}/32 dev eth1",
    ):
        node1.run("ip", *damage.split())
        # Sooner than the check of once a minute would.
        steps.wait_for(f"the repair of `{damage}`", lambda: network_of(node1) == whole, 30)
    expect_answers(client, outside.world(primary), outside, source=address)
