"""The OVN operator's memory with 100 resources, and its writes once they have settled."""

import re
import time
from contextlib import ExitStack
from pathlib import Path

from lab import openstack, steps
from lab.cluster import chart, hosts, kube, layout, state

EACH = 50
QUIET_SECONDS = 60

_VERSION = "ovn.openstack.c5c3.io/v1alpha1"
_LABEL = "ovenbird.io/bench"
# Two cores cannot run their 450 pods, so those stay pending. The operator holds them all the same.
_NOWHERE = {"nodeSelector": {_LABEL: "nowhere"}}
_SPECS: dict[str, kube.Object] = {
    "OVNCentral": {
        "northbound": _NOWHERE,
        "southbound": _NOWHERE,
        "northd": {"deployment": _NOWHERE},
    },
    "OVNChassis": {"centralRef": {"name": "ovn"}, **_NOWHERE},
}


class Operator:
    """The running process, seen from its node."""

    def __init__(self, api: kube.Api) -> None:
        query = "labelSelector=app.kubernetes.io/component%3Dovn-operator"
        pods = api.items(f"/api/v1/namespaces/{chart.NAMESPACE}/pods?{query}")
        [pod] = filter(kube.is_ready, pods)
        self._node = pod["spec"]["nodeName"]
        self._url = f"http://{layout.host_port(pod['status']['podIP'], 9412)}/metrics"

    def _run(self, *command: str) -> str:
        return steps.output(*hosts.command(self._node, *command))

    def metric(self, name: str) -> float:
        text = self._run("curl", "--silent", "--fail", self._url)
        return sum(map(float, re.findall(rf"^ovenbird_operator_{name}\b\S* (\S+)", text, re.M)))

    def peak_mib(self) -> float:
        pid = self._run("pgrep", "--full", "^ovenbird ovn-operator").strip()
        status = Path(f"/proc/{hosts.require_pid(self._node)}/root/proc/{pid}/status").read_text()
        return round(int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) / 1024, 1)


def _settle(api: kube.Api, operator: Operator) -> None:
    pods = f"/api/v1/namespaces/{openstack.NAMESPACE}/pods"
    steps.wait_for("every pod to be made", lambda: len(api.items(pods)) >= EACH * 9, 600)

    def is_idle() -> bool:
        passes = operator.metric("passes_total")
        time.sleep(10)
        return operator.metric("passes_total") == passes

    steps.wait_for("the operator to settle", is_idle, 600)


def run() -> dict[str, object]:
    api = kube.Api(state.require().options)
    operator = Operator(api)
    collections = {"OVNCentral": openstack.CENTRAL, "OVNChassis": openstack.CHASSIS}
    with ExitStack() as stack, steps.step(f"Run {2 * EACH} resources"):
        paths = []
        for kind, example in collections.items():
            collection = example.rpartition("/")[0]
            stack.callback(api.delete, f"{collection}?labelSelector={_LABEL}")
            for number in range(EACH):
                metadata = {"name": f"bench-{number}", "labels": {_LABEL: ""}}
                body = {"apiVersion": _VERSION, "kind": kind, "metadata": metadata}
                api.create(collection, body | {"spec": _SPECS[kind]})
                paths.append(f"{collection}/bench-{number}")
        _settle(api, operator)
        writes, passes = operator.metric("writes_total"), operator.metric("passes_total")
        # An operator that does nothing writes nothing, so each resource is made to get a pass.
        for path in paths:
            api.patch(path, {"metadata": {"annotations": {_LABEL: "again"}}})
        time.sleep(QUIET_SECONDS)
        results: dict[str, object] = {
            "operator_resources": int(operator.metric("resources")),
            "operator_peak_rss_mib": operator.peak_mib(),
            "operator_settled_passes": int(operator.metric("passes_total") - passes),
            "operator_settled_writes": int(operator.metric("writes_total") - writes),
        }
    return results
