"""A host: a pid 1 in namespaces of its own, on an overlay of the shared Debian root.

Only its processes hold its namespaces and mounts, so killing pid 1 leaves nothing but its disk.
"""

import os
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from lab import paths, steps, tools
from lab.cluster import cgroups

_FOLDER = paths.STATE / "hosts"
_PATH = "PATH=/opt/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"


def names() -> list[str]:
    return sorted(folder.name for folder in _FOLDER.glob("*"))


def logs(name: str) -> Path:
    """The host's /var/log."""
    return _FOLDER / name / "log"


def pid(name: str) -> int | None:
    """The machine's pid for the host's pid 1. A pid is reused, so its identity is checked."""
    try:
        number, started, boot = (_FOLDER / name / "pid").read_text().split()
        fields = Path(f"/proc/{number}/stat").read_text().rpartition(")")[2].split()
    except (FileNotFoundError, ProcessLookupError, ValueError):
        return None
    same_boot = boot == Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return int(number) if same_boot and fields[19] == started and fields[0] != "Z" else None


def require_pid(name: str) -> int:
    if number := pid(name):
        return number
    if name in names():
        raise steps.Failure(f"{name} is not running; boot it with ./dev node start {name}")
    raise steps.Failure(f"the lab has no host {name}; it has {', '.join(names())}")


def command(name: str, *words: steps.Word) -> list[steps.Word]:
    """The command line that runs one of the host's own programs on it."""
    enter = ("nsenter", "--target", str(require_pid(name)), "--all")
    terminal = f"TERM={os.environ.get('TERM', 'dumb')}"
    return [*enter, "/usr/bin/env", "-i", _PATH, "HOME=/root", terminal, *words]


def network_command(name: str, *words: steps.Word) -> list[steps.Word]:
    """The command line that runs one of the machine's programs on the host's network."""
    return ["nsenter", f"--net={network(name)}", *words]


def network(name: str) -> Path:
    return Path(f"/proc/{require_pid(name)}/ns/net")


def boot(name: str, root: Path, role: str, connect: Callable[[], None]) -> None:
    """Starts the host, calls `connect` to give it a network, then lets it run its role's script."""
    disk = _FOLDER / name
    logs(name).mkdir(parents=True, exist_ok=True)
    groups = [f"{controllers}={path}" for controllers, path in cgroups.make(name).items()]
    console = logs(name) / "console.log"
    with console.open("a") as log:
        launcher = subprocess.Popen(
            [
                *("setsid", "--fork", "unshare", "--net", "--mount", "--uts", "--ipc", "--pid"),
                *("--fork", "bash", str(paths.CONFIG / "init.sh"), *groups),
            ],
            env={
                "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
                "NAME": name,
                "ROLE": role,
                "DISK": str(disk),
                "LOWER": str(root),
                "TOOLS": str(tools.BIN),
                "CONFIG": str(paths.CONFIG),
            },
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
        )
    with launcher:
        try:
            steps.wait_for(
                f"{name} to boot",
                lambda: pid(name) and Path(f"/proc/{pid(name)}/root/run/lab-booted").exists(),
                60,
            )
        except steps.Failure as error:
            raise steps.Failure(f"{error}; {console} ends:\n{steps.tail(console, 10)}") from None
        connect()
        launcher.communicate(b"connected\n")


def kill(name: str) -> None:
    if number := pid(name):
        with suppress(ProcessLookupError):
            os.kill(number, signal.SIGKILL)
    # The kernel ends every other process of a pid namespace before its pid 1.
    steps.wait_for(f"{name} to stop", lambda: pid(name) is None, 120)
