"""Builds the Containerfiles with buildah, and runs what comes of them. It asks no registry."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lab import apt, cache, steps
from lab.images import oci, rootfs

# As in Debian's own images, a package starts no service when it is installed.
_BASE_HOOK = """printf '#!/bin/sh\\nexit 101\\n' >"$1/usr/sbin/policy-rc.d"
chmod +x "$1/usr/sbin/policy-rc.d"
"""


class Store:
    """Images in a folder of the cache, apart from any that the machine has."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # A chroot needs no OCI runtime and no cgroups, which a sandbox may not allow.
        self._environment = {**os.environ, "BUILDAH_ISOLATION": "chroot", "TMPDIR": str(folder)}

    def _command(self, *words: steps.Word, sealed: bool = True) -> list[steps.Word]:
        # A chroot alone would let a package's scripts see the machine's processes.
        namespaces = ("--pid", "--kill-child", "--mount-proc", *(["--net"] if sealed else []))
        where = (f"--root={self._folder}/images", f"--runroot={self._folder}/run")
        return ["unshare", *namespaces, "buildah", "--storage-driver=overlay", *where, *words]

    def _buildah(self, *words: steps.Word) -> str:
        return steps.output(*self._command(*words), env=self._environment, timeout=1800)

    def _add_base(self, names: set[str]) -> None:
        """A minimal Debian 13 under those names. Its apt uses the machine's mirror."""
        root = rootfs.bootstrap("base", ["apt"], _BASE_HOOK)
        image = oci.Image("localhost/base", "lab", (oci.cached_layer(root.name, lambda _: root),))
        archive = self._folder / "base.tar"
        with archive.open("wb") as stream:
            oci.write_archive(image, stream, held=())
        self._buildah("tag", self._buildah("pull", "-q", f"oci-archive:{archive}").strip(), *names)

    def build(self, name: str, containerfile: Path, context: Path) -> None:
        self._add_base(set(re.findall(r"^FROM (\S+)", containerfile.read_text(), re.M)))
        with steps.step(f"Build the image {name}"):
            words = ("build", "--pull-never", f"--file={containerfile}", f"--tag={name}", context)
            steps.run(*self._command(*words, sealed=False), env=self._environment)

    def inspect(self, image: str) -> str:
        return self._buildah("inspect", "--type=image", image)

    def run(self, image: str, *command: str) -> str:
        """In a new container with no network, as the image's user and with its environment."""
        container = self._buildah("from", "--pull-never", image).strip()
        try:
            return self._buildah("run", container, "--", *command)
        finally:
            self._buildah("rm", container)


@contextmanager
def store() -> Iterator[Store]:
    steps.require_root("building the images")
    apt.install("the images", ["buildah"])
    with cache.scratch("containers") as folder:
        yield Store(folder)
