"""What each agent's watches cost the API server."""

import re
import time
from contextlib import ExitStack

from bench import workload, zone
from lab import steps
from lab.cluster import bare, hosts, layout

_WATCHERS = 100
_VISITORS = 1000


def pid() -> int:
    return zone.pid_of("kube-apiserver", host=layout.CONTROL_PLANE)


def _pod_metric(cluster: bare.Cluster, name: str) -> int:
    metrics = cluster.api.request("GET", "/metrics").decode()
    pattern = rf'^apiserver_{name}.*resource="pods".* (\S+)$'
    return sum(int(float(count)) for count in re.findall(pattern, metrics, re.M))


def _pod_events(cluster: bare.Cluster, load: workload.Workload) -> tuple[float, float]:
    """For each pod that comes to another node or goes: how often it is sent, and seconds of CPU."""
    sent, spent = _pod_metric(cluster, "watch_events_total"), zone.cpu(pid())
    with load.visitors(_VISITORS, at_once=20):
        pass
    time.sleep(1)
    spent = zone.cpu(pid()) - spent
    sent = _pod_metric(cluster, "watch_events_total") - sent
    return sent / (2 * _VISITORS), spent / (2 * _VISITORS)


def watchers_of_remote_pods(cluster: bare.Cluster, load: workload.Workload) -> float:
    return _pod_events(cluster, load)[0]


def _cost_with_watchers(cluster: bare.Cluster, load: workload.Workload, query: str) -> float:
    """Seconds for one event."""
    version = cluster.api.get("/api/v1/pods?limit=1")["metadata"]["resourceVersion"]
    url = f"{cluster.options.api_server}/api/v1/pods?watch=true&resourceVersion={version}{query}"
    curl = "curl", "-sNo/dev/null", "--cacert", "/lab/pki/ca.crt", "--cert", "/lab/admin.pem", url
    wanted = _pod_metric(cluster, "longrunning_requests") + _WATCHERS
    with ExitStack() as stack:
        for _ in range(_WATCHERS):
            command = hosts.command(layout.CONTROL_PLANE, "setpriv", "--pdeathsig=KILL", *curl)
            watcher = cluster.spawn("watcher", *command)
            stack.callback(watcher.wait)
            stack.callback(watcher.kill)
        steps.wait_for(
            "the watches", lambda: _pod_metric(cluster, "longrunning_requests") >= wanted
        )
        seconds = _pod_events(cluster, load)[1]
        if _pod_metric(cluster, "longrunning_requests") < wanted:
            raise steps.Failure("the API server has dropped some of the watches")
    steps.wait_for(
        "them to end", lambda: _pod_metric(cluster, "longrunning_requests") <= wanted - _WATCHERS
    )
    return seconds


def run() -> dict[str, object]:
    with zone.cluster_of_size("L") as (cluster, load), steps.step("Watch the pods"):
        alone = _pod_events(cluster, load)[1]
        queries = {"sent": "", "filtered": "&labelSelector=nobody"}
        results: dict[str, object] = {
            f"api_cpu_per_event_{name}_us": round(
                (_cost_with_watchers(cluster, load, query) - alone) / _WATCHERS * 1e6, 1
            )
            for name, query in queries.items()
        }
        before = zone.cpu(pid())
        zone.Agent(cluster).stop()
        return results | {"api_cpu_for_a_start_s": round(zone.cpu(pid()) - before, 2)}
