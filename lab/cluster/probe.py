"""A server that tells each client who answered and which source address it saw, and its client.

A request is one line of JSON over TCP, or one datagram over UDP. The reply repeats the request's
token, which lets a capture follow both through any address translation.
"""

import json
import secrets
import selectors
import socket
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from lab.cluster import netns

KINDS = {"TCP": socket.SOCK_STREAM, "UDP": socket.SOCK_DGRAM}
_IP_PKTINFO = 8  # the socket module names it only from Python 3.12


@dataclass(frozen=True)
class Answer:
    who: str
    source: str
    port: int  # the one that the server listens on
    token: str = field(repr=False, compare=False)


def _line(message: dict[str, object], size: int) -> bytes:
    return json.dumps(message).encode().ljust(size - 1) + b"\n"


class Server:
    """Listens on every address of a network namespace, over TCP and UDP, in both families."""

    def __init__(self, namespace: Path, name: str, ports: Iterable[int]) -> None:
        self._name = name
        self._selector = selectors.DefaultSelector()
        self._stop, self._stopped = socket.socketpair()
        self._selector.register(self._stopped, selectors.EVENT_READ)
        for port in ports:
            for family in (socket.AF_INET, socket.AF_INET6):
                for kind in KINDS.values():
                    self._listen(netns.open_socket(namespace, family, kind), port)
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def _listen(self, sock: socket.socket, port: int) -> None:
        stream = sock.type == socket.SOCK_STREAM
        if sock.family == socket.AF_INET6:
            sock.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
            sock.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_RECVPKTINFO, not stream)
        else:
            sock.setsockopt(socket.IPPROTO_IP, _IP_PKTINFO, not stream)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, stream)
        sock.bind(("", port))
        if stream:
            sock.listen(128)
        sock.setblocking(False)
        self._selector.register(sock, selectors.EVENT_READ, port)

    def _serve(self) -> None:
        while True:
            for key, _ in self._selector.select():
                sock = key.fileobj
                assert isinstance(sock, socket.socket)
                if sock is self._stopped:
                    return
                with suppress(OSError, ValueError):  # the client reports what it did not get
                    if sock.type == socket.SOCK_STREAM:
                        arguments = (*sock.accept(), key.data)
                        threading.Thread(target=self._converse, args=arguments, daemon=True).start()
                    else:
                        self._answer_datagram(sock, key.data)

    def _reply(self, request: bytes, source: str, port: int) -> bytes:
        token = json.loads(request)["token"]
        answer = {"who": self._name, "source": source, "port": port, "token": token}
        return _line(answer, len(request))

    def _answer_datagram(self, sock: socket.socket, port: int) -> None:
        request, [(level, kind, info)], _, peer = sock.recvmsg(65536, 128)
        # Reply from the address that was asked, by whichever interface the routes choose.
        info = bytes(4) + info[4:] if sock.family == socket.AF_INET else info[:16] + bytes(4)
        sock.sendmsg([self._reply(request, peer[0], port)], [(level, kind, info)], 0, peer)

    def _converse(self, sock: socket.socket, peer: tuple[str, int], port: int) -> None:
        with suppress(OSError, ValueError), sock, sock.makefile("rb") as requests:
            for request in requests:
                sock.sendall(self._reply(request, peer[0], port))

    def close(self) -> None:
        self._stop.close()
        self._thread.join()
        for key in self._selector.get_map().values():
            assert isinstance(key.fileobj, socket.socket)
            key.fileobj.close()
        self._selector.close()


class Connection:
    """One flow: every question uses the same source port."""

    def __init__(
        self,
        namespace: Path,
        address: str,
        port: int,
        protocol: str = "TCP",
        *,
        timeout: float = 5,
        source: str | None = None,
    ) -> None:
        self.socket = netns.connect(namespace, address, port, KINDS[protocol], timeout, source)

    def ask(self, size: int = 0) -> Answer:
        """Pads the request to `size` bytes; the reply is at least as long."""
        token = secrets.token_hex(8)
        self.socket.sendall(_line({"token": token}, size))
        while True:
            answer = Answer(**json.loads(self._receive()))
            if answer.token == token:  # not a late reply to an earlier question
                return answer

    def _receive(self) -> bytes:
        line = b""
        while not line.endswith(b"\n"):
            if not (part := self.socket.recv(65536)):
                raise ConnectionResetError("the server closed the connection")
            line += part
        return line

    def close(self) -> None:
        self.socket.close()
