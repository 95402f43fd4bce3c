"""The ovenbird command, as a user runs it, and the hops that each flow should show."""

import json
import subprocess

from harness.places import Host, Outside, Place, Pod, Target
from lab import paths
from lab.cluster import kube, layout

_ROLES = {
    "P": "pod",
    "LS": "switch",
    "CR": "cluster-router",
    "TS": "transit-switch",
    "JS": "join-switch",
    "GR": "gateway-router",
    "ES": "external-switch",
    "BR": "bridge",
    "MP": "management-port",
    "H": "host",
    "U": "underlay",
    "X": "external",
}
_BY_ROUTER, _TO_HOST = "CR JS GR ES BR", "CR LS MP H"
_FROM_BRIDGE = "BR ES GR JS CR"


def expected_roles(flow: str, *, mode: str, is_far: bool) -> list[str]:
    """`is_far` says that the backend is not on the node where the packet sets out or enters."""
    uplink = "" if mode == "routed" else "BR"
    out = f"P LS {_BY_ROUTER}" if mode == "shared" else f"P LS {_TO_HOST} {uplink}"
    into = _FROM_BRIDGE if mode == "shared" else f"{uplink} H {_FROM_BRIDGE}"
    with_egress_ip = _TO_HOST if mode == "routed" else _BY_ROUTER
    to_backend = "TS CR LS P" if is_far else "LS P"
    ways = {
        "E1": "P LS P",
        "E2 E3 E4 E5": f"P LS CR {to_backend}",
        "E6": f"{out} U {into} LS P",
        "E7 E9": f"P LS {_TO_HOST}",
        "E8 E10 G5 G6": f"{out} U {uplink} H",
        "G1 G2": f"{out} X",
        "G3": f"P LS {with_egress_ip} X",
        "G4": f"P LS {_TO_HOST} X",
        "G7": f"P LS CR TS {with_egress_ip} X",
        "G8": f"P LS CR TS {_TO_HOST} X",
        "I1 I2 I3 I4 I5": f"X {into} {to_backend}",
        "I6": f"X {uplink} H MP LS CR LS P",
        "I7": f"X {uplink} H MP LS P",
    }
    [way] = [way for flows, way in ways.items() if flow in flows.split()]
    return [_ROLES[part] for part in way.split()]


def command(*words: str) -> list[str]:
    return [str(word) for word in kube.command(paths.BUILD / "bin/ovenbird", *words)]


def ovenbird(*words: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command(*words),
        input=stdin,
        env=kube.environment(),
        capture_output=True,
        text=True,
        timeout=300,
    )


def answer_of(*words: str, stdin: str = "") -> kube.Object:
    done = ovenbird(*words, "-o", "json", stdin=stdin)
    assert done.returncode == 0, done.stderr
    return dict(json.loads(done.stdout))


def end(place: Place, family: layout.Family) -> str:
    if isinstance(place, Pod):
        return f"pod/{place.metadata['namespace']}/{place.name}"
    is_node = isinstance(place, Host) and not isinstance(place, Outside)
    return f"node/{place.name}" if is_node else place.address(family)


def trace(client: Place, target: Target, *flags: str) -> kube.Object:
    via = [f"--via={target.via}"] if target.via and isinstance(client, Outside) else []
    ends = end(client, target.family), layout.host_port(target.address, target.port)
    return answer_of("trace", *ends, "-p", target.protocol, *via, *flags)


def roles(traced: kube.Object) -> list[str]:
    return [hop["role"] for hop in traced["hops"]]


def steps_of(traced: kube.Object, action: str) -> list[kube.Object]:
    return [step for hop in traced["hops"] for step in hop["steps"] if step["action"] == action]


def expect_trace(flow: str, client: Place, target: Target, who: Place, *, mode: str) -> None:
    """Holds the hops against the table, and the addresses against a real packet's."""
    __tracebackhide__ = True
    traced, answer = trace(client, target), client.ask(target)
    assert traced["verdict"] == "delivered", traced["summary"]
    first = next(hop["node"] for hop in traced["hops"] if hop["node"])
    assert roles(traced) == expected_roles(flow, mode=mode, is_far=who.node.name != first)
    assert (traced["seen"]["source"], traced["seen"]["port"]) == (answer.source, answer.port)
    if not isinstance(who, Outside):
        last = traced["hops"][-1]
        assert (last["name"].split("/")[-1], last["node"]) == (who.name, who.node.name)
