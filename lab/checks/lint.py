"""`./dev lint`: formatters and static checks for every language in the checkout."""

import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from lab import apt, paths, steps, tools
from lab.checks import tidy

_SHELL_SCRIPT = re.compile(rb"#!.*\b(ba|da)?sh\b|# shellcheck shell=")


def _call(*command: steps.Word) -> bool:
    return subprocess.call(command, cwd=paths.CHECKOUT) == 0


def _files() -> list[Path]:
    """Committed and new files, but not ignored ones."""
    apt.install("lint", ["git"])
    listing = steps.output(
        *paths.GIT, "ls-files", "-z", "--cached", "--others", "--exclude-standard"
    )
    return [file for name in listing.split("\0") if (file := paths.CHECKOUT / name).is_file()]


def _clang_format(fix: bool) -> bool:
    apt.install("clang-format", ["clang-format-19"])
    sources = [file for file in _files() if file.suffix in (".cpp", ".hpp", ".h")]
    mode = ["-i"] if fix else ["--dry-run", "--Werror"]
    return not sources or _call("clang-format-19", *mode, *sources)


def _ruff(fix: bool) -> bool:
    tools.need("ruff")
    ruff = tools.BIN / "ruff"
    # Fixes can leave code unformatted, and formatting cures some findings.
    if fix:
        _call(ruff, "check", "--no-cache", "--fix-only", "--quiet")
    formatted = _call(ruff, "format", "--no-cache", "--quiet", *([] if fix else ["--diff"]))
    return _call(ruff, "check", "--no-cache", "--quiet") and formatted


def _mypy(_: bool) -> bool:
    apt.install("mypy", ["python3-mypy"])
    return _call(sys.executable, "-m", "mypy", "--cache-dir", paths.CACHE / "mypy")


def _shellcheck(_: bool) -> bool:
    apt.install("shellcheck", ["shellcheck"])
    scripts = [file for file in _files() if _SHELL_SCRIPT.match(file.read_bytes())]
    return _call("shellcheck", "--external-sources", *scripts)


def _published_crds(fix: bool) -> bool:
    """crds/ holds the chart's templates/*-crd.yaml, rendered."""
    header = "# Generated from the chart by `./dev lint --fix helm`. Do not edit.\n"
    values = "apiServer=https://192.0.2.1,ovnOperator.enabled=true,neutronOperator.enabled=true"
    render = tools.BIN / "helm", "template", paths.CHART, "--set", values, "--show-only"
    folder = paths.CHECKOUT / "crds"
    wanted = {}
    for template in paths.CHART.glob("templates/*-crd.yaml"):
        text = steps.output(*render, f"templates/{template.name}")
        crd = text[text.index("apiVersion:") :].rstrip()
        wanted[folder / template.name.replace("-crd", "")] = f"{header}{crd}\n"
    present = {file: file.read_text() for file in folder.glob("*.yaml")}
    stale = sorted(file for file in wanted | present if wanted.get(file) != present.get(file))
    for file in stale:
        if not fix:
            steps.say(f"crds/{file.name} differs from the chart; run ./dev lint --fix helm")
        elif file in wanted:
            folder.mkdir(exist_ok=True)
            file.write_text(wanted[file])
        else:
            file.unlink()
    return fix or not stale


def _helm(fix: bool) -> bool:
    tools.need("helm")
    linted = _call(tools.BIN / "helm", "lint", "--quiet", "--strict", paths.CHART)
    target = paths.TARGET_CHART, "--set", "namespaces={openstack}"
    linted = _call(tools.BIN / "helm", "lint", "--quiet", "--strict", *target) and linted
    return _published_crds(fix) and linted


def _clang_tidy(_: bool) -> bool:
    apt.install("clang-tidy", [tidy.PROGRAM])
    return tidy.run()


CHECKS: dict[str, Callable[[bool], bool]] = {
    "clang-format": _clang_format,
    "ruff": _ruff,
    "shellcheck": _shellcheck,
    "helm": _helm,
    "mypy": _mypy,
    "clang-tidy": _clang_tidy,
}


def run(names: list[str], *, fix: bool) -> bool:
    if unknown := [name for name in names if name not in CHECKS]:
        raise steps.Failure(f"there is no check {unknown[0]}; choose from {', '.join(CHECKS)}")
    failed = []
    for name in names or CHECKS:
        steps.say(f"  ... {name}")
        try:
            passed = CHECKS[name](fix)
        except steps.Failure as error:
            steps.say(f"dev: {error}")
            passed = False
        if not passed:
            failed.append(name)
    print(f"lint failed: {', '.join(failed)}" if failed else "lint passed")
    return not failed
