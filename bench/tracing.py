"""How long `ovenbird trace` takes, from its start to its end."""

import statistics
import time

from lab import paths, steps
from lab.cluster import demo, kube

RUNS = 20


def run() -> dict[str, object]:
    """From a pod to a Service whose backend is on another node, so that two agents are asked."""
    words = ("trace", "-n", demo.NAMESPACE, "pod/client", "svc/server")
    command = kube.command(paths.BUILD / "bin/ovenbird", *words)
    seconds = []
    with steps.step(f"Trace {RUNS} times"):
        for _ in range(RUNS):
            started = time.monotonic()
            text = steps.output(*command, env=kube.environment())
            seconds.append(time.monotonic() - started)
            if "GENEVE" not in text or "Delivered" not in text:
                raise steps.Failure(f"the trace has not crossed to the other node:\n{text}")
    return {
        "trace_median_s": round(statistics.median(seconds), 3),
        "trace_slowest_s": round(max(seconds), 3),
    }
