"""Pods and hosts, as places where the test process opens sockets."""

import socket
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import worker
from lab import steps
from lab.cluster import hosts, kube, layout, netns, probe

PORT = 7080 + 200 * worker.NUMBER
OTHER_PORT = PORT + 1
PROTOCOLS = ("TCP", "UDP")


@dataclass(frozen=True)
class Target:
    address: str
    port: int
    protocol: str
    via: "Host | None" = None  # the node that the outside routes this address to

    @property
    def family(self) -> layout.Family:
        return layout.IPV6 if ":" in self.address else layout.IPV4

    def __repr__(self) -> str:
        via = f" via {self.via}" if self.via else ""
        return f"{self.protocol} {layout.host_port(self.address, self.port)}{via}"


class Place:
    """A network namespace with addresses. Its server answers with the place's name."""

    name: str
    node: "Host"
    namespace: Path
    families: tuple[layout.Family, ...]
    _server: probe.Server | None = None

    def __repr__(self) -> str:
        return self.name

    def address(self, family: layout.Family) -> str:
        raise NotImplementedError

    def serve(self, *ports: int) -> None:
        """Call it again when the place has a new namespace, as after a power cut."""
        self.close()
        self._server = probe.Server(self.namespace, self.name, (PORT, OTHER_PORT, *ports))

    def close(self) -> None:
        if self._server:
            self._server.close()
            self._server = None

    def targets(self, port: int = PORT) -> list[Target]:
        """The place's own addresses, in every family and protocol."""
        return [Target(self.address(f), port, p) for f in self.families for p in PROTOCOLS]

    def prepare(self, target: Target) -> None:
        """Gives the place a route to the target, if it needs one."""

    def connect(
        self, target: Target, timeout: float = 5, source: str | None = None
    ) -> probe.Connection:
        self.prepare(target)
        where = (self.namespace, target.address, target.port, target.protocol)
        return probe.Connection(*where, timeout=timeout, source=source)

    def send(self, targets: Iterable[Target], source: str | None = None) -> None:
        """One datagram to each, with no wait for an answer. The source may be a forged one."""
        sockets = {}
        for target in targets:
            family = socket.AF_INET6 if target.family.version == 6 else socket.AF_INET
            if family not in sockets:
                sockets[family] = netns.open_socket(self.namespace, family, socket.SOCK_DGRAM)
                if source:
                    sockets[family].setsockopt(socket.SOL_IP, socket.IP_TRANSPARENT, 1)
                    sockets[family].bind((source, 0))
            sockets[family].sendto(b'{"token": ""}', (target.address, target.port))
        for each in sockets.values():
            each.close()

    def ask(self, target: Target, timeout: float = 5, source: str | None = None) -> probe.Answer:
        """One question on a new connection, with no second try."""
        with closing(self.connect(target, timeout, source)) as connection:
            return connection.ask()


class Host(Place):
    def __init__(self, host: layout.Host, families: tuple[layout.Family, ...]) -> None:
        self.name, self.node, self.families = host.name, self, families
        self.number, self.path = host.number, f"/api/v1/nodes/{host.name}"
        self._host = host

    @property
    def namespace(self) -> Path:
        return hosts.network(self.name)

    def switch_port(self, nic: int = 0) -> str:
        return self._host.switch_port(nic)

    def address(self, family: layout.Family, nic: int = 0) -> str:
        return self._host.address(family, nic)

    def run(self, *command: str, stdin: str = "") -> str:
        return steps.output(*hosts.command(self.name, *command), stdin=stdin)


class Outside(Host):
    """The host `external`. Like a load balancer's router, it picks the node for a VIP."""

    def __init__(self, families: tuple[layout.Family, ...]) -> None:
        super().__init__(layout.GATEWAY, families)
        self._routes: dict[str, Host] = {}

    def prepare(self, target: Target) -> None:
        if target.via and self._routes.get(target.address) is not target.via:
            next_hop = target.via.address(target.family)
            self.run("ip", "route", "replace", target.address, "via", next_hop)
            self._routes[target.address] = target.via

    def world(self, family: layout.Family) -> list[Target]:
        """Its address that is on no node's network."""
        return [Target(family.outside, PORT, protocol) for protocol in PROTOCOLS]

    def forget_routes(self) -> None:
        while self._routes:
            self.run("ip", "route", "delete", self._routes.popitem()[0])

    def forget_path_mtus(self) -> None:
        for family in self.families:
            self.run("ip", f"-{family.version}", "route", "flush", "cache")

    @contextmanager
    def holding(self, addresses: list[str]) -> Iterator[None]:
        for address in addresses:
            self.run("ip", "address", "replace", address, "dev", "lo")
        try:
            yield
        finally:
            for address in addresses:
                length = 128 if ":" in address else 32
                self.run("ip", "address", "delete", f"{address}/{length}", "dev", "lo")


class Pod(Place):
    def __init__(self, api: kube.Api, created: kube.Object, node: Host) -> None:
        self.metadata = created["metadata"]
        self.name, self.node, self.families = self.metadata["name"], node, node.families
        self.path = f"/api/v1/namespaces/{self.metadata['namespace']}/pods/{self.name}"
        self._api = api
        self._addresses: list[str] = []

    def get(self) -> kube.Object:
        return self._api.get(self.path)

    def wait_until_running(self) -> "Pod":
        def running() -> kube.Object | None:
            status = self.get()["status"]
            return status if status["phase"] == "Running" and status.get("podIPs") else None

        status = steps.wait_for(f"the pod {self} to run", running, 90)
        self._addresses = [entry["ip"] for entry in status["podIPs"]]
        self.namespace = netns.of_pod(self.node.name, self.metadata["uid"])
        return self

    def address(self, family: layout.Family) -> str:
        [address] = [ip for ip in self._addresses if (":" in ip) == (family.version == 6)]
        return address

    def run(self, *command: str) -> str:
        """Runs a command in the pod's container."""
        return kube.kubectl("exec", "-n", self.metadata["namespace"], self.name, "--", *command)

    def run_inside(self, *command: str) -> str:
        """Runs one of its node's programs on the pod's network."""
        on_node = str(self.namespace).partition("/root")[2]
        return self.node.run("nsenter", f"--net={on_node}", *command)

    def delete(self) -> None:
        self.close()
        self._api.delete(self.path)
