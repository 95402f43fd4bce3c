"""A DNS client for any place, and a server whose answers a test decides."""

import secrets
import socket
import struct
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from ipaddress import ip_address

from harness.places import Place
from lab.cluster import layout, netns, probe

_TYPES = {4: 1, 6: 28}
_CNAME = 5
_SERVFAIL = 2


def _wire(name: str) -> bytes:
    return b"".join(bytes([len(label)]) + label.encode() for label in name.split(".")) + b"\0"


def _skip_name(message: bytes, at: int) -> int:
    while 0 < message[at] < 0xC0:
        at += message[at] + 1
    return at + (2 if message[at] else 1)


def _receive(sock: socket.socket) -> bytes:
    if sock.type == socket.SOCK_DGRAM:
        return sock.recv(65536)
    with sock.makefile("rb") as stream:
        return stream.read(int.from_bytes(stream.read(2), "big"))


def _framed(sock: socket.socket, message: bytes) -> bytes:
    return message if sock.type == socket.SOCK_DGRAM else len(message).to_bytes(2, "big") + message


def resolve(
    client: Place,
    server: str,
    name: str,
    family: layout.Family,
    protocol: str = "UDP",
    timeout: float = 10,
) -> list[str]:
    """One question, with no second try."""
    query = secrets.token_bytes(2) + struct.pack("!5H", 0x100, 1, 0, 0, 0) + _wire(name)
    query += struct.pack("!HH", _TYPES[family.version], 1)
    with closing(
        netns.connect(client.namespace, server, 53, probe.KINDS[protocol], timeout)
    ) as sock:
        sock.sendall(_framed(sock, query))
        reply = _receive(sock)
    addresses, at = [], len(query)
    for _ in range(int.from_bytes(reply[6:8], "big")):
        at = _skip_name(reply, at) + 10
        kind, _, _, length = struct.unpack("!HHIH", reply[at - 10 : at])
        if kind != _CNAME:
            addresses.append(str(ip_address(reply[at : at + length])))
        at += length
    return addresses


class Server:
    """`records` gives, by name, the addresses of an IP version. Any other name is a failure.

    Each answer has a TTL of 0, and goes through a CNAME. It is never truncated.
    """

    def __init__(self, place: Place) -> None:
        self.records: dict[str, Callable[[int], list[str]]] = {}
        self.asked = Counter[str]()
        self._sockets = []
        for kind in probe.KINDS.values():
            sock = netns.open_socket(place.namespace, socket.AF_INET6, kind)
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            sock.bind(("::", 53))
            if kind == socket.SOCK_STREAM:
                sock.listen()
            self._sockets.append(sock)
            threading.Thread(target=self._serve, args=[sock], daemon=True).start()

    def _serve(self, sock: socket.socket) -> None:
        while sock.fileno() >= 0:
            with suppress(OSError, IndexError):
                if sock.type == socket.SOCK_DGRAM:
                    query, client = sock.recvfrom(512)
                    sock.sendto(self._answer(query), client)
                else:
                    with closing(sock.accept()[0]) as stream:
                        stream.sendall(_framed(stream, self._answer(_receive(stream))))

    def _answer(self, query: bytes) -> bytes:
        labels, at = [], 12
        while query[at]:
            labels.append(query[at + 1 : at + 1 + query[at]].decode().lower())
            at += query[at] + 1
        name, kind = ".".join(labels), int.from_bytes(query[at + 1 : at + 3], "big")
        self.asked[name] += 1
        head, question = query[:2], query[12 : at + 5]
        if name not in self.records:
            return head + struct.pack("!5H", 0x8180 | _SERVFAIL, 1, 0, 0, 0) + question
        alias = _wire("edge.cdn.test")
        records = [b"\xc0\x0c" + struct.pack("!HHIH", _CNAME, 1, 0, len(alias)) + alias]
        owner = struct.pack("!H", 0xC000 | 12 + len(question) + 12)
        for address in self.records[name](4 if kind == _TYPES[4] else 6):
            packed = ip_address(address).packed
            records.append(owner + struct.pack("!HHIH", kind, 1, 0, len(packed)) + packed)
        return (
            head + struct.pack("!5H", 0x8180, 1, len(records), 0, 0) + question + b"".join(records)
        )

    def close(self) -> None:
        for sock in self._sockets:
            with suppress(OSError):
                sock.shutdown(socket.SHUT_RDWR)
            sock.close()
