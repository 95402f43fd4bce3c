"""What secondary networks cost a node: unused ones, and ADD beside those in use."""

import hashlib
import json
import statistics
from functools import partial

from bench import workload, zone
from lab import steps
from lab.cluster import bare, kube

UNUSED = 1000
IN_USE = (1, 10, 100)
ROUNDS = 9

_NAMESPACE = "networks"
_INTERFACES = "/apis/ovenbird.io/v1alpha1/podinterfaces"
_PODS = f"/api/v1/namespaces/{_NAMESPACE}/pods"


class Networks:
    def __init__(self, cluster: bare.Cluster, agent: zone.Agent) -> None:
        self._api, self._agent, self._pods = cluster.api, agent, 0
        cluster.add_namespace(_NAMESPACE, {})

    def define(self, name: str, number: int) -> None:
        """Layer2 and layer3 by turns."""
        topology = ("Layer2", "Layer3")[number % 2]
        subnet = "10.90.0.0/16" if topology == "Layer2" else {"cidr": "10.90.0.0/16"}
        spec = {"topology": topology, topology.lower(): {"role": "Secondary", "subnets": [subnet]}}
        made = {"apiVersion": "k8s.ovn.org/v1", "kind": "UserDefinedNetwork", "spec": spec}
        folder = f"/apis/k8s.ovn.org/v1/namespaces/{_NAMESPACE}/userdefinednetworks"
        self._api.create(folder, made | {"metadata": {"name": name}})

    def add_policy(self, network: str) -> None:
        """It selects no pod, but makes the node read every definition."""
        metadata = {"name": network, "annotations": {"k8s.v1.cni.cncf.io/policy-for": network}}
        made = {"apiVersion": "k8s.cni.cncf.io/v1beta1", "kind": "MultiNetworkPolicy"}
        spec = {"podSelector": {"matchLabels": {"selects": "nobody"}}}
        folder = f"/apis/k8s.cni.cncf.io/v1beta1/namespaces/{_NAMESPACE}/multi-networkpolicies"
        self._api.create(folder, made | {"metadata": metadata, "spec": spec})

    def _create_pod(self, network: str, node: int) -> kube.Object:
        self._pods += 1
        metadata = {
            "name": f"pod-{self._pods}",
            "annotations": {"k8s.v1.cni.cncf.io/networks": network},
        }
        spec = {"nodeName": workload.node_name(node), "containers": [{"name": "a", "image": "a"}]}
        return dict(self._api.create(_PODS, {"metadata": metadata, "spec": spec})["metadata"])

    def join_elsewhere(self, network: str, node: int) -> None:
        """That node has no agent, so this asks in its place."""
        pod, name = self._create_pod(network, node), workload.node_name(node)
        labels = {"ovenbird.io/node-hash": hashlib.sha256(name.encode()).hexdigest()[:32]}
        request = {"namespace": _NAMESPACE, "name": network, "interface": "net1"}
        about = {key: pod[key] for key in ("namespace", "name", "uid")}
        made = {"apiVersion": "ovenbird.io/v1alpha1", "kind": "PodInterface"}
        spec = {"node": name, "pod": about, "request": request}
        self._api.create(
            _INTERFACES, made | {"metadata": {"name": pod["name"], "labels": labels}, "spec": spec}
        )

    def wait_for_grants(self) -> None:
        def are_granted() -> bool:
            return all("ips" in each.get("status", {}) for each in self._api.items(_INTERFACES))

        steps.wait_for("the cluster manager", are_granted, 600)

    def _call(self, command: str, name: str) -> None:
        arguments = f"CNI_ARGS=K8S_POD_NAMESPACE={_NAMESPACE};K8S_POD_NAME={name}"
        place = (f"CNI_CONTAINERID={name}", f"CNI_NETNS=/run/netns/{name}", "CNI_IFNAME=eth0")
        config = json.dumps({"cniVersion": "1.1.0", "name": "ovenbird", "type": "ovenbird-cni"})
        script = 'echo "$0" | env "$@" /opt/cni/bin/ovenbird-cni'
        zone.on_node("sh", "-ec", script, config, f"CNI_COMMAND={command}", arguments, *place)

    def start(self, network: str) -> str:
        """ADD follows the pod's creation at once."""
        zone.on_node("ip", "netns", "add", f"pod-{self._pods + 1}")
        name = str(self._create_pod(network, 0)["name"])
        self._call("ADD", name)
        return name

    def add_ms(self, network: str) -> float:
        """The median for a pod that is removed again each time."""
        total = partial(self._agent.metric, 'ovenbird_cni_request_seconds_sum{command="ADD"}')
        times = []
        for _ in range(ROUNDS):
            before = total()
            name = self.start(network)
            times.append(total() - before)
            self._call("DEL", name)
            self._api.delete(f"{_PODS}/{name}?gracePeriodSeconds=0")
            self._agent.settle()
        return round(1000 * statistics.median(times), 1)


def _rows() -> int:
    return sum(
        zone.on_node("ovsdb-client", "dump", f"unix:/run/ovn/ovn{database}_db.sock").count("\n")
        for database in ("nb", "sb")
    )


def run() -> dict[str, object]:
    results: dict[str, object] = {}
    with zone.cluster_of_size("S") as (cluster, _):
        agent = zone.Agent(cluster)
        networks = Networks(cluster, agent)
        networks.define("used-0", 0)
        networks.add_policy("used-0")
        networks.start("used-0")
        agent.settle()
        rows, memory = _rows(), agent.mebibytes("VmRSS")
        with steps.step(f"Make {UNUSED} networks, each with a pod on another node"):
            for number in range(UNUSED):
                networks.define(f"unused-{number}", number)
                networks.join_elsewhere(f"unused-{number}", 1 + number % 9)
            networks.wait_for_grants()
        agent.settle()
        results["unused_networks_rows"] = _rows() - rows
        results["unused_networks_mib"] = round(agent.mebibytes("VmRSS") - memory, 1)

        running = 1
        for count in IN_USE:
            with steps.step(f"Time ADD beside {count} networks"):
                for number in range(running, count):
                    networks.define(f"used-{number}", number)
                    networks.start(f"used-{number}")
                running = count
                for kind, network in ("plain", ""), ("joining", "used-0"), ("first", "unused-0"):
                    results[f"add_{kind}_{count}_networks_ms"] = networks.add_ms(network)
    return results
