"""Programs that Debian does not package: from conda-forge, else PATH, else their makers."""

import hashlib
import os
import platform
import shutil
import tarfile
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from lab import apt, cache, paths, steps

KUBERNETES = "1.34.3"
HELM = "4.2.0"
COREDNS = "1.8.4"
RUFF = "0.16.9"
SEAWEEDFS = "4.18"

ARCH = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
BIN = paths.CACHE / f"tools-{cache.key(KUBERNETES, HELM, COREDNS, RUFF, SEAWEEDFS)}"


@dataclass(frozen=True)
class Source:
    conda_package: str
    url: str
    checksum_suffix: str = ".sha256"


def _kubernetes(package: str, *programs: str) -> dict[str, Source]:
    release = f"https://dl.k8s.io/release/v{KUBERNETES}/bin/linux/{ARCH}"
    return {name: Source(f"{package}={KUBERNETES}", f"{release}/{name}") for name in programs}


_SOURCES = {
    **_kubernetes("kubernetes-client", "kubectl"),
    **_kubernetes("kubernetes-node", "kubeadm", "kubelet", "kube-proxy"),
    **_kubernetes(
        "kubernetes-server", "kube-apiserver", "kube-controller-manager", "kube-scheduler"
    ),
    "helm": Source(
        f"kubernetes-helm={HELM}",
        f"https://get.helm.sh/helm-v{HELM}-linux-{ARCH}.tar.gz",
        ".sha256sum",
    ),
    "coredns": Source(
        f"coredns={COREDNS}",
        "https://github.com/coredns/coredns/releases/download/"
        f"v{COREDNS}/coredns_{COREDNS}_linux_{ARCH}.tgz",
    ),
    "weed": Source(
        f"seaweedfs={SEAWEEDFS}",
        f"https://github.com/seaweedfs/seaweedfs/releases/download/{SEAWEEDFS}/linux_{ARCH}.tar.gz",
        ".md5",
    ),
    "ruff": Source(
        f"ruff={RUFF}",
        "https://github.com/astral-sh/ruff/releases/download/"
        f"{RUFF}/ruff-{platform.machine()}-unknown-linux-gnu.tar.gz",
    ),
}
FOR_LAB = tuple(name for name in _SOURCES if name not in ("ruff", "weed"))


def download(source: Source, target: Path) -> None:
    """Fetches the program `target.name`, and checks it against the sum published beside it."""

    def get(url: str) -> bytes:
        steps.note(f"fetching {url}")
        with urllib.request.urlopen(url, timeout=60) as response:
            return bytes(response.read())

    content = get(source.url)
    published = get(source.url + source.checksum_suffix).decode().split()[:1]
    algorithm = "md5" if source.checksum_suffix == ".md5" else "sha256"
    if [hashlib.new(algorithm, content).hexdigest()] != published:
        raise steps.Failure(f"{source.url} does not match its published checksum")
    target.write_bytes(content)
    if source.url.endswith("gz"):
        with tarfile.open(target) as archive:
            member = next((m for m in archive if Path(m.name).name == target.name), None)
            file = archive.extractfile(member) if member else None
            if file is None:
                raise steps.Failure(f"{source.url} holds no program {target.name}")
            content = file.read()
        target.write_bytes(content)


def _from_conda(conda: str, programs: list[str], work: Path) -> Path:
    packages = sorted({_SOURCES[name].conda_package for name in programs})
    # The programs need only the C library, so they run outside the environment too.
    steps.run(
        *(conda, "create", "-y", "--no-deps", "-p", work / "env"),
        *("--override-channels", "-c", "conda-forge", *packages),
        env={**os.environ, "CONDA_PKGS_DIRS": str(work / "packages")},
    )
    return work / "env/bin"


def _from_path_or_makers(programs: list[str], work: Path) -> Path:
    for name in programs:
        if found := shutil.which(name):
            steps.note(f"using {found}")
            shutil.copy(found, work / name)
        else:
            apt.install("downloads", ["ca-certificates"])
            download(_SOURCES[name], work / name)
    return work


def need(*programs: str) -> None:
    """Puts these programs in BIN."""

    def absent() -> list[str]:
        return [name for name in programs if not (BIN / name).exists()]

    if not absent():
        return
    with cache.scratch("tools") as work:
        if not (wanted := absent()):
            return
        with steps.step("Fetch tools"):
            conda = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
            got = _from_conda(conda, wanted, work) if conda else _from_path_or_makers(wanted, work)
            BIN.mkdir(exist_ok=True)
            for name in wanted:
                (got / name).chmod(0o755)
                (got / name).resolve().rename(BIN / name)
