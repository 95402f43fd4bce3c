"""What the recording of flows costs one node at size L, and how soon a drop shows."""

import json
import socket
import statistics
import time
from collections.abc import Iterable

from bench import packets, workload, zone
from lab import paths, steps
from lab.cluster import bare, kube, netns

ROUNDS = 12
_OFF, _WITH_ALLOWED = "--record-drops=false", "--record-allowed=true"
_LAST_PORT = 60_000


class _Node:
    def __init__(self, cluster: bare.Cluster, load: workload.Workload) -> None:
        self._cluster, self._pods = cluster, packets.unguarded(load)
        # Their policies admit nothing over UDP.
        self._guarded = [p for p in load.pods if p.node == 0 and p.app < load.size.policies]

    def start(self, *flags: str) -> zone.Agent:
        """With new flows in the bridge, so that nothing of the last agent's recording is left."""

        def listed(table: int) -> str:
            return zone.on_node("ovs-ofctl", "dump-flows", "br-int", f"table={table}")

        agent = zone.Agent(self._cluster, *flags)
        zone.on_node("ovs-ofctl", "del-flows", "br-int")
        steps.wait_for("the flows", lambda: "output:" in listed(65), 300)
        agent.settle()
        zone.on_node("ovs-appctl", "dpctl/flush-conntrack")
        if ("resubmit(,250)" in listed(53)) == (_OFF in flags):
            raise steps.Failure(f"the bridge's flows do not fit the flags {flags}")
        return agent

    def drop(self, sender: int, ports: Iterable[int]) -> None:
        namespace = packets.namespace_of(self._pods[sender])
        with netns.open_socket(namespace, socket.AF_INET, socket.SOCK_DGRAM) as sock:
            for port in ports:
                sock.sendto(b"", (self._guarded[sender % len(self._guarded)].address, port))

    def dropped_ports(self) -> list[int]:
        words = "flows", "-A", "--verdict=dropped", "-ojson"
        text = steps.output(
            *kube.command(paths.BUILD / "bin/ovenbird", *words), env=kube.environment()
        )
        return [each["port"] for each in json.loads(text)["flows"]]

    def fill_history(self) -> None:
        """With twice the flows that it holds, too slowly to be a flood."""
        for port in range(1, 151):
            for sender in range(40):
                self.drop(sender, [port])
            time.sleep(0.15)

    def seconds_until_listed(self, port: int) -> float:
        started = time.monotonic()
        self.drop(0, [port])
        steps.wait_for("the drop", lambda: port in self.dropped_ports(), 60)
        return time.monotonic() - started

    def share_of_core_in_flood(self, pid: int) -> float:
        started, before = time.monotonic(), zone.cpu(pid)
        while (elapsed := time.monotonic() - started) < 10:
            self.drop(0, range(1, 10_000))
        return (zone.cpu(pid) - before) / elapsed

    def rates(self) -> tuple[float, float]:
        ends = self._pods[:2]
        return packets.rate("throughput", *ends), packets.rate("connections", *ends)


def _memory(node: _Node) -> dict[str, object]:
    agent = node.start(_OFF)
    node.fill_history()
    without = agent.mebibytes("VmRSS")
    agent.stop()

    agent = node.start()
    waits = [node.seconds_until_listed(_LAST_PORT - number) for number in range(20)]
    node.fill_history()
    full = agent.mebibytes("VmRSS")
    if (kept := len(node.dropped_ports())) < 2500:
        raise steps.Failure(f"the history has only {kept} flows")
    asked = agent.mebibytes("VmRSS")
    in_flood = node.share_of_core_in_flood(agent.pid)
    agent.stop()
    return {
        "rss_without_flows_mib": without,
        "flows_rss_mib": round(full - without, 1),
        "flows_rss_after_query_mib": round(asked - without, 1),
        "drop_listed_median_s": round(statistics.median(waits), 2),
        "drop_listed_slowest_s": round(max(waits), 2),
        "agent_cores_in_flood": round(in_flood, 3),
    }


def _rates(node: _Node) -> dict[str, object]:
    """The settings take turns, since the machine's speed drifts."""
    settings: dict[str, list[str]] = {"off": [_OFF], "drops": [], "allowed": [_WITH_ALLOWED]}
    runs: dict[str, list[tuple[float, float]]] = {name: [] for name in settings}
    for number in range(ROUNDS):
        for name in list(settings)[:: 1 if number % 2 else -1]:
            agent = node.start(*settings[name])
            runs[name].append(node.rates())
            agent.stop()
    results: dict[str, object] = {}
    for at, measure in enumerate(("throughput", "connection_rate")):
        results[f"{measure}_without_flows"] = round(
            statistics.median(run[at] for run in runs["off"])
        )
        for name in ("drops", "allowed"):
            ratios = [own[at] / off[at] for own, off in zip(runs[name], runs["off"], strict=True)]
            results[f"{measure}_with_{name}"] = round(statistics.mean(ratios), 3)
            results[f"{measure}_with_{name}_error"] = round(
                statistics.stdev(ratios) / ROUNDS**0.5, 3
            )
    return results


def run() -> dict[str, object]:
    with zone.cluster_of_size("L") as (cluster, load):
        # Or the command would wait for their agents.
        for number in range(1, load.size.nodes):
            path = f"/api/v1/nodes/{workload.node_name(number)}/status"
            cluster.api.patch(
                path, {"status": {"conditions": [{"type": "Ready", "status": "False"}]}}
            )
        with steps.step("Plug in the node's pods"):
            agent = zone.Agent(cluster)
            zone.port_times(load)
            agent.stop()
        node = _Node(cluster, load)
        with steps.step("Fill the history"):
            results = _memory(node)
        with steps.step("Send packets with and without the recording"):
            return results | _rates(node)
