"""Packets on the kernel's datapath, against a plain bridge in the same emulated machine."""

import base64
import statistics
from contextlib import closing

from lab import build, images, paths, steps
from lab.cluster import chart, kube, layout, lifecycle
from lab.vms import kubeadm, machines

ROUNDS = 9
_OPTIONS = layout.Options(nodes=1)
_PROGRAM = "/root/tcp-rate"
_FOLDER = "/api/v1/namespaces/default"
_BRIDGED = "/run/netns/client", "/run/netns/server", "192.0.2.2"
# The bridge has a namespace of its own, so that none of the host's rules see its packets.
_MAKE_BRIDGE = f"""
for name in bridge client server; do ip netns add $name; done
ip -n bridge link add name plain up type bridge
for end in client/1 server/2; do
  name=${{end%/*}}
  ip -n bridge link add $name mtu {layout.POD_MTU} master plain up type veth \\
    peer eth0 mtu {layout.POD_MTU} netns $name
  ip -n $name address add 192.0.2.${{end#*/}}/24 dev eth0
  ip -n $name link set eth0 up
done
"""


def _start_pod(api: kube.Api, machine: machines.Machine, name: str) -> tuple[str, str]:
    """Its network namespace and address."""
    container = {"name": "main", "image": images.BUSYBOX, "command": ["sleep", "infinity"]}
    metadata = {"name": name, "labels": {"name": name}}
    made = api.create(
        f"{_FOLDER}/pods", {"metadata": metadata, "spec": {"containers": [container]}}
    )
    path = f"{_FOLDER}/pods/{name}"
    steps.wait_for(f"the pod {name}", lambda: kube.is_ready(api.get(path)), machines.PATIENCE)
    return machine.network_of(made["metadata"]["uid"]), api.get(path)["status"]["podIP"]


def _install(api: kube.Api, machine: machines.Machine) -> None:
    kube.helm(
        *("install", "ovenbird", paths.CHART, "--namespace", chart.NAMESPACE, "--create-namespace"),
        f"--set-json=image={kubeadm.IMAGE.read_text()}",
    )

    def is_ready() -> bool:
        return all(map(kube.is_ready, api.items("/api/v1/nodes") + api.items("/api/v1/pods")))

    steps.wait_for("the node and its pods", is_ready, machines.PATIENCE)
    program = base64.b64encode((paths.BUILD / "bin/tcp-rate").read_bytes()).decode()
    machine.run("sh", "-c", 'base64 -d >"$0" && chmod +x "$0"', _PROGRAM, stdin=program)
    machine.run("sh", "-ec", _MAKE_BRIDGE)


def _measure(api: kube.Api, machine: machines.Machine) -> dict[str, object]:
    client, _ = _start_pod(api, machine, "client")
    server, address = _start_pod(api, machine, "server")
    spec = {"selector": {"name": "server"}, "ports": [{"port": 5201}]}
    service = api.create(f"{_FOLDER}/services", {"metadata": {"name": "server"}, "spec": spec})
    ways = {
        "bridge": _BRIDGED,
        "pod": (client, server, address),
        "service": (client, server, service["spec"]["clusterIP"]),
    }

    def rate(measure: str, way: str) -> float:
        return float(machine.run(_PROGRAM, measure, *ways[way]))

    steps.wait_for("the Service", lambda: rate("connections", "service"), machines.PATIENCE)
    results: dict[str, object] = {}
    for measure in ("throughput", "connections"):
        rounds = [{way: rate(measure, way) for way in ways} for _ in range(ROUNDS)]
        results[f"kernel_bridge_{measure}"] = round(statistics.median(r["bridge"] for r in rounds))
        for way in ("pod", "service"):
            ratios = [each[way] / each["bridge"] for each in rounds]
            name = f"kernel_{way}_{measure}_over_bridge"
            results[name] = round(statistics.mean(ratios), 2)
            results[f"{name}_error"] = round(statistics.stdev(ratios) / ROUNDS**0.5, 2)
    return results


def run() -> dict[str, object]:
    build.build("tcp-rate")
    try:
        kubeadm.up(_OPTIONS)
        api = kube.Api(_OPTIONS)
        with closing(machines.Machine(_OPTIONS.workers[0])) as machine:
            with steps.step("Install the chart"):
                _install(api, machine)
            with steps.step("Send packets"):
                return _measure(api, machine)
    finally:
        lifecycle.down()
