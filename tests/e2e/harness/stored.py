"""What a release has stored in a cluster, and what it shows to programs that use it."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from harness.central import Central
from harness.cluster import Cluster
from harness.egress import EGRESS_IPS
from harness.places import Pod
from harness.zone import Zone
from lab import openstack, steps
from lab.cluster import chart, kube

_NAMED_TABLES = (
    *("Logical_Switch", "Logical_Switch_Port", "Logical_Router", "Logical_Router_Port"),
    *("Load_Balancer", "Port_Group"),
)
_METRICS_PORTS = {
    "node": 9410,
    "cluster-manager": 9411,
    "ovn-operator": 9412,
    "neutron-operator": 9413,
}


def _annotations(resource: kube.Object) -> dict[str, str]:
    annotations = resource["metadata"]["annotations"]
    return {key: value for key, value in annotations.items() if key.startswith("k8s.ovn.org/")}


def _of_zone(zone: Zone, pods: Iterable[Pod]) -> Iterator[tuple[str, object]]:
    for table in _NAMED_TABLES:
        for row in zone.column("nb", table, "name,_uuid"):
            name, uuid = row.rsplit(",", 1)
            # The chart's and the operators' pods are replaced, and hairpins no longer depend on
            # policies.
            if not name.startswith((f"{chart.NAMESPACE}_", f"{openstack.NAMESPACE}_", "hairpin_")):
                yield f"{table} {name}", uuid
    yield "chassis", zone.column("sb", "Chassis", "name")
    records = zone.node.run(
        "sh", "-c", 'for f in /run/ovenbird/sandboxes/*; do cat "$f"; echo; done'
    )
    for pod in pods:
        if pod.node.name == zone.node.name:
            [record] = [line for line in records.splitlines() if pod.metadata["uid"] in line]
            yield f"sandbox record of {pod.name}", json.loads(record)


def _leaves(value: object, path: str) -> dict[str, object]:
    """Each under its own name, since a later release may add fields."""
    if not isinstance(value, dict):
        return {path: value}
    return {k: v for key, item in value.items() for k, v in _leaves(item, f"{path}.{key}").items()}


def state(cluster: Cluster, pods: list[Pod]) -> dict[str, object]:
    """Annotations, rows, sandbox records, resources and Raft clusters, each under a name."""
    found: dict[str, object] = {}
    for node in cluster.nodes:
        for key, value in _annotations(cluster.api.get(node.path)).items():
            found[f"{node.name}: {key}"] = value
        found |= {f"{node.name}: {k}": v for k, v in _of_zone(Zone(cluster, node), pods)}
    for pod in pods:
        found[f"pod {pod.name}"] = _annotations(pod.get())
    for egress in cluster.api.items(EGRESS_IPS):
        found[f"EgressIP {egress['metadata']['name']}"] = egress["spec"], egress["status"]["items"]
    for path in (openstack.CENTRAL, openstack.CHASSIS, openstack.NEUTRON, openstack.AGENT):
        resource = openstack.wait_until_ready(cluster.api, path)
        conditions = {each["type"]: each["status"] for each in resource["status"]["conditions"]}
        found[f"{resource['kind']} spec"] = resource["spec"]
        status = resource["status"] | {"conditions": conditions}
        found |= _leaves(status, f"{resource['kind']} status")
    central = Central(cluster)
    found["client certificate"] = central.secret("client")["tls.crt"]
    for database in ("nb", "sb"):
        found[f"Raft cluster {database}"] = central.wait_until_whole(database)
    return found


def _fields(value: object, path: str = "") -> set[str]:
    if isinstance(value, list):
        return {field for item in value for field in _fields(item, path)}
    if not isinstance(value, dict):
        return {path}
    return {path, *(f for key, item in value.items() for f in _fields(item, f"{path}.{key}"))}


def names(cluster: Cluster, program: Path) -> set[str]:
    """Of the commands' flags and JSON fields, and of the metrics."""

    def ovenbird(*words: str) -> str:
        return steps.output(*kube.command(program, *words), env=kube.environment(), timeout=600)

    found = set()
    commands = re.findall(r"^  ([a-z][a-z-]+) ", ovenbird("--help"), re.M)
    for command in commands:
        flags = re.findall(r"--[a-z][a-z0-9-]+", ovenbird(command, "--help"))
        found |= {f"flag of {command}: {flag}" for flag in flags}
    for words in (["status"], ["check"], ["trace", "-n", "lab-demo", "pod/client", "svc/server"]):
        found |= _fields(json.loads(ovenbird(*words, "-o", "json")), f"field of {words[0]}: ")
    for pod in cluster.api.items(f"/api/v1/namespaces/{chart.NAMESPACE}/pods"):
        component = pod["metadata"]["labels"]["app.kubernetes.io/component"]
        if component in _METRICS_PORTS and kube.is_ready(pod):
            [node] = [node for node in cluster.nodes if node.name == pod["spec"]["nodeName"]]
            host = "127.0.0.1" if pod["spec"].get("hostNetwork") else pod["status"]["podIP"]
            text = node.run("curl", "-sf", f"http://{host}:{_METRICS_PORTS[component]}/metrics")
            found |= {f"metric of {component}: {m}" for m in re.findall(r"# TYPE (.*)", text)}
    return found
