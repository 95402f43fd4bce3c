"""Connections, an intruder and pods that come and go, while a test breaks things."""

import ctypes
import json
import random
import socket
import struct
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from harness.checks import open_flow
from harness.cluster import NAMESPACE, Cluster, Factory
from harness.places import OTHER_PORT, PORT, Host, Place, Target
from lab import steps
from lab.cluster import hosts, netns, probe

CLOSED_PORT = OTHER_PORT
POLICY = {
    "podSelector": {},
    "ingress": [{"ports": [{"port": PORT, "protocol": p} for p in ("TCP", "UDP")]}],
}
HARM = ("broken connections", "packets through a closed port", "addresses given twice")
_PASSERS_BY = f"/api/v1/namespaces/{NAMESPACE}/pods?labelSelector=name%3Dpasser-by"
_KNOCK = b"knock" * 67  # by its length, the kernel can pick it out
_SO_ATTACH_FILTER = 26
# A datagram that is not answered in this time is lost, and a connection is broken.
_DATAGRAM_PATIENCE, _CONNECTION_PATIENCE = 5, 120


class Doorman:
    """Sees each knock that Open vSwitch sends into any pod of a node."""

    def __init__(self, node: Host) -> None:
        self._socket = netns.open_socket(
            node.namespace, socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(3)
        )
        length, equals, accept = 0x80, 0x15, 0x06
        v4, v6 = len(_KNOCK) + 28, len(_KNOCK) + 48
        code = [
            (length, 0, 0, 0),
            (equals, 2, 0, v4),
            (equals, 1, 0, v6),
            (accept, 0, 0, 0),
            (accept, 0, 0, 999),
        ]
        program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in code))
        pointer = struct.pack("HP", len(code), ctypes.addressof(program))
        self._socket.setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER, pointer)
        self._socket.setblocking(False)

    def admitted(self) -> int:
        """Since the last call."""
        count = 0
        with suppress(BlockingIOError):
            while True:
                packet, (link, _, kind, *_) = self._socket.recvfrom(999)
                count += (
                    link.startswith("ovb-") and kind == socket.PACKET_OUTGOING and _KNOCK in packet
                )
        return count

    def close(self) -> None:
        self._socket.close()


class Traffic(ExitStack):
    """Everything runs on threads, and is counted in `counts`."""

    def __init__(self, cluster: Cluster, seed: int) -> None:
        super().__init__()
        self.counts, self.pause = Counter[str](), 0.0
        self._cluster, self._random = cluster, random.Random(seed)
        self._ended, self._lock = threading.Event(), threading.Lock()
        self._answered: dict[object, float] = {}
        self._passers_by: list[str] = []
        self._asked_for: dict[str, float] = {}
        self._started: dict[Host, float] = {}  # when its latest pod that ran was asked for
        self._doormen: dict[Host, Doorman] = {}
        self._threads: list[steps.Background[None]] = []

    def __exit__(self, *error: object) -> None:
        self._ended.set()
        try:
            for thread in self._threads:
                thread.result()
        finally:
            super().__exit__(None, None, None)

    def _count(self, what: str, number: int = 1) -> None:
        with self._lock:
            self.counts[what] += number

    def _repeat(self, interval: float, work: Callable[[], object]) -> None:
        def loop() -> None:
            while not self._ended.wait(interval) and work() is not False:
                pass

        self._threads.append(steps.Background(loop))

    def converse_on(self, routes: list[tuple[Place, list[Target], Place]]) -> None:
        """A flow from each client to each of its targets, with twenty questions a second."""
        for client, targets, backend in routes:
            for target in targets:
                self._converse(client, target, backend)

    def _converse(self, client: Place, target: Target, backend: Place) -> None:
        flow = self.enter_context(open_flow(client, target, backend))
        is_tcp = target.protocol == "TCP"
        flow.socket.settimeout(_CONNECTION_PATIENCE if is_tcp else _DATAGRAM_PATIENCE)
        self._answered[flow] = time.monotonic()
        self._repeat(0.05, partial(self._ask, flow, f"{client} to {target}"))

    def _ask(self, flow: probe.Connection, route: str) -> bool:
        asked, is_tcp = time.monotonic(), flow.socket.type == socket.SOCK_STREAM
        try:
            flow.ask()
        except OSError as error:
            waited = time.monotonic() - asked
            print(f"{datetime.now(UTC):%T.%f}, after {waited:.1f} s: {route}: {error}")
            if not is_tcp:
                self._count("lost datagrams")
                return True
            self._count("broken connections")
            del self._answered[flow]
            return False
        if is_tcp:
            self.pause = max(self.pause, time.monotonic() - asked)
        self._answered[flow] = asked
        self._count("answers")
        return True

    def intrude(self, intruder: Place, *victims: Place) -> None:
        """It knocks at the closed port of these pods, and of each passer-by that has an address."""
        known = [victim.address(family) for victim in victims for family in victim.families]
        kinds = {False: socket.AF_INET, True: socket.AF_INET6}
        sockets = {
            v6: self.enter_context(netns.open_socket(intruder.namespace, kind, socket.SOCK_DGRAM))
            for v6, kind in kinds.items()
        }

        def knock() -> None:
            for address in known + self._passers_by:
                with suppress(OSError):  # its own link may be gone for a moment
                    sockets[":" in address].sendto(
                        _KNOCK, socket.MSG_DONTWAIT, (address, CLOSED_PORT)
                    )
                    self._count("knocks")
            for doorman in list(self._doormen.values()):
                self._count("packets through a closed port", doorman.admitted())

        self._repeat(0.02, knock)

    def guard(self, node: Host) -> None:
        """Again after a power cut."""
        self._doormen[node] = self.enter_context(closing(Doorman(node)))

    def churn(self) -> None:
        """Each node has a pod starting at all times, which goes as soon as it runs."""
        make = self.enter_context(Factory(self._cluster))

        def turn() -> None:
            with suppress(steps.Failure, OSError):  # the API server may be away
                pods = self._cluster.api.items(_PASSERS_BY)
                self._passers_by = [address for pod in pods for address in _annotated(pod)]
                for node in self._cluster.nodes:
                    self._move_on(
                        make, node, [p for p in pods if p["spec"]["nodeName"] == node.name]
                    )

        self._repeat(0.25, turn)
        self._repeat(0.25, self._look_for_twins)

    def _move_on(self, make: Factory, node: Host, pods: list[dict]) -> None:
        live = [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]
        if not live and len(pods) < 3 and self._random.random() < 0.5:
            asked = time.monotonic()
            self._asked_for[make.pending_pod("passer-by", node).name] = asked
        for pod in live:
            if pod["status"]["phase"] == "Running":
                self._cluster.api.delete(
                    f"/api/v1/namespaces/{NAMESPACE}/pods/{pod['metadata']['name']}"
                )
                self._count(f"pods on {node}")
                self._started[node] = self._asked_for.get(pod["metadata"]["name"], 0)

    def _look_for_twins(self) -> None:
        """Among the sandboxes themselves, since the API shows their addresses late."""
        held: list[str] = []
        for node in self._cluster.nodes:
            for sandbox in Path(f"/proc/{hosts.pid(node.name)}/root/run/netns").glob("cni-*"):
                for family in self._cluster.families:
                    # It sends nothing, and fails in a sandbox that has no network.
                    with (
                        suppress(OSError),
                        netns.connect(sandbox, family.outside, 9, socket.SOCK_DGRAM, 1) as sock,
                    ):
                        held.append(sock.getsockname()[0])
        self._count("addresses seen", len(held))
        self._count("addresses given twice", len(held) - len(set(held)))

    def wait_for_answers(self) -> None:
        """On each flow, to a question that is asked from now on."""
        now = time.monotonic()
        steps.wait_for("each flow", lambda: min(self._answered.values(), default=now) >= now)

    def wait_until_whole(self) -> None:
        """Until a pod that is made from now on has run on each node, and each flow answers."""
        now, nodes = time.monotonic(), self._cluster.nodes
        steps.wait_for("new pods", lambda: all(self._started.get(n, 0) > now for n in nodes))
        self.wait_for_answers()


def _annotated(pod: dict) -> list[str]:
    networks = pod["metadata"].get("annotations", {}).get("k8s.ovn.org/pod-networks")
    addresses = json.loads(networks)["default"]["ip_addresses"] if networks else []
    return [address.partition("/")[0] for address in addresses]
