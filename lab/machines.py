"""Nodes that are virtual machines on Debian's own kernel, which has Open vSwitch's datapath.

QEMU runs in the namespace of the lab's switch, and a machine has no link but to that.
"""

import base64
import shlex
import shutil
import socket
from pathlib import Path

from lab import apt, bare, cache, hosts, layout, paths, rootfs, steps, wiring

_EARLY_MODULES = ("virtio_pci", "virtio_net", "9p", "9pnet_virtio", "overlay")
_PATIENCE = 300


def _boot_files() -> Path:
    """A folder with `kernel`, `initramfs` and `modules`."""
    root, init = rootfs.kernel(), paths.HOST_SCRIPTS / "guest-init.sh"
    [modules] = (root / "usr/lib/modules").iterdir()

    def fill(folder: Path) -> None:
        kmod, tree = rootfs.wrappers(rootfs.host(), ("depmod", "modprobe")), folder / "tree"
        steps.output(kmod / "depmod", "--basedir", root / "usr", modules.name)
        where = ("--dirname", root / "usr", "--set-version", modules.name)
        plan = steps.output(kmod / "modprobe", *where, "--show-depends", "--all", *_EARLY_MODULES)
        files = dict.fromkeys(line.split()[1] for line in plan.splitlines() if "insmod" in line)
        for name in ("bin", "modules"):
            (tree / name).mkdir(parents=True)
        for number, file in enumerate(files):
            shutil.copy(file, tree / f"modules/{number:02}-{Path(file).name}")
        shutil.copy(rootfs.host() / "usr/bin/busybox", tree / "bin")
        shutil.copy(init, tree / "init")
        (tree / "init").chmod(0o755)
        pack = 'cd "$0" && find . | bin/busybox cpio -o -H newc >../initramfs'
        steps.output("sh", "-c", pack, tree)
        (folder / "kernel").symlink_to(root / f"boot/vmlinuz-{modules.name}")
        (folder / "modules").symlink_to(modules.parent)

    return cache.entry(f"boot-{cache.key(root.name, init, *_EARLY_MODULES)}", fill)


class Machine:
    def __init__(self, cluster: bare.Cluster, host: layout.Host) -> None:
        """Starts it. Call `finish_booting` before anything else."""
        apt.install("virtual machines", ["qemu-system-x86"])
        self._host, self._options = host, cluster.options
        files, port = _boot_files(), paths.STATE / f"{host.name}.serial"
        wiring.add_taps(host, cluster.options)
        words: list[steps.Word] = [
            *("qemu-system-x86_64", "-accel", "tcg", "-m", "2G", "-nodefaults", "-no-reboot"),
            *("-display", "none", "-serial", "stdio", "-serial", f"unix:{port}"),
            *("-kernel", files / "kernel", "-initrd", files / "initramfs"),
            *("-append", "console=ttyS0 quiet panic=-1 mitigations=off"),
        ]
        shares = {f"layer{number}": layer for number, layer in enumerate(cluster.layers)}
        shares |= {"modules": str((files / "modules").resolve()), "config": str(paths.CONFIG)}
        for tag, folder in shares.items():
            share = f"local,path={folder},mount_tag={tag},security_model=none,readonly=on"
            words += ["-virtfs", share]
        for nic in cluster.options.nics:
            tap = f"tap,id=nic{nic},ifname={host.switch_port(nic)},script=no,downscript=no"
            words += ["-netdev", tap, "-device", f"virtio-net-pci,netdev=nic{nic},romfile="]
        with socket.socket(socket.AF_UNIX) as listener:
            listener.settimeout(60)
            listener.bind(str(port))
            listener.listen()
            cluster.spawn(host.name, *hosts.network_command(layout.SWITCH, *words))
            connection = cluster.enter_context(listener.accept()[0])
        connection.settimeout(_PATIENCE)
        self._shell = cluster.enter_context(connection.makefile("rw"))

    def finish_booting(self) -> None:
        name = self._host.name
        if self._shell.readline().strip() != "ready":
            raise steps.Failure(
                f"{name} has not booted:\n{steps.tail(paths.LOGS / f'{name}.log', 20)}"
            )
        self.run("sysctl", f"kernel.hostname={name}", *wiring.SYSCTLS)
        self.run("ip", "-batch", "-", stdin="\n".join(wiring.settings(self._host, self._options)))
        self.start("bash", "/lab/zone.sh")

    def _run_script(self, script: str) -> str:
        print(base64.b64encode(script.encode()).decode(), file=self._shell, flush=True)
        status, _, encoded = self._shell.readline().partition(" ")
        output = base64.b64decode(encoded).decode(errors="replace")
        if status != "0":
            raise steps.Failure(f"`{script}` ended on {self._host.name} with {status}: {output}")
        return output

    def run(self, *command: str, stdin: str = "") -> str:
        """Its standard error is mixed into its output."""
        return self._run_script(
            shlex.join(command) + (f" <<<{shlex.quote(stdin)}" if stdin else "")
        )

    def start(self, *command: str) -> str:
        """In the background. Returns its pid."""
        return self._run_script(f"{shlex.join(command)} &>>/var/log/started.log & echo $!").strip()
