"""Debian 13 root file systems: one for the lab's hosts, one as the base of Ovenbird's image."""

import shlex
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from lab import apt, cache, paths, steps

PACKAGES = ("mmdebstrap", "debian-archive-keyring", "gpg")
LIBRARIES = f"usr/lib/{sysconfig.get_config_var('MULTIARCH')}"

_SUITE = "trixie"
_HOST_PACKAGES = (
    *("catatonit", "containerd", "containernetworking-plugins", "etcd-server", "runc"),
    *("busybox-static", "ca-certificates", "kmod", "mount", "procps", "util-linux"),
    *("conntrack", "curl", "ethtool", "iproute2", "iptables", "iputils-ping", "nftables"),
    *("tcpdump", "openvswitch-switch", "ovn-central"),
)
# Hosts get Open vSwitch for its client tools. They must not all start with one system id.
_HOST_HOOK = """cd "$1"
rm -rf etc/openvswitch var/lib/openvswitch var/lib/ovn etc/cni/net.d
mkdir -p opt/cni/bin etc/cni/net.d usr/lib/modules
cp -a usr/lib/cni/. opt/cni/bin/"""


def _bootstrap(name: str, packages: Sequence[str], hook: str = "true") -> Path:
    def fill(folder: Path) -> None:
        steps.require_root("making a Debian root")
        apt.install("Debian roots", PACKAGES)
        with steps.step(f"Make the {name} root"):
            mirror = apt.debian_mirror()
            steps.run(
                # Its mounts then end with it, however it ends.
                *("unshare", "--mount", "mmdebstrap", "--mode=root", "--variant=apt"),
                "--include=" + ",".join(packages),
                "--dpkgopt=force-unsafe-io",
                *(f"--dpkgopt=path-exclude=/usr/share/{part}/*" for part in ("locale", "info")),
                f"--customize-hook={hook}",
                _SUITE,
                folder,
                *([mirror] if mirror else []),
            )

    return cache.entry(f"root-{name}-{cache.key(_SUITE, hook, *packages)}", fill)


def host() -> Path:
    return _bootstrap("host", _HOST_PACKAGES, _HOST_HOOK)


def image_base() -> Path:
    lines = (paths.CHECKOUT / "images/packages.txt").read_text().splitlines()
    return _bootstrap("image", [word for line in lines for word in line.split("#")[0].split()])


def wrappers(root: Path, programs: Sequence[str]) -> Path:
    """A folder for PATH that runs the root's programs on this machine, with its libraries."""

    def fill(folder: Path) -> None:
        libraries = root / LIBRARIES
        loader = next(libraries.glob("ld-linux*.so*"))
        for name in programs:
            program = _find(root, name)
            words = [loader, "--library-path", libraries, "--argv0", name, program]
            (folder / name).write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
            (folder / name).chmod(0o755)

    return cache.entry(f"wrappers-{cache.key(str(root), *programs)}", fill)


def _find(root: Path, name: str) -> Path:
    # The root's links are absolute, so they have to be followed from inside it.
    script = 'PATH=/usr/sbin:/usr/bin; readlink -e "$(command -v "$1")"'
    return root / steps.output("chroot", root, "/bin/sh", "-c", script, "sh", name).strip("/\n")
