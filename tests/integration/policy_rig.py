"""The policy matrix's cluster as plain objects, for the oracle."""

import itertools

from harness import oracle, random_policies
from harness.matrix import NAMESPACES, PODS, named_ports


def make_cluster():
    """The objects, and by IP version all ends of connections."""
    objects, ends = {"namespaces": [], "pods": [], "nodes": []}, {4: [], 6: []}

    def add(v4, v6, *own, **node):
        for version, address in ((4, v4), (6, v6)):
            ends[version].append(oracle.End(address, *own, **node))

    numbers = itertools.count()
    for name, labels in NAMESPACES.items():
        namespace = {
            "metadata": {"name": name, "labels": labels | {"kubernetes.io/metadata.name": name}}
        }
        objects["namespaces"].append(namespace)
        for (pod_name, pod_labels), number in zip(PODS.items(), numbers, strict=False):
            addresses = (
                f"10.244.{number % 2}.{3 + number}",
                f"fd00:244:0:{number % 2}::{3 + number}",
            )
            pod = {
                "metadata": {
                    "namespace": name,
                    "name": pod_name,
                    "labels": pod_labels | {"name": pod_name},
                },
                "spec": {"containers": [{"ports": named_ports(number)}]},
                "status": {"podIPs": [{"ip": each} for each in addresses]},
            }
            objects["pods"].append(pod)
            add(*addresses, pod, namespace)
    for number, name in enumerate(("ovn-worker", "ovn-worker2"), 2):
        addresses = f"172.19.0.{number}", f"fd00:19::{number}"
        node = {
            "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name}},
            "status": {
                "addresses": [{"type": "InternalIP", "address": each} for each in addresses]
            },
        }
        objects["nodes"].append(node)
        add(*addresses, node=node)
    for number, name in enumerate(["", *random_policies.NAMES], 1):
        add(f"203.0.113.{number}", f"2001:db8::{number}", name=name)
    return objects, ends
