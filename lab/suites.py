"""`./dev test`: runs the suites, quickest first, and counts their results."""

import argparse
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree

from lab import apt, build, cache, cluster, layout, paths, rootfs, state, steps, tools

E2E_HELP = (
    "e2e also takes --current, to use the lab that is up instead of starting its own, "
    "and --cni reference."
)
_TESTS = paths.CHECKOUT / "tests"
_FROM_DEBIAN_13 = (
    *("etcd", "ovsdb-server", "ovsdb-tool", "ovsdb-client", "ovs-vsctl", "ovs-ofctl"),
    *("ovn-northd", "ovn-nbctl", "ovn-sbctl", "ovn-trace"),
)
_PYTEST_FOUND_NOTHING = 5

Tally = Counter[str]


class CannotRun(Exception):
    """This machine cannot run the suite."""


def count(report: Path, status: int) -> Tally:
    """Reads a JUnit report. A runner that failed without blaming a test counts as one failure."""
    tally = Tally()
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
        marks = {child.tag for child in case}
        if marks & {"failure", "error"}:
            tally["failed"] += 1
        elif "skipped" in marks or case.get("status") == "disabled":
            tally["skipped"] += 1
        else:
            tally["passed"] += 1
    if status != 0 and not tally["failed"]:
        tally["failed"] = 1
    return tally


def _ctest(label: str, arguments: Sequence[str], env: Mapping[str, str] | None = None) -> Tally:
    with cache.scratch(f"report-{os.getpid()}") as folder:
        report = folder / "junit.xml"
        command = ["ctest", "--test-dir", str(paths.BUILD), "-L", label, "--no-tests=error"]
        command += ["--output-on-failure", "--output-junit", str(report), *arguments]
        return count(report, subprocess.call(command, env=env))


def _pytest(suite: str, arguments: Sequence[str], env: Mapping[str, str] | None = None) -> Tally:
    apt.install("the tests", ["python3-pytest"])
    with cache.scratch(f"report-{os.getpid()}") as folder:
        report = folder / "junit.xml"
        # As `testpaths`, the folder gives way to any files that the arguments name.
        command = [sys.executable, "-m", "pytest", "-o", f"testpaths=tests/{suite}"]
        command += [f"--junitxml={report}", *arguments]
        status = subprocess.call(command, env=env, cwd=paths.CHECKOUT)
        return count(report, 0 if status == _PYTEST_FOUND_NOTHING else status)


def _both_runners(
    label: str, python_suite: str, arguments: list[str], env: Mapping[str, str] | None = None
) -> Tally:
    """Arguments choose tests, so they go to one runner: pytest with its -k, otherwise ctest."""
    tally = Tally()
    if "-k" not in arguments:
        tally += _ctest(label, arguments, env)
    if (not arguments or "-k" in arguments) and any((_TESTS / python_suite).glob("test_*.py")):
        tally += _pytest(python_suite, arguments, env)
    return tally


def _unit(arguments: list[str]) -> Tally:
    build.build()
    return _both_runners("unit", "lab", arguments)


def _integration(arguments: list[str]) -> Tally:
    if os.geteuid() != 0:
        raise CannotRun("making the Debian 13 root with its servers needs root")
    steps.parallel(
        build.build, rootfs.host, lambda: tools.need("kube-apiserver", "kubectl", "helm")
    )
    root = rootfs.host()
    environment = {
        **os.environ,
        "PATH": f"{rootfs.wrappers(root, _FROM_DEBIAN_13)}:{tools.BIN}:{os.environ['PATH']}",
        "OVENBIRD_TEST_ROOT": str(root),
        "OVENBIRD_BUILD": str(paths.BUILD),
    }
    return _both_runners("integration", "integration", arguments, environment)


def _e2e(arguments: list[str]) -> Tally:
    parser = argparse.ArgumentParser(prog="./dev test e2e", add_help=False, allow_abbrev=False)
    parser.add_argument("--current", action="store_true")
    parser.add_argument("--cni", choices=("ovenbird", "reference"), default="ovenbird")
    args, for_pytest = parser.parse_known_args(arguments)
    if os.geteuid() != 0:
        raise CannotRun("the lab needs root")
    trial = ["unshare", "--net", "--mount", "--pid", "--cgroup", "--fork", "true"]
    if refusal := subprocess.run(trial, capture_output=True, text=True).stderr.strip():
        raise CannotRun(f"the lab needs namespaces, which this machine refuses ({refusal})")
    if args.current:
        state.require()
        return _pytest("e2e", ["-v", *for_pytest])

    runs = [("dual", "shared", ""), ("dual", "local", "not once"), ("ipv6", "shared", "smoke")]
    tally = Tally()
    for family, mode, markers in runs:
        if args.cni == "reference" and mode == "local":
            continue  # it has no gateway modes
        cluster.up(layout.Options(gateway_mode=mode, ip_family=family, cni=args.cni))
        tally += _pytest("e2e", ["-v", "-m", markers, *for_pytest])
        if tally["failed"] and not build.in_ci():
            steps.say("The lab stays up for a look; ./dev test e2e --current runs on it again.")
            return tally
    cluster.down()
    return tally


SUITES = {"unit": _unit, "integration": _integration, "e2e": _e2e}


def _summary(tally: Tally) -> str:
    return ", ".join(f"{tally[outcome]} {outcome}" for outcome in ("passed", "failed", "skipped"))


def run(suite: str | None, arguments: list[str]) -> bool:
    total, lines = Tally(), []
    for name in [suite] if suite else SUITES:
        try:
            tally = SUITES[name](arguments)
            lines.append(f"{name}: {_summary(tally) if tally else 'no test was selected'}")
        except CannotRun as reason:
            tally = Tally(["failed" if build.in_ci() else "skipped"])
            lines.append(f"{name}: skipped, because {reason}")
        except steps.Failure as error:
            steps.say(f"dev: {error}")
            tally = Tally(["failed"])
            lines.append(f"{name}: {str(error).splitlines()[0]}")
        total += tally or Tally(["failed"])
    print("", *lines, _summary(total), sep="\n")
    return not total["failed"]
