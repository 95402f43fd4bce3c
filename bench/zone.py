"""One real node in a large cluster, and the least that its agent's work can cost."""

import json
import os
import re
import signal
import statistics
import time
import urllib.parse
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from bench import workload
from lab import build, paths, steps
from lab.cluster import bare, chart, hosts, kube, layout, wiring

CHANGES = 100  # of each kind
_OPTIONS = layout.Options(nodes=1)
_HOST = _OPTIONS.workers[0]
_NAME = workload.node_name(0)
_ELSEWHERE = "spec.nodeName!=,spec.hostNetwork=false,status.phase!=Succeeded,status.phase!=Failed"
_WATCHES = (
    *("/api/v1/nodes?", "/api/v1/namespaces?", "/apis/k8s.ovn.org/v1/egressips?"),
    "/apis/networking.k8s.io/v1/networkpolicies?",
    f"/api/v1/pods?fieldSelector=spec.nodeName={_NAME}&",
    f"/api/v1/pods?fieldSelector={_ELSEWHERE},spec.nodeName!={_NAME}&",
    "/api/v1/services?labelSelector=!service.kubernetes.io/service-proxy-name&",
    "/apis/discovery.k8s.io/v1/endpointslices?labelSelector=!service.kubernetes.io/headless&",
)


def on_node(*command: str) -> str:
    return steps.output(*hosts.command(_HOST.name, *command), timeout=1800)


def _settle() -> None:
    on_node("ovn-nbctl", "--wait=hv", "--timeout=1800", "sync")


def cpu(pid: int) -> float:
    """Of all its threads, and of the programs that it has run."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    children = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
    return time.clock_gettime(~pid << 3 | 2) + children


def _child_of(parent: int) -> int:
    return int(Path(f"/proc/{parent}/task/{parent}/children").read_text())


def mebibytes(pid: int, field: str) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return round(int(re.findall(rf"{field}:\s+(\d+)", status)[0]) / 1024, 1)


def openflow_flows() -> int:
    """Of br-int."""
    return int(on_node("ovs-ofctl", "dump-aggregate", "br-int").rpartition("=")[2])


def pid_of(program: str, last_argument: str = "", host: str = _HOST.name) -> int:
    """Its pid on the machine."""
    own = Path(f"/proc/{hosts.require_pid(host)}/ns/pid")
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (
                (process / "comm").read_text() == program + "\n"
                and (process / "cmdline").read_text().endswith(last_argument + "\0")
                and (process / "ns/pid").samefile(own)
            ):
                return int(process.name)
        except OSError:
            continue
    raise steps.Failure(f"{program} does not run")


class Agent:
    def __init__(self, cluster: bare.Cluster, *flags: str) -> None:
        """Returns once it is ready for pods, and settled."""
        command = cluster.agent_command(
            _NAME, "--metrics-bind-address=127.0.0.1:9410", "--cni-timeout=110", *flags
        )
        self._process = cluster.spawn("agent", *hosts.command(_HOST.name, *command))
        log = paths.LOGS / "agent.log"
        steps.wait_for("the agent", lambda: "ready for pods" in log.read_text(), 1800)
        self.pid = _child_of(self._process.pid)
        self.settle()

    def metric(self, series: str) -> float:
        text = on_node("curl", "--silent", "--fail", "http://127.0.0.1:9410/metrics")
        [value] = [line.split()[-1] for line in text.splitlines() if line.startswith(series + " ")]
        return float(value)

    def commits(self) -> int:
        return int(self.metric('ovenbird_ovsdb_transactions_total{database="OVN_Northbound"}'))

    def wait_for_commits(self) -> None:
        time.sleep(1)
        steps.wait_for("the agent's commits", lambda: not self.metric("ovenbird_queue_depth"), 900)

    def settle(self) -> None:
        """Until it has committed everything, and OVN has followed."""
        self.wait_for_commits()
        _settle()

    def mebibytes(self, field: str) -> float:
        return mebibytes(self.pid, field)

    def stop(self) -> None:
        os.kill(self.pid, signal.SIGTERM)
        self._process.wait()


def _floor_command() -> list[str]:
    query = "watch=true&allowWatchBookmarks=true"
    query += "&sendInitialEvents=true&resourceVersionMatch=NotOlderThan"
    urls = [_OPTIONS.api_server + urllib.parse.quote(path, "/?=&") + query for path in _WATCHES]
    return ["watch-floor", "/lab/pki/ca.crt", "/lab/admin.pem", *urls]


def watch_floor(load: workload.Workload) -> tuple[float, float]:
    """The median of three runs: seconds of processor time, and MiB."""
    runs = [on_node(*_floor_command()).split() for _ in range(3)]
    if min(int(run[0]) for run in runs) < len(load.pods) + 2 * load.apps:
        raise steps.Failure(f"the floor has not read every object: {runs}")
    return statistics.median(float(run[1]) for run in runs), int(runs[0][2]) / 1024


def cost_of_changes(
    cluster: bare.Cluster, load: workload.Workload, agent: Agent, *only: str
) -> tuple[dict[str, float], float]:
    """Milliseconds for one change of each kind, or of `only` those, and the floor's mean.

    They come singly, so none shares a commit.
    """
    api = kube.BusyApi(_OPTIONS)
    follow = hosts.command(_HOST.name, "env", "FOLLOW=/run/ovn/ovnnb_db.sock", *_floor_command())
    follower = cluster.spawn("floor", *follow)
    steps.wait_for("the floor", (paths.LOGS / "floor.log").read_text, 900)
    floor, floor_cpu = _child_of(follower.pid), 0.0

    def folder(app: int) -> str:
        return f"/api/v1/namespaces/{load.namespace(app)}/pods"

    def edit_slice(app: int) -> None:
        endpoints = load.endpoints(app)
        endpoints[0]["addresses"] = [workload.pod_address(1023, 3 + app)]
        api.patch(load.slice_path(app), {"endpoints": endpoints})

    changes = {
        "pod_added": lambda app: api.create(folder(app), workload.pod(f"new-{app}", app, 0)),
        "pod_removed": lambda app: api.delete(f"{folder(app)}/new-{app}?gracePeriodSeconds=0"),
        "slice_edited": edit_slice,
    }
    changes = {name: change for name, change in changes.items() if name in only or not only}
    costs = {}
    for name, change in changes.items():
        commits, before = agent.commits(), cpu(agent.pid)
        floor_cpu -= cpu(floor)
        for app in range(CHANGES):
            change(app)
            time.sleep(0.05)
        costs[name] = (cpu(agent.pid) - before) / CHANGES * 1000
        floor_cpu += cpu(floor)
        if agent.commits() - commits < 0.9 * CHANGES:
            raise steps.Failure(
                f"the agent has made only {agent.commits() - commits} commits for {name}"
            )
        _settle()
    os.kill(floor, signal.SIGTERM)
    return costs, floor_cpu / (CHANGES * len(changes)) * 1000


def cost_of_a_remote_pod(load: workload.Workload, agent: Agent) -> float:
    """Milliseconds for one that comes to another node or goes, as most of a cluster's do."""
    before = cpu(agent.pid)
    with load.visitors(CHANGES, at_once=1):
        pass
    return (cpu(agent.pid) - before) / (2 * CHANGES) * 1000


def port_times(load: workload.Workload) -> dict[str, list[float]]:
    local = [each for each in load.pods if each.node == 0]
    on_node(
        "sh",
        "-ec",
        'for name; do [ -e "/run/netns/$name" ] || ip netns add "$name"; done',
        "sh",
        "floor",
        *(each.name for each in local),
    )
    pods = (f"{each.namespace}/{each.name}" for each in local)
    return dict(json.loads(on_node("port-times", _NAME, workload.pod_address(0, 250), *pods)))


@contextmanager
def cluster_of_size(
    size: str, tree: build.Tree = build.SHIPPED
) -> Iterator[tuple[bare.Cluster, workload.Workload]]:
    """With one node booted, whose agent has not been started."""
    with bare.Cluster(_OPTIONS, [f"{workload.POD_RANGE}/24"]) as cluster:
        cluster.start(chart.datapath(), "watch-floor", "port-times", "tcp-rate", tree=tree)
        load = workload.Workload(cluster, workload.SIZES[size])
        with steps.step(f"Make {len(load.pods)} pods and {load.apps} Services"):
            load.create()
        connect = partial(wiring.connect, _HOST, _OPTIONS)
        hosts.boot(_HOST.name, Path(":".join(cluster.layers)), "zone", connect)
        yield cluster, load
