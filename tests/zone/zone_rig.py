"""Nodes without kubelets: the real agent, OVN and Open vSwitch, with the test as the runtime."""

import os
import signal
import subprocess
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from harness.places import Host
from harness.runtime import Sandbox
from lab import cache, paths, steps
from lab.cluster import bare, cgroups, hosts, kube, wiring

SANITIZER_FINDINGS = ("Sanitizer", "runtime error: ")


class Node(Host):
    def __init__(self, lab, worker):
        super().__init__(worker, lab.options.families)
        self.lab, self._agent = lab, None
        self.addresses = [self.address(family) for family in self.families]
        self._log = paths.LOGS / f"agent-{self.name}.log"
        lab.api.create("/api/v1/nodes", bare.node_object(self.name, self.addresses))

    def boot(self, role="zone"):
        """With a new disk."""
        self.power_off()
        self._log.unlink(missing_ok=True)
        cache.remove(hosts.logs(self.name).parent)
        connect = partial(wiring.connect, self._host, self.lab.options)
        hosts.boot(self.name, Path(":".join(self.lab.layers)), role, connect)
        if role == "zone":
            steps.wait_for("Open vSwitch", lambda: self.run("ovs-appctl", "version"))
        self.serve()
        return self

    def power_off(self):
        self.close()
        wiring.disconnect(self._host, self.lab.options)
        hosts.kill(self.name)
        cgroups.remove(self.name)
        if self._agent:
            self._agent.wait()
        self._agent = None

    def sh(self, script):
        return self.run("sh", "-ec", script)

    def _agent_command(self, *flags):
        own = "--metrics-bind-address=127.0.0.1:9410", f"--node-ip={','.join(self.addresses)}"
        return hosts.command(self.name, *self.lab.agent_command(self.name, *own, *flags))

    def start_agent(self, mode="routed", *flags):
        """In the place of the one that runs. Returns once it is ready."""
        self.stop_agent()
        command = self._agent_command(f"--gateway-mode={mode}", *flags)
        self._agent = self.lab.spawn(self._log.stem, *command)

        def is_ready():
            assert self._agent.poll() is None, self.log()
            return "ready for pods" in self.log()

        # After a minute it checks the host anyway, which would hide a missed wake-up.
        steps.wait_for(f"the agent on {self}", is_ready, 45)

    def refusal(self, mode, *flags):
        """What an agent says that does not start."""
        command = self._agent_command(f"--gateway-mode={mode}", *flags)
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
        assert done.returncode == 1, done.stderr
        return done.stderr

    def _signal_agent(self, number):
        children = Path(f"/proc/{self._agent.pid}/task/{self._agent.pid}/children")
        os.kill(int(children.read_text()), number)

    @contextmanager
    def agent_paused(self):
        """nsenter stops when its child has, and wakes it when it is woken."""
        self._signal_agent(signal.SIGSTOP)
        status = Path(f"/proc/{self._agent.pid}/status")
        steps.wait_for("the agent to stop", lambda: "(stopped)" in status.read_text(), 30)
        try:
            yield
        finally:
            self._agent.send_signal(signal.SIGCONT)

    def stop_agent(self):
        if not self._agent:
            return
        self._signal_agent(signal.SIGTERM)
        status, self._agent = self._agent.wait(60), None
        assert status == 0, self.log()
        assert not any(finding in self.log() for finding in SANITIZER_FINDINGS), self.log()

    def log(self):
        return self._log.read_text() if self._log.exists() else ""

    def wait_until_ready(self):
        ready = ("curl", "-s", "--fail-with-body", "http://127.0.0.1:9410/readyz")
        steps.wait_for(f"the agent on {self}", lambda: self.run(*ready), 60)

    def warnings(self, reason):
        selector = f"involvedObject.name%3D{self.name},reason%3D{reason}"
        events = self.lab.api.items(f"/api/v1/events?fieldSelector={selector}")
        return [event["message"] for event in events]


def pid_of(node, command):
    [pid] = node.run("pgrep", "--oldest", "--full", f"^{command}").split()
    return pid


def restart(node, command, signal="-KILL"):
    old = pid_of(node, command)
    node.run("kill", signal, old)
    steps.wait_for(f"a new {command}", lambda: pid_of(node, command) != old, 60)


@contextmanager
def paused(node, command):
    pid = pid_of(node, command)
    node.run("kill", "-STOP", pid)
    try:
        yield
    finally:
        node.run("kill", "-CONT", pid)


def replace_switch(node):
    """As a rolling update does: the next Open vSwitch waits before the first is told to end."""
    old, vswitchd = pid_of(node, "/bin/bash .*ovenbird-switch"), pid_of(node, "ovs-vswitchd")
    node.lab.spawn("successor", *hosts.command(node.name, "ovenbird-daemon", "switch", "userspace"))
    waiting = "! flock --nonblock /run/openvswitch/successor true && echo yes"
    steps.wait_for("the successor", lambda: node.sh(waiting), 30)
    node.run("kill", old)
    steps.wait_for("the next one", lambda: pid_of(node, "ovs-vswitchd") != vswitchd, 60)


def events(api, path, reason):
    """The messages about the object at that path."""
    selector = f"involvedObject.uid%3D{api.get(path)['metadata']['uid']},reason%3D{reason}"
    return [each["message"] for each in api.items(f"/api/v1/events?fieldSelector={selector}")]


def start_pod(make, name, node, **arguments):
    """A sandbox with a server in it, whose Pod is Running."""
    pod = make.pending_pod(name, node, **arguments)
    api: kube.Api = node.lab.api
    make.callback(api.delete, f"{pod.path}?gracePeriodSeconds=0")
    box = Sandbox(pod).add()
    make.callback(box.close)
    ips = [{"ip": box.address(family)} for family in box.families]
    api.patch(f"{pod.path}/status", {"status": {"phase": "Running", "podIPs": ips}})
    return box
