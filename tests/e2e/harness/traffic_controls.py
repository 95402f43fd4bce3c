"""Measuring TCP's throughput, reading DSCP values off the wire, and sending to multicast groups."""

import secrets
import socket
import struct
import time
from contextlib import ExitStack, closing, suppress

from harness.places import OTHER_PORT, Place, Target
from lab import steps
from lab.cluster import capture, layout, netns

_GROUP_PORT = OTHER_PORT + 1


def _family(family: layout.Family) -> int:
    return socket.AF_INET6 if family.version == 6 else socket.AF_INET


def throughput(sender: Place, receiver: Place, family: layout.Family, seconds: float) -> float:
    """Of one TCP connection's payload from its first byte on, in bits a second."""
    with ExitStack() as stack:
        listener = stack.enter_context(
            netns.open_socket(receiver.namespace, _family(family), socket.SOCK_STREAM)
        )
        listener.bind(("", 0))
        listener.listen()
        address, port = receiver.address(family), listener.getsockname()[1]
        source = stack.enter_context(
            netns.connect(sender.namespace, address, port, socket.SOCK_STREAM, 30)
        )
        sink = stack.enter_context(listener.accept()[0])
        sink.settimeout(30)

        def send() -> None:
            with suppress(OSError):  # the receiver has had enough
                while True:
                    source.sendall(bytes(1 << 16))

        sending, received, start = steps.Background(send), 0, time.monotonic()
        while (elapsed := time.monotonic() - start) < seconds:
            received += len(sink.recv(1 << 20))
        source.shutdown(socket.SHUT_RDWR)
        sending.result()
    return 8 * received / elapsed


def dscp_seen(client: Place, target: Target, server: Place, interface: str = "eth0") -> int:
    """In the question's packet, as it arrives."""
    with closing(capture.Capture(server.namespace, interface)) as seen:
        token = client.ask(target, 2).token.encode()
        frame = next(each for each in seen.frames() if token in each)
    start = int.from_bytes(frame[14:16], "big")
    return (start if target.family.version == 4 else start >> 4) >> 2 & 63


class Group(ExitStack):
    """A multicast group, and the places that have joined it."""

    def __init__(self, family: layout.Family, *members: Place) -> None:
        super().__init__()
        self._family, number = family, 1 + secrets.randbelow(250)
        self.address = f"239.1.2.{number}" if family.version == 4 else f"ff3e::4321:{number}"
        group, self._members = socket.inet_pton(_family(family), self.address), {}
        for place in members:
            sock = self.enter_context(
                netns.open_socket(place.namespace, _family(family), socket.SOCK_DGRAM)
            )
            sock.bind((self.address, _GROUP_PORT))
            if family.version == 4:
                sock.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, group + bytes(4))
            else:
                sock.setsockopt(
                    socket.IPPROTO_IPV6, socket.IPV6_JOIN_GROUP, group + struct.pack("I", 0)
                )
            self._members[place] = sock

    def reached_from(self, sender: Place, timeout: float) -> set[Place]:
        token = secrets.token_bytes(8)
        with netns.open_socket(sender.namespace, _family(self._family), socket.SOCK_DGRAM) as sock:
            if self._family.version == 4:
                sock.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_TTL, 8)
            else:
                sock.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_MULTICAST_HOPS, 8)
            sock.sendto(token, (self.address, _GROUP_PORT))
        reached, deadline = set(), time.monotonic() + timeout
        for place, sock in self._members.items():
            with suppress(TimeoutError):
                sock.settimeout(max(deadline - time.monotonic(), 0.01))
                while sock.recv(64) != token:
                    pass
                reached.add(place)
        return reached
