"""The running lab as the tests see it, and what they create in it."""

from contextlib import ExitStack, suppress

from harness import barrier, policies, worker
from harness.egress import ASSIGNABLE, EGRESS_IPS, EgressIp
from harness.places import Host, Outside, Place, Pod
from harness.services import Endpoint, Service
from lab import images, steps
from lab.cluster import kube, layout

NAMESPACE = f"e2e{worker.NUMBER or ''}"
# Pid 1 ignores SIGTERM unless it has a handler, and the pod would then be slow to delete.
_IDLE = ["sh", "-c", "trap exit TERM; sleep infinity & wait"]


def policies_in(namespace: str) -> str:
    return f"/apis/networking.k8s.io/v1/namespaces/{namespace}/networkpolicies"


class Cluster:
    def __init__(self, options: layout.Options) -> None:
        self.options, self.families = options, options.families
        barrier.options = options
        self.is_ovenbird = options.cni == "ovenbird"
        self.api = kube.Api(options)
        self.nodes = [Host(host, options.families) for host in options.workers]
        self.outside = Outside(options.families)

    def clear(self) -> None:
        """Leaves nothing of what an interrupted run may have left."""
        self.empty_namespace(NAMESPACE)
        if self.is_ovenbird:
            self.clear_egress()

    def clear_egress(self) -> None:
        self.api.delete(EGRESS_IPS)
        for node in self.nodes:
            self.label(node.path, {ASSIGNABLE: None})

    def empty_namespace(self, name: str) -> None:
        """Namespaces are slow to delete, so they are used again."""
        core = f"/api/v1/namespaces/{name}"
        with suppress(kube.ApiError):  # it exists; any other trouble shows just below
            self.api.create("/api/v1/namespaces", {"metadata": {"name": name}})
        steps.wait_for("a service account", lambda: self.api.get(f"{core}/serviceaccounts/default"))
        self.api.delete(f"{core}/services")
        self.api.delete(f"/apis/discovery.k8s.io/v1/namespaces/{name}/endpointslices")
        self.api.delete(policies_in(name))
        self.api.delete(f"{core}/pods")
        steps.wait_for("old test pods to go", lambda: not self.api.items(f"{core}/pods"))

    def has_namespace(self, name: str) -> bool:
        return bool(self.api.items(f"/api/v1/namespaces?fieldSelector=metadata.name%3D{name}"))

    def label(self, path: str, labels: dict[str, str | None]) -> None:
        self.api.patch(path, {"metadata": {"labels": labels}})


class Factory(ExitStack):
    """Makes objects, and deletes them when it is closed."""

    def __init__(self, cluster: Cluster, namespace: str = NAMESPACE) -> None:
        super().__init__()
        self._cluster, self._namespace = cluster, namespace
        self.callback(cluster.outside.forget_routes)

    def pending_pod(
        self,
        name: str,
        node: Host,
        *,
        labels: dict[str, str] | None = None,
        annotations: dict[str, str] | None = None,
        container: kube.Object | None = None,
        **spec: object,
    ) -> Pod:
        """Creates a busybox pod and does not wait for it. Its name starts with `name`."""
        base = {"name": "main", "image": images.BUSYBOX, "command": _IDLE}
        manifest = {
            "metadata": {
                "generateName": f"{name}-",
                "labels": {"name": name, **(labels or {})},
                "annotations": annotations or {},
            },
            "spec": {
                "nodeName": node.name,
                "terminationGracePeriodSeconds": 1,
                "containers": [base | (container or {})],
                **spec,
            },
        }
        api = self._cluster.api
        pod = Pod(api, api.create(f"/api/v1/namespaces/{self._namespace}/pods", manifest), node)
        self.callback(pod.delete)
        return pod

    def pod(self, name: str, node: Host, **arguments: object) -> Pod:
        """A running pod with a server in it."""
        pod = self.pending_pod(name, node, **arguments).wait_until_running()
        pod.serve()
        return pod

    def service(self, *backends: Place | Endpoint, **spec: object) -> Service:
        """Keywords are fields of the Service's spec. Give backends or a selector."""
        service = Service(self._cluster.api, self._namespace, self._cluster.families, spec)
        self.callback(service.delete)
        if backends:
            service.set_backends(*backends)
        return service

    def load_balancer(self, *backends: Place | Endpoint, **spec: object) -> Service:
        """A Service with all four kinds of address."""
        return self.service(*backends, type="LoadBalancer", **spec)

    def policy(self, spec: kube.Object) -> str:
        """Returns its path."""
        api, folder = self._cluster.api, policies_in(self._namespace)
        made = api.create(folder, {"metadata": {"generateName": "policy-"}, "spec": spec})
        path = f"{folder}/{made['metadata']['name']}"
        self.callback(api.delete, path)
        return path

    def create(self, manifest: kube.Object) -> str:
        """One of those in harness/policies.py. Returns its path."""
        api, kind = self._cluster.api, policies.kind_of(manifest)
        folder = policies.folder(kind, manifest["metadata"].get("namespace"))
        path = f"{folder}/{api.create(folder, manifest)['metadata']['name']}"
        self.callback(api.delete, path)
        return path

    def host_network_namespace(self, **labels: str) -> None:
        """It takes a few seconds to go, which the next test of it waits for."""
        api, name = self._cluster.api, "ovn-host-network"
        steps.wait_for("the last one to go", lambda: not self._cluster.has_namespace(name))
        api.create("/api/v1/namespaces", {"metadata": {"name": name, "labels": labels}})
        self.callback(api.delete, f"/api/v1/namespaces/{name}")

    def annotate(self, path: str, annotations: dict[str, str]) -> None:
        """Of annotations that the object did not have."""
        patch = self._cluster.api.patch
        self.callback(patch, path, {"metadata": {"annotations": dict.fromkeys(annotations)}})
        patch(path, {"metadata": {"annotations": annotations}})

    def egress_ip(self, *addresses: str, name: str = "", **labels: str) -> EgressIp:
        """For the pods of this namespace that have those labels."""
        made = EgressIp(self._cluster.api, name, self._namespace, addresses, labels)
        self.callback(made.delete)
        return made

    def label(self, path: str, labels: dict[str, str]) -> None:
        """Of labels that the object did not have."""
        self.callback(self._cluster.label, path, dict.fromkeys(labels))
        self._cluster.label(path, dict(labels))

    def assignable(self, *nodes: Host) -> None:
        for node in nodes:
            self.label(node.path, {ASSIGNABLE: ""})
