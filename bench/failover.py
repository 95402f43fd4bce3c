"""How soon an egress IP works again after its holder's power is cut, and whether load moves it."""

import os
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from lab import steps
from lab.cluster import hosts, kube, layout, lifecycle, netns, probe, state

ROUNDS = 10
BUSY_SECONDS = 60

_NAME = "bench-failover"
_ASSIGNABLE = "k8s.ovn.org/egress-assignable"
_OBJECTS = "/apis/k8s.ovn.org/v1/egressips"
_PODS = "/api/v1/namespaces/default/pods"
_PORT = 7080
# Each try is a new TCP connection, so this is also how finely the time is measured.
_TRY_SECONDS = 0.05


class Failover(ExitStack):
    """One address that either of two nodes may hold, and a pod on each that uses it."""

    def __init__(self, options: layout.Options) -> None:
        super().__init__()
        self._options, self._api = options, kube.Api(options)
        self._family = options.families[0]
        self._address = layout.Host(_NAME, 245).address(self._family)
        self._nodes = [worker.name for worker in options.workers[:2]]

    def set_up(self) -> None:
        self.enter_context(closing(probe.Server(hosts.network(layout.EXTERNAL), _NAME, [_PORT])))
        for node in self._nodes:
            path = f"/api/v1/nodes/{node}"
            self.callback(self._api.patch, path, {"metadata": {"labels": {_ASSIGNABLE: None}}})
            self._api.patch(path, {"metadata": {"labels": {_ASSIGNABLE: ""}}})
            container = {
                "name": "main",
                "image": "localhost/busybox:lab",
                "command": ["sleep", "1d"],
            }
            spec = {"nodeName": node, "terminationGracePeriodSeconds": 0, "containers": [container]}
            metadata = {"name": f"{_NAME}-{node}", "labels": {"app": _NAME}}
            self._create(_PODS, {"metadata": metadata, "spec": spec})
        selectors: kube.Object = {
            "namespaceSelector": {},
            "podSelector": {"matchLabels": {"app": _NAME}},
        }
        manifest = {"apiVersion": "k8s.ovn.org/v1", "kind": "EgressIP", "metadata": {"name": _NAME}}
        self._create(_OBJECTS, manifest | {"spec": {"egressIPs": [self._address], **selectors}})

    def _create(self, collection: str, manifest: kube.Object) -> None:
        self._api.create(collection, manifest)
        self.callback(self._api.delete, f"{collection}/{manifest['metadata']['name']}")

    def _object(self) -> kube.Object:
        return self._api.get(f"{_OBJECTS}/{_NAME}")

    def _works(self, pod: Path, timeout: float) -> bool:
        where = (pod, self._family.outside, _PORT)
        with suppress(OSError), closing(probe.Connection(*where, timeout=timeout)) as connection:
            return connection.ask().source == self._address
        return False

    def _holders(self) -> list[str]:
        return [item["node"] for item in self._object().get("status", {}).get("items", [])]

    def _settle(self) -> tuple[str, Path]:
        """Returns the holder, and the pod on the other node once it works."""
        [holder] = steps.wait_for("a holder", self._holders)
        [other] = [node for node in self._nodes if node != holder]
        uid = self._api.get(f"{_PODS}/{_NAME}-{other}")["metadata"]["uid"]
        pod = steps.wait_for("the pod", lambda: netns.of_pod(other, uid))
        steps.wait_for("the egress IP to work", lambda: self._works(pod, 1))
        return holder, pod

    def power_cut(self) -> float:
        """From before the cut begins to the first answer on a connection opened after it."""
        holder, pod = self._settle()
        started = time.monotonic()
        lifecycle.stop_node(holder)
        try:
            while not self._works(pod, _TRY_SECONDS):
                if time.monotonic() - started > 120:
                    raise steps.Failure("the egress IP did not come back in 120 s")
            return time.monotonic() - started
        finally:
            lifecycle.start_node(holder)
            lifecycle.wait_until_ready(self._options)

    def under_load(self) -> dict[str, int]:
        """Two spinning processes for each core, at the same priority as the lab."""
        _, pod = self._settle()
        before = self._object()["metadata"]["resourceVersion"]
        spin = f"import time\nend = time.time() + {BUSY_SECONDS}\nwhile time.time() < end: pass"
        count = 2 * len(os.sched_getaffinity(0))
        spinners = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(count)]
        results = []
        while any(spinner.poll() is None for spinner in spinners):
            results.append(self._works(pod, 0.9))
            time.sleep(0.1)
        moved = self._object()["metadata"]["resourceVersion"] != before
        return {"moved": moved, "connections": len(results), "failed": results.count(False)}


def run() -> dict[str, object]:
    with Failover(state.require().options) as failover:
        failover.set_up()
        with steps.step(f"Keep every core busy for {BUSY_SECONDS} s"):
            busy = failover.under_load()
        times = [round(failover.power_cut(), 2) for _ in range(ROUNDS)]
    return {
        "egress_failover_median_s": round(statistics.median(times), 2),
        "egress_failover_s": times,
        **{f"egress_busy_{name}": value for name, value in busy.items()},
    }
