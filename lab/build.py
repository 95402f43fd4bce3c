"""The C++ builds."""

import os
import platform
from dataclasses import dataclass, replace
from pathlib import Path

from lab import apt, cache, paths, steps

PROGRAMS = ("ovenbird", "ovenbird-cni", "ovenbird-member")


@dataclass(frozen=True)
class Tree:
    folder: Path
    step: str
    settings: tuple[str, ...]
    packages: tuple[str, ...] = ()
    checkout: Path = paths.CHECKOUT
    fails_on_warnings: bool = True  # in CI
    programs: tuple[str, ...] = PROGRAMS

    @property
    def source(self) -> Path:
        """A link to the checkout. Seen from the tree, every checkout's files have the same paths,
        so that they share the compiler's cache."""
        return self.folder / "source"


def _sanitized(name: str, optimisation: str, *settings: str) -> Tree:
    flags = f"CMAKE_CXX_FLAGS_DEBUG={optimisation} -g1"
    settings = ("CMAKE_BUILD_TYPE=Debug", flags, "OVENBIRD_SANITIZE=ON", *settings)
    folder = paths.BUILD.with_name(f"{paths.BUILD.name}-{name}")
    return Tree(folder, f"Build ({name})", settings)


SHIPPED = Tree(paths.BUILD, "Build", ("CMAKE_BUILD_TYPE=RelWithDebInfo",))
SANITIZED = _sanitized("sanitized", "-O0")
FUZZING = replace(
    _sanitized("fuzzing", "-O1", "OVENBIRD_FUZZ=ON", "CMAKE_CXX_COMPILER=clang++-19"),
    packages=("clang-19", "libclang-rt-19-dev", "llvm-19"),
    fails_on_warnings=False,
)


def in_ci() -> bool:
    return os.environ.get("CI") == "true"


def _packages() -> list[str]:
    # Debian 12's default Boost is 1.74, which has no JSON library.
    bookworm = platform.freedesktop_os_release().get("VERSION_CODENAME") == "bookworm"
    boost = "1.81" if bookworm else ""
    return [
        *("g++", "cmake", "ninja-build", "pkg-config", "ccache", "file", "dpkg-dev", "openssl"),
        *(f"libboost{boost}-dev", f"libboost-json{boost}-dev", "libsimdjson-dev", "libcli11-dev"),
        *("libspdlog-dev", "libfmt-dev", "prometheus-cpp-dev", "libmnl-dev", "libnftables-dev"),
        *("libyaml-cpp-dev", "libcurl4-openssl-dev", "libssl-dev", "zlib1g-dev"),
        *("libgtest-dev", "libgmock-dev", "librapidcheck-dev"),
    ]


def _environment(tree: Tree) -> dict[str, str]:
    return {
        **os.environ,
        "CCACHE_DIR": str(paths.CACHE / "ccache"),
        "CCACHE_BASEDIR": str(tree.folder),
        "CCACHE_NOHASHDIR": "1",  # or debug information keeps checkouts from sharing results
    }


def configure(tree: Tree = SHIPPED, *, again: bool = False) -> None:
    """Ninja configures again by itself when it has to; `again` is for readers of its output."""
    apt.install("the build", [*_packages(), *tree.packages])
    arguments = [
        *("-G", "Ninja", "-S", str(tree.source), "-B", str(tree.folder)),
        *(f"-D{setting}" for setting in tree.settings),
        f"-DCMAKE_CXX_FLAGS=-fmacro-prefix-map={tree.source}/=",
        "-DCMAKE_INSTALL_PREFIX=/usr",
        "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
        "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache",
        "-DOVENBIRD_INTEGRATION_TESTS=ON",
        f"-DOVENBIRD_WERROR={'ON' if in_ci() and tree.fails_on_warnings else 'OFF'}",
    ]
    stamp = tree.folder / "configured-with"
    with cache.lock(tree.folder.name):
        if again or not stamp.exists() or stamp.read_text() != cache.key(*arguments):
            with steps.step("Configure the build"):
                stamp.unlink(missing_ok=True)
                if not tree.source.is_symlink():
                    cache.remove(tree.folder)
                    tree.folder.mkdir()
                    tree.source.symlink_to(tree.checkout)
                steps.run("cmake", *arguments, env=_environment(tree))
                cache.write(stamp, cache.key(*arguments))


def build(*targets: str, tree: Tree = SHIPPED) -> None:
    """Builds these targets, or all of them."""
    configure(tree)
    jobs = str(len(os.sched_getaffinity(0)))
    with cache.lock(tree.folder.name), steps.step(tree.step):
        steps.run("ninja", "-C", tree.folder, "-j", jobs, *targets, env=_environment(tree))
