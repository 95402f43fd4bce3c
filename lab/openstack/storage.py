"""Volumes for the lab: a default StorageClass over a pool of folders on each node."""

import json

from lab import steps
from lab.cluster import hosts, kube, layout

CLASS = "local"
_FOLDER = "/var/lib/volumes"
_PER_NODE = 48


def _volume(worker: layout.Host, number: int) -> kube.Object:
    on_node = {"key": "kubernetes.io/hostname", "operator": "In", "values": [worker.name]}
    return {
        "apiVersion": "v1",
        "kind": "PersistentVolume",
        "metadata": {"name": f"{worker.name}-{number}"},
        "spec": {
            "storageClassName": CLASS,
            "capacity": {"storage": "100Gi"},
            "accessModes": ["ReadWriteOnce"],
            "local": {"path": f"{_FOLDER}/{number}"},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [on_node]}]}},
        },
    }


def provide(options: layout.Options) -> None:
    """Nothing in the lab recycles a volume, so this also empties those that were released."""
    api, path = kube.Api(options), "/api/v1/persistentvolumes"
    annotations = {"storageclass.kubernetes.io/is-default-class": "true"}
    storage_class = {
        "apiVersion": "storage.k8s.io/v1",
        "kind": "StorageClass",
        "metadata": {"name": CLASS, "annotations": annotations},
        "provisioner": "kubernetes.io/no-provisioner",
        "volumeBindingMode": "WaitForFirstConsumer",
    }
    kube.apply(json.dumps(storage_class))
    phases = {volume["metadata"]["name"]: volume["status"]["phase"] for volume in api.items(path)}
    for worker in options.workers:
        volumes = [_volume(worker, number) for number in range(_PER_NODE)]
        fresh = [v for v in volumes if phases.get(v["metadata"]["name"]) in (None, "Released")]
        folders = [volume["spec"]["local"]["path"] for volume in fresh]
        if folders:
            script = 'rm -rf "$@" && mkdir -p "$@"'
            steps.output(*hosts.command(worker.name, "sh", "-c", script, "sh", *folders))
        for volume in fresh:
            if (name := volume["metadata"]["name"]) in phases:
                api.patch(f"{path}/{name}", {"spec": {"claimRef": None}})
            else:
                api.create(path, volume)


def folder_of(api: kube.Api, namespace: str, claim: str) -> tuple[str, str]:
    """The node and the folder that hold a claim's data."""
    name = api.get(f"/api/v1/namespaces/{namespace}/persistentvolumeclaims/{claim}")["spec"]
    node, _, number = name["volumeName"].rpartition("-")
    return node, f"{_FOLDER}/{number}"
