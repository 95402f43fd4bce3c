"""The images that the lab's nodes hold."""

import os
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from lab import build, cache, paths, steps, tools
from lab.cluster import hosts
from lab.images import oci, rootfs

BUSYBOX = "localhost/busybox:lab"
NEUTRON = "localhost/neutron"
_SERVICES = (
    *("mariadb-server-core", "mariadb-client-core", "memcached"),
    *("python3-keystone", "python3-openstackclient"),
)


def _single_program(name: str, program: Path, version: str, *arguments: str) -> oci.Image:
    def fill(tree: Path) -> Path:
        shutil.copy(program, tree / name)
        return tree

    layer = oci.cached_layer(f"{name}-{version}", fill)
    return oci.Image(f"localhost/{name}", "lab", (layer,), (f"/{name}", *arguments))


def _busybox(root: Path) -> oci.Image:
    def fill(tree: Path) -> Path:
        for folder in ("bin", "etc", "root", "tmp", "var"):
            (tree / folder).mkdir()
        (tree / "tmp").chmod(0o1777)
        (tree / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\n")
        (tree / "etc/group").write_text("root:x:0:\n")
        shutil.copy(root / "usr/bin/busybox", tree / "bin")
        for applet in set(steps.output(tree / "bin/busybox", "--list").split()) - {"busybox"}:
            (tree / "bin" / applet).symlink_to("busybox")
        return tree

    layer = oci.cached_layer(f"busybox-{root.name}", fill)
    return oci.Image("localhost/busybox", "lab", (layer,), command=("sh",))


def for_cluster(root: Path) -> list[oci.Image]:
    return [
        _single_program("pause", root / "usr/bin/catatonit", root.name, "-P"),
        _single_program("coredns", tools.BIN / "coredns", tools.BIN.name),
        _busybox(root),
    ]


def _add_missing_libraries(program: Path, tree: Path, base: Path) -> None:
    """A program built on another release asks for sonames that Debian 13 may not have.

    The walk stops at each library that the base has, since that one brings its own dependencies.
    """
    needed = re.findall(r"\(NEEDED\).*\[(.+)\]", steps.output("readelf", "-d", program))
    for soname in needed:
        if any(os.path.lexists(root / rootfs.LIBRARIES / soname) for root in (base, tree)):
            continue
        found = re.search(rf"\s{re.escape(soname)} => (/\S+)", steps.output("ldd", program))
        if not found:
            raise steps.Failure(f"{program.name} needs {soname}, which this machine lacks")
        (tree / rootfs.LIBRARIES).mkdir(parents=True, exist_ok=True)
        shutil.copy(found[1], tree / rootfs.LIBRARIES / soname)
        _add_missing_libraries(Path(found[1]), tree, base)


def _base_layer() -> oci.Layer:
    base = rootfs.image_base()
    return oci.cached_layer(base.name, lambda _: base)


def ovn() -> oci.Image:
    """Ovenbird's image without Ovenbird, so that a change of code restarts no database."""
    layer = _base_layer()
    return oci.Image("localhost/ovn", cache.key(layer.digest), (layer,))


def for_openstack() -> list[oci.Image]:
    """Neutron from its recipe, and on top of it what Neutron needs around it."""
    base = rootfs.neutron()
    added = rootfs.additions("services", base, _SERVICES)
    neutron = oci.cached_layer(base.name, lambda _: base, keep_times=True)
    services = oci.cached_layer(added.name, lambda _: added, keep_times=True)
    recipe = (rootfs.NEUTRON_RECIPE / "Containerfile").read_text()
    environment = tuple(re.findall(r"^ENV (.*)", recipe, re.M)[0].split())
    return [
        ovn(),
        # The later tag is the same Neutron, for trying an upgrade.
        *(
            oci.Image(NEUTRON, tag, (neutron,), environment=environment)
            for tag in ("2025.1", "2025.2")
        ),
        oci.Image(
            "localhost/openstack-services", "lab", (neutron, services), environment=environment
        ),
    ]


def install(tree: Path, *more: Path, built: Path = paths.BUILD) -> None:
    """Puts the product, and more programs, where they run on top of the image's base."""
    steps.run("cmake", "--install", built, "--strip", env={**os.environ, "DESTDIR": str(tree)})
    for program in more:
        shutil.copy(program, tree / "usr/bin")
    for file in sorted(tree.rglob("*")):
        if file.is_file() and file.read_bytes().startswith(b"\x7fELF"):
            _add_missing_libraries(file, tree, rootfs.image_base())


def ovenbird(tree: build.Tree = build.SHIPPED) -> oci.Image:
    """Builds the product and its image, whose tag is a hash of its content."""
    steps.parallel(lambda: build.build(*tree.programs, tree=tree), _base_layer)
    with steps.step("Pack the image"), cache.scratch("install") as files:
        install(files, built=tree.folder)
        folder = tree.folder / "layer"
        folder.mkdir(exist_ok=True)
        layers = (_base_layer(), oci.pack(files, folder))
    return oci.Image("localhost/ovenbird", cache.key(*(layer.digest for layer in layers)), layers)


def load(image: oci.Image, node: str) -> None:
    ctr = hosts.command(node, "ctr", "--namespace", "k8s.io")
    steps.wait_for(f"containerd on {node}", lambda: steps.output(*ctr, "version"))
    if image.name in steps.output(*ctr, "images", "list", "--quiet").split():
        return
    steps.note(f"loading {image.name} into {node}")
    held = steps.output(*ctr, "content", "list", "--quiet").split()
    with subprocess.Popen(
        [*ctr, "images", "import", "-"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as importer:
        assert importer.stdin
        with suppress(BrokenPipeError):  # the importer's own message says more
            oci.write_archive(image, importer.stdin, held)
        message = importer.communicate()[0].decode()
    if importer.returncode != 0:
        raise steps.Failure(f"{node} did not take {image.name}: {message}")
