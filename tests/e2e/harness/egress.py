"""EgressIP objects, and what the outside sees of them."""

import itertools
import socket
import threading
import time
from collections.abc import Container, Iterable, Iterator
from contextlib import closing, contextmanager, suppress

from harness.places import PROTOCOLS, Host, Place, Target
from lab import steps
from lab.cluster import kube, layout, netns
from lab.cluster.capture import Capture

EGRESS_IPS = "/apis/k8s.ovn.org/v1/egressips"
ASSIGNABLE = "k8s.ovn.org/egress-assignable"
# Only selected pods send to these, so whatever reaches them must carry an egress IP.
WATCHED_PORTS = range(7100, 7120)

_numbers = itertools.count()


def free_address(family: layout.Family, nic: int = 0) -> str:
    return layout.Host("egress", 100 + next(_numbers) % 140).address(family, nic)


class EgressIp:
    def __init__(
        self,
        api: kube.Api,
        name: str,
        namespace: str,
        addresses: Iterable[str],
        labels: dict[str, str],
    ) -> None:
        self._api, self.addresses = api, list(addresses)
        spec: kube.Object = {
            "egressIPs": self.addresses,
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        }
        if labels:
            spec["podSelector"] = {"matchLabels": labels}
        metadata = {"name": name} if name else {"generateName": "egress-"}
        manifest = {"apiVersion": "k8s.ovn.org/v1", "kind": "EgressIP", "metadata": metadata}
        self.metadata = api.create(EGRESS_IPS, manifest | {"spec": spec})["metadata"]
        self.path = f"{EGRESS_IPS}/{self.metadata['name']}"

    def get(self) -> kube.Object:
        return self._api.get(self.path)

    def update(self, **spec: object) -> None:
        self._api.patch(self.path, {"spec": spec})

    def delete(self) -> None:
        self._api.delete(self.path)

    def holders(self) -> dict[str, str]:
        """The node's name, by address."""
        items = self.get().get("status", {}).get("items", [])
        return {item["egressIP"]: item["node"] for item in items}

    def wait_for_holders(self, *nodes: Host) -> dict[str, str]:
        def settled() -> bool:
            if sorted(self.holders().values()) != sorted(node.name for node in nodes):
                raise steps.Failure(f"it has {self.holders()}")
            return True

        steps.wait_for(f"the addresses to be on {nodes}", settled, 60)
        return self.holders()

    def events(self) -> list[str]:
        selector = f"fieldSelector=involvedObject.uid%3D{self.metadata['uid']}"
        return [
            f"{e['reason']}: {e['message']}" for e in self._api.items(f"/api/v1/events?{selector}")
        ]


def _source_if_sent_to(ports: Container[int], frame: bytes) -> str | None:
    if frame[12:14] == b"\x08\x00":
        family, protocol, source = socket.AF_INET, frame[23], frame[26:30]
        transport = frame[14 + (frame[14] & 0x0F) * 4 :]
    elif frame[12:14] == b"\x86\xdd":
        family, protocol, source, transport = socket.AF_INET6, frame[20], frame[22:38], frame[54:]
    else:
        return None
    has_ports = protocol in (socket.IPPROTO_TCP, socket.IPPROTO_UDP)
    watched = has_ports and int.from_bytes(transport[2:4], "big") in ports
    return socket.inet_ntop(family, source) if watched else None


class Watch:
    """Captures on both NICs of the outside."""

    def __init__(self, outside: Host) -> None:
        self._captures = [Capture(outside.namespace, nic) for nic in ("eth0", "eth1")]

    def sources(self, ports: Container[int] = WATCHED_PORTS) -> list[str]:
        """Of every packet to those ports so far."""
        frames = [frame for capture in self._captures for frame in capture.frames()]
        return [source for frame in frames if (source := _source_if_sent_to(ports, frame))]

    def wait_for_more(self, source: str, port: int = WATCHED_PORTS[0], count: int = 20) -> None:
        goal = self.sources([port]).count(source) + count
        what = f"packets from {source} to the port {port}"
        steps.wait_for(what, lambda: self.sources([port]).count(source) >= goal, 90)

    def close(self) -> None:
        for capture in self._captures:
            capture.close()


@contextmanager
def chatter(pod: Place, family: layout.Family, seconds: float = 300) -> Iterator[None]:
    """Sends to a watched port in one family: on a long UDP flow, and on ever new ones."""
    done, deadline = threading.Event(), time.monotonic() + seconds
    flow = pod.connect(Target(family.outside, WATCHED_PORTS[0], "UDP"))

    def send() -> None:
        while not done.wait(0.01) and time.monotonic() < deadline:
            with suppress(OSError):  # the last one was refused
                flow.socket.send(b"\n")
            for protocol in PROTOCOLS:
                target = Target(family.outside, WATCHED_PORTS[0], protocol)
                with suppress(OSError), closing(pod.connect(target, 0.001)) as new:
                    new.socket.send(b"\n")

    sender = steps.Background(send)
    try:
        yield
    finally:
        done.set()
        sender.result()
        flow.close()


def _solicit(outside: Host, address: str, nic: str) -> None:
    """Has the kernel ask for the address afresh."""
    outside.run("ip", "neighbor", "flush", "to", address, "dev", nic)
    with closing(netns.connect(outside.namespace, address, 9, socket.SOCK_DGRAM, 1)) as sock:
        sock.send(b"\n")


def _answerer(frame: bytes, address: str) -> int | None:
    """The last byte of a host's MAC address is its number."""
    if ":" in address:
        is_answer = frame[12:14] == b"\x86\xdd" and frame[20] == 58 and frame[54] == 136
        wanted = is_answer and frame[62:78] == socket.inet_pton(socket.AF_INET6, address)
    else:
        is_answer = frame[12:14] == b"\x08\x06" and frame[21] == 2
        wanted = is_answer and frame[28:32] == socket.inet_aton(address)
    return frame[11] if wanted else None


def who_answers_for(outside: Host, nodes: Iterable[Host], address: str, nic: int = 0) -> set[Host]:
    """By ARP or neighbour discovery. Silence takes the whole half second."""
    with closing(Capture(outside.namespace, f"eth{nic}")) as capture:
        _solicit(outside, address, f"eth{nic}")
        time.sleep(0.5)
        numbers = {_answerer(frame, address) for frame in capture.frames()}
    return {node for node in nodes if node.number in numbers}
