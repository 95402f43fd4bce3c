"""What the largest objects that the limits let through cost OVN, in a cluster of 10,000 pods."""

import ipaddress
import itertools
import os
import random
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from bench import workload, zone
from lab import paths, steps
from lab.cluster import bare, kube

_NAMESPACE = "tenant"
_LOCAL_PODS = 50
_FOLDERS = {
    "policy": f"/apis/networking.k8s.io/v1/namespaces/{_NAMESPACE}/networkpolicies",
    "service": f"/api/v1/namespaces/{_NAMESPACE}/services",
    "slice": f"/apis/discovery.k8s.io/v1/namespaces/{_NAMESPACE}/endpointslices",
    "pod": f"/api/v1/namespaces/{_NAMESPACE}/pods",
}
_names = (f"large-{number}" for number in itertools.count())

Objects = list[tuple[str, kube.Object]]


def _hosts(count: int, seed: int = 0) -> list[str]:
    chance = random.Random(seed)
    return [f"{ipaddress.IPv4Address(chance.getrandbits(32))}/32" for _ in range(count)]


def _blocks(ranges: list[str]) -> list[kube.Object]:
    return [{"ipBlock": {"cidr": each}} for each in ranges]


def _ports(*numbers: int) -> list[kube.Object]:
    return [{"port": number} for number in numbers]


def _policy(rules: list[kube.Object]) -> Objects:
    spec = {"podSelector": {}, "ingress": rules}
    return [("policy", {"metadata": {"name": next(_names)}, "spec": spec})]


def _exceptions(count: int, seed: int = 0) -> Objects:
    block = {"cidr": "0.0.0.0/0", "except": _hosts(count, seed)}
    return _policy([{"from": [{"ipBlock": block}], "ports": _ports(80, 443)}])


def _many_ports(count: int) -> Objects:
    return _policy([{"from": _blocks(_hosts(3)), "ports": _ports(*range(1, 2 * count, 2))}])


def _overlapping_rules(count: int, first: int = 0) -> Objects:
    """Each adds itself to the flows of all the others."""
    numbers = range(first + 1, first + 1 + count)
    common = _hosts(3)
    return _policy(
        [{"from": _blocks(common + _hosts(1, n)), "ports": _ports(80, 1000 + n)} for n in numbers]
    )


def _selectors(count: int, operator: str, first: int = 0) -> Objects:
    def rule(number: int) -> kube.Object:
        test = {"matchExpressions": [{"key": f"label-{number}", "operator": operator}]}
        peer = {"namespaceSelector": {}, "podSelector": test}
        protocol = ("TCP", "UDP", "SCTP")[number % 3]
        return {"from": [peer], "ports": [{"port": 1 + number, "protocol": protocol}]}

    return _policy([rule(number) for number in range(first, first + count)])


def _idle_selectors(count: int) -> Objects:
    """One rule, so that only the agent's limit on selectors stops it."""
    peers = [
        {"namespaceSelector": {}, "podSelector": {"matchLabels": {f"label-{number}": "x"}}}
        for number in range(count)
    ]
    return _policy([{"from": peers}])


def _service(ports: int, backends: int, **spec: object) -> Objects:
    name = next(_names)
    listed = [{"name": f"p{n}", "protocol": "UDP", "port": 1 + n} for n in range(ports)]
    # The first is on the node, which makes OVN add a hairpin flow for each of them.
    addresses = [workload.pod_address(200 if n else 0, 3 + n) for n in range(backends)]
    endpoints = [{"addresses": [address]} for address in addresses]
    metadata = {"name": name, "labels": {"kubernetes.io/service-name": name}}
    content = {"addressType": "IPv4", "ports": listed, "endpoints": endpoints}
    return [
        ("slice", {"metadata": metadata, **content}),
        ("service", {"metadata": {"name": name}, "spec": {"ports": listed, **spec}}),
    ]


def _host_ports(count: int) -> Objects:
    made = workload.pod(next(_names), 0, 0)
    ports = [{"containerPort": 80, "hostPort": 20_000 + number} for number in range(count)]
    made["spec"]["containers"][0]["ports"] = ports
    return [("pod", made)]


def _several(make: Callable[[int], Objects]) -> Callable[[int], Objects]:
    return lambda count: [each for number in range(count) for each in make(number)]


# Each with a size that is past the limit.
_SHAPES: dict[str, tuple[Callable[[int], Objects], int]] = {
    "policy_exceptions": (_exceptions, 4000),
    "policy_ports": (_many_ports, 32_000),
    "policy_rules": (_overlapping_rules, 1000),
    "policy_wide_selectors": (lambda count: _selectors(count, "DoesNotExist"), 16),
    "policy_selector_terms": (_idle_selectors, 4000),
    "namespace_exceptions": (_several(lambda number: _exceptions(50, number)), 100),
    "namespace_rules": (_several(lambda number: _overlapping_rules(10, 10 * number)), 100),
    "namespace_wide_selectors": (_several(lambda n: _selectors(1, "DoesNotExist", n)), 32),
    "service_ports": (lambda count: _service(count, 1), 4000),
    "service_backends": (lambda count: _service(count, 500), 100),
    "service_affinity": (lambda count: _service(count, 500, sessionAffinity="ClientIP"), 16),
    "pod_host_ports": (_host_ports, 4000),
    "namespace_services": (_several(lambda _: _service(10, 500)), 64),
    "namespace_ports": (_several(lambda _: _service(500, 1)), 32),
    "namespace_affinity": (_several(lambda _: _service(1, 500, sessionAffinity="ClientIP")), 32),
}


class _Bench:
    def __init__(self, cluster: bare.Cluster) -> None:
        self._api, self._agent = kube.BusyApi(cluster.options), zone.Agent(cluster)
        self._pids = {name: zone.pid_of(name) for name in ("ovn-controller", "ovn-northd")}
        cluster.add_namespace(_NAMESPACE, {})
        for number in range(_LOCAL_PODS):
            made = self._api.create(_FOLDERS["pod"], workload.pod(f"pod-{number}", 0, 0))
            port, uid = f"tenant{number}", made["metadata"]["uid"]
            marks = (f"iface-id={_NAMESPACE}_pod-{number}", f"iface-id-ver={uid}")
            settings = ("type=internal", *(f"external_ids:{mark}" for mark in marks))
            zone.on_node(
                "ovs-vsctl", "add-port", "br-int", port, "--", "set", "Interface", port, *settings
            )
        self._agent.settle()

    @contextmanager
    def _without_northd(self) -> Iterator[None]:
        """So that OVN gets all that is written meanwhile in one piece, or not at all."""
        os.kill(self._pids["ovn-northd"], signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(self._pids["ovn-northd"], signal.SIGCONT)

    def _create(self, objects: Objects) -> bool:
        """Tells whether they are within the limits."""
        log = paths.LOGS / "agent.log"
        before = log.read_text().count("docs/reference/limits.md")
        for kind, body in objects:
            self._api.create(_FOLDERS[kind], body)
        self._agent.wait_for_commits()
        return log.read_text().count("docs/reference/limits.md") == before

    def _delete(self, objects: Objects) -> None:
        for kind, body in reversed(objects):
            self._api.delete(f"{_FOLDERS[kind]}/{body['metadata']['name']}?gracePeriodSeconds=0")
        self._agent.wait_for_commits()

    def _largest(self, make: Callable[[int], Objects], past: int) -> int:
        """To within 2%."""

        def fits(size: int) -> bool:
            objects = make(size)
            verdict = self._create(objects)
            self._delete(objects)
            return verdict

        if fits(past):
            raise steps.Failure(f"a size of {past} is within the limits")
        within = 0
        while past - within > max(1, within // 50):
            size = (within + past) // 2
            within, past = (size, past) if fits(size) else (within, size)
        return within

    def _cost(self, change: Callable[[], object]) -> tuple[float, float, float]:
        """Seconds: ovn-controller's and the agent's processor time, and until OVN is through."""
        pids = self._pids["ovn-controller"], self._agent.pid
        before = [zone.cpu(pid) for pid in pids]
        with self._without_northd():
            change()
        start = time.monotonic()
        zone.on_node("ovn-nbctl", "--wait=hv", "--timeout=600", "sync")
        elapsed = time.monotonic() - start
        controller, agent = (zone.cpu(pid) - at for pid, at in zip(pids, before, strict=True))
        return round(controller, 2), round(agent, 2), round(elapsed, 2)

    def measure(self, make: Callable[[int], Objects], past: int) -> dict[str, float]:
        with self._without_northd():
            size = self._largest(make, past)
        self._agent.settle()
        objects, before = make(size), zone.openflow_flows()
        controller, agent, elapsed = self._cost(lambda: self._create(objects))
        added = zone.openflow_flows() - before
        removal = self._cost(lambda: self._delete(objects))
        return {
            "size": size,
            "flows": added,
            "controller_cpu_s": controller,
            "agent_cpu_s": agent,
            "in_force_s": elapsed,
            "removal_controller_cpu_s": removal[0],
            "removed_s": removal[2],
        }


def run() -> dict[str, object]:
    results: dict[str, object] = {}
    with zone.cluster_of_size("L") as (cluster, _):
        bench = _Bench(cluster)
        for name, (make, past) in _SHAPES.items():
            with steps.step(f"Find and install the largest {name}"):
                results[f"limit_{name}"] = bench.measure(make, past)
    return results
