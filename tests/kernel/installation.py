"""The ways in which Ovenbird is installed, and how the cluster gets from one to the next."""

import json
from functools import partial
from typing import NamedTuple

import pytest
from emulated import PATIENCE, EmulatedPod

from harness.cluster import NAMESPACE, Factory
from harness.host_state import network_of
from lab import paths, steps
from lab.cluster import chart, kube
from lab.vms import kubeadm, uplinks

# The two nodes' kinds of uplink. Unless they are plain, each host runs its own Open vSwitch.
_UPLINKS = {
    "plain": ("nic", "nic"),
    "bridged": ("netplan", "NetworkManager"),
    "stacked": ("bond", "vlan"),
}


class Setup(NamedTuple):
    mode: str
    hosts: str = "plain"

    def __str__(self):
        return f"{self.mode}-{self.hosts}".removesuffix("-plain")

    @property
    def uplinks(self):
        return _UPLINKS[self.hosts]

    @property
    def modes(self):
        """Each node's. OVN cannot share the Linux bridge that NetworkManager makes."""
        return ["routed" if kind == "NetworkManager" else self.mode for kind in self.uplinks]


PLAIN = (Setup("routed"), Setup("shared"), Setup("local"))
BRIDGED = (Setup("routed", "bridged"), Setup("shared", "bridged"))
STACKED = (Setup("routed", "stacked"), Setup("shared", "stacked"))
# In the order of the run, which has no way back.
SETUPS = (*PLAIN, *BRIDGED, *STACKED)
DEFAULT = PLAIN[0]
# Without this documented setting, the agent leaves a bare NIC out of the host's Open vSwitch.
_HOST_SWITCH = {"openvswitch-switch": "OVS_CTL_OPTS=--delete-transient-ports\n"}
_HOSTS = paths.STATE / "hosts.json"  # a file, since machines can be kept for another run


def in_setups(*setups):
    """A mark that repeats a test in each. With none, a test runs on the chart's defaults."""
    return pytest.mark.parametrize("setup", setups, ids=str)


class Installation:
    def __init__(self, cluster):
        self._cluster, self._api = cluster, cluster.api
        self._setup, self._broken, self.pods = None, None, {}
        if not _HOSTS.exists():
            self._record_hosts(DEFAULT)

    def _record_hosts(self, setup):
        networks = [network_of(node) for node in self._cluster.nodes]
        _HOSTS.write_text(json.dumps({"kind": setup.hosts, "networks": networks}))

    @property
    def untouched(self):
        """Each node's network before Ovenbird came."""
        return json.loads(_HOSTS.read_text())["networks"]

    def ensure(self, setup):
        """The pods outlast a change of the gateway mode."""
        if setup == self._setup:
            return
        if setup == self._broken:
            pytest.fail(f"the setup {setup} has failed for an earlier test", pytrace=False)
        self._broken = setup
        if (present := json.loads(_HOSTS.read_text())["kind"]) != setup.hosts:
            kinds = list(_UPLINKS)
            assert kinds.index(present) < kinds.index(setup.hosts), f"the kept hosts are {present}"
            self._rebuild_hosts(setup)
        self._setup = None
        self._helm_upgrade(setup)
        self.wait_until_ready()
        self.pods = self.pods or self._start_pods()
        self._setup, self._broken = setup, None

    def change(self, *settings):
        """To the present setup's values, with those on top."""
        self._helm_upgrade(self._setup, *settings)
        self.wait_until_ready()

    def _helm_upgrade(self, setup, *settings):
        values = {"image": json.loads(kubeadm.IMAGE.read_text())}
        if setup.mode != DEFAULT.mode:
            values["gateway"] = {"mode": setup.mode}
        if setup in STACKED:
            values["ovs"] = {"enabled": False}
        file = paths.STATE / "values.json"
        file.write_text(json.dumps(values))
        kube.helm(
            *("upgrade", "--install", "ovenbird", paths.CHART, "--namespace", chart.NAMESPACE),
            *("--create-namespace", "--values", file, *(f"--set={each}" for each in settings)),
        )

    def _wait_for_rollouts(self):
        where = ("--namespace", chart.NAMESPACE)
        for name in kube.kubectl(*where, "get", "daemonsets,deployments", "-o", "name").split():
            if not name.endswith("/ovenbird-ovs"):  # no rollout replaces its pods
                status = kube.command("kubectl", *where, "rollout", "status", name)
                steps.output(*status, env=kube.environment(), timeout=PATIENCE)

    def wait_until_ready(self):
        self._wait_for_rollouts()

        def is_ready():
            everything = self._api.items(f"/api/v1/namespaces/{chart.NAMESPACE}/pods")
            everything += self._api.items("/api/v1/nodes")
            late = [each["metadata"]["name"] for each in everything if not kube.is_ready(each)]
            if late:
                raise steps.Failure(f"not ready: {', '.join(late)}")
            return True

        steps.wait_for("Ovenbird's pods and the Nodes", is_ready, PATIENCE)

    def _start_pods(self):
        self._cluster.clear()
        make, (first, second) = Factory(self._cluster), self._cluster.nodes
        pods = {
            name: EmulatedPod(self._api, make.pending_pod(name, node).get(), node)
            for name, node in (("client", first), ("near", first), ("far", second))
        }
        for pod in pods.values():
            pod.wait_until_running().serve()
        return pods

    def uninstall(self):
        """The documented steps, from the drain on."""
        for pod in self.pods.values():
            pod.close()
        names = [node.name for node in self._cluster.nodes]
        kube.kubectl("drain", *names, "--ignore-daemonsets", "--force", "--delete-emptydir-data")
        assert not self._api.items(f"/api/v1/namespaces/{NAMESPACE}/pods")
        setup, self._setup, self.pods = self._setup, None, {}
        self._helm_upgrade(setup, "podNetwork.uninstall=true")
        self._wait_for_rollouts()
        kube.helm("uninstall", "ovenbird", "--namespace", chart.NAMESPACE)
        pods = f"/api/v1/namespaces/{chart.NAMESPACE}/pods"
        steps.wait_for("Ovenbird's pods to go", lambda: not self._api.items(pods), PATIENCE)
        kube.kubectl("uncordon", *names)

    def _rebuild_hosts(self, setup):
        if self._setup:
            self.uninstall()

        def rebuild(node, uplink):
            uplinks.configure(node.machine, self._cluster.options, uplink)
            if setup in STACKED:
                node.machine.write("/etc/default", _HOST_SWITCH)
            node.run("rm", "-f", "/var/lib/openvswitch/conf.db")  # with an earlier setup's bridge
            node.run("systemctl", "unmask", "ovsdb-server")
            node.run("systemctl", "enable", "openvswitch-switch")
            if uplink == "vlan":
                uplinks.make_trunk(node.machine.host)
            self._reboot(node)

        pairs = zip(self._cluster.nodes, setup.uplinks, strict=True)
        steps.parallel(*(partial(rebuild, *pair) for pair in pairs))
        self._record_hosts(setup)

    def _reboot(self, node):
        node.machine.reboot()
        uplinks.wait_until_online(node.machine, self._cluster.options)
        node.run("systemctl", "start", "multi-user.target")  # returns when the boot is over
        node.serve()

    def reboot(self):
        """Both nodes, with Ovenbird on them. Returns new pods."""
        steps.parallel(*(partial(self._reboot, node) for node in self._cluster.nodes))
        self.pods = self._start_pods()
        self.wait_until_ready()
        return self.pods
