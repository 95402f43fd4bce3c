"""Secondary networks: their manifests, and a pod's interfaces on them."""

import json

from harness.cluster import NAMESPACE, Factory
from harness.places import Place, Pod
from lab import steps
from lab.cluster import kube, layout

ASK, STATUS = "k8s.v1.cni.cncf.io/networks", "k8s.v1.cni.cncf.io/network-status"
POD_INTERFACES = "/apis/ovenbird.io/v1alpha1/podinterfaces"
_KINDS = {
    "NetworkAttachmentDefinition": ("k8s.cni.cncf.io/v1", "network-attachment-definitions"),
    "UserDefinedNetwork": ("k8s.ovn.org/v1", "userdefinednetworks"),
    "ClusterUserDefinedNetwork": ("k8s.ovn.org/v1", "clusteruserdefinednetworks"),
    "MultiNetworkPolicy": ("k8s.cni.cncf.io/v1beta1", "multi-networkpolicies"),
    "IPAMClaim": ("k8s.cni.cncf.io/v1alpha1", "ipamclaims"),
    "NeutronNetwork": ("ovenbird.io/v1alpha1", "neutronnetworks"),
}


def folder(kind: str, namespace: str | None) -> str:
    version, plural = _KINDS[kind]
    return f"/apis/{version}/{f'namespaces/{namespace}/' if namespace else ''}{plural}"


def manifest(kind: str, name: str, namespace: str | None, spec: kube.Object) -> kube.Object:
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": _KINDS[kind][0], "kind": kind, "metadata": metadata, "spec": spec}


def definition(name: str, topology: str, namespace: str = NAMESPACE, /, **more) -> kube.Object:
    config = {
        "cniVersion": "0.3.1",
        "name": name,
        "type": "ovn-k8s-cni-overlay",
        "topology": topology,
        "netAttachDefName": f"{namespace}/{name}",
    }
    spec = {"config": json.dumps(config | more)}
    return manifest("NetworkAttachmentDefinition", name, namespace, spec)


def _topology(topology: str, block: kube.Object) -> kube.Object:
    return {"topology": topology, topology.lower(): {"role": "Secondary"} | block}


def udn(name: str, topology: str, namespace: str = NAMESPACE, **block) -> kube.Object:
    return manifest("UserDefinedNetwork", name, namespace, _topology(topology, block))


def cudn(name: str, topology: str, *namespaces: str, **block) -> kube.Object:
    chosen = {"key": "kubernetes.io/metadata.name", "operator": "In", "values": namespaces}
    spec = {"namespaceSelector": {"matchExpressions": [chosen]}}
    spec["network"] = _topology(topology, block)
    return manifest("ClusterUserDefinedNetwork", name, None, spec)


def multi_policy(name: str, networks: str, spec: kube.Object) -> kube.Object:
    made = manifest("MultiNetworkPolicy", name, NAMESPACE, spec)
    made["metadata"]["annotations"] = {"k8s.v1.cni.cncf.io/policy-for": networks}
    return made


def path_of(item: kube.Object) -> str:
    return f"{folder(item['kind'], item['metadata'].get('namespace'))}/{item['metadata']['name']}"


def find(api: kube.Api, path: str) -> kube.Object | None:
    try:
        return api.get(path)
    except kube.ApiError as error:
        if error.status != 404:
            raise
        return None


def create(api: kube.Api, make: Factory, item: kube.Object) -> str:
    """Returns its path. An earlier test's of that name goes only once its pods have."""
    path = path_of(item)
    steps.wait_for(f"the last {path} to go", lambda: not find(api, path), 90)
    api.create(path.rpartition("/")[0], item)
    make.callback(api.delete, path)
    return path


def asking(*networks: str | kube.Object) -> dict[str, str]:
    """A pod's annotations: in the short form if all are names."""
    if all(isinstance(each, str) for each in networks):
        return {ASK: ",".join(map(str, networks))}
    return {ASK: json.dumps([{"name": e} if isinstance(e, str) else e for e in networks])}


def expect_condition(api: kube.Api, path: str, kind: str, status: str, said: str = "") -> dict:
    def look():
        conditions = api.get(path).get("status", {}).get("conditions", [])
        for each in conditions:
            if (each["type"], each["status"]) == (kind, status) and said in each["message"]:
                return each
        raise steps.Failure(f"it has {conditions}")

    return steps.wait_for(f"{kind} of {path}", look, 60)


def expect_event(api: kube.Api, pod: Pod, reason: str, said: str = "", seconds: int = 60) -> None:
    def look():
        found = api.items(
            f"/api/v1/events?fieldSelector=involvedObject.uid%3D{pod.metadata['uid']}"
        )
        if any(each["reason"] == reason and said in each["message"] for each in found):
            return True
        raise steps.Failure(f"it has {[(each['reason'], each['message']) for each in found]}")

    steps.wait_for(f"the Event {reason} of {pod}", look, seconds)


class Interface(Place):
    """One of a pod's, as its network-status has it. `place` is the pod, or its sandbox."""

    def __init__(self, place: Place, interface: str = "net1") -> None:
        pod = getattr(place, "pod", place)

        def look():
            entries = json.loads(pod.get()["metadata"]["annotations"].get(STATUS, "[]"))
            return next((each for each in entries if each["interface"] == interface), None)

        self.status = steps.wait_for(f"{interface} in the status of {pod}", look, 30)
        self._place, self.name, self.node = place, place.name, place.node
        self.ips = self.status.get("ips", [])
        self.families = tuple(layout.IPV6 if ":" in ip else layout.IPV4 for ip in self.ips)

    @property
    def namespace(self):
        return self._place.namespace

    def address(self, family: layout.Family) -> str:
        return self.ips[self.families.index(family)]
