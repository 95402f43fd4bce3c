"""Sockets of this process that live in another network namespace."""

import ctypes
import os
import socket
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from lab import steps
from lab.cluster import hosts

T = TypeVar("T")
_CLONE_NEWNET = 0x40000000
_libc = ctypes.CDLL(None, use_errno=True)


def call_in(namespace: Path, function: Callable[[], T]) -> T:
    def call() -> T:
        with namespace.open("rb") as file:
            if _libc.setns(file.fileno(), _CLONE_NEWNET) != 0:
                raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(namespace))
        return function()

    # setns moves only the calling thread, and this one ends straight afterwards.
    return steps.Background(call).result()


def open_socket(namespace: Path, family: int, kind: int, protocol: int = 0) -> socket.socket:
    """A socket stays in the namespace that it was made in, whichever thread then uses it."""
    return call_in(namespace, lambda: socket.socket(family, kind, protocol))


def connect(
    namespace: Path, address: str, port: int, kind: int, timeout: float, source: str | None = None
) -> socket.socket:
    sock = open_socket(namespace, socket.AF_INET6 if ":" in address else socket.AF_INET, kind)
    try:
        sock.settimeout(timeout)
        if source:
            sock.bind((source, 0))
        sock.connect((address, port))
    except OSError:
        sock.close()
        raise
    return sock


def of_pod(node: str, uid: str) -> Path:
    """The network namespace of the pod's running sandbox."""
    ctr = hosts.command(node, "ctr", "--namespace", "k8s.io")
    labels = f'labels."io.kubernetes.pod.uid"=={uid},labels."io.cri-containerd.kind"==sandbox'
    sandboxes = steps.output(*ctr, "containers", "list", "--quiet", labels).split()
    for line in steps.output(*ctr, "tasks", "list").splitlines():
        task, pid, status = line.split()
        if task in sandboxes and status == "RUNNING":
            return Path(f"/proc/{hosts.require_pid(node)}/root/proc/{pid}/ns/net")
    raise steps.Failure(f"pod {uid} has no running sandbox on {node}")
