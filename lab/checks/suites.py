"""`./dev test`: runs the suites, quickest first, until one fails."""

import argparse
import os
import platform
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from lab import apt, build, cache, images, paths, steps, tools
from lab.cluster import layout, lifecycle, postmortem, state
from lab.images import rootfs

HELP = (
    "unit, integration and zone run under the sanitizers, or with --optimised as they ship. "
    "e2e takes --long, for every test in every mode and a long survival run; --current, to use the "
    "lab that is up instead of starting its own; and --cni reference."
)
_FROM_DEBIAN_13 = (
    *("etcd", "ovsdb-server", "ovsdb-tool", "ovsdb-client", "ovs-vsctl", "ovs-ofctl"),
    *("ovn-northd", "ovn-nbctl", "ovn-sbctl", "ovn-trace"),
)
_PYTEST_FOUND_NOTHING = 5
_PYTEST = ("python3-pytest", "python3-pytest-xdist")
# The tests mostly wait, so there are more processes than a small machine has cores.
_IN_PARALLEL = ("--numprocesses=3", "--dist=loadfile")
_IN_TWO_LABS = ("--numprocesses=2", "--dist=loadfile")
_SHARES_LAB = "parallel and not alone"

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


def _ctest(
    tree: build.Tree, label: str, arguments: Sequence[str], env: Mapping[str, str] | None
) -> Tally:
    with cache.scratch(f"ctest-{os.getpid()}") as folder:
        report = folder / "junit.xml"
        command = ["ctest", "--test-dir", str(tree.folder), "-L", label, "--no-tests=error"]
        command += ["--parallel", str(len(os.sched_getaffinity(0)))]
        command += ["--output-on-failure", "--output-junit", str(report), *arguments]
        return count(report, subprocess.call(command, env=env))


def _pytest(suites: str, arguments: Sequence[str], env: Mapping[str, str] | None = None) -> Tally:
    apt.install("the tests", _PYTEST)
    with cache.scratch(f"report-{os.getpid()}") as folder:
        report = folder / "junit.xml"
        # As `testpaths`, the folders give way to any files that the arguments name.
        command = [
            sys.executable,
            "-m",
            "pytest",
            "-o",
            "testpaths=" + " ".join(f"tests/{s}" for s in suites.split()),
        ]
        # After a few failures, the rest are mostly the same fault with a deadline each.
        command += [f"--junitxml={report}", "--maxfail=5", *arguments]
        status = subprocess.call(command, env=env, cwd=paths.CHECKOUT)
        return count(report, 0 if status == _PYTEST_FOUND_NOTHING else status)


def _both_runners(
    tree: build.Tree,
    label: str,
    python_suites: str,
    arguments: list[str],
    env: Mapping[str, str] | None = None,
) -> Tally:
    """Arguments choose tests, so they go to one runner: pytest with its -k, otherwise ctest."""
    if "-k" in arguments:
        return _pytest(python_suites, arguments, env)
    if arguments:
        return _ctest(tree, label, arguments, env)
    compiled = steps.Background(partial(_ctest, tree, label, arguments, env))
    in_parallel = _IN_PARALLEL if label == "integration" else ()
    return _pytest(python_suites, in_parallel, env) + compiled.result()


def _choose_tree(arguments: list[str]) -> tuple[build.Tree, list[str]]:
    rest = [word for word in arguments if word != "--optimised"]
    return build.SANITIZED if rest == arguments else build.SHIPPED, rest


def _unit(arguments: list[str]) -> Tally:
    tree, arguments = _choose_tree(arguments)
    build.build(tree=tree)
    return _both_runners(tree, "unit", "lab docs", arguments)


def _integration(arguments: list[str]) -> Tally:
    if os.geteuid() != 0:
        raise CannotRun("making the Debian 13 root with its servers needs root")
    tree, arguments = _choose_tree(arguments)
    servers = partial(tools.need, "kube-apiserver", "kubectl", "helm")
    shipped = partial(build.build, *build.PROGRAMS, "verdicts")  # for the packages and the oracle
    steps.parallel(partial(build.build, tree=tree), shipped, rootfs.host, servers)
    root = rootfs.host()
    environment = {
        **os.environ,
        "PATH": f"{rootfs.wrappers(root, _FROM_DEBIAN_13)}:{tools.BIN}:{os.environ['PATH']}",
        "OVENBIRD_TEST_ROOT": str(root),
        "OVENBIRD_BUILD": str(tree.folder),
    }
    return _both_runners(tree, "integration", "integration", arguments, environment)


def _require_namespaces() -> None:
    if os.geteuid() != 0:
        raise CannotRun("the lab needs root")
    trial = ["unshare", "--net", "--mount", "--pid", "--cgroup", "--fork", "true"]
    if refusal := subprocess.run(trial, capture_output=True, text=True).stderr.strip():
        raise CannotRun(f"the lab needs namespaces, which this machine refuses ({refusal})")


def _zone(arguments: list[str]) -> Tally:
    _require_namespaces()
    tree, arguments = _choose_tree(arguments)
    build.build(*build.PROGRAMS, tree=tree)
    lifecycle.down()
    environment = {**os.environ, "OVENBIRD_BUILD": str(tree.folder)}
    return _pytest("zone", ["-v", *(arguments or _IN_TWO_LABS)], environment)


def _labs(cni: str, *, long: bool) -> list[tuple[layout.Options, str]]:
    """Each with the markers of the tests that run on it."""
    lab = partial(layout.Options, cni=cni)
    if not long:
        labs = [
            (lab(ip_family="dual"), ""),
            (lab(ip_family="ipv6"), "smoke"),
            (lab(gateway_mode="shared"), "smoke"),
        ]
    else:
        labs = [
            (lab(ip_family="dual"), ""),
            (lab(ip_family="dual", gateway_mode="shared"), "gateway or not once"),
            (lab(ip_family="dual", gateway_mode="local"), "gateway or not once"),
            (lab(ip_family="ipv6"), "smoke"),
            (lab(ip_family="ipv6", gateway_mode="shared"), "smoke"),
            (lab(managed_hosts=True), ""),
            (lab(openstack=True), "openstack"),
            # The operators without Ovenbird's pod network, and on the other family.
            (lab(openstack=True, cni="reference", ip_family="ipv6"), "openstack and smoke"),
            *([(layout.RELEASE, "")] if cni == "ovenbird" else []),
        ]
    # The reference network has no gateway modes.
    return [each for each in labs if cni != "reference" or each[0].gateway_mode == "routed"]


def _on_lab(markers: str, arguments: list[str]) -> Tally:
    """First, side by side, the tests that can share the lab, and then the others one by one."""
    chosen = f"({markers}) and " if markers else ""
    tally = _pytest("e2e", ["-v", *_IN_PARALLEL, "-m", chosen + _SHARES_LAB, *arguments])
    if not tally["failed"]:
        tally += _pytest("e2e", ["-v", "-m", f"{chosen}not ({_SHARES_LAB})", *arguments])
    return tally


def _e2e(arguments: list[str]) -> Tally:
    parser = argparse.ArgumentParser(prog="./dev test e2e", add_help=False, allow_abbrev=False)
    parser.add_argument("--current", action="store_true")
    parser.add_argument("--cni", choices=("ovenbird", "reference"), default="ovenbird")
    args, for_pytest = parser.parse_known_args(arguments)
    _require_namespaces()
    if args.current:
        state.require()
        return _pytest("e2e", ["-v", *for_pytest])

    tally = Tally()
    for options, markers in _labs(args.cni, long="--long" in for_pytest):
        try:
            lifecycle.up(options)
        except steps.Failure:
            postmortem.keep()
            raise
        tally += _on_lab(markers, for_pytest)
        if tally["failed"]:
            postmortem.keep()
            steps.say("The lab stays up for a look; ./dev test e2e --current runs on it again.")
            return tally
    lifecycle.down()
    return tally


def _kernel(arguments: list[str]) -> Tally:
    if os.geteuid() != 0 or platform.machine() != "x86_64":
        raise CannotRun("its virtual machines need root on amd64")
    return _pytest("kernel", ["-v", *arguments])


def _images(arguments: list[str]) -> Tally:
    _require_namespaces()
    return _pytest("images", ["-v", *arguments])


SUITES = {
    "unit": _unit,
    "integration": _integration,
    "zone": _zone,
    "e2e": _e2e,
    "kernel": _kernel,
    "images": _images,
}
_BY_DEFAULT = ("unit", "integration", "zone", "e2e")


def _summary(tally: Tally) -> str:
    return ", ".join(f"{tally[outcome]} {outcome}" for outcome in ("passed", "failed", "skipped"))


def _prepare() -> None:
    """All that keeps the processor busy, so that none of it runs beside a test with a deadline."""
    steps.parallel(
        partial(build.build, tree=build.SANITIZED),
        images.ovenbird,
        rootfs.host,
        rootfs.browser,
        partial(tools.need, *tools.FOR_LAB),
    )


def run(suite: str | None, arguments: list[str]) -> bool:
    total, lines = Tally(), []
    if not suite and os.geteuid() == 0:
        _prepare()
    for name in [suite] if suite else _BY_DEFAULT:
        started = time.monotonic()
        try:
            tally = SUITES[name](arguments if suite or name == "e2e" else [])
            outcome = _summary(tally) if tally else "no test was selected"
            lines.append(f"{name}: {outcome}, in {time.monotonic() - started:.0f} s")
        except CannotRun as reason:
            tally = Tally(["failed" if build.in_ci() else "skipped"])
            lines.append(f"{name}: skipped, because {reason}")
        except steps.Failure as error:
            steps.say(f"dev: {error}")
            tally = Tally(["failed"])
            lines.append(f"{name}: {str(error).splitlines()[0]}")
        total += tally or Tally(["failed"])
        if total["failed"]:
            break
    print("", *lines, _summary(total), sep="\n")
    return not total["failed"]
