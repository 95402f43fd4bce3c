"""Installs Ovenbird from its Helm chart, as a user would."""

import json
import subprocess
from collections import Counter

from lab import cache, images, paths, release, steps
from lab.cluster import kube, layout, state
from lab.images import oci

NAMESPACE = "ovenbird"
_APPS = f"/apis/apps/v1/namespaces/{NAMESPACE}"
_PODS = f"/api/v1/namespaces/{NAMESPACE}/pods"


def datapath() -> str:
    """Asks the kernel rather than /lib/modules, since a driver may be built in."""
    trial = "ip link add trial type geneve external && genl ctrl get name ovs_datapath"
    done = subprocess.run(["unshare", "--net", "sh", "-c", trial], capture_output=True, text=True)
    return "kernel" if "ovs_datapath" in done.stdout else "userspace"


def _values(options: layout.Options, image: oci.Image) -> dict[str, object]:
    """Only what a user would set: the image, and what differs from the defaults."""
    values: dict[str, object] = {"image": {"repository": image.repository, "tag": image.tag}}
    if (
        options.release
    ):  # its chart reads nothing from the cluster, and its default mode is `shared`
        values["apiServer"] = options.api_server
        values["clusterSubnets"] = [f"{each.pods}/{each.node_length}" for each in options.families]
        values["serviceCIDRs"] = [family.services for family in options.families]
    elif options.gateway_mode != layout.Options().gateway_mode:
        values["gateway"] = {"mode": options.gateway_mode}
    if datapath() == "userspace":
        values["datapath"] = "userspace"
    if options.cni != "ovenbird":
        values["podNetwork"] = {"enabled": False}
    if options.openstack:
        ovn = images.ovn().name
        values["ovnOperator"] = {"enabled": True, "ovnImage": ovn, "backupImage": ovn}
        values["neutronOperator"] = {"enabled": True}
    return values


def install(lab: state.State, image: oci.Image) -> None:
    chart = release.source() / "charts/ovenbird" if lab.options.release else paths.CHART
    api, values = kube.Api(lab.options), paths.STATE / "values.json"
    values.write_text(json.dumps(_values(lab.options, image), indent=2))

    def installed() -> str:
        # Helm's records count too: someone may have upgraded or removed the release by hand.
        records = api.items(f"/api/v1/namespaces/{NAMESPACE}/secrets?labelSelector=owner%3Dhelm")
        return cache.key(chart, values, *(record["metadata"]["uid"] for record in records))

    if lab.installed == installed():
        return
    with steps.step("Install the chart"):
        kube.helm(
            *("upgrade", "--install", "ovenbird", chart, "--namespace", NAMESPACE),
            *("--create-namespace", "--values", values),
        )
        # An upgrade leaves Open vSwitch running, by design. One that is broken has nothing to lose.
        for pod in api.items(f"{_PODS}?labelSelector=app.kubernetes.io/component%3Dovs"):
            if lab.installed and not kube.is_ready(pod):
                api.delete(f"{_PODS}/{pod['metadata']['name']}")
    lab.installed = installed()
    lab.save()


def _rolled_out(workload: kube.Object, nodes: int) -> bool:
    spec, status = workload["spec"], workload.get("status", {})
    if status.get("observedGeneration") != workload["metadata"]["generation"]:
        return False
    if "updateStrategy" not in spec:  # a Deployment
        counts = ("replicas", "updatedReplicas", "readyReplicas")
        # The cluster manager starts as one replica, and then scales itself.
        is_manager = workload["metadata"]["name"] == "ovenbird-cluster-manager"
        wanted = min(nodes, 2) if is_manager else spec["replicas"]
        return all(status.get(count) == wanted for count in counts)
    updated = status.get("updatedNumberScheduled") == nodes
    on_delete = spec["updateStrategy"]["type"] == "OnDelete"
    return bool(status.get("numberReady") == nodes and (updated or on_delete))


def _restarts(api: kube.Api) -> Counter[str]:
    counts = Counter[str]()
    for pod in api.items(_PODS):
        for kind in ("initContainerStatuses", "containerStatuses"):
            for container in pod["status"].get(kind, []):
                counts[f"{pod['metadata']['name']}/{container['name']}"] = container["restartCount"]
    return counts


def wait_until_ready(options: layout.Options) -> None:
    api = kube.Api(options)
    restarts_before = _restarts(api)

    def crashing() -> list[str]:
        return [name for name, count in (_restarts(api) - restarts_before).items() if count >= 3]

    def ready() -> bool:
        workloads = api.items(f"{_APPS}/daemonsets") + api.items(f"{_APPS}/deployments")
        if late := [w["metadata"]["name"] for w in workloads if not _rolled_out(w, options.nodes)]:
            raise steps.Failure("not ready: " + ", ".join(late))
        return bool(workloads)

    try:
        # A crash loop is reported when it shows, not at the deadline.
        steps.wait_for("Ovenbird's pods", lambda: bool(crashing()) or ready())
        if names := crashing():
            raise steps.Failure("these containers keep ending: " + ", ".join(names))
    except steps.Failure:
        steps.note(kube.kubectl("--namespace", NAMESPACE, "get", "events"))
        # From the nodes' disks, since a node with a broken uplink serves no logs.
        for log in sorted(paths.STATE.glob(f"hosts/*/log/pods/{NAMESPACE}_*/*/*.log")):
            steps.note(f"--- {log}\n{steps.tail(log, 15)}")
        steps.note(kube.kubectl("--namespace", NAMESPACE, "get", "pods", "--output", "wide"))
        raise
