"""The C++ build."""

import os
import platform

from lab import apt, cache, paths, steps

PROGRAMS = ("ovenbird", "ovenbird-cni")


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


def _environment() -> dict[str, str]:
    return {
        **os.environ,
        "CCACHE_DIR": str(paths.CACHE / "ccache"),
        "CCACHE_BASEDIR": str(paths.CHECKOUT),
        "CCACHE_NOHASHDIR": "1",  # or debug information keeps checkouts from sharing results
    }


def configure(*, again: bool = False) -> None:
    """Ninja configures again by itself when it has to; `again` is for readers of its output."""
    apt.install("the build", _packages())
    arguments = [
        *("-G", "Ninja", "-S", str(paths.CHECKOUT), "-B", str(paths.BUILD)),
        "-DCMAKE_BUILD_TYPE=RelWithDebInfo",
        "-DCMAKE_INSTALL_PREFIX=/usr",
        "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
        "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache",
        "-DOVENBIRD_INTEGRATION_TESTS=ON",
        f"-DOVENBIRD_WERROR={'ON' if in_ci() else 'OFF'}",
    ]
    stamp = paths.BUILD / "configured-with"
    with cache.lock(paths.BUILD.name):
        if again or not stamp.exists() or stamp.read_text() != cache.key(*arguments):
            with steps.step("Configure the build"):
                stamp.unlink(missing_ok=True)
                steps.run("cmake", *arguments, env=_environment())
                cache.write(stamp, cache.key(*arguments))


def build(*targets: str) -> None:
    """Builds these targets, or all of them."""
    configure()
    jobs = str(len(os.sched_getaffinity(0)))
    with cache.lock(paths.BUILD.name), steps.step("Build"):
        steps.run("ninja", "-C", paths.BUILD, "-j", jobs, *targets, env=_environment())
