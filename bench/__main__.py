"""`./dev bench`: runs the measurements, and prints their results."""

import argparse
import contextlib
import dataclasses
import json
import sys
from collections.abc import Callable

from bench import (
    failover,
    flows,
    limits,
    operator,
    policies,
    preview,
    restart,
    tracing,
    workload,
    zone,
)
from lab import steps
from lab.cluster import layout, lifecycle, state

# Each has a measurement, and says whether its lab has OpenStack. With None it makes its own.
PARTS: dict[str, tuple[Callable[[], dict[str, object]], bool | None]] = {
    "trace": (tracing.run, False),
    "failover": (failover.run, False),
    "restart": (restart.run, False),
    "limits": (limits.run, None),
    "policies": (policies.run, None),
    "flows": (flows.run, None),
    "preview": (preview.run, None),
    "operator": (operator.run, True),
}


def _options() -> layout.Options:
    """Those of the lab that is up, if it will do."""
    with contextlib.suppress(steps.Failure):
        options = state.require().options
        if options.cni == "ovenbird" and options.nodes >= 2:
            return options
    return layout.Options()


def _run(words: list[str]) -> bool:
    parser = argparse.ArgumentParser(prog="./dev bench", description="Measures speed and memory.")
    parser.add_argument(
        "--size", choices=workload.SIZES, help="measure a zone in a cluster of that size"
    )
    parser.add_argument("--only", choices=PARTS, help="just this part")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    args = parser.parse_args(words)
    only, size = args.only, args.size
    results: dict[str, object] = {}
    with contextlib.redirect_stdout(sys.stderr):
        if size:
            results |= zone.run(size)
        for name in [only] if only else [] if size else PARTS:
            measure, openstack = PARTS[name]
            if openstack is not None:
                lifecycle.up(dataclasses.replace(_options(), openstack=openstack))
            results |= measure()
    if args.json:
        print(json.dumps(results, indent=2))
    else:
        print("", *(f"{name:28} {value}" for name, value in results.items()), sep="\n")
    return True


if __name__ == "__main__":
    steps.main(_run)
