"""Services with a TCP and a UDP port in every family, and EndpointSlices written by hand."""

import itertools
from dataclasses import dataclass, field

from harness import worker
from harness.places import PORT, PROTOCOLS, Host, Place, Pod, Target
from lab.cluster import kube, layout

CLUSTER_IP = "ClusterIP"
NODE_PORT = "NodePort"
EXTERNAL_IP = "ExternalIP"
LOAD_BALANCER = "LoadBalancerIP"
VIPS = (CLUSTER_IP, EXTERNAL_IP, LOAD_BALANCER)
ENTRIES = (NODE_PORT, EXTERNAL_IP, LOAD_BALANCER)
SERVICE_PORT = 80

_numbers = itertools.count()


def fresh_addresses(families: tuple[layout.Family, ...]) -> list[str]:
    """One unused address for each family, from the ranges kept for documentation."""
    block, host = divmod(next(_numbers) % 100 + 100 * worker.NUMBER, 250)
    ipv4 = f"{('192.0.2', '198.51.100')[block]}.{host + 1}"
    return [ipv4 if f.version == 4 else f"2001:db8:1:{block}::{host + 1}" for f in families]


def ports(port: int = SERVICE_PORT, prefix: str = "", **fields: object) -> list[kube.Object]:
    """One port for each protocol, as Services and EndpointSlices list them."""
    return [{"name": prefix + p.lower(), "protocol": p, "port": port, **fields} for p in PROTOCOLS]


@dataclass
class Endpoint:
    """A backend that is more than ready: where a bare Place will not do."""

    place: Place
    ready: bool = True
    serving: bool = True
    terminating: bool = False
    hints: kube.Object = field(default_factory=dict)

    def render(self, family: layout.Family) -> kube.Object:
        conditions = {"ready": self.ready, "serving": self.serving, "terminating": self.terminating}
        endpoint = {"addresses": [self.place.address(family)], "conditions": conditions}
        if self.place.name != layout.EXTERNAL:
            endpoint["nodeName"] = self.place.node.name
        if isinstance(self.place, Pod):
            identity = {key: self.place.metadata[key] for key in ("name", "namespace", "uid")}
            endpoint["targetRef"] = {"kind": "Pod", **identity}
        return endpoint | ({"hints": self.hints} if self.hints else {})


def terminating(place: Place, *, serving: bool = True) -> Endpoint:
    return Endpoint(place, ready=False, serving=serving, terminating=True)


class Service:
    def __init__(
        self, api: kube.Api, namespace: str, families: tuple[layout.Family, ...], spec: kube.Object
    ) -> None:
        """A LoadBalancer also gets an ingress IP and an external IP, so it has every entry."""
        self._api, self._families, self._slices = api, families, set[str]()
        self._slice_folder = f"/apis/discovery.k8s.io/v1/namespaces/{namespace}/endpointslices"
        defaults = {"ipFamilyPolicy": "PreferDualStack", "ports": ports(targetPort=PORT)}
        if spec.get("type") == "LoadBalancer":
            defaults["externalIPs"] = fresh_addresses(families)
        folder = f"/api/v1/namespaces/{namespace}/services"
        self.object = api.create(
            folder, {"metadata": {"generateName": "service-"}, "spec": defaults | spec}
        )
        self.name = self.object["metadata"]["name"]
        self.path = f"{folder}/{self.name}"
        self.dns_name = f"{self.name}.{namespace}.svc.cluster.local"
        if spec.get("type") == "LoadBalancer":
            self.set_ingress(fresh_addresses(families))

    @property
    def spec(self) -> kube.Object:
        return self.object["spec"]

    def update(self, **spec: object) -> None:
        self.object = self._api.patch(self.path, {"spec": spec})

    def label(self, labels: dict[str, str | None]) -> None:
        """Labels the slices too, as the EndpointSlice controller would."""
        for path in (self.path, *self._slices):
            self._api.patch(path, {"metadata": {"labels": labels}})

    def set_ingress(self, addresses: list[str], mode: str = "VIP") -> None:
        status = {"loadBalancer": {"ingress": [{"ip": ip, "ipMode": mode} for ip in addresses]}}
        self.object = self._api.patch(f"{self.path}/status", {"status": status})

    def set_backends(
        self,
        *backends: Place | Endpoint,
        slice_name: str = "main",
        slice_ports: list[kube.Object] | None = None,
    ) -> None:
        """Writes one slice for each of the Service's families."""
        endpoints = [b if isinstance(b, Endpoint) else Endpoint(b) for b in backends]
        for family in self._families:
            if str(family) not in self.spec["ipFamilies"]:
                continue
            name = f"{self.name}-{slice_name}-{family.version}"
            content = {
                "endpoints": [endpoint.render(family) for endpoint in endpoints],
                "ports": slice_ports or ports(PORT),
            }
            if (path := f"{self._slice_folder}/{name}") in self._slices:
                self._api.patch(path, content)
                continue
            metadata = {"name": name, "labels": {"kubernetes.io/service-name": self.name}}
            self._api.create(
                self._slice_folder, {"metadata": metadata, "addressType": str(family), **content}
            )
            self._slices.add(path)

    def delete_slices(self, slice_name: str = "") -> None:
        for path in [path for path in self._slices if f"{self.name}-{slice_name}" in path]:
            self._api.delete(path)
            self._slices.remove(path)

    def delete(self) -> None:
        self._api.delete(self.path)
        self.delete_slices()

    def addresses(self, kind: str) -> list[str]:
        if kind == LOAD_BALANCER:
            return [entry["ip"] for entry in self.object["status"]["loadBalancer"]["ingress"]]
        return self.spec[{CLUSTER_IP: "clusterIPs", EXTERNAL_IP: "externalIPs"}[kind]]

    def targets(self, *kinds: str, via: Host | None = None, nic: int = 0) -> list[Target]:
        """Every family and port of those kinds of address, the ClusterIP by default.

        `via` is the node whose NodePort is meant, and through which the outside reaches a VIP.
        """
        found = []
        for kind, port in itertools.product(kinds or [CLUSTER_IP], self.spec["ports"]):
            if kind == NODE_PORT:
                assert via, "a NodePort needs a node"
                families = [f for f in self._families if str(f) in self.spec["ipFamilies"]]
                addresses = [via.address(family, nic) for family in families]
                found += [Target(ip, port["nodePort"], port["protocol"]) for ip in addresses]
            else:
                addresses = self.addresses(kind)
                found += [Target(ip, port["port"], port["protocol"], via) for ip in addresses]
        return found
