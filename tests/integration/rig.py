"""A real API server on loopback, a host made of namespaces, and ways to run programs on them."""

import http.client
import json
import os
import re
import ssl
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from lab import paths
from lab.images import rootfs

CHART = paths.CHART
BUILD = Path(os.environ["OVENBIRD_BUILD"])
OVENBIRD = BUILD / "bin/ovenbird"
NAMESPACE = "ovenbird"
# Long enough for a busy machine. Only a test that fails waits this long.
PATIENCE = 120
# Neither the user's kubeconfig nor a proxy reaches the programs under test.
ENVIRONMENT = {"PATH": os.environ["PATH"], "HOME": "/nonexistent"}


def expect_no_finding(output):
    """A sanitizer ends a program as any error does, which a test may be expecting."""
    assert not re.search(r"ERROR: \w+Sanitizer|:\d+: runtime error: ", output), output


def attempt(*command, stdin="", env=None):
    done = subprocess.run(
        command,
        input=stdin,
        env=ENVIRONMENT | (env or {}),
        cwd="/",
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    expect_no_finding(done.stderr)
    return done


def run(*command, **options):
    done = attempt(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def eventually(condition):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value


class Daemon:
    def __init__(self, log, *command, env=None):
        self._log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                ["setpriv", "--pdeathsig=KILL", *command],
                env=ENVIRONMENT | (env or {}),
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        expect_no_finding(self.log())

    def log(self):
        return self._log.read_text()

    def until(self, condition):
        """As eventually(), but fails as soon as the program ends."""

        def check():
            assert self.process.poll() is None, self.log()
            return condition()

        return eventually(check)

    def status(self):
        return self.process.wait(PATIENCE)


def write_kubeconfig(path, cluster, token):
    context = {"cluster": "test", "user": "test", "namespace": NAMESPACE}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "contexts": [{"name": "test", "context": context}],
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
    }
    path.touch(0o600)
    path.write_text(json.dumps(config))
    return path


class Api:
    """The administrator's view of the API server."""

    PORT = 16443

    def __init__(self, folder, number=0):
        """A process may have up to three, each with its own number."""
        self.folder = folder
        # No other process uses this loopback address, so ports can be fixed. An id has 22 bits.
        pid = os.getpid()
        self.address = f"127.{64 * (number + 1) + (pid >> 16)}.{pid >> 8 & 255}.{pid & 255}"
        self.url = f"https://{self.address}:{self.PORT}"
        self._connection, self._last_used = None, 0

    @contextmanager
    def running(self, *flags):
        def step(name):
            return paths.CHECKOUT / "tests/support/control-plane", name, self.folder, self.address

        run(*step("prepare"))
        with (
            Daemon(self.folder / "etcd.log", *step("etcd")),
            Daemon(self.folder / "apiserver.log", *step("apiserver"), *flags) as server,
        ):
            self.process = server.process
            server.until(self._is_ready)
            self.call("POST", "/api/v1/namespaces", {"metadata": {"name": NAMESPACE}})
            yield self

    def _is_ready(self):
        try:
            return all(
                self._send("GET", path)[0] == 200
                for path in ("/readyz", "/api/v1/namespaces/default")
            )
        except OSError:
            return False

    def _connect(self):
        """One connection is kept, since a handshake costs more than most requests."""
        if not self._connection:
            trust = ssl.create_default_context(cafile=self.folder / "ca.crt")
            self._connection = http.client.HTTPSConnection(
                self.address, self.PORT, context=trust, timeout=PATIENCE
            )
        if time.monotonic() - self._last_used > 10:
            self._connection.close()  # The server may have hung up.
        self._last_used = time.monotonic()
        return self._connection

    def _send(self, method, path, body=None, manager="test"):
        connection = self._connect()
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        if method == "APPLY":
            method, kind = "PATCH", "application/apply-patch+yaml"
            path += f"?fieldManager={manager}&force=true"
        headers = {"Authorization": "Bearer admin-token", "Content-Type": kind}
        try:
            connection.request(method, path, body and json.dumps(body), headers)
            reply = connection.getresponse()
            return reply.status, reply.read()
        except BaseException:
            connection.close()
            raise

    def call(self, method, path, body=None, **options):
        status, reply = self._send(method, path, body, **options)
        assert status < 300, reply
        return json.loads(reply)

    def refusal(self, method, path, body):
        """The server's message, or nothing if it has taken the request."""
        status, reply = self._send(method, path, body)
        return json.loads(reply)["message"] if status >= 300 else ""

    def status_of(self, method, path):
        return self._send(method, path)[0]

    def find(self, path):
        """The object, or None."""
        # The server says 429 while it sets up its cache of a kind.
        status, reply = eventually(lambda: (got := self._send("GET", path))[0] != 429 and got)
        assert status in (200, 404), reply
        return json.loads(reply) if status == 200 else None

    def kubeconfig(self, name, token):
        cluster = {"server": self.url, "certificate-authority": "ca.crt"}
        return write_kubeconfig(self.folder / f"{name}.conf", cluster, token)

    def apply(self, manifests, *flags):
        """The objects as the server took them, by kind and name. A warning is a failure."""
        command = ["kubectl", "--kubeconfig", self.kubeconfig("admin", "admin-token")]
        command += ["--cache-dir", self.folder / "cache", "--warnings-as-errors"]
        command += ["apply", "--server-side", "--validate=strict", "-o=json", "-f=-", *flags]
        items = json.loads(run(*command, stdin=manifests))["items"]
        return {(item["kind"], item["metadata"]["name"]): item for item in items}

    def requests(self, user):
        """The verb and the resource of each request that the user has made."""
        return [(entry["verb"], entry["objectRef"]["resource"]) for entry in self._audit(user)]

    def urls(self, user, resource, verbs):
        entries = [each for each in self._audit(user) if each["objectRef"]["resource"] == resource]
        return [entry["requestURI"] for entry in entries if entry["verb"] in verbs]

    def _audit(self, user):
        lines = (self.folder / "audit.log").read_text().split("\n")[:-1]
        entries = (json.loads(line) for line in lines if user in line)
        return [
            entry for entry in entries if entry["user"]["username"] == user and "objectRef" in entry
        ]


def helm_template(*arguments, chart=CHART):
    return "helm", "template", "ovenbird", chart, "--namespace", NAMESPACE, *arguments


def containers(workload):
    return {each["name"]: each for each in workload["spec"]["template"]["spec"]["containers"]}


_HOST_TOOLS = ("ip", "nft", "iptables-legacy", "iptables-legacy-save")


class Host:
    """Network and mount namespaces with an empty /run and one NIC, whose cable leads nowhere."""

    _SETUP = """set -e
        mount -t tmpfs tmpfs /run
        echo 0 >/proc/sys/net/ipv4/ip_forward
        echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad
        ip link add eth0 type veth peer name far
        for link in eth0 far; do ip link set $link addrgenmode none; done
        for link in lo eth0 far; do ip link set $link up; done
        ip address add 192.0.2.2/24 dev eth0
        ip address add 2001:db8::2/64 dev eth0
        ip route add default via 192.0.2.1
        echo ready
        exec sleep infinity"""
    _STATE = """set -e
        ip -brief address; ip route show table all; ip -6 route; ip rule; nft list ruleset
        grep -r . /proc/sys/net/ipv4/ip_forward /proc/sys/net/ipv4/conf
        find /run "$0" """

    def __init__(self, folder):
        self.folder = folder
        self.disk = folder / "disk"
        self.disk.mkdir()
        self._root = Path(os.environ["OVENBIRD_TEST_ROOT"])
        tools = rootfs.wrappers(self._root, _HOST_TOOLS)
        self._path = f"PATH={tools}:{ENVIRONMENT['PATH']}"
        self.kubeconfig = write_kubeconfig(
            folder / "kubeconfig", {"server": "https://127.0.0.1:6443"}, "unused"
        )

    @contextmanager
    def running(self):
        start = ("unshare", "--net", "--mount", "env", self._path, "sh", "-c", self._SETUP)
        with Daemon(self.folder / "host.log", *start) as holder:
            holder.until(lambda: holder.log() == "ready\n")
            self.enter = ("nsenter", f"--target={holder.process.pid}", "--net", "--mount")
            self.enter += (
                "env",
                self._path,
                f"XTABLES_LIBDIR={self._root / rootfs.LIBRARIES}/xtables",
            )
            eventually(lambda: "state UP" in self.run("ip", "link", "show", "eth0"))
            yield self

    def run(self, *command, **options):
        return run(*self.enter, *command, **options)

    def state(self):
        return self.run("sh", "-c", self._STATE, self.disk)

    def agent(self, *flags, program=OVENBIRD):
        """The command for a node agent. A flag takes the place of an earlier one."""
        own = "--node-name=here", f"--kubeconfig={self.kubeconfig}"
        return *self.enter, program, "node", *own, *self._folder_flags(), *flags

    def cleaner(self, *flags):
        return *self.enter, OVENBIRD, "clean-host", *self._folder_flags(), *flags

    def _folder_flags(self):
        folders = ("run-dir", "ovs-run-dir", "cni-bin-dir", "cni-conf-dir")
        return [f"--{name}={self.disk / name}" for name in folders]

    @contextmanager
    def started(self, *flags, program=OVENBIRD):
        """An agent that has passed its checks. It then waits for Open vSwitch and the API."""
        with Daemon(self.folder / "agent.log", *self.agent(*flags, program=program)) as agent:
            agent.until(lambda: "starts on the uplink" in agent.log())
            yield agent
