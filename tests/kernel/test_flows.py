"""The flows on the kernel's datapath, over TCP and UDP in both families."""

from contextlib import closing
from functools import partial
from typing import NamedTuple

import pytest

from harness import checks
from harness.checks import HIDDEN
from harness.egress import free_address
from harness.places import OTHER_PORT
from harness.services import CLUSTER_IP, EXTERNAL_IP, LOAD_BALANCER, NODE_PORT
from harness.tracing import expect_trace, trace
from lab import hosts, layout, steps
from lab.capture import BARE, GENEVE, Capture

LOCAL = {"externalTrafficPolicy": "Local"}


class Flow(NamedTuple):
    client: str
    backend: str
    source: str  # a place, HIDDEN or "egress"
    underlay: tuple = ()  # how it crosses the first node's uplink
    kind: str = ""  # of a Service's address
    via: str = "node1"
    mode: str = ""
    spec: dict | None = None
    egress: tuple = ()  # the holder and its NIC


FLOWS = {
    "E1": Flow("client", "near", "client"),
    "E2": Flow("client", "far", "client", (GENEVE,)),
    "E3": Flow("client", "far", "client", (GENEVE,), CLUSTER_IP),
    "E4": Flow("client", "near", "client", (), LOAD_BALANCER),
    "E5": Flow("client", "near", "client", (), NODE_PORT),
    "E6": Flow("client", "far", HIDDEN, (BARE,), NODE_PORT, "node2"),
    "E7": Flow("client", "node1", "client", (), CLUSTER_IP),
    "E8": Flow("client", "node2", "node1", (BARE,), EXTERNAL_IP),
    "E9": Flow("client", "node1", "client", (), NODE_PORT),
    "E10": Flow("client", "node2", "node1", (BARE,), NODE_PORT),
    "G1": Flow("client", "outside", "node1", (BARE,), mode="shared"),
    "G2": Flow("client", "outside", "node1", (BARE,), mode="local"),
    "G3": Flow("client", "outside", "egress", (BARE,), egress=("node1", 0)),
    "G4": Flow("client", "outside", "egress", (), egress=("node1", 1)),
    "G5": Flow("client", "node2", "node1", (BARE,), mode="shared", egress=("node1", 0)),
    "G6": Flow("client", "node2", "node1", (BARE,), mode="local", egress=("node1", 0)),
    "G7": Flow("client", "outside", "egress", (GENEVE,), egress=("node2", 0)),
    "G8": Flow("client", "outside", "egress", (GENEVE,), egress=("node2", 1)),
    "I1": Flow("outside", "near", HIDDEN, (BARE,), NODE_PORT, mode="shared"),
    "I2": Flow("outside", "far", HIDDEN, (BARE, GENEVE), LOAD_BALANCER, mode="shared"),
    "I3": Flow("outside", "near", HIDDEN, (BARE,), NODE_PORT, mode="local"),
    "I4": Flow("outside", "far", HIDDEN, (BARE, GENEVE), EXTERNAL_IP, mode="local"),
    "I5": Flow("outside", "near", "outside", (BARE,), LOAD_BALANCER, mode="shared", spec=LOCAL),
    "I6": Flow("outside", "near", "outside", (BARE,), NODE_PORT, mode="local", spec=LOCAL),
    "I7": Flow(
        *("outside", "near", "outside", (BARE,), LOAD_BALANCER),
        mode="local",
        spec=LOCAL | {"allocateLoadBalancerNodePorts": False},
    ),
}


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    monkeypatch.setattr(checks, "DEADLINE", 90)


def expect(client, target, backend, source, node, underlay=None):
    def attempt(timeout):
        with closing(Capture(hosts.network(layout.SWITCH), node.switch_port())) as uplink:
            answer = client.ask(target, timeout)
            assert answer.who == backend.name
            checks.check_source(answer, client, target, source)
            assert underlay is None or uplink.wrappings(answer.token) == set(underlay)

    checks.eventually(attempt, f"{client} to {target}")


def test_hosts_and_hairpins_reach_services(places, make):
    node1, near = places["node1"], places["near"]
    for client, backend in ((node1, places["far"]), (node1, node1), (near, near)):
        for target in make.service(backend).targets():
            assert checks.eventually(partial(client.ask, target)).who == backend.name


def test_fragments_arrive(places):
    for family in places["client"].families:
        for address in (places["far"].address(family), family.outside):
            ping = ("ping", "-c1", "-W10", "-s4000", address)
            checks.eventually(lambda _, ping=ping: places["client"].run(*ping), address)


def test_a_policy_closes_a_port(places, make):
    client, far = places["client"], places["far"]
    expect(client, far.targets()[0], far, client, client.node)
    make.policy({"podSelector": {}, "ingress": [{"ports": [{"port": OTHER_PORT}]}]})
    steps.wait_for("the policy", lambda: trace(client, far.targets()[0])["verdict"] == "dropped")
    for target in far.targets():
        with pytest.raises(steps.Failure, match="with 124"):  # timed out
            client.ask(target, 3)


@pytest.mark.parametrize(
    ("mode", "name"),
    [
        (mode, name)
        for mode in ("shared", "local")
        for name, flow in FLOWS.items()
        if flow.mode in ("", mode)
    ],
)
def test_flow(cluster, places, make, mode, name):
    flow = FLOWS[name]
    client, backend = places[flow.client], places[flow.backend]
    if flow.kind:
        targets = make.load_balancer(backend, **flow.spec or {}).targets(
            flow.kind, via=places[flow.via]
        )
    elif flow.backend == "outside":
        targets = [target for family in cluster.families for target in backend.world(family)]
    else:
        targets = backend.targets()

    for family in cluster.families:
        source = places.get(flow.source, flow.source)
        if flow.egress:
            holder, address = places[flow.egress[0]], free_address(family, flow.egress[1])
            make.assignable(holder)
            egress = make.egress_ip(address)
            egress.wait_for_holders(holder)
            expect(client, places["outside"].world(family)[0], places["outside"], address, holder)
            source = address if source == "egress" else source
        own = [target for target in targets if target.family == family]
        for target in own:
            expect(client, target, backend, source, places["node1"], flow.underlay)
        if family == cluster.families[0]:
            expect_trace(name, client, own[0], backend, is_shared=mode == "shared")
        if flow.egress:
            egress.delete()
