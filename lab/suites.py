"""`./dev test`: runs the suites, quickest first, and counts their results."""

import argparse
import os
import platform
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from lab import apt, build, cache, cluster, images, layout, paths, rootfs, state, steps, tools

HELP = (
    "unit and integration run under ASan and UBSan, or with --optimised on the shipped build. "
    "e2e takes --long, for every test and a long survival run; --current, to use the lab that is "
    "up instead of starting its own; and --cni reference."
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


def _ctest(
    tree: build.Tree, label: str, arguments: Sequence[str], env: Mapping[str, str] | None
) -> Tally:
    with cache.scratch(f"report-{os.getpid()}") as folder:
        report = folder / "junit.xml"
        command = ["ctest", "--test-dir", str(tree.folder), "-L", label, "--no-tests=error"]
        command += ["--parallel", str(len(os.sched_getaffinity(0)))]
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
    tree: build.Tree,
    label: str,
    python_suite: str,
    arguments: list[str],
    env: Mapping[str, str] | None = None,
) -> Tally:
    """Arguments choose tests, so they go to one runner: pytest with its -k, otherwise ctest."""
    tally = Tally()
    if "-k" not in arguments:
        tally += _ctest(tree, label, arguments, env)
    if (not arguments or "-k" in arguments) and any((_TESTS / python_suite).glob("test_*.py")):
        tally += _pytest(python_suite, arguments, env)
    return tally


def _choose_tree(arguments: list[str]) -> tuple[build.Tree, list[str]]:
    rest = [word for word in arguments if word != "--optimised"]
    return build.SANITIZED if rest == arguments else build.SHIPPED, rest


def _unit(arguments: list[str]) -> Tally:
    tree, arguments = _choose_tree(arguments)
    build.build(tree=tree)
    return _both_runners(tree, "unit", "lab", arguments)


def _integration(arguments: list[str]) -> Tally:
    if os.geteuid() != 0:
        raise CannotRun("making the Debian 13 root with its servers needs root")
    tree, arguments = _choose_tree(arguments)
    servers = partial(tools.need, "kube-apiserver", "kubectl", "helm")
    steps.parallel(partial(build.build, tree=tree), rootfs.host, servers)
    root = rootfs.host()
    environment = {
        **os.environ,
        "PATH": f"{rootfs.wrappers(root, _FROM_DEBIAN_13)}:{tools.BIN}:{os.environ['PATH']}",
        "OVENBIRD_TEST_ROOT": str(root),
        "OVENBIRD_BUILD": str(tree.folder),
    }
    return _both_runners(tree, "integration", "integration", arguments, environment)


def _labs(cni: str, *, long: bool) -> list[tuple[layout.Options, str]]:
    """Each with the markers of the tests that run on it."""
    lab = partial(layout.Options, cni=cni)
    labs = [
        (lab(ip_family="dual"), ""),
        (
            lab(ip_family="dual", gateway_mode="local"),
            "not once" if long else "routed and not once",
        ),
        (lab(ip_family="ipv6"), "smoke"),
        (lab(openstack=True), "openstack"),
    ]
    if long:
        # The operators without Ovenbird's pod network, and on the other family.
        labs.append((lab(openstack=True, cni="reference", ip_family="ipv6"), "openstack and smoke"))
    # The reference network has no gateway modes.
    return [each for each in labs if (cni, each[0].gateway_mode) != ("reference", "local")]


def _ahead(work: Callable[[], object]) -> steps.Background[object]:
    """In the processor time that the tests before it leave."""

    def humbly() -> object:
        os.nice(15)  # Linux applies it to this thread and its children
        return work()

    return steps.Background(humbly)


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

    tally = Tally()
    for number, (options, markers) in enumerate(_labs(args.cni, long="--long" in for_pytest)):
        cluster.up(options)
        if number == 0:
            ahead = _ahead(images.for_openstack)
        tally += _pytest("e2e", ["-v", "-m", markers, *for_pytest])
        if tally["failed"] and not build.in_ci():
            steps.say("The lab stays up for a look; ./dev test e2e --current runs on it again.")
            break
    else:
        cluster.down()
    ahead.result()
    return tally


def _kernel(arguments: list[str]) -> Tally:
    if os.geteuid() != 0 or platform.machine() != "x86_64":
        raise CannotRun("its virtual machines need root on amd64")
    return _pytest("kernel", ["-v", *arguments])


SUITES = {"unit": _unit, "integration": _integration, "e2e": _e2e, "kernel": _kernel}
_BY_DEFAULT = ("unit", "integration", "e2e")


def _summary(tally: Tally) -> str:
    return ", ".join(f"{tally[outcome]} {outcome}" for outcome in ("passed", "failed", "skipped"))


def run(suite: str | None, arguments: list[str]) -> bool:
    total, lines = Tally(), []
    for name in [suite] if suite else _BY_DEFAULT:
        if not suite and name == "integration" and os.geteuid() == 0:
            _ahead(images.ovenbird)  # the lab makes it again if this fails
        try:
            tally = SUITES[name](arguments if suite or name == "e2e" else [])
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
