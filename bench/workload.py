"""A cluster's objects, the same for every run. Node 0 is the one whose zone is measured."""

import base64
import hashlib
import http.client
import ipaddress
import json
import random
import socket
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from lab import steps
from lab.cluster import bare, hosts, kube, layout, netns


@dataclass(frozen=True)
class Size:
    nodes: int
    namespaces: int
    policies: int


SIZES = {"S": Size(10, 50, 50), "L": Size(100, 50, 500), "XL": Size(1000, 500, 5000)}
PODS_PER_NODE = 100
REPLICAS = 5  # of each app, which has one Service
POD_RANGE = ipaddress.ip_network("10.244.0.0/14")
PORT = 8080

_NODE_RANGE = ipaddress.ip_network("172.18.0.0/16")
_STAMP = "2025-01-01T00:00:00Z"
_LARGEST_TRANSACTION = 128  # etcd's


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _uid(text: str) -> str:
    return str(uuid.UUID(_digest(text)[:32]))


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def node_name(node: int) -> str:
    return f"node-{node:04}"


def app_name(app: int) -> str:
    return f"app-{app:05}"


def pod_address(node: int, offset: int) -> str:
    return str(POD_RANGE[256 * node + offset])


def _node_address(node: int) -> str:
    return str(_NODE_RANGE[10 + node]) if node else layout.Options().workers[0].address(layout.IPV4)


def _node(node: int) -> kube.Object:
    name, address = node_name(node), _node_address(node)
    own = f"{address}/{_NODE_RANGE.prefixlen}"
    gateway = {"mode": "shared", "bridge-id": "breth0", "interface-id": f"breth0_{name}"}
    gateway |= {"ip-address": own, "next-hop": str(_NODE_RANGE[1]), "node-port-enable": "true"}
    annotations: dict[str, object] = {
        "node-subnets": {"default": [f"{pod_address(node, 0)}/24"]},
        "node-id": node + 2,
        "zone-name": name,
        "node-chassis-id": _uid(name),
        "node-primary-ifaddr": {"ipv4": own},
        "host-cidrs": [own if node else f"{address}/24"],
        "node-encap-ips": [address],
        "l3-gateway-config": {"default": gateway},
    }
    made = bare.node_object(name, [address])
    made["metadata"]["annotations"] = {
        f"k8s.ovn.org/{key}": value if isinstance(value, str) else _compact(value)
        for key, value in annotations.items()
    }
    if node < 2:
        made["metadata"]["labels"]["k8s.ovn.org/egress-assignable"] = ""
    return made


def pod(name: str, app: int, node: int) -> kube.Object:
    """As a ReplicaSet would make it."""
    label = app_name(app)
    revision = _digest(label)[:10]
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": f"{label}-{revision}"}
    container = {
        "name": "main",
        "image": f"registry.invalid/{label}:1.2.3",
        "args": [f"--listen=:{PORT}", "--metrics=:9090"],
        "ports": [
            {"name": "http", "containerPort": PORT},
            {"name": "metrics", "containerPort": 9090},
        ],
        "env": [
            {"name": "POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
            {"name": "LOG_LEVEL", "value": "info"},
        ],
        "resources": {
            "requests": {"cpu": "100m", "memory": "128Mi"},
            "limits": {"memory": "256Mi"},
        },
        "readinessProbe": {"httpGet": {"path": "/ready", "port": PORT}, "initialDelaySeconds": 5},
        "livenessProbe": {"httpGet": {"path": "/healthz", "port": PORT}, "initialDelaySeconds": 5},
    }
    metadata = {
        "name": name,
        "labels": {"app": label, "pod-template-hash": revision, "tier": "backend"},
        "annotations": {"prometheus.io/scrape": "true", "prometheus.io/port": "9090"},
        "ownerReferences": [owner | {"uid": _uid(label), "controller": True}],
    }
    return {"metadata": metadata, "spec": {"nodeName": node_name(node), "containers": [container]}}


def _mac(address: str) -> str:
    return "0a:58:" + ipaddress.ip_address(address).packed.hex(":")


def _network_annotation(address: str, gateway: str) -> str:
    ranges = (str(POD_RANGE), layout.IPV4.services, "169.254.169.5/32", "100.64.0.0/16")
    network: kube.Object = {"mac_address": _mac(address), "role": "primary"}
    network |= {"ip_addresses": [f"{address}/24"], "ip_address": f"{address}/24"}
    network |= {"gateway_ips": [gateway], "gateway_ip": gateway}
    network["routes"] = [{"dest": each, "nextHop": gateway} for each in ranges]
    return _compact({"default": network})


@dataclass(frozen=True)
class Replica:
    app: int
    name: str
    namespace: str
    node: int
    address: str

    def texts(self) -> list[str]:
        """All that differs between two pods, in an order in which they can be replaced."""
        label = app_name(self.app)
        return [
            *(self.name, label, f'"{self.namespace}"', node_name(self.node)),
            *(_uid(label), _digest(label)[:10], _digest(self.name), _uid(self.name)),
            *(
                self.address,
                _mac(self.address),
                pod_address(self.node, 1),
                _node_address(self.node),
            ),
        ]

    def endpoint(self) -> kube.Object:
        target = {
            "kind": "Pod",
            "namespace": self.namespace,
            "name": self.name,
            "uid": _uid(self.name),
        }
        conditions = {"ready": True, "serving": True, "terminating": False}
        return {
            "addresses": [self.address],
            "nodeName": node_name(self.node),
            "conditions": conditions,
            "targetRef": target,
        }


def etcd(request: str, body: kube.Object) -> None:
    connection = http.client.HTTPConnection("127.0.0.1", 2379)
    namespace = hosts.network(layout.CONTROL_PLANE)
    connection.sock = netns.connect(namespace, "127.0.0.1", 2379, socket.SOCK_STREAM, 300)
    connection.request("POST", f"/v3/kv/{request}", json.dumps(body))
    response = connection.getresponse()
    answer = response.read()
    connection.close()
    if response.status != 200:
        raise steps.Failure(f"etcd: {answer[:300]!r}")


def encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


class Workload:
    def __init__(self, cluster: bare.Cluster, size: Size) -> None:
        self._cluster, self._api, self.size = cluster, kube.BusyApi(cluster.options), size
        slots = [(node, place) for node in range(size.nodes) for place in range(PODS_PER_NODE)]
        random.Random(2).shuffle(slots)
        self.apps = len(slots) // REPLICAS
        self.pods = [
            Replica(
                app := n // REPLICAS,
                f"{app_name(app)}-{n % REPLICAS}",
                self.namespace(app),
                node,
                pod_address(node, 3 + place),
            )
            for n, (node, place) in enumerate(slots)
        ]

    def namespace(self, app: int) -> str:
        return f"ns-{app % self.size.namespaces:03}"

    def slice_path(self, app: int) -> str:
        folder = f"/apis/discovery.k8s.io/v1/namespaces/{self.namespace(app)}/endpointslices"
        return f"{folder}/{app_name(app)}"

    def endpoints(self, app: int) -> list[kube.Object]:
        return [each.endpoint() for each in self.pods[app * REPLICAS : (app + 1) * REPLICAS]]

    def create(self) -> None:
        for number in range(self.size.namespaces):
            self._cluster.add_namespace(self.namespace(number), {"team": f"team-{number % 10}"})
        for node in range(self.size.nodes):
            self._api.create("/api/v1/nodes", _node(node))
        self._create_pods()
        for app in range(self.apps):
            self._create_service(app)
            if app < self.size.policies:
                self._create_policy(app)
            if app % 100 == 0:
                steps.note(f"{app} of {self.apps} Services")
        for number, address in enumerate(("172.19.0.200", "172.18.200.2")):
            self._create_egress_ip(number, address)

    def _create_pods(self) -> None:
        """One goes through the API server. Copies of it go straight into etcd, which is faster."""
        model = Replica(99999, "app-99999-9", self.namespace(0), 1023, pod_address(1023, 254))
        manifest, gateway = pod(model.name, model.app, model.node), pod_address(model.node, 1)
        manifest["metadata"]["annotations"]["k8s.ovn.org/pod-networks"] = _network_annotation(
            model.address, gateway
        )
        folder = f"/api/v1/namespaces/{model.namespace}/pods"
        self._api.create(folder, manifest)
        host, kinds = (
            _node_address(model.node),
            ("Initialized", "Ready", "ContainersReady", "PodScheduled"),
        )
        container: kube.Object = {"name": "main", "ready": True, "started": True, "restartCount": 0}
        container |= {
            "image": manifest["spec"]["containers"][0]["image"],
            "imageID": "sha256:" + "0" * 64,
        }
        container |= {
            "containerID": "containerd://" + _digest(model.name),
            "state": {"running": {"startedAt": _STAMP}},
        }
        status = {
            "phase": "Running",
            "startTime": _STAMP,
            "containerStatuses": [container],
            "podIPs": [{"ip": model.address}],
            "hostIP": host,
            "hostIPs": [{"ip": host}],
            "conditions": [
                {"type": kind, "status": "True", "lastTransitionTime": _STAMP} for kind in kinds
            ],
        }
        stored = self._api.patch(f"{folder}/{model.name}/status", {"status": status})
        self._api.delete(f"{folder}/{model.name}?gracePeriodSeconds=0")
        del stored["metadata"]["resourceVersion"]
        stored["metadata"]["uid"] = _uid(model.name)
        template = _compact(stored).replace("%", "%%")
        for number, text in enumerate(model.texts()):
            template = template.replace(text, f"%({number})s")

        self._template = template
        self._store(self.pods, _LARGEST_TRANSACTION)

    def _store(self, pods: list[Replica], at_once: int, *, remove: bool = False) -> None:
        for start in range(0, len(pods), at_once):
            requests = []
            for each in pods[start : start + at_once]:
                value = self._template % {str(n): text for n, text in enumerate(each.texts())}
                key = {"key": encoded(f"/registry/pods/{each.namespace}/{each.name}")}
                put = {"requestPut": key | {"value": encoded(value)}}
                requests.append({"requestDeleteRange": key} if remove else put)
            etcd("txn", {"success": requests})
            time.sleep(0.1)  # the API server drops a watcher that falls far behind

    @contextmanager
    def visitors(self, count: int, at_once: int = _LARGEST_TRANSACTION) -> Iterator[None]:
        """More pods of the same apps, on the other nodes."""
        pods = []
        for number in range(count):
            app, (place, node) = number % self.apps, divmod(number, self.size.nodes - 1)
            address = pod_address(node + 1 + 64 * (place // 150), 103 + place % 150)
            pods.append(Replica(app, f"visitor-{number}", self.namespace(app), node + 1, address))
        self._store(pods, at_once)
        yield
        self._store(pods, at_once, remove=True)

    def _create_service(self, app: int) -> None:
        name = app_name(app)
        port: kube.Object = {"name": "http", "port": 80, "targetPort": PORT}
        spec = {
            "selector": {"app": name},
            "clusterIP": layout.IPV4.service_address(256 + app),
            "ports": [port],
        }
        if app % 10 == 0:
            spec["type"], port["nodePort"] = "NodePort", 30000 + app // 10
        services = f"/api/v1/namespaces/{self.namespace(app)}/services"
        self._api.create(services, {"metadata": {"name": name}, "spec": spec})
        content = {
            "addressType": "IPv4",
            "endpoints": self.endpoints(app),
            "ports": [{"name": "http", "port": PORT}],
        }
        metadata = {"name": name, "labels": {"kubernetes.io/service-name": name}}
        self._api.create(self.slice_path(app).rpartition("/")[0], {"metadata": metadata, **content})

    def _create_policy(self, app: int) -> None:
        """It admits an app of its namespace, and a team's namespaces. A fifth limit egress."""
        peers = [
            {
                "podSelector": {
                    "matchLabels": {"app": app_name((app + self.size.namespaces) % self.apps)}
                }
            },
            {"namespaceSelector": {"matchLabels": {"team": f"team-{(app + 1) % 10}"}}},
        ]
        spec: kube.Object = {"podSelector": {"matchLabels": {"app": app_name(app)}}}
        spec["ingress"] = [{"ports": [{"port": PORT}], "from": peers}]
        if app % 5 == 0:
            spec["egress"] = [
                {"to": [{"ipBlock": {"cidr": "192.0.2.0/24"}}], "ports": [{"port": 443}]}
            ]
        folder = f"/apis/networking.k8s.io/v1/namespaces/{self.namespace(app)}/networkpolicies"
        self._api.create(folder, {"metadata": {"name": f"policy-{app:05}"}, "spec": spec})

    def _create_egress_ip(self, number: int, address: str) -> None:
        selector = {"matchLabels": {"kubernetes.io/metadata.name": self.namespace(number)}}
        manifest = {
            "apiVersion": "k8s.ovn.org/v1",
            "kind": "EgressIP",
            "metadata": {"name": f"egress-{number}"},
        }
        spec = {"egressIPs": [address], "namespaceSelector": selector}
        folder = "/apis/k8s.ovn.org/v1/egressips"
        self._api.create(folder, manifest | {"spec": spec})
        steps.wait_for(
            "a holder",
            lambda: "egressIP" in str(self._api.get(f"{folder}/egress-{number}").get("status")),
        )
