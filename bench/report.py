"""Runs the measurements, and prints their results."""

import contextlib
import json
import sys

from bench import failover
from lab import cluster, layout, state, steps


def _options() -> layout.Options:
    """Those of the lab that is up, if it will do."""
    with contextlib.suppress(steps.Failure):
        options = state.require().options
        if options.cni == "ovenbird" and options.nodes >= 2:
            return options
    return layout.Options()


def run(*, as_json: bool) -> None:
    with contextlib.redirect_stdout(sys.stderr):
        cluster.up(_options())
        results = failover.run()
    if as_json:
        print(json.dumps(results, indent=2))
    else:
        print("", *(f"{name:28} {value}" for name, value in results.items()), sep="\n")
