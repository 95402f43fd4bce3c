"""The running lab as the tests see it, and what they create in it."""

from contextlib import ExitStack, suppress

from harness.places import Host, Outside, Place, Pod
from harness.services import Endpoint, Service
from lab import images, kube, layout, steps

NAMESPACE = "e2e"
_CORE = f"/api/v1/namespaces/{NAMESPACE}"
# Pid 1 ignores SIGTERM unless it has a handler, and the pod would then be slow to delete.
_IDLE = ["sh", "-c", "trap exit TERM; sleep infinity & wait"]


class Cluster:
    def __init__(self, options: layout.Options) -> None:
        self.options, self.families = options, options.families
        self.is_ovenbird = options.cni == "ovenbird"
        self.api = kube.Api(options)
        self.nodes = [Host(worker, options.families) for worker in options.workers]
        self.outside = Outside(options.families)

    def clear(self) -> None:
        """Leaves an empty namespace, whatever an interrupted run left in it."""
        with suppress(kube.ApiError):  # it exists; any other trouble shows just below
            self.api.create("/api/v1/namespaces", {"metadata": {"name": NAMESPACE}})
        steps.wait_for(
            "a service account", lambda: self.api.get(f"{_CORE}/serviceaccounts/default")
        )
        self.api.delete(f"{_CORE}/services")
        self.api.delete(f"/apis/discovery.k8s.io/v1/namespaces/{NAMESPACE}/endpointslices")
        self.api.delete(f"{_CORE}/pods")
        steps.wait_for("old test pods to go", lambda: not self.api.items(f"{_CORE}/pods"))


class Factory(ExitStack):
    """Makes pods and Services, and deletes them when it is closed."""

    def __init__(self, cluster: Cluster) -> None:
        super().__init__()
        self._cluster = cluster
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
        pod = Pod(api, api.create(f"{_CORE}/pods", manifest), node)
        self.callback(pod.delete)
        return pod

    def pod(self, name: str, node: Host, **arguments: object) -> Pod:
        """A running pod with a server in it."""
        pod = self.pending_pod(name, node, **arguments).wait_until_running()
        pod.serve()
        return pod

    def service(self, *backends: Place | Endpoint, **spec: object) -> Service:
        """Keywords are fields of the Service's spec. Give backends or a selector."""
        service = Service(self._cluster.api, NAMESPACE, self._cluster.families, spec)
        self.callback(service.delete)
        if backends:
            service.set_backends(*backends)
        return service

    def load_balancer(self, *backends: Place | Endpoint, **spec: object) -> Service:
        """A Service with all four kinds of address."""
        return self.service(*backends, type="LoadBalancer", **spec)
