"""Debian 13 root file systems: for the lab's hosts, and as the bases of images."""

import shlex
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from lab import apt, cache, paths, steps

PACKAGES = ("mmdebstrap", "debian-archive-keyring", "gpg")
LIBRARIES = f"usr/lib/{sysconfig.get_config_var('MULTIARCH')}"

NEUTRON_RECIPE = paths.CHECKOUT / "images/neutron"

_SUITE = "trixie"
_HOST_PACKAGES = (
    *("catatonit", "containerd", "containernetworking-plugins", "etcd-server", "runc"),
    *("busybox-static", "ca-certificates", "kmod", "mount", "procps", "util-linux"),
    *("conntrack", "curl", "ethtool", "iproute2", "iptables", "iputils-ping", "nftables"),
    *("tcpdump", "openvswitch-switch", "ovn-central"),
)
_MANAGED_PACKAGES = (
    *("dbus", "dnsmasq-base", "firewalld", "keepalived", "network-manager", "systemd"),
    *("systemd-resolved", "ufw"),
)
# Hosts get Open vSwitch for its client tools. They must not all start with one system id.
_HOST_HOOK = """cd "$1"
rm -rf etc/openvswitch var/lib/openvswitch var/lib/ovn etc/cni/net.d
mkdir -p opt/cni/bin etc/cni/net.d usr/lib/modules
cp -a usr/lib/cni/. opt/cni/bin/"""
_INSTALL_ON_OVERLAY = """upper=$2 root=$3/root
mkdir "$3/work" "$root"
mount -t overlay overlay -o "lowerdir=$1,upperdir=$upper,workdir=$3/work" "$root"
shift 3
mount -t proc proc "$root/proc"
for file in /dev/null /dev/urandom /etc/resolv.conf /etc/hosts; do
  touch "$root$file" && mount --bind "$file" "$root$file"
done
printf '#!/bin/sh\\nexit 101\\n' >"$root/usr/sbin/policy-rc.d" # no service may start
chmod +x "$root/usr/sbin/policy-rc.d"
inside="chroot $root env -u TMPDIR DEBIAN_FRONTEND=noninteractive"
$inside apt-get update
$inside apt-get install -y --no-install-recommends -o DPkg::Options::=--force-unsafe-io "$@"
umount --recursive "$root"
rm -rf "$upper/var/cache" "$upper/var/lib/apt"
find "$upper" -type c -delete # the marks of deleted files, which a layer spells otherwise"""


def bootstrap(name: str, packages: Sequence[str], hook: str = "true", variant: str = "apt") -> Path:
    def fill(folder: Path) -> None:
        steps.require_root("making a Debian root")
        apt.install("Debian roots", PACKAGES)
        with steps.step(f"Make the {name} root"):
            mirror = apt.debian_mirror()
            steps.run(
                # Its mounts then end with it, however it ends.
                *("unshare", "--mount", "mmdebstrap", "--mode=root", f"--variant={variant}"),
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
    return bootstrap("host", _HOST_PACKAGES, _HOST_HOOK)


def managed_host() -> Path:
    """The layers of a host that has what lab/cluster/host/managed.sh runs."""
    return Path(f"{additions('managed', host(), _MANAGED_PACKAGES)}:{host()}")


def _listed(folder: Path) -> list[str]:
    lines = (folder / "packages.txt").read_text().splitlines()
    return [word for line in lines for word in line.split("#")[0].split()]


def image_base() -> Path:
    return bootstrap("image", _listed(paths.CHECKOUT / "images"))


def neutron() -> Path:
    script = shlex.quote((NEUTRON_RECIPE / "finish").read_text())
    hook = f'chroot "$1" env -u APT_CONFIG -u TMPDIR sh -c {script}'
    return bootstrap("neutron", _listed(NEUTRON_RECIPE), hook)


def browser() -> Path:
    """With Chromium, which not every distribution has as a package."""
    return bootstrap(
        "browser", ["chromium-headless-shell", "fonts-dejavu-core"], variant="essential"
    )


def kernel() -> Path:
    """Debian's kernel and its modules, only unpacked."""
    return bootstrap("kernel", ["linux-image-amd64"], variant="extract")


def additions(name: str, base: Path, packages: Sequence[str]) -> Path:
    """Only the files that installing those packages adds to a root, or changes in it."""

    def fill(folder: Path) -> None:
        with steps.step(f"Make the {name} layer"), cache.scratch(f"overlay-{name}") as work:
            words: list[steps.Word] = [base, folder, work, *packages]
            steps.run("unshare", "--mount", "sh", "-ec", _INSTALL_ON_OVERLAY, "sh", *words)

    return cache.entry(f"root-{name}-{cache.key(base.name, *packages)}", fill)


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
