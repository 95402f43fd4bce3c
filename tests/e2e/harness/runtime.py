"""Calls ovenbird-cni as a container runtime would."""

import json
import subprocess
import uuid
from dataclasses import dataclass, field
from pathlib import Path

from harness.places import Host, Place, Pod
from lab.cluster import hosts, kube, layout


@dataclass
class Reply:
    status: int
    body: kube.Object = field(default_factory=dict)

    @property
    def code(self) -> int:
        assert (self.status != 0) == ("code" in self.body), self
        return int(self.body.get("code", 0))


def call(
    node: Host, command: str, config: object, plugin: str = "ovenbird-cni", **variables: str
) -> Reply:
    settings = [f"CNI_{name.upper()}={value}" for name, value in variables.items()]
    words = ("env", f"CNI_COMMAND={command}", *settings, f"/opt/cni/bin/{plugin}")
    text = config if isinstance(config, str) else json.dumps(config)
    done = subprocess.run(
        hosts.command(node.name, *words), input=text, capture_output=True, text=True, timeout=120
    )
    return Reply(done.returncode, json.loads(done.stdout or "{}"))


def network(version: str = "1.1.0", **fields: object) -> kube.Object:
    """It has a name of its own, so that its GC leaves the kubelet's sandboxes alone."""
    return {"cniVersion": version, "name": "by-hand", "type": "ovenbird-cni", **fields}


class Sandbox(Place):
    """A network namespace for a pod that the kubelet has not started."""

    def __init__(self, pod: Pod) -> None:
        self.pod, self.node, self.families = pod, pod.node, pod.families
        self.name = uuid.uuid4().hex
        self.path = f"/run/netns/{self.name}"
        self.node.run("ip", "netns", "add", self.name)
        self.namespace = Path(f"/proc/{hosts.require_pid(self.node.name)}/root{self.path}")
        self.result: kube.Object = {}

    def call(self, command: str, config: object = None, **changed: str) -> Reply:
        pod = self.pod.metadata
        names = f"K8S_POD_NAMESPACE={pod['namespace']};K8S_POD_NAME={pod['name']}"
        variables = {
            "containerid": self.name,
            "netns": self.path,
            "ifname": "eth0",
            "args": f"IgnoreUnknown=1;{names};K8S_POD_UID={pod['uid']}",
        }
        return call(self.node, command, config or network(), **variables | changed)

    def add(self, version: str = "1.1.0") -> "Sandbox":
        reply = self.call("ADD", network(version))
        assert reply.code == 0, reply
        self.result = reply.body
        self.serve()
        return self

    def check(self) -> Reply:
        return self.call("CHECK", network(self.result["cniVersion"], prevResult=self.result))

    def address(self, family: layout.Family) -> str:
        addresses = [ip["address"].partition("/")[0] for ip in self.result["ips"]]
        [address] = [ip for ip in addresses if (":" in ip) == (family.version == 6)]
        return address

    def ip(self, *words: str) -> str:
        return self.node.run("ip", "-n", self.name, *words)

    def links(self) -> list[str]:
        return [link["ifname"] for link in json.loads(self.ip("--json", "link"))]

    def destroy(self) -> None:
        self.close()
        self.call("DEL")
        self.node.run("sh", "-c", f"[ ! -e {self.path} ] || ip netns delete {self.name}")
