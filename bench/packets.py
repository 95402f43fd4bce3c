"""Real packets between pods of the measured node, which are plugged in already."""

import select
import socket
import statistics
import time
from pathlib import Path

from bench import workload
from lab import paths, steps
from lab.cluster import bare, hosts, kube, layout, netns

EDITS = 20


def namespace_of(pod: workload.Replica) -> Path:
    node = hosts.require_pid(layout.Options().workers[0].name)
    return Path(f"/proc/{node}/root/run/netns/{pod.name}")


def unguarded(load: workload.Workload) -> list[workload.Replica]:
    """The node's pods that no policy selects."""
    return [each for each in load.pods if each.node == 0 and each.app >= load.size.policies]


def _listen(namespace: Path, address: str, port: int) -> socket.socket:
    listener = netns.open_socket(namespace, socket.AF_INET, socket.SOCK_STREAM)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    listener.bind((address, port))
    listener.listen()
    return listener


def rate(measure: str, client: workload.Replica, server: workload.Replica) -> float:
    """One of those in tcp_rate.cpp."""
    ends = namespace_of(client), namespace_of(server), server.address
    return float(steps.output(paths.BUILD / "bin/tcp-rate", measure, *ends))


def _first_connection(client: Path, address: str, listener: socket.socket) -> float:
    """When one arrives. They overlap, since one may be lost as the flows change."""
    attempts: list[socket.socket] = []
    deadline = time.monotonic() + 120
    try:
        while not select.select([listener], [], [], 0.002)[0]:
            if time.monotonic() > deadline:
                raise steps.Failure("an edit of a slice has not reached the packets in 120 s")
            if len(attempts) == 200:
                attempts.pop(0).close()
            attempts.append(netns.open_socket(client, socket.AF_INET, socket.SOCK_STREAM))
            attempts[-1].setblocking(False)
            attempts[-1].connect_ex((address, 80))
        return time.monotonic()
    finally:
        for each in attempts:
            each.close()


def _edit_to_packet(
    api: kube.Api, load: workload.Workload, client: Path, backends: list[workload.Replica]
) -> float:
    """From before the API request to the first new connection that reaches the new backend."""
    app, seconds = load.apps - 1, []
    address = layout.IPV4.service_address(256 + app)
    for number in range(EDITS + 1):
        backend = backends[number % 2]
        with _listen(namespace_of(backend), backend.address, workload.PORT) as listener:
            started = time.monotonic()
            api.patch(load.slice_path(app), {"endpoints": [backend.endpoint()]})
            seconds.append(_first_connection(client, address, listener) - started)
        time.sleep(0.2)
    return statistics.median(seconds[1:])  # before the first, the backends are on no real node


def run(cluster: bare.Cluster, load: workload.Workload) -> dict[str, float]:
    client, *backends = unguarded(load)[:3]
    with steps.step("Send packets"):
        edit = _edit_to_packet(kube.BusyApi(cluster.options), load, namespace_of(client), backends)
        speed = rate("throughput", client, backends[0])
    return {"slice_edit_to_packet_ms": round(edit * 1000, 1), "pod_to_pod_mbit_s": round(speed)}
