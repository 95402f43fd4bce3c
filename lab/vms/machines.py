"""Virtual machines on Debian's kernel, which has Open vSwitch's datapath, SCTP, VLANs and bonds.

QEMU runs in the network and pid namespaces of the lab's switch. So a machine has no link but to
that, and ends with the lab.
"""

import json
import os
import secrets
import socket
import subprocess
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from lab import paths, steps
from lab.cluster import hosts, layout
from lab.vms import disks, guest

PACKAGES = ("qemu-system-x86", *disks.PACKAGES)
# The network of each NIC. eth2 can be the second link of a bond, and eth3 that of a neighbour.
NETWORKS = (0, 1, 0, 0)
PATIENCE = 600

_FOLDER = paths.STATE / "machines"
_KERNEL_SETTINGS = (
    *("console=ttyS0", "quiet", "net.ifnames=0", "systemd.show_status=error"),
    # These only cost time here, and a slow moment must not pass for a hung one.
    *("mitigations=off", "init_on_alloc=0", "norandmaps", "audit=0", "cryptomgr.notests"),
    *("nowatchdog", "no_timer_check", "tsc=reliable", "systemd.service_watchdogs=0"),
    f"systemd.default_timeout_start_sec={PATIENCE}",
)


def mac_address(host: layout.Host, nic: int) -> str:
    return f"02:00:00:00:{nic:02x}:{host.number:02x}"


def _console(host: layout.Host) -> Path:
    return paths.LOGS / f"{host.name}-console.log"


def power_on(host: layout.Host, system: Path, store: Path, initramfs: Path) -> None:
    """What it writes to its disks lasts until QEMU ends, and changes neither file."""
    _FOLDER.mkdir(exist_ok=True)
    words: list[steps.Word] = [
        *("qemu-system-x86_64", "-accel", "tcg", "-m", "3G", "-nodefaults", "-display", "none"),
        *("-kernel", disks.kernel(), "-initrd", initramfs, "-serial", "stdio"),
        *("-append", " ".join((*_KERNEL_SETTINGS, f"systemd.hostname={host.name}"))),
        *("-device", "virtio-rng-pci", "-device", "virtio-serial-pci"),
        *("-chardev", f"socket,id=lab,path={_FOLDER / host.name},server=on,wait=off"),
        *("-device", f"virtserialport,chardev=lab,name={guest.PORT_NAME}"),
    ]
    for disk in (system, store):
        words += ["-drive", f"file={disk},format=raw,if=virtio,snapshot=on"]
    for nic, network in enumerate(NETWORKS):
        port = host.switch_port(nic)
        plug = f"tuntap add {port} mode tap\nlink set {port} master br{network} up\n"
        steps.output(*hosts.network_command(layout.SWITCH, "ip", "-batch", "-"), stdin=plug)
        words += ["-netdev", f"tap,id=nic{nic},ifname={port},script=no,downscript=no"]
        words += [
            "-device",
            f"virtio-net-pci,netdev=nic{nic},mac={mac_address(host, nic)},romfile=",
        ]
    inside = ("nsenter", f"--target={hosts.require_pid(layout.SWITCH)}", "--net", "--pid")
    with _console(host).open("w") as log:
        subprocess.run(
            # Not in a session of its own, which Linux would schedule regardless of `nice`.
            [*inside, "sh", "-c", '"$@" &', "sh", *words],
            env={**os.environ, "TMPDIR": str(_FOLDER)},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            check=True,
        )


class Machine:
    """The way into one that has power: to `lab.vms.guest`, whatever the state of its network."""

    def __init__(self, host: layout.Host) -> None:
        self.host, self.name = host, host.name
        self._waiting: dict[str, Future[dict[str, Any]]] = {}
        self._sending, self._socket = threading.Lock(), socket.socket(socket.AF_UNIX)
        path = str(_FOLDER / host.name)
        what = f"QEMU, whose messages are in {_console(host)}"
        steps.wait_for(what, lambda: self._socket.connect_ex(path) == 0, 60)
        steps.Background(self._receive)
        self._wait_for_boot()

    def _receive(self) -> None:
        with self._socket.makefile("rb") as lines:
            for line in lines:
                with suppress(ValueError, KeyError):  # cut short by a reboot, or given up on
                    reply = json.loads(line)
                    self._waiting[reply["id"]].set_result(reply)

    def call(self, name: str, *arguments: object, patience: float = PATIENCE) -> Any:
        """One of `lab.vms.guest`'s calls. A socket's error is raised here as it was there."""
        token = secrets.token_hex(8)
        request = json.dumps({"id": token, "call": name, "arguments": arguments})
        self._waiting[token] = Future()
        try:
            with self._sending:
                self._socket.sendall(f"\n{request}\n".encode())
            reply = self._waiting[token].result(patience)
        except TimeoutError:
            raise steps.Failure(f"{self.name} did not answer in {patience:.0f} s") from None
        finally:
            del self._waiting[token]
        if "timeout" in reply:
            raise TimeoutError("timed out")
        if "errno" in reply:
            raise OSError(reply["errno"], reply["error"])
        if "error" in reply:
            raise steps.Failure(f"on {self.name}: {reply['error']}")
        return reply["result"]

    def _wait_for_boot(self, earlier: str = "") -> None:
        console = _console(self.host)

        def has_panicked() -> bool:
            return b"Kernel panic" in console.read_bytes()

        steps.wait_for(
            f"{self.name} to boot, whose console is {console}",
            lambda: has_panicked() or self.call("boot_id", patience=5) != earlier,
            PATIENCE,
        )
        if has_panicked():
            raise steps.Failure(f"{self.name}'s kernel has given up:\n{steps.tail(console, 40)}")

    def run(self, *command: str, stdin: str = "") -> str:
        return str(self.call("run", command, stdin, PATIENCE, patience=PATIENCE + 60))

    def start(self, *command: str) -> str:
        """In the background. Returns its pid."""
        return str(self.call("start", command))

    def write(self, folder: str, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            self.run("sh", "-c", 'cat >"$0"', f"{folder}/{name}", stdin=text)

    def network_of(self, pod_uid: str) -> str:
        """The path of a running pod's network namespace."""
        # The kubelet has systemd make a slice for each pod, and names it after the pod's UID.
        search = "grep -ls $0 $(pgrep -f ^/pause | sed 's|.*|/proc/&/cgroup|')"
        [found] = self.run("sh", "-c", search, pod_uid.replace("-", "_")).split()
        return found.replace("cgroup", "ns/net")

    def reboot(self) -> None:
        earlier = self.call("boot_id")
        self.start("systemctl", "reboot")
        self._wait_for_boot(earlier)

    def save_logs(self) -> None:
        """Its journal and its pods' logs, beside the lab's other logs."""
        script = "journalctl --no-pager --lines=5000; tail -n 300 /var/log/pods/*/*/*.log; true"
        (paths.LOGS / f"{self.name}.log").write_text(self.run("sh", "-c", script))

    def close(self) -> None:
        self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()
