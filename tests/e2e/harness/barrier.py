"""Waiting until all that has been written to the API is in force on the nodes."""

import functools
import http.client
import json
import re
import socket
import uuid
from collections.abc import Container
from contextlib import closing, suppress

from harness import policies
from harness.egress import EGRESS_IPS
from lab import steps
from lab.cluster import demo, hosts, kube, layout, netns

_DEMO = f"namespaces/{demo.NAMESPACE}"
_POLICIES = f"/apis/networking.k8s.io/v1/{_DEMO}/networkpolicies"
_SLICES = f"/apis/discovery.k8s.io/v1/{_DEMO}/endpointslices"
_NOBODY = {"podSelector": {"matchLabels": {"selects": "nobody"}}}

# Of the lab under test, which has the objects of lab/cluster/manifests/demo.yaml.
options: layout.Options | None = None


def _touch(api: kube.Api, path: str) -> kube.Object:
    change = {"annotations": {"barrier": uuid.uuid4().hex}}
    return api.patch(path, {"metadata": change})


def _items(api: kube.Api, folder: str) -> list[kube.Object]:
    """None of a kind whose CRD is not installed."""
    try:
        return api.items(folder)
    except kube.ApiError as error:
        if error.status != 404:
            raise
        return []


def _marks(node: str, touched: dict[str, kube.Object]) -> dict[str, int]:
    """By watch, a resourceVersion that comes after every earlier write that the watch gets."""
    return {
        "local-pods" if item["kind"] == "Pod" else name: int(item["metadata"]["resourceVersion"])
        for name, item in touched.items()
        if item["kind"] != "Pod" or item["spec"]["nodeName"] == node
    }


def _page(node: str, path: str) -> str:
    with closing(http.client.HTTPConnection("127.0.0.1")) as connection:
        connection.sock = netns.connect(
            hosts.network(node), "127.0.0.1", 9410, socket.SOCK_STREAM, 10
        )
        connection.request("GET", path)
        return connection.getresponse().read().decode()


def pod_watches(node: str) -> list[kube.Object]:
    """Its agent's, on the pods of other nodes."""
    return list(json.loads(_page(node, "/pod-watches")))


def _metrics(node: str) -> dict[str, float]:
    text = _page(node, "/metrics")
    found = re.findall(r'^ovenbird_(\w+)(?:\{watch="(.*)"\})? (\S+)$', text, re.M)
    return {watch or name: float(value) for name, watch, value in found}


def _has_read_remote_pods(api: kube.Api, node: str) -> bool:
    """No write is sure to reach these watches, so each is compared with a list."""
    for watch in pod_watches(node):
        versions = [int(pod["metadata"]["resourceVersion"]) for pod in api.items(watch["path"])]
        position = int(watch["resourceVersion"] or -1)
        if position < max(versions, default=0) or watch["pods"] != len(versions):
            raise steps.Failure(f"it is behind on {watch['path']}")
    return True


def _wait_on(api: kube.Api, node: str, marks: dict[str, int]) -> None:
    def has_committed() -> bool:
        now = _metrics(node)
        if late := [watch for watch, mark in marks.items() if now[watch] < mark]:
            raise steps.Failure(f"it is behind on {', '.join(late)}")
        return not now["queue_depth"] and not now["host_pending"]

    # What it has read decides which pods it watches, and those may need a commit of their own.
    for condition in (has_committed, lambda: _has_read_remote_pods(api, node), has_committed):
        steps.wait_for(f"the agent on {node} to catch up", condition, 60)
    steps.output(*hosts.command(node, "ovn-nbctl", "--timeout=60", "--wait=hv", "sync"))


@functools.cache
def _prepared_api(options: layout.Options) -> kube.Api:
    api = kube.Api(options)
    for folder, content in ((_POLICIES, {"spec": _NOBODY}), (_SLICES, {"addressType": "IPv4"})):
        with suppress(kube.ApiError):  # it exists; any other trouble shows when it is written to
            api.create(folder, {"metadata": {"name": "barrier"}, **content})
    return api


def wait(lagging: Container[str] = ()) -> None:
    """A watch keeps its order, so an agent that has read a later write has read the test's."""
    assert options, "no Cluster has been made"
    if options.cni != "ovenbird":  # kube-proxy tells nothing of the kind
        return
    api = _prepared_api(options)
    paths = {
        "namespaces": f"/api/v1/{_DEMO}",
        "services": f"/api/v1/{_DEMO}/services/server",
        "endpointslices": f"{_SLICES}/barrier",
        "networkpolicies": f"{_POLICIES}/barrier",
        "client": f"/api/v1/{_DEMO}/pods/client",
        "server": f"/api/v1/{_DEMO}/pods/server",
    }
    for egress in api.items(EGRESS_IPS)[:1]:
        paths["egressips"] = f"{EGRESS_IPS}/{egress['metadata']['name']}"
    touched = {name: _touch(api, path) for name, path in paths.items()}
    for kind, (_, plural) in policies.KINDS.items():
        for item in [] if plural in paths else _items(api, policies.folder(kind)):
            folder = policies.folder(kind, item["metadata"].get("namespace"))
            with suppress(kube.ApiError):  # another test's, which it has just deleted
                touched[plural] = _touch(api, f"{folder}/{item['metadata']['name']}")
                break
    nodes = [node.name for node in options.workers if node.name not in lagging]
    steps.parallel(
        *(functools.partial(_wait_on, api, node, _marks(node, touched)) for node in nodes)
    )
