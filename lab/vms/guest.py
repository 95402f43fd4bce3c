"""Runs inside a virtual machine, and does there what `lab.vms.machines` asks over a virtio port.

A request and its reply are a line of JSON each. Requests run side by side.
"""

import json
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from lab import steps
from lab.cluster import probe, sctp

PORT_NAME = "lab"

_servers: dict[str, probe.Server] = {}
_writing = threading.Lock()


def _run(command: list[str], stdin: str, timeout: float) -> str:
    return steps.output(*command, stdin=stdin, timeout=timeout)


def _start(command: list[str]) -> int:
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    steps.Background(process.wait)
    return process.pid


def _stop_serving(name: str) -> None:
    if server := _servers.pop(name, None):
        server.close()


def _serve(namespace: str, name: str, ports: list[int]) -> None:
    _stop_serving(name)
    _servers[name] = sctp.Server(Path(namespace), name, ports)


def _ask(
    namespace: str, address: str, port: int, protocol: str, timeout: float, size: int
) -> dict[str, Any]:
    where = (Path(namespace), address, port)
    connection = (
        sctp.Connection(*where, timeout=timeout)
        if protocol == "SCTP"
        else probe.Connection(*where, protocol, timeout=timeout)
    )
    with closing(connection):
        return asdict(connection.ask(size))


_CALLS: dict[str, Callable[..., object]] = {
    "boot_id": Path("/proc/sys/kernel/random/boot_id").read_text,
    "run": _run,
    "start": _start,
    "serve": _serve,
    "stop_serving": _stop_serving,
    "ask": _ask,
}


def _answer(request: dict[str, Any], port: IO[bytes]) -> None:
    reply: dict[str, object] = {"id": request["id"]}
    try:
        reply["result"] = _CALLS[request["call"]](*request["arguments"])
    except TimeoutError:
        reply["timeout"] = True
    except OSError as error:
        reply |= {"errno": error.errno, "error": error.strerror or str(error)}
    except Exception as error:
        reply["error"] = str(error) or repr(error)
    unsent = memoryview(json.dumps(reply).encode() + b"\n")
    with _writing:
        while unsent:
            unsent = unsent[port.write(unsent) :]


def main() -> None:
    device = Path("/dev/virtio-ports", PORT_NAME)
    steps.wait_for(str(device), device.exists)
    with device.open("r+b", buffering=0) as port:
        unfinished = b""
        while True:
            if not (received := port.read(1 << 16)):  # nobody is at the other end
                time.sleep(0.5)
            *lines, unfinished = (unfinished + received).split(b"\n")
            for line in lines:
                with suppress(ValueError):  # its start was sent before the port was open
                    threading.Thread(target=_answer, args=(json.loads(line), port)).start()


if __name__ == "__main__":
    main()
