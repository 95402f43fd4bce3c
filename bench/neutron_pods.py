"""How long a pod's ADD takes on a NeutronNetwork, against what Neutron takes for the port alone."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from lab import images, steps
from lab.cluster import hosts, kube, layout, state
from lab.openstack import demo, tenants

ROUNDS = 15
AT_ONCE = 50
_REQUESTS_AT_ONCE = 6  # as the operator makes for one namespace
_PODS = f"/api/v1/namespaces/{demo.NAME}/pods"
_SELECTED = f"{_PODS}?labelSelector=bench"


class Bench:
    def __init__(self, options: layout.Options) -> None:
        self._api, self._node = kube.Api(options), options.workers[0].name
        self._tenant = tenants.Tenant(options, demo.NAME)
        self._network = self._tenant.find("network", demo.NAME) or {}

    def port_alone(self, _: int = 0) -> tuple[float, str]:
        """Only the two requests, with a token at hand, and nothing plugged in."""
        started = time.monotonic()
        path = f"ports/{self._tenant.create('port', network_id=self._network['id'])['id']}"
        self._tenant.neutron("PUT", path, port={"binding:host_id": self._node})
        return time.monotonic() - started, path

    def delete_port(self, path: str) -> None:
        self._tenant.neutron("DELETE", path)

    def adds(self) -> float:
        """The seconds that all of the node's ADDs have taken."""
        url = "http://127.0.0.1:9410/metrics"
        text = steps.output(*hosts.command(self._node, "curl", "--silent", "--fail", url))
        series = 'ovenbird_cni_request_seconds_sum{command="ADD"} '
        return sum(float(line.split()[-1]) for line in text.splitlines() if line.startswith(series))

    def run_pods(self, count: int, network: str) -> float:
        """The seconds until all have their addresses."""
        container = {"name": "main", "image": images.BUSYBOX, "command": ["sleep", "infinity"]}
        spec = {
            "nodeName": self._node,
            "terminationGracePeriodSeconds": 1,
            "containers": [container],
        }
        asking = {"k8s.v1.cni.cncf.io/networks": network}
        metadata = {"generateName": "bench-", "labels": {"bench": ""}, "annotations": asking}
        started = time.monotonic()
        for _ in range(count):
            self._api.create(_PODS, {"metadata": metadata, "spec": spec})
        steps.wait_for("the pods", lambda: all(map(kube.is_ready, self._api.items(_SELECTED))), 600)
        return time.monotonic() - started

    def delete_pods(self) -> None:
        self._api.delete(_SELECTED)
        interfaces = "/apis/ovenbird.io/v1alpha1/podinterfaces"

        def are_gone() -> bool:
            names = [each["spec"]["pod"]["name"] for each in self._api.items(interfaces)]
            return not self._api.items(_SELECTED) and not any(n.startswith("bench-") for n in names)

        steps.wait_for("the pods and their ports to go", are_gone, 600)


def run() -> dict[str, object]:
    bench = Bench(state.require().options)
    alone, adds = [], []
    with steps.step(f"Make {ROUNDS} ports and as many pods, by turns"):
        for _ in range(ROUNDS):
            seconds, path = bench.port_alone()
            alone.append(seconds)
            bench.delete_port(path)
            before = bench.adds()
            bench.run_pods(1, "backend")
            adds.append(bench.adds() - before)
            bench.delete_pods()
    results: dict[str, object] = {
        "neutron_port_alone_s": round(statistics.median(alone), 3),
        "neutron_pod_add_s": round(statistics.median(adds), 3),
        "neutron_add_over_port": round(statistics.median(adds) / statistics.median(alone), 2),
    }
    with steps.step(f"Make {AT_ONCE} at once"):
        started = time.monotonic()
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
            ports = list(pool.map(bench.port_alone, range(AT_ONCE)))
        results[f"neutron_{AT_ONCE}_ports_alone_s"] = round(time.monotonic() - started, 1)
        for _, path in ports:
            bench.delete_port(path)
        for name, network in ("plain_pods", ""), ("pods", "backend"):
            results[f"neutron_{AT_ONCE}_{name}_s"] = round(bench.run_pods(AT_ONCE, network), 1)
            bench.delete_pods()
    return results
