"""Container images without a container engine: layers as tar files, sent as OCI archives."""

import hashlib
import io
import json
import tarfile
from collections.abc import Callable, Container
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from lab import cache, steps, tools

_MEDIA = "application/vnd.oci.image"
_PATH = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass(frozen=True)
class Layer:
    """A folder that holds layer.tar and its digest."""

    folder: Path

    @property
    def tar(self) -> Path:
        return self.folder / "layer.tar"

    @property
    def digest(self) -> str:
        return (self.folder / "digest").read_text()


@dataclass(frozen=True)
class Image:
    repository: str
    tag: str
    layers: tuple[Layer, ...]
    entrypoint: tuple[str, ...] = ()
    command: tuple[str, ...] = ()
    environment: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.repository}:{self.tag}"


def pack(tree: Path, folder: Path, *, keep_times: bool = False) -> Layer:
    """The same files always give the same digest, whenever they were written.

    Python takes its compiled files for stale, though, unless the sources keep their times.
    """
    layer = Layer(folder)
    steps.output(
        *("tar", "-C", tree, "-cf", layer.tar, "--sort=name", "--numeric-owner"),
        *([] if keep_times else ["--mtime=@1"]),
        *("--exclude=./dev/*", "."),
    )
    with layer.tar.open("rb") as file:
        (folder / "digest").write_text("sha256:" + hashlib.file_digest(file, "sha256").hexdigest())
    return layer


def cached_layer(
    name: str, fill_tree: Callable[[Path], Path], *, keep_times: bool = False
) -> Layer:
    """`fill_tree` gets an empty folder, and returns the tree to pack: that one or another."""

    def fill(folder: Path) -> None:
        with cache.scratch(f"tree-{name}") as tree:
            pack(fill_tree(tree), folder, keep_times=keep_times)

    return Layer(cache.entry(f"layer-{name}", fill))


def write_archive(image: Image, stream: IO[bytes], held: Container[str]) -> None:
    """Leaves out the layers whose digests the reader holds, which makes a new binary cheap."""
    with tarfile.open(fileobj=stream, mode="w|", bufsize=1 << 16) as archive:

        def add(name: str, content: bytes) -> None:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))

        def add_blob(kind: str, document: object) -> dict[str, object]:
            content = json.dumps(document).encode()
            digest = hashlib.sha256(content).hexdigest()
            add(f"blobs/sha256/{digest}", content)
            return _descriptor(f"{kind}.v1+json", f"sha256:{digest}", len(content))

        for layer in image.layers:
            if layer.digest not in held:
                archive.add(layer.tar, "blobs/" + layer.digest.replace(":", "/"))
        config = {
            "architecture": tools.ARCH,
            "os": "linux",
            "config": {
                "Env": [_PATH, *image.environment],
                "Entrypoint": image.entrypoint,
                "Cmd": image.command,
            },
            "rootfs": {"type": "layers", "diff_ids": [layer.digest for layer in image.layers]},
        }
        manifest = {
            "schemaVersion": 2,
            "mediaType": f"{_MEDIA}.manifest.v1+json",
            "config": add_blob("config", config),
            "layers": [
                _descriptor("layer.v1.tar", layer.digest, layer.tar.stat().st_size)
                for layer in image.layers
            ],
        }
        named = add_blob("manifest", manifest)
        named["annotations"] = {"io.containerd.image.name": image.name}
        add("index.json", json.dumps({"schemaVersion": 2, "manifests": [named]}).encode())
        add("oci-layout", b'{"imageLayoutVersion": "1.0.0"}')


def _descriptor(kind: str, digest: str, size: int) -> dict[str, object]:
    return {"mediaType": f"{_MEDIA}.{kind}", "digest": digest, "size": size}
