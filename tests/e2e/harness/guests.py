"""Guests: network namespaces on a node, plugged into its chassis as Nova would plug a machine."""

from contextlib import ExitStack
from pathlib import Path

from harness.central import CORE, until
from harness.cluster import Cluster
from harness.places import Host, Place
from lab import openstack
from lab.cluster import hosts, kube, layout
from lab.openstack import tenants


class Chassis:
    """The lab's OVNChassis."""

    def __init__(self, cluster: Cluster) -> None:
        self.api, self.path = cluster.api, openstack.CHASSIS
        self.is_shared = cluster.is_ovenbird
        self.bridge = "br-guest" if self.is_shared else "br-int"

    def get(self) -> kube.Object:
        return self.api.get(self.path)

    def entry(self, node: Host) -> kube.Object:
        entries = self.get()["status"].get("nodes", [])
        return next((entry for entry in entries if entry["name"] == node.name), {})

    def setting(self, node: Host, key: str) -> str:
        """One of the chassis's external_ids in the node's Open vSwitch."""
        suffix = f"-{self.entry(node)['systemID']}" if self.is_shared else ""
        words = ("--if-exists", "get", "Open_vSwitch", ".", f"external_ids:{key}{suffix}")
        return node.run("ovs-vsctl", *words).strip('"\n')

    def pod(self, node: Host, component: str) -> kube.Object | None:
        query = f"labelSelector=app.kubernetes.io/component%3D{component}"
        pods = self.api.items(f"{CORE}/pods?{query}&fieldSelector=spec.nodeName%3D{node.name}")
        return pods[0] if pods else None

    def replace_pod(self, node: Host, component: str) -> None:
        old = until("a pod", lambda: self.pod(node, component))["metadata"]
        self.api.delete(f"{CORE}/pods/{old['name']}")

        def replaced() -> bool:
            pod = self.pod(node, component)
            return bool(pod and pod["metadata"]["uid"] != old["uid"] and kube.is_ready(pod))

        until(f"a new {component} pod", replaced)

    def wait_until_ready(self) -> kube.Object:
        return openstack.wait_until_ready(self.api, self.path)


class Guest(Place, ExitStack):
    """Its interface is eth0, and has no address until it is given one.

    Without a bridge, its `tap` is left for the caller to plug in.
    """

    def __init__(self, name: str, node: Host, bridge: str | None, mac: str, port: str = "") -> None:
        ExitStack.__init__(self)
        self.name, self.node, self.families = name, node, (layout.IPV4,)
        self.namespace = Path(f"/proc/{hosts.require_pid(node.name)}/root/run/netns/{name}")
        self._address, tap = "", f"tap-{name}"
        self.tap, self.dns_servers = tap, list[str]()
        self.callback(node.run, "ip", "netns", "delete", name)
        self.callback(node.run, "ip", "link", "delete", tap)
        self.callback(node.run, "ovs-vsctl", "--if-exists", "del-port", tap)
        self.callback(Place.close, self)
        tenants.make_guest(node.name, name, mac)
        if bridge:
            tenants.plug_guest(node.name, tap, bridge, port or name)

    def run(self, *command: str) -> str:
        return self.node.run("ip", "netns", "exec", self.name, *command)

    def take_address(self, address: str) -> "Guest":
        self.run("ip", "address", "replace", f"{address}/24", "dev", "eth0")
        self._address = address
        self.serve()
        return self

    def ask_dhcp(self) -> str:
        """Takes the address and the router that are offered, and returns the address."""
        hook = f"/run/{self.name}.dhcp"
        script = '#!/bin/sh\n[ "$1" != bound ] || echo "offered $ip $router $dns"\n'
        self.node.run("sh", "-c", 'cat >"$0" && chmod +x "$0"', hook, stdin=script)
        said = self.run("busybox", "udhcpc", "-fnq", "-t", "90", "-T", "1", "-s", hook)
        address, router, *self.dns_servers = said.split("offered")[1].splitlines()[0].split()
        self.take_address(address)
        self.run("ip", "route", "add", "default", "via", router)
        return address

    def address(self, family: layout.Family) -> str:
        return self._address
