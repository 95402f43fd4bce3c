"""Runs the measurements, and prints their results."""

import contextlib
import dataclasses
import json
import sys
from collections.abc import Callable

from bench import failover, limits, operator, restart, tracing, zone
from lab import cluster, layout, state, steps

# Each has a measurement, and says whether its lab has OpenStack. With None it makes its own.
PARTS: dict[str, tuple[Callable[[], dict[str, object]], bool | None]] = {
    "trace": (tracing.run, False),
    "failover": (failover.run, False),
    "restart": (restart.run, False),
    "limits": (limits.run, None),
    "operator": (operator.run, True),
}


def _options() -> layout.Options:
    """Those of the lab that is up, if it will do."""
    with contextlib.suppress(steps.Failure):
        options = state.require().options
        if options.cni == "ovenbird" and options.nodes >= 2:
            return options
    return layout.Options()


def run(only: str | None, size: str | None, *, as_json: bool) -> None:
    results: dict[str, object] = {}
    with contextlib.redirect_stdout(sys.stderr):
        if size:
            results |= zone.run(size)
        for name in [only] if only else [] if size else PARTS:
            measure, openstack = PARTS[name]
            if openstack is not None:
                cluster.up(dataclasses.replace(_options(), openstack=openstack))
            results |= measure()
    if as_json:
        print(json.dumps(results, indent=2))
    else:
        print("", *(f"{name:28} {value}" for name, value in results.items()), sep="\n")
