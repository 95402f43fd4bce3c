"""Ovenbird's own parts on a node: its databases, its processes and its CNI plugin."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

from harness.cluster import Cluster
from harness.places import Host, Pod
from lab import steps
from lab.cluster import chart, kube

_PODS = f"/api/v1/namespaces/{chart.NAMESPACE}/pods"
_NODE_SET = f"/apis/apps/v1/namespaces/{chart.NAMESPACE}/daemonsets/ovenbird-node"
_PROGRAMS = {"nb": "ovn-nbctl", "sb": "ovn-sbctl", "ovs": "ovs-vsctl"}
_FILES = {
    "nb": "/run/ovn/ovnnb_db.db",
    "sb": "/run/ovn/ovnsb_db.db",
    "ovs": "/run/openvswitch/conf.db",
}


def port_name(pod: Pod) -> str:
    return f"{pod.metadata['namespace']}_{pod.name}"


class Zone:
    def __init__(self, cluster: Cluster, node: Host) -> None:
        self.cluster, self.api, self.node = cluster, cluster.api, node
        self.bridge = cluster.options.gateway_bridge

    def ctl(self, database: str, *words: str) -> str:
        return self.node.run(_PROGRAMS[database], "--timeout=20", *words).strip()

    def column(self, database: str, table: str, column: str, *conditions: str) -> list[str]:
        """One line for each row that meets the conditions."""
        listing = ("--format=csv", "--data=bare", "--no-headings", f"--columns={column}")
        return sorted(self.ctl(database, *listing, "find", table, *conditions).splitlines())

    def transactions(self, database: str) -> list[kube.Object]:
        """Ovenbird's writes, from the server's own log."""
        lines = self.node.run("cat", _FILES[database]).splitlines()
        records = [json.loads(line) for line in lines if line.startswith("{")]
        ours = [record for record in records if record.get("_comment") == "ovenbird"]
        # A barrier changes no row of the network's, and may follow a change by a moment.
        return [r for r in ours if any(key[0] != "_" and key != "NB_Global" for key in r)]

    def wait_for_affinity_flows(self) -> None:
        """The agent mends them a moment after ovn-controller has put them in."""

        def mended() -> bool:
            dump = ("ovs-ofctl", "--no-stats", "dump-flows", "br-int", "reg9=0/0x40")
            flows = [flow for flow in self.node.run(*dump).splitlines() if "=learn(" in flow]
            return bool(flows) and all("resubmit" in flow for flow in flows)

        steps.wait_for("the affinity flows", mended, 30)

    def veths(self) -> set[str]:
        links = json.loads(self.node.run("ip", "--json", "link"))
        return {link["ifname"] for link in links if link["ifname"].startswith("ovb-")}

    def footprint(self) -> dict[str, object]:
        """Everything that the node keeps for sandboxes."""
        return {
            "veths": self.veths(),
            "ports": self.ctl("ovs", "list-ports", "br-int"),
            "records": self.node.run("ls", "/run/ovenbird/sandboxes"),
        }

    def pods(self, component: str) -> list[kube.Object]:
        selector = f"labelSelector=app.kubernetes.io/component%3D{component}"
        return self.api.items(f"{_PODS}?{selector}&fieldSelector=spec.nodeName%3D{self.node.name}")

    def pid(self, command: str) -> str:
        """That of the node's one process whose command line starts with that pattern."""
        listing = self.node.run("ps", "-e", "-o", "pid=,args=").splitlines()
        # OpenStack's OVN daemons have the same names, and only they use TLS.
        rows = [line.split(None, 1) for line in listing if "--private-key=" not in line]
        found = [pid for pid, arguments in rows if re.match(command, arguments)]
        if len(found) != 1:
            raise steps.Failure(f"{self.node} has {len(found)} processes `{command}`")
        return found[0]

    @contextmanager
    def paused(self, command: str) -> Iterator[None]:
        pid = self.pid(command)
        self.node.run("kill", "-STOP", pid)
        try:
            yield
        finally:
            self.node.run("sh", "-c", f"kill -CONT {pid} 2>/dev/null || true")

    def metric(self, series: str) -> float:
        text = self.node.run("curl", "-sf", "http://127.0.0.1:9410/metrics")
        return sum(float(line.split()[-1]) for line in text.splitlines() if line.startswith(series))

    def wait_until_ready(self) -> None:
        ready = ("curl", "-s", "--fail-with-body", "http://127.0.0.1:9410/readyz")
        steps.wait_for(f"the agent on {self.node}", lambda: self.node.run(*ready), 120)

    def kill(self, command: str, *, wait: bool = True) -> None:
        """It waits until the kubelet has started the next one."""
        old = self.pid(command)
        self.node.run("kill", "-KILL", old)
        if wait:
            steps.wait_for(f"a new {command}", lambda: self.pid(command) != old, 120)

    def has_unbound_port(self) -> bool:
        ports = self.column("ovs", "Interface", "external_ids")
        return any("sandbox=" in port and "ovn-installed=" not in port for port in ports)

    def replace_pod(self, component: str) -> None:
        [old] = [pod["metadata"]["name"] for pod in self.pods(component)]
        self.api.delete(f"{_PODS}/{old}")

        def replaced() -> bool:
            pods = self.pods(component)
            return len(pods) == 1 and pods[0]["metadata"]["name"] != old and kube.is_ready(pods[0])

        steps.wait_for(f"a new {component} pod on {self.node}", replaced)
        self.wait_until_ready()

    @contextmanager
    def without_agent(self) -> Iterator[None]:
        """Takes the DaemonSet's pod, and so the OVN daemons too, off this node alone."""

        def schedule(strategy: str, affinity: object) -> None:
            template = {"spec": {"affinity": affinity}}
            spec = {"updateStrategy": {"type": strategy}, "template": template}
            self.api.patch(_NODE_SET, {"spec": spec})

        elsewhere = {"key": "metadata.name", "operator": "NotIn", "values": [self.node.name]}
        terms = {"nodeSelectorTerms": [{"matchFields": [elsewhere]}]}
        required = {"requiredDuringSchedulingIgnoredDuringExecution": terms}
        schedule("OnDelete", {"nodeAffinity": required})
        try:
            steps.wait_for("the agent to go", lambda: not self.pods("node"))
            yield
        finally:
            schedule("RollingUpdate", None)
            self.wait_until_ready()
            chart.wait_until_ready(self.cluster.options)
