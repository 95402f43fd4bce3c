"""What a whole node costs in a large cluster: its agent, OVN and Open vSwitch."""

import statistics
import time
from functools import partial

from bench import api_server, packets, workload, zone
from lab import build, steps
from lab.cluster import bare

# Each one's program, and its last argument where that tells it from another.
_DAEMONS = {
    "northbound": ("ovsdb-server", "/run/ovn/ovnnb_db.db"),
    "northd": ("ovn-northd", ""),
    "southbound": ("ovsdb-server", "/run/ovn/ovnsb_db.db"),
    "controller": ("ovn-controller", ""),
    "vswitchd": ("ovs-vswitchd", ""),
    "vswitch_db": ("ovsdb-server", "/run/openvswitch/conf.db"),
}
# OVN's daemons give memory back after 30 idle seconds, and the agent once a minute.
_REST_SECONDS = 62


def _with_sum(name: str, by_daemon: dict[str, float]) -> dict[str, float]:
    each = {f"{daemon}_{name}": round(value, 2) for daemon, value in by_daemon.items()}
    return {f"node_{name}": round(sum(by_daemon.values()), 2), **each}


def _memory(pids: dict[str, int], field: str = "VmRSS") -> dict[str, float]:
    return {name: zone.mebibytes(pid, field) for name, pid in pids.items()}


def _check_complete(load: workload.Workload) -> None:
    def rows(table: str) -> int:
        return len(zone.on_node("ovn-nbctl", "--bare", "--columns=_uuid", "list", table).split())

    least = {
        "Load_Balancer": load.apps,
        "Logical_Switch_Port": workload.PODS_PER_NODE + load.size.nodes,
        "ACL": 10,
        "Logical_Router_Policy": 10,
    }
    for table, count in least.items():
        if rows(table) < count:
            raise steps.Failure(f"the table {table} has {rows(table)} rows, fewer than {count}")


def _start_cold(
    cluster: bare.Cluster, load: workload.Workload, daemons: dict[str, int]
) -> dict[str, float]:
    before = {name: zone.cpu(pid) for name, pid in daemons.items()}
    agent = zone.Agent(cluster)
    pids = {"agent": agent.pid, **daemons}
    spent = {name: zone.cpu(pid) - before.get(name, 0) for name, pid in pids.items()}
    at_once, commits = sum(_memory(pids).values()), agent.commits()
    time.sleep(_REST_SECONDS)
    figures = {
        **_with_sum("rss_mib", _memory(pids)),
        "node_rss_at_once_mib": round(at_once, 1),
        "node_peak_rss_mib": round(sum(_memory(pids, "VmHWM").values()), 1),
        **_with_sum("cold_cpu_s", spent),
        "openflow_flows": zone.openflow_flows(),
        "cold_cpu_s": round(spent["agent"], 3),
        "northd_cpu_s": round(spent["northd"], 2),
        "cold_nb_commits": commits,
        "peak_rss_mib": agent.mebibytes("VmHWM"),
    }
    _check_complete(load)
    agent.stop()
    return figures


def _change(cluster: bare.Cluster, load: workload.Workload, agent: zone.Agent) -> dict[str, float]:
    costs, floor = zone.cost_of_changes(cluster, load, agent)
    mean = statistics.mean(costs.values())
    remote = zone.cost_of_a_remote_pod(load, agent)
    return {
        "cpu_per_change_ms": round(mean, 3),
        "change_floor_ms": round(floor, 3),
        "cpu_per_change_over_floor": round(mean / floor, 2),
        **{f"cpu_per_{name}_ms": round(cost, 3) for name, cost in costs.items()},
        "cpu_per_remote_pod_ms": round(remote, 3),
    }


def _plug_in(load: workload.Workload) -> dict[str, float]:
    times = zone.port_times(load)
    add, floor = statistics.median(times["add"]), statistics.median(times["floor"])
    return {
        "cni_add_ms": round(add * 1000, 1),
        "cni_floor_ms": round(floor * 1000, 1),
        "cni_add_over_floor": round(add / floor, 2),
        "cni_burst_p99_ms": round(sorted(times["burst"])[98] * 1000),
    }


def _churn(load: workload.Workload, agent: zone.Agent, pids: dict[str, int]) -> dict[str, float]:
    """Resident MiB before 10,000 more pods, with them, and after them."""

    def settled() -> float:
        agent.settle()
        return agent.mebibytes("VmRSS")

    before = settled()
    with load.visitors(10_000):
        during = settled()
    settled()
    time.sleep(_REST_SECONDS)
    return {
        "rss_before_churn_mib": before,
        "rss_in_churn_mib": during,
        "rss_after_churn_mib": settled(),
        **_with_sum("rss_with_pods_mib", _memory(pids)),
        "openflow_flows_with_pods": zone.openflow_flows(),
    }


def _measure(cluster: bare.Cluster, load: workload.Workload) -> dict[str, float]:
    with steps.step("Read the watches with nothing else"):
        floor_cpu, floor_mib = zone.watch_floor(load)
    with steps.step("Start the agent cold"):
        daemons = {
            name: steps.wait_for(name, partial(zone.pid_of, *command))
            for name, command in _DAEMONS.items()
        }
        figures = _start_cold(cluster, load, daemons)
    with steps.step("Start it warm"):
        others = api_server.watchers_of_remote_pods(cluster, load)
        agent = zone.Agent(cluster)
        warm_cpu = zone.cpu(agent.pid)
        figures |= {
            "floor_cpu_s": round(floor_cpu, 3),
            "floor_rss_mib": round(floor_mib, 1),
            "warm_cpu_s": round(warm_cpu, 3),
            "cold_cpu_over_floor": round(figures["cold_cpu_s"] / floor_cpu, 2),
            "warm_cpu_over_floor": round(warm_cpu / floor_cpu, 2),
            "warm_nb_writes": agent.commits(),
        }
    with steps.step("Change pods and slices"):
        figures |= _change(cluster, load, agent)
        share = api_server.watchers_of_remote_pods(cluster, load) - others
        figures["remote_pod_events_share"] = round(share, 2)
    with steps.step("Plug in the node's pods"):
        figures |= _plug_in(load)
    figures["peak_rss_mib"] = max(figures["peak_rss_mib"], agent.mebibytes("VmHWM"))
    figures |= packets.run(cluster, load)
    with steps.step("Let pods come and go"):
        return figures | _churn(load, agent, {"agent": agent.pid, **daemons})


def run(size: str, tree: build.Tree = build.SHIPPED) -> dict[str, float]:
    """The node runs that build's programs and scripts, each with its defaults."""
    with zone.cluster_of_size(size, tree) as (cluster, load):
        return _measure(cluster, load)
