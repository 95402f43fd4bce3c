"""Packages from the machine's distribution."""

import os
import subprocess
from collections.abc import Iterable

from lab import cache, steps


def missing(packages: Iterable[str]) -> list[str]:
    wanted = list(packages)
    try:
        listing = subprocess.run(
            ["dpkg-query", "-W", "-f=${Package} ${db:Status-Status}\n", *wanted],
            capture_output=True,
            text=True,
        ).stdout.splitlines()
    except FileNotFoundError:
        raise steps.Failure("./dev needs apt: use Debian 12 or 13, or Ubuntu 24.04") from None
    return [package for package in wanted if f"{package} installed" not in listing]


def _update() -> None:
    try:
        steps.run("apt-get", "update")
    except steps.Failure as error:
        # One broken third-party source fails the update; the install shows whether it mattered.
        steps.note(f"going on although {error}")


def install(purpose: str, packages: Iterable[str]) -> None:
    absent = missing(packages)
    if not absent:
        return
    steps.require_root(f"installing {' '.join(absent)}")
    with cache.lock("apt"), steps.step(f"Install packages for {purpose}"):
        _update()
        steps.run(
            *("apt-get", "install", "-y", "--no-install-recommends"),
            *("-o", "DPkg::Lock::Timeout=600", *absent),
            env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"},
        )


def debian_mirror() -> str | None:
    """The Debian archive that apt is set to use. Ubuntu has none."""

    def configured() -> list[str]:
        query = ("--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian")
        return steps.output("apt-get", "indextargets", *query).split()

    if not configured():  # apt knows a source's origin only once it has its index
        with cache.lock("apt"):
            _update()
    return next((uri for uri in configured() if uri.startswith("http")), None)
