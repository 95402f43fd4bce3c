"""The probe's server and client over SCTP, for kernels that have it."""

import socket
from collections.abc import Iterable
from pathlib import Path

from lab.cluster import netns, probe


def _open(namespace: Path, family: int) -> socket.socket:
    return netns.open_socket(namespace, family, socket.SOCK_STREAM, socket.IPPROTO_SCTP)


class Server(probe.Server):
    """Listens over SCTP as well as TCP and UDP."""

    def __init__(self, namespace: Path, name: str, ports: Iterable[int]) -> None:
        ports = list(ports)
        super().__init__(namespace, name, ports)
        for port in ports:
            for family in (socket.AF_INET, socket.AF_INET6):
                self._listen(_open(namespace, family), port)


class Connection(probe.Connection):
    """An association from one address. Unbound, it would offer all, which NAT does not rewrite."""

    def __init__(self, namespace: Path, address: str, port: int, *, timeout: float) -> None:
        with netns.connect(namespace, address, port, socket.SOCK_DGRAM, timeout) as routed:
            family, source = routed.family, routed.getsockname()[0]
        self.socket = _open(namespace, family)
        try:
            self.socket.settimeout(timeout)
            self.socket.bind((source, 0))
            self.socket.connect((address, port))
        except OSError:
            self.socket.close()
            raise
