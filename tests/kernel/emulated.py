"""The harness's places inside a virtual machine, where `lab.vms.guest` opens their sockets."""

import re
from contextlib import ExitStack

from harness.places import OTHER_PORT, PORT, Host, Place, Pod
from lab import steps
from lab.cluster import layout, probe
from lab.vms import machines

PATIENCE = machines.PATIENCE
_SEND = """
import socket, sys
sockets = [socket.socket(family, socket.SOCK_DGRAM) for family in (socket.AF_INET, socket.AF_INET6)]
for address, port in (each.split(",") for each in sys.argv[1:]):
    sockets[":" in address].sendto(b"", (address, int(port)))
"""


class Emulated(Place):
    """`netns` is the path of its network namespace on its node. It serves SCTP too."""

    netns: str

    def serve(self, *ports):
        self.node.machine.call("serve", self.netns, self.name, (PORT, OTHER_PORT, *ports))

    def close(self):
        self.node.machine.call("stop_serving", self.name)

    def ask(self, target, timeout=10, source=None, size=0):
        assert source is None
        self.prepare(target)
        where = (self.netns, target.address, target.port, target.protocol)
        return probe.Answer(**self.node.machine.call("ask", *where, max(timeout, 5), size))

    def send(self, targets, source=None):
        assert source is None
        self.run_inside(
            "python3", "-c", _SEND, *(f"{each.address},{each.port}" for each in targets)
        )

    def run_inside(self, *command):
        return self.node.run("nsenter", f"--net={self.netns}", *command)

    def start_inside(self, *command):
        return self.node.machine.start("nsenter", f"--net={self.netns}", *command)


class Node(Emulated, Host):
    netns = "/proc/1/ns/net"

    def __init__(self, worker, families):
        super().__init__(worker, families)
        self.machine = machines.Machine(worker)

    def run(self, *command, stdin=""):
        return self.machine.run(*command, stdin=stdin)

    def process(self, pattern):
        """The pid of the one whose command line begins so."""
        listing = self.run("ps", "-e", "-o", "pid=,args=")
        found = re.findall(rf"^ *(\d+) {pattern}", listing, re.M)
        if len(found) != 1:
            raise steps.Failure(f"{self} has {len(found)} processes `{pattern}`")
        return found[0]


class EmulatedPod(Emulated, Pod):
    def wait_until_running(self):
        def running():
            status = self.get()["status"]
            return status["phase"] == "Running" and status.get("podIPs")

        addresses = steps.wait_for(f"the pod {self} to run", running, PATIENCE)
        self._addresses = [entry["ip"] for entry in addresses]
        self.netns = self.node.machine.network_of(self.metadata["uid"])
        return self


class Namespace(Emulated, ExitStack):
    """One that a test makes on a node."""

    def __init__(self, name, node, addresses):
        ExitStack.__init__(self)
        self.name, self.node, self.netns = name, node, f"/run/netns/{name}"
        self._addresses, self.families = addresses, tuple(addresses)
        node.run("ip", "netns", "add", name)
        self.callback(node.run, "ip", "netns", "delete", name)
        self.callback(Emulated.close, self)

    def address(self, family):
        return self._addresses[family]

    def bring_up(self, link):
        lines = ["link set lo up", f"link set {link} up"]
        for family, address in self._addresses.items():
            flags = "nodad" if family.version == 6 else ""
            lines.append(f"address add {address}/{family.nic_length} dev {link} {flags}")
        self.node.run("ip", "-n", self.name, "-batch", "-", stdin="\n".join(lines))
        self.serve()


def neighbour(node):
    """A host on the nodes' network that speaks SCTP: it has a NIC of that machine to itself."""
    host = layout.Host("neighbour", 249)
    made = Namespace(host.name, node, {family: host.address(family) for family in node.families})
    node.run("ip", "link", "set", "eth3", "netns", made.name)
    made.callback(made.run_inside, "ip", "link", "set", "eth3", "netns", "1")
    made.bring_up("eth3")
    return made
