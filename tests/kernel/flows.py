"""The documented flows, and how one is tried over TCP and UDP in both families."""

from contextlib import closing
from functools import partial
from typing import NamedTuple

from harness import checks
from harness.checks import HIDDEN
from harness.egress import free_address
from harness.services import CLUSTER_IP, EXTERNAL_IP, LOAD_BALANCER, NODE_PORT
from harness.tracing import expect_trace
from lab import steps
from lab.cluster import hosts, layout
from lab.cluster.capture import BARE, GENEVE, Capture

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


def flows_of(mode):
    like = "local" if mode == "routed" else mode
    return [name for name, flow in FLOWS.items() if flow.mode in ("", like)]


def expect(client, target, backend, source, node, underlay=None, nic=0):
    def attempt(timeout):
        with closing(Capture(hosts.network(layout.SWITCH), node.switch_port(nic))) as uplink:
            answer = client.ask(target, timeout)
            assert answer.who == backend.name
            checks.check_source(answer, client, target, source)
            assert underlay is None or uplink.wrappings(answer.token) == set(underlay)

    checks.eventually(attempt, f"{client} to {target}")


def expect_flow(cluster, places, make, mode, name):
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
            expect_trace(name, client, own[0], backend, mode=mode)
        if flow.egress:
            egress.delete()


def expect_silence(client, targets, *, control, size=0):
    """Every target times out, while `control` answers before and after."""

    def is_silent(target):
        try:
            client.ask(target, 3, size=size)
        except TimeoutError:
            return True
        return False

    def attempt(timeout):
        client.ask(control, timeout)
        asked = {target: steps.Background(partial(is_silent, target)) for target in targets}
        assert not [target for target, task in asked.items() if not task.result()]
        client.ask(control, timeout)

    checks.eventually(attempt, f"{client} gets answers")
