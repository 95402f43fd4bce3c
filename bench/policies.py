"""What 100 cluster policies and 50 firewalls cost one node at size L."""

import re
import statistics

from bench import workload, zone
from lab import steps
from lab.cluster import bare, kube

_CLUSTER_POLICIES = "/apis/policy.networking.k8s.io/v1alpha2/clusternetworkpolicies"
_POLICIES, _FIREWALLS = 100, 50


def _team(number: int) -> kube.Object:
    return {"namespaces": {"matchLabels": {"team": f"team-{number % 10}"}}}


def _cluster_policy(load: workload.Workload, number: int) -> kube.Object:
    """For one namespace, and every tenth for a team. Each has five rules."""
    own = {"namespaces": {"matchLabels": {"kubernetes.io/metadata.name": load.namespace(number)}}}
    app = {"pods": {"podSelector": {"matchLabels": {"app": workload.app_name(number)}}}}
    https = [{"tcp": {"destinationPort": {"number": 443}}}]
    spec = {
        "tier": "Admin" if number % 4 else "Baseline",
        "priority": 10 * number,
        "subject": own if number % 10 else _team(number // 10),
        "ingress": [{"action": "Deny", "from": [app]}, {"action": "Pass", "from": [own]}],
        "egress": [
            {
                "action": "Accept",
                "to": [{"networks": [f"198.18.{number}.0/24"]}],
                "protocols": https,
            },
            {
                "action": "Deny",
                "to": [{"nodes": {}}],
                "protocols": [{"tcp": {"destinationPort": {"number": 22}}}],
            },
            {"action": "Deny", "to": [{"networks": ["198.18.0.0/16"]}]},
        ],
    }
    kind = {"apiVersion": "policy.networking.k8s.io/v1alpha2", "kind": "ClusterNetworkPolicy"}
    return kind | {"metadata": {"name": f"policy-{number:03}"}, "spec": spec}


def _firewall(number: int) -> kube.Object:
    """Eight networks and a wildcard are allowed, and nothing else."""
    allowed = [{"cidrSelector": f"198.19.{number}.{16 * at}/28"} for at in range(8)]
    rules: list[kube.Object] = [
        {"type": "Allow", "to": to, "ports": [{"protocol": "TCP", "port": 443}]}
        for to in (*allowed, {"dnsName": f"*.team-{number}.example"})
    ]
    rules.append({"type": "Deny", "to": {"cidrSelector": "0.0.0.0/0"}})
    kind = {"apiVersion": "k8s.ovn.org/v1", "kind": "EgressFirewall"}
    return kind | {"metadata": {"name": "default"}, "spec": {"egress": rules}}


def _status_writes(api: kube.Api) -> int:
    kinds = "clusternetworkpolicies|egressfirewalls"
    pattern = rf'^apiserver_request_total.*resource="(?:{kinds})".*subresource="status".* (\d+)$'
    return sum(map(int, re.findall(pattern, api.request("GET", "/metrics").decode(), re.M)))


def _measure(cluster: bare.Cluster, load: workload.Workload, suffix: str) -> dict[str, object]:
    """With a new agent, so that both states are measured on a fresh heap."""
    agent = zone.Agent(cluster)
    add = statistics.median(zone.port_times(load)["add"])
    agent.stop()
    agent = zone.Agent(cluster)
    figures: dict[str, object] = {
        "agent_rss_mib": agent.mebibytes("VmRSS"),
        "agent_restart_cpu_s": round(zone.cpu(agent.pid), 2),
        "restart_nb_writes": agent.commits(),
        "openflow_flows": zone.openflow_flows(),
        "cpu_per_remote_pod_ms": round(zone.cost_of_a_remote_pod(load, agent), 2),
    }
    costs, _ = zone.cost_of_changes(cluster, load, agent, "pod_added", "pod_removed")
    figures["cpu_per_local_pod_ms"] = round(statistics.mean(costs.values()), 2)
    figures["cni_add_ms"] = round(add * 1000)
    agent.stop()
    return {f"{name}_{suffix}": value for name, value in figures.items()}


def run() -> dict[str, object]:
    with zone.cluster_of_size("L") as (cluster, load):
        api = cluster.api
        with steps.step("Measure the node without them"):
            results = _measure(cluster, load, "without")
        with steps.step("Add the policies and firewalls"):
            agent = zone.Agent(cluster)
            for number in range(_POLICIES):
                api.create(_CLUSTER_POLICIES, _cluster_policy(load, number))
            for number in range(_FIREWALLS):
                api.create(
                    f"/apis/k8s.ovn.org/v1/namespaces/{load.namespace(number)}/egressfirewalls",
                    _firewall(number),
                )
            agent.settle()
            agent.stop()
        with steps.step("Measure the node with them"):
            results |= _measure(cluster, load, "with")
        statuses = [
            str(each.get("status"))
            for path in (_CLUSTER_POLICIES, "/apis/k8s.ovn.org/v1/egressfirewalls")
            for each in api.items(path)
        ]
        if failed := [
            each
            for each in statuses
            if "SetupSucceeded" not in each and "Rules applied" not in each
        ]:
            raise steps.Failure(f"{len(failed)} of them are not applied: {failed[0]}")
        return results | {"status_writes": _status_writes(api)}
