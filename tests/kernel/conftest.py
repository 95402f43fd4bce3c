"""Two virtual machines as nodes, with the test in the place of their kubelets."""

import json
import re

import pytest

pytest.register_assert_rewrite("harness")

from harness.cluster import NAMESPACE, Cluster, Factory  # noqa: E402
from harness.places import PORT, Host, Outside, Pod  # noqa: E402
from lab import bare, layout, machines, probe, steps  # noqa: E402

OPTIONS = layout.Options(ip_family="dual")
_ASK = """exec 3<>"/dev/$0/$1/$2"
    printf "ovenbird-probe%146s" >&3
    dd bs=200 count=1 status=none <&3"""


class Asking:
    """This process can open no socket in a machine, so bash asks and `ovenbird probe` answers."""

    def ask(self, target, timeout=10):
        self.prepare(target)
        where = (target.protocol.lower(), target.address, str(target.port))
        reply = self.run("timeout", str(max(timeout, 3)), "bash", "-c", _ASK, *where).split()
        assert len(reply) == 3, reply
        return probe.Answer(reply[1], reply[2], PORT, "ovenbird-probe")

    def server(self, addresses):
        return (
            "probe",
            f"--name={self.name}",
            f"--addresses={','.join(addresses)}",
            f"--port={PORT}",
        )


class World(Asking, Outside):
    pass


class Node(Asking, Host):
    def __init__(self, lab, worker):
        super().__init__(worker, OPTIONS.families)
        self.lab, self.machine, self._agent = lab, machines.Machine(lab, worker), None
        self.run, self.mode = self.machine.run, None
        self.addresses = [self.address(family) for family in self.families]
        lab.api.create("/api/v1/nodes", bare.node_object(self.name, self.addresses))

    def end(self, pid):
        self.run("sh", "-c", f"kill {pid}; while kill -0 {pid}; do sleep 0.2; done")

    def stop_agent(self):
        if self._agent:
            self.end(self._agent)
        self._agent = None

    def process(self, name):
        """The pid of the one whose command line has that in it, and its parent's."""
        listing = self.run("ps", "-e", "-o", "pid=,ppid=,args=").splitlines()
        found = [line.split()[:2] for line in listing if re.search(name, line)]
        if len(found) != 1:
            raise steps.Failure(f"{self} has {len(found)} processes `{name}`")
        return found[0]

    def stop_daemon(self, name):
        """With the loop that would start it again."""
        pid, parent = self.process(name)
        self.run("kill", parent)
        self.end(pid)

    def start_agent(self, mode):
        self.mode = mode
        self.stop_agent()
        flags = (
            f"--gateway-mode={mode}",
            "--metrics-bind-address=127.0.0.1:9410",
            "--cni-timeout=110",
        )
        self._agent = self.machine.start(*self.lab.agent_command(self.name, *flags))

    def wait_until_ready(self):
        def is_ready():
            self.run("sleep", "1")
            return self.run("curl", "-sS", "--fail-with-body", "http://127.0.0.1:9410/readyz")

        try:
            steps.wait_for(f"the agent on {self}", is_ready, 300)
        except steps.Failure:
            print(self.run("sh", "-c", "tail -n 30 /var/log/*.log"))
            raise


class GuestPod(Asking, Pod):
    def __init__(self, api, name, node):
        spec = {"nodeName": node.name, "containers": [{"name": "main", "image": "none"}]}
        manifest = {"metadata": {"name": name, "labels": {"name": name}}, "spec": spec}
        super().__init__(api, api.create(f"/api/v1/namespaces/{NAMESPACE}/pods", manifest), node)
        node.run("ip", "netns", "add", name)
        self._addresses = [
            ip["address"].partition("/")[0] for ip in json.loads(self.call("ADD"))["ips"]
        ]
        status = {"phase": "Running", "podIPs": [{"ip": ip} for ip in self._addresses]}
        api.patch(f"{self.path}/status", {"status": status})
        self.start("ovenbird", *self.server(self._addresses))

    def start(self, *command):
        return self.node.machine.start("ip", "netns", "exec", self.name, *command)

    def call(self, command):
        variables = {
            "COMMAND": command,
            "CONTAINERID": self.name,
            "NETNS": f"/run/netns/{self.name}",
            "IFNAME": "eth0",
            "ARGS": f"K8S_POD_NAMESPACE={NAMESPACE};K8S_POD_NAME={self.name}",
        }
        settings = [f"CNI_{name}={value}" for name, value in variables.items()]
        config = json.dumps({"cniVersion": "1.1.0", "name": "ovenbird", "type": "ovenbird-cni"})
        return self.node.run("env", *settings, "/opt/cni/bin/ovenbird-cni", stdin=config)

    def run(self, *command):
        return self.node.run("nsenter", f"--net=/run/netns/{self.name}", *command)


@pytest.fixture(scope="session")
def cluster():
    with bare.Cluster(OPTIONS) as lab:
        lab.start("kernel")
        lab.add_namespace(NAMESPACE, {})
        made = Cluster(OPTIONS)
        made.nodes = [Node(lab, worker) for worker in OPTIONS.workers]
        made.outside = World(OPTIONS.families)
        lab.run_beside(layout.EXTERNAL, *made.outside.server(f.outside for f in OPTIONS.families))
        for node in made.nodes:
            node.machine.finish_booting()
            node.machine.start("ovenbird", *node.server(node.addresses))
        yield made


@pytest.fixture
def mode():
    return "shared"


@pytest.fixture(scope="session")
def known(cluster):
    return {"node1": cluster.nodes[0], "node2": cluster.nodes[1], "outside": cluster.outside}


@pytest.fixture
def places(cluster, mode, known):
    """By name. The pods outlast the change of the gateway mode."""
    changing = [node for node in cluster.nodes if node.mode != mode]
    for node in changing:
        node.start_agent(mode)
    for node in changing:
        node.wait_until_ready()
        assert "system@ovs-system" in node.run("ovs-dpctl", "dump-dps")
    for name, node in (("client", "node1"), ("near", "node1"), ("far", "node2")):
        if name not in known:
            known[name] = GuestPod(cluster.api, name, known[node])
    return known


@pytest.fixture
def make(cluster, places):
    with Factory(cluster) as factory:
        yield factory
