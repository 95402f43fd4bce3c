"""The CPU of `ovenbird preview` at size L, beside that of reading the cluster's objects."""

import json
import os
import statistics
import subprocess
import tempfile
import time

from bench import workload, zone
from lab import paths, steps
from lab.cluster import bare, kube

_FLOWS = "/apis/ovenbird.io/v1alpha1/clusterflow"
_POLICIES = "/apis/networking.k8s.io/v1/networkpolicies"
_POLICY = {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy"}
_CLIENTS = 3  # of each pod


def _connections(load: workload.Workload) -> dict[int, str]:
    """What each node's agent would report. The clients are those that the policies admit."""

    def end(pod: workload.Replica) -> list[object]:
        return [1, pod.address, pod.namespace, pod.name, f"deployment/{workload.app_name(pod.app)}"]

    lines, now = dict.fromkeys(range(load.size.nodes), ""), int(time.time())
    for server in load.pods:
        first = (server.app + load.size.namespaces) % load.apps * workload.REPLICAS
        for client in load.pods[first : first + _CLIENTS]:
            flow = [end(client), end(server), "", 6, workload.PORT, 0, "", "", "", now, now, 1]
            lines[server.node] += json.dumps(flow, separators=(",", ":")) + "\n"
    return lines


def _answer_for_other_nodes(api: kube.Api, reports: dict[int, str]) -> None:
    [query] = steps.wait_for("the query", lambda: api.items(f"{_FLOWS}queries"))
    for number in range(1, len(reports)):
        metadata = {
            "generateName": "report-",
            "labels": {"ovenbird.io/query": query["metadata"]["uid"]},
        }
        report = {
            "apiVersion": "ovenbird.io/v1alpha1",
            "kind": "ClusterFlowReport",
            "metadata": metadata,
            "ready": True,
        }
        api.create(
            f"{_FLOWS}reports",
            report | {"node": workload.node_name(number), "flows": reports[number]},
        )


def _preview(
    api: kube.Api, reports: dict[int, str], items: list[kube.Object], *flags: str
) -> float:
    """Seconds of processor time."""
    command = kube.command(
        paths.BUILD / "bin/ovenbird", "preview", "-f-", "-ojson", "--timeout=2m", *flags
    )
    with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as printed:
        json.dump({"apiVersion": "v1", "kind": "List", "items": items}, given)
        given.seek(0)
        process = subprocess.Popen(command, stdin=given, stdout=printed, env=kube.environment())
        _answer_for_other_nodes(api, reports)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        printed.seek(0)
        answer = json.load(printed)
    api.delete(f"{_FLOWS}reports")
    is_unsure = any(each["kind"] == "use-unknown" for each in answer["warnings"])
    if is_unsure or not (answer["opened"] or answer["closed"][0]["in_use"]):
        raise steps.Failure(f"the preview is not what it should be: {answer['warnings']}")
    return float(usage.ru_utime + usage.ru_stime)


def _changes(cluster: bare.Cluster, load: workload.Workload) -> dict[str, list[kube.Object]]:
    def isolate(selector: kube.Object) -> kube.Object:
        spec = {"podSelector": selector, "policyTypes": ["Ingress", "Egress"]}
        return _POLICY | {
            "metadata": {"name": "new", "namespace": load.namespace(-1)},
            "spec": spec,
        }

    everyone: kube.Object = {"namespaces": {}}
    spec = {
        "tier": "Baseline",
        "priority": 1,
        "subject": everyone,
        "ingress": [{"action": "Deny", "from": [everyone]}],
    }
    baseline = {"apiVersion": "policy.networking.k8s.io/v1alpha2", "kind": "ClusterNetworkPolicy"}
    return {
        "workload": [isolate({"matchLabels": {"app": workload.app_name(load.apps - 1)}})],
        "namespace": [isolate({})],
        "cluster": [baseline | {"metadata": {"name": "new"}, "spec": spec}],
        "deletion": [_POLICY | each for each in cluster.api.items(_POLICIES)],
    }


def run() -> dict[str, object]:
    with zone.cluster_of_size("L") as (cluster, load):
        api, reports = kube.BusyApi(cluster.options), _connections(load)
        results: dict[str, object] = {}
        with steps.step("Preview changes"):
            zone.Agent(cluster)
            for name, items in _changes(cluster, load).items():
                flags = ["--delete"] * (name == "deletion")
                floor, _ = zone.watch_floor(load)
                seconds = statistics.median(_preview(api, reports, items, *flags) for _ in range(3))
                results[f"preview_{name}_cpu_s"] = round(seconds, 2)
                results[f"preview_{name}_over_floor"] = round(seconds / floor, 2)
        return results
