"""Faults under live connections and pod churn, with a policy in force.

`--long` repeats each, and keeps the API server away for a whole minute.
"""

import dataclasses
import json
import random
import time
from contextlib import ExitStack

import pytest

from harness import helm
from harness.checks import eventually, expect_answers, expect_no_answer
from harness.faults import api_out_of_reach, restart_api_server
from harness.services import CLUSTER_IP, NODE_PORT
from harness.traffic import CLOSED_PORT, HARM, POLICY, Traffic
from lab import images, steps
from lab.cluster import lifecycle

pytestmark = [pytest.mark.ovenbird, pytest.mark.once]

NORTHBOUND, SOUTHBOUND = "ovsdb-server .*ovnnb_db", "ovsdb-server .*ovnsb_db"


@pytest.fixture
def chance(request):
    return random.Random(f"{request.config.getoption('--survival-seed')} {request.node.name}")


@pytest.fixture
def rounds(request, chance, zone1, zone2):
    """The zones to strike, one after the other."""
    zones = [zone1, zone2] * 3 if request.config.getoption("--long") else [zone1, zone2]
    return chance.sample(zones, len(zones) if len(zones) > 2 else 1)


@pytest.fixture(scope="module")
def policy(make_for_module, client, near, far):
    make_for_module.policy(POLICY)
    expect_no_answer(client, near.targets(CLOSED_PORT) + far.targets(CLOSED_PORT), control=far)


@pytest.fixture
def routes(cluster, service_of, client, near, far, node1, node2, outside):
    service = service_of(far)
    return [
        (client, near.targets(), near),
        (
            client,
            [target for family in cluster.families for target in outside.world(family)],
            outside,
        ),
        (client, far.targets() + service.targets(CLUSTER_IP), far),
        (outside, service.targets(NODE_PORT, via=node1), far),
        (node2, service.targets(CLUSTER_IP), far),
    ]


@pytest.fixture
def survive(request, cluster, chance, policy, client, near, far):
    """Starts the traffic on those routes. When the test ends, nothing may have come to harm."""

    def start(routes):
        traffic.converse_on(routes)
        for node in cluster.nodes:
            traffic.guard(node)
        traffic.intrude(client, near, far)
        traffic.churn()
        return traffic

    with Traffic(cluster, chance.getrandbits(32)) as traffic:
        yield start
    figures = {"longest pause in s": round(traffic.pause, 2), "lost datagrams": 0, **traffic.counts}
    figures |= {name: traffic.counts[name] for name in HARM}
    request.node.user_properties.append(("survival", json.dumps(figures, sort_keys=True)))
    assert traffic.counts["knocks"] and traffic.counts["addresses seen"]
    assert {name: figures[name] for name in HARM} == dict.fromkeys(HARM, 0)


@pytest.fixture
def traffic(survive, routes):
    return survive(routes)


def test_each_kind_of_harm_would_be_counted(cluster, make, client, node2):
    """It comes first, while there is no policy."""
    victim, family = make.pod("victim", node2), cluster.families[0]
    with Traffic(cluster, 0) as traffic:
        traffic.converse_on([(client, victim.targets()[:1], victim)])
        traffic.guard(node2)
        traffic.intrude(client, victim)
        traffic.churn()
        stolen, reset = client.address(family), "type filter hook input priority 0; reject"
        victim.run_inside(
            "nft", f"table inet cut {{ chain reset_all {{ {reset} with tcp reset; }}; }}"
        )
        steps.wait_for("a reset", lambda: traffic.counts[HARM[0]], 60)
        victim.run_inside("ip", "address", "add", stolen, "dev", "lo")
        victim.run_inside("ip", "route", "add", family.outside, "dev", "eth0", "src", stolen)
        steps.wait_for("the harm", lambda: all(traffic.counts[name] for name in HARM), 60)


@pytest.mark.long
def test_the_agent_is_killed(traffic, rounds, chance):
    for zone in rounds:
        time.sleep(chance.random())
        zone.kill("ovenbird node")
        zone.wait_until_ready()
        # With nobody to bind a port, an ADD stays in its middle.
        with zone.paused("ovn-controller"):
            steps.wait_for("an ADD", zone.has_unbound_port)
            zone.kill("ovenbird node", wait=False)
        traffic.wait_until_whole()


@pytest.mark.parametrize(
    "commands",
    [
        ("ovenbird cluster-manager", "ovn-northd"),
        (NORTHBOUND, SOUTHBOUND),
        ("ovn-controller",),
    ],
    ids=["manager and northd", "databases", "ovn-controller"],
)
@pytest.mark.long
def test_daemons_are_killed(traffic, rounds, chance, zone1, zone2, commands):
    for zone in rounds:
        for command in commands:
            time.sleep(chance.random())
            # Either manager may be the leader.
            for struck in (zone1, zone2) if "manager" in command else (zone,):
                struck.kill(command)
        traffic.wait_until_whole()


def test_restarts_lose_no_packet(cluster, policy, routes, rounds):
    """Without churn: whenever a link comes or goes, the user-space datapath may drop in tunnels."""
    with Traffic(cluster, 0) as traffic:
        traffic.converse_on(routes)
        for zone in rounds:
            for command in (
                "ovenbird node",
                "ovn-northd",
                NORTHBOUND,
                SOUTHBOUND,
                "ovn-controller",
            ):
                zone.kill(command, wait=False)
            zone.wait_until_ready()
            zone.ctl("nb", "--wait=hv", "sync")
            zone.replace_pod("node")
            zone.ctl("nb", "--wait=hv", "sync")
        traffic.wait_for_answers()
    assert set(traffic.counts) == {"answers"}


@pytest.mark.long
def test_an_upgrade_to_a_new_image(cluster, traffic, zone1):
    old = images.ovenbird()
    new = dataclasses.replace(old, tag=f"{old.tag}-next", environment=("RELEASE=next",))
    for node in cluster.nodes:
        images.load(new, node.name)
    with helm.values(cluster, f"image.tag={new.tag}"):
        assert "RELEASE=next" in zone1.node.run(
            "cat", f"/proc/{zone1.pid('ovenbird node')}/environ"
        )
        traffic.wait_until_whole()
    traffic.wait_until_whole()


@pytest.mark.long
def test_the_api_server_goes_away_and_forgets(cluster, make, traffic, client, near):
    services = "/api/v1/services"
    position = cluster.api.get(f"{services}?limit=1")["metadata"]["resourceVersion"]
    with ExitStack() as away:
        for node in cluster.nodes:
            away.enter_context(api_out_of_reach(node, cluster.families[0]))
        back_at = time.monotonic() + 60
        missed = make.service(near)
        restart_api_server(cluster.api)
        time.sleep(max(0, back_at - time.monotonic()))
    resumed = f"{services}?watch=true&timeoutSeconds=5&resourceVersion={position}"
    assert (
        json.loads(steps.wait_for("a watch", lambda: cluster.api.request("GET", resumed)))[
            "object"
        ]["code"]
        == 410
    )
    traffic.wait_until_whole()
    expect_answers(client, missed.targets(), near)


@pytest.mark.long
def test_the_northbound_database_is_wiped(traffic, rounds):
    for zone in rounds:
        [before] = zone.column("nb", "NB_Global", "_uuid")
        zone.node.run("rm", "/run/ovn/ovnnb_db.db")
        zone.kill(NORTHBOUND)
        traffic.wait_until_whole()
        assert zone.column("nb", "NB_Global", "_uuid") != [before]
        assert zone.column("nb", "ACL", "_uuid", "action=drop")


@pytest.mark.long
@pytest.mark.gateway("routed", "shared")
def test_nftables_is_flushed(cluster, survive, rounds, routes):
    """Linux may meanwhile reset what it has translated, or what user space takes from its NIC."""
    inside = [route for route in routes if cluster.outside not in (route[0], route[2])]
    is_shared = cluster.options.gateway_mode == "shared"
    traffic = survive(inside if is_shared else [routes[0], routes[2]])
    for zone in rounds:
        zone.node.run("nft", "flush", "ruleset")
        eventually(lambda _, zone=zone: zone.node.run("nft", "list", "table", "inet", "ovenbird"))
        traffic.wait_until_whole()
        for route in routes:
            expect_answers(*route)


@pytest.mark.long
def test_routes_and_flows_are_flushed(traffic, rounds, routes):
    for zone in rounds:
        for family in ("-4", "-6"):
            zone.node.run("ip", family, "route", "flush", "protocol", "176")
        zone.node.run("ip", "-4", "address", "flush", "dev", "ovn-k8s-mp0")
        for bridge in (zone.bridge, "br-int"):
            zone.node.run("ovs-ofctl", "del-flows", bridge)
        traffic.wait_until_whole()
        expect_answers(zone.node, routes[0][1], routes[0][2])


@pytest.mark.long
def test_open_vswitch_restarts(traffic, rounds):
    for zone in rounds:
        zone.kill("ovs-vswitchd")
        traffic.wait_until_whole()


@pytest.mark.long
def test_a_power_cut(request, cluster, survive, routes, zone2, client, far):
    """It comes last. The connections that end on the lost node are lost with it."""
    traffic = survive(routes[:2])
    addresses, chassis = far.targets(), zone2.column("sb", "Chassis", "name")
    far.close()
    lifecycle.stop_node(far.node.name)
    booted = time.monotonic()
    lifecycle.start_node(far.node.name)
    traffic.guard(far.node)
    steps.wait_for("the pod", lambda: far.get()["status"]["containerStatuses"][0]["restartCount"])
    steps.wait_for("its sandbox", far.wait_until_running).serve()
    eventually(lambda timeout: client.ask(addresses[0], timeout))
    request.node.user_properties.append(
        ("survival", f"{time.monotonic() - booted:.1f} s from boot to an answer")
    )

    assert far.targets() == addresses
    assert zone2.column("sb", "Chassis", "name") == chassis
    expect_answers(client, far.targets(), far, source=client)
    traffic.wait_until_whole()
    lifecycle.wait_until_ready(cluster.options)
