"""Real packets between pods of the measured node, which are plugged in already."""

import socket
import statistics
import struct
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from bench import workload
from lab import steps
from lab.cluster import bare, hosts, kube, layout, netns, probe

EDITS = 20
SECONDS = 3


def namespace_of(pod: workload.Replica) -> Path:
    node = hosts.require_pid(layout.Options().workers[0].name)
    return Path(f"/proc/{node}/root/run/netns/{pod.name}")


def unguarded(load: workload.Workload) -> list[workload.Replica]:
    """The node's pods that no policy selects."""
    return [each for each in load.pods if each.node == 0 and each.app >= load.size.policies]


def _listen(namespace: Path, address: str) -> socket.socket:
    listener = netns.open_socket(namespace, socket.AF_INET, socket.SOCK_STREAM)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    listener.bind((address, 5201))
    listener.listen()
    return listener


def connection_rate(sender: Path, receiver: Path, address: str) -> float:
    """TCP connections a second, one after the other."""

    def measure() -> float:
        started, count = time.monotonic(), 0
        while (elapsed := time.monotonic() - started) < SECONDS:
            with socket.create_connection((address, 5201), 30) as client:
                # It ends with a reset: ports in TIME_WAIT would slow the kernel's search for one.
                client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                accepted = listener.accept()[0]
            accepted.close()
            count += 1
        return count / elapsed

    with _listen(receiver, address) as listener:
        return netns.call_in(sender, measure)


def _edit_to_packet(
    api: kube.Api, load: workload.Workload, client: Path, backends: list[workload.Replica]
) -> float:
    """From before the API request to the first new connection that the new backend answers."""
    app, seconds = load.apps - 1, []
    address = layout.IPV4.service_address(256 + app)

    def who_answers() -> str:
        with (
            suppress(OSError),
            closing(probe.Connection(client, address, 80, timeout=1)) as connection,
        ):
            return connection.ask().who
        return ""

    for number in range(EDITS + 1):
        backend, started = backends[number % 2], time.monotonic()
        api.patch(load.slice_path(app), {"endpoints": [backend.endpoint()]})
        while who_answers() != backend.name:
            if time.monotonic() - started > 120:
                raise steps.Failure("an edit of a slice has not reached the packets in 120 s")
            time.sleep(0.002)
        seconds.append(time.monotonic() - started)
        time.sleep(0.2)
    return statistics.median(seconds[1:])  # before the first, the backends are on no real node


def throughput(sender: Path, receiver: Path, address: str) -> float:
    """Of one TCP connection, in Mbit/s."""
    with (
        _listen(receiver, address) as listener,
        netns.connect(sender, address, 5201, socket.SOCK_STREAM, 30) as out,
        listener.accept()[0] as into,
    ):

        def send() -> None:
            end = time.monotonic() + SECONDS
            while time.monotonic() < end:
                out.sendall(bytes(1 << 18))
            out.shutdown(socket.SHUT_WR)

        started, sending, count = time.monotonic(), steps.Background(send), 0
        while data := into.recv(1 << 20):
            count += len(data)
        sending.result()
        return count * 8 / (time.monotonic() - started) / 1e6


def run(cluster: bare.Cluster, load: workload.Workload) -> dict[str, object]:
    client, *backends = unguarded(load)[:3]
    with ExitStack() as stack, steps.step("Send packets"):
        for each in backends:
            stack.enter_context(
                closing(probe.Server(namespace_of(each), each.name, [workload.PORT]))
            )
        edit = _edit_to_packet(kube.BusyApi(cluster.options), load, namespace_of(client), backends)
        rate = throughput(namespace_of(client), namespace_of(backends[0]), backends[0].address)
    return {"slice_edit_to_packet_ms": round(edit * 1000, 1), "pod_to_pod_mbit_s": round(rate)}
