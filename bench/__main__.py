"""`./dev bench`: runs the measurements, and prints their results."""

import argparse
import contextlib
import dataclasses
import json
import sys
from collections.abc import Callable

from bench import (
    api_server,
    failover,
    flows,
    kernel,
    limits,
    networks,
    neutron_pods,
    operator,
    policies,
    preview,
    restart,
    size,
    tracing,
    workload,
)
from lab import release, steps
from lab.cluster import layout, lifecycle, state

# Each has a measurement, and says whether its lab has OpenStack. With None it makes its own.
PARTS: dict[str, tuple[Callable[[], dict[str, object]], bool | None]] = {
    "trace": (tracing.run, False),
    "failover": (failover.run, False),
    "restart": (restart.run, False),
    "limits": (limits.run, None),
    "policies": (policies.run, None),
    "networks": (networks.run, None),
    "flows": (flows.run, None),
    "preview": (preview.run, None),
    "api": (api_server.run, None),
    "kernel": (kernel.run, None),
    "operator": (operator.run, True),
    "neutron-pods": (neutron_pods.run, True),
}


def _options() -> layout.Options:
    """Those of the lab that is up, if it will do."""
    with contextlib.suppress(steps.Failure):
        options = state.require().options
        if options.cni == "ovenbird" and options.nodes >= 2 and not options.release:
            return options
    return layout.Options()


def _print(results: dict[str, object], other: dict[str, float], commit: str) -> None:
    print(f"\n{'':34} {'this':>10} {commit:>10} {'ratio':>6}" if other else "")
    for name, value in results.items():
        line = f"{name:34} {value!s:>10}"
        if name in other:
            line += f" {other[name]:>10}"
            if other[name] and isinstance(value, int | float):
                line += f" {value / other[name]:6.2f}"
        print(line)


def _run(words: list[str]) -> bool:
    parser = argparse.ArgumentParser(prog="./dev bench", description="Measures speed and memory.")
    parser.add_argument(
        "--size", choices=workload.SIZES, help="measure a node in a cluster of that size"
    )
    parser.add_argument("--against", metavar="COMMIT", help="with --size: measure that commit too")
    parser.add_argument("--only", choices=PARTS, help="just this part")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    args = parser.parse_args(words)
    if args.against and not args.size:
        parser.error("--against needs --size")
    commit = release.resolve(args.against) if args.against else ""
    results: dict[str, object] = {}
    with contextlib.redirect_stdout(sys.stderr):
        other = size.run(args.size, release.tree(commit)) if commit else {}
        if args.size:
            results |= {"size": args.size, **size.run(args.size)}
        for name in [args.only] if args.only else [] if args.size else PARTS:
            measure, openstack = PARTS[name]
            if openstack is not None:
                lifecycle.up(dataclasses.replace(_options(), openstack=openstack))
            results |= measure()
    if args.json:
        if commit:
            results["against"] = dict[str, object](other, commit=commit)
        print(json.dumps(results, indent=2))
    else:
        _print(results, other, commit)
    return True


if __name__ == "__main__":
    steps.main(_run)
