"""What a virtual machine boots from. All of it is made outside the emulator, which is slow."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from lab import cache, images, paths, steps, tools
from lab.cluster import cgroups, hosts
from lab.images import oci, rootfs

PACKAGES = ("e2fsprogs",)
_ROOT_PACKAGES = (
    *("systemd", "systemd-sysv", "udev", "dbus", "python3"),
    *("containerd", "containernetworking-plugins", "crun"),
    *("busybox-static", "kmod", "mount", "procps", "util-linux"),
    *("conntrack", "curl", "ethtool", "iproute2", "iptables", "iputils-ping", "nftables"),
    *("tcpdump", "openvswitch-switch", "ovn-common", "netplan.io", "network-manager"),
)
_EARLY_MODULES = ("virtio_pci", "virtio_blk", "crc32c_generic", "ext4")
_STORE_HOST = "image-store"


def _root() -> Path:
    return rootfs.bootstrap("machine", _ROOT_PACKAGES)


def kernel() -> Path:
    [file] = rootfs.kernel().glob("boot/vmlinuz-*")
    return file


def _format(tree: Path, disk: Path) -> None:
    """A sparse file. It has no journal, since no test cuts a machine's power."""
    options = ("-t", "ext4", "-O", "^has_journal", "-E", "lazy_itable_init=0")
    steps.output("mke2fs", "-q", *options, "-d", tree, disk, "8G", timeout=1800)


def system() -> Path:
    """Debian 13 with its kernel's modules, and Kubernetes as its makers' packages lay it out."""
    script = paths.HOST_SCRIPTS / "guest-install.sh"

    def fill(folder: Path) -> None:
        with steps.step("Make the machines' disk"), cache.scratch("machine-tree") as tree:
            steps.run("cp", "-a", f"{_root()}/.", tree)
            steps.run("cp", "-a", rootfs.kernel() / "usr/lib/modules", tree / "usr/lib")
            for file in rootfs.kernel().glob("boot/config-*"):  # kubeadm reads it
                shutil.copy(file, tree / "boot")
            for program in ("kubeadm", "kubelet"):
                shutil.copy(tools.BIN / program, tree / "usr/bin")
            steps.run("chroot", tree, "sh", "-c", script.read_text())
            _format(tree, folder / "disk")

    name = cache.key(_root().name, rootfs.kernel().name, tools.BIN.name, script)
    return cache.entry(f"disk-{name}", fill) / "disk"


def _early_modules() -> Path:
    """The modules that reach the disk, numbered in the order of their loading."""
    root = rootfs.kernel()
    [modules] = (root / "usr/lib/modules").iterdir()

    def fill(folder: Path) -> None:
        kmod = rootfs.wrappers(rootfs.host(), ("depmod", "modprobe"))
        steps.output(kmod / "depmod", "--basedir", root / "usr", modules.name)
        where = ("--dirname", root / "usr", "--set-version", modules.name)
        plan = steps.output(kmod / "modprobe", *where, "--show-depends", "--all", *_EARLY_MODULES)
        files = dict.fromkeys(line.split()[1] for line in plan.splitlines() if "insmod" in line)
        for number, file in enumerate(files):
            shutil.copy(file, folder / f"{number:02}-{Path(file).name}")

    return cache.entry(f"modules-{cache.key(root.name, *_EARLY_MODULES)}", fill)


def initramfs() -> Path:
    """It also brings the lab's Python package, so that a change there needs no new disk."""
    file = paths.STATE / "initramfs"
    with cache.scratch("initramfs") as tree:
        (tree / "bin").mkdir()
        shutil.copy(rootfs.host() / "usr/bin/busybox", tree / "bin")
        shutil.copy(paths.HOST_SCRIPTS / "guest-init.sh", tree / "init")
        (tree / "init").chmod(0o755)
        shutil.copytree(_early_modules(), tree / "modules")
        shutil.copytree(paths.CHECKOUT / "lab", tree / "lab")
        steps.output(
            "sh", "-c", 'cd "$0" && find . | bin/busybox cpio -o -H newc >"$1"', tree, file
        )
    return file


def image_store(wanted: Sequence[oci.Image]) -> Path:
    """containerd's folder with those images unpacked, by the same containerd on a passing host."""
    disk = paths.STATE / "images.disk"
    hosts.boot(_STORE_HOST, rootfs.host(), "guest-store", lambda: None)
    for image in wanted:
        images.load(image, _STORE_HOST)
    hosts.kill(_STORE_HOST)
    cgroups.remove(_STORE_HOST)
    _format(hosts.logs(_STORE_HOST).with_name("containerd"), disk)
    return disk
