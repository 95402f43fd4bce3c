"""The agents' pure verdict against the oracle, for seeded sets of policies of all tiers."""

import itertools
import json
import random
import subprocess

from harness import oracle, random_policies
from harness.matrix import NAMESPACES, PODS, PORTS, named_ports
from harness.policies import kind_of
from lab import build

SETS, CONNECTIONS = 10_000, 20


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


def test_ten_thousand_sets():
    objects, ends = make_cluster()
    addresses = [end.address for each in ends.values() for end in each]
    lines, expected = [json.dumps(objects)], []
    for seed in range(SETS):
        policies, pick = random_policies.of_all_tiers(seed, addresses), random.Random(seed)
        ways = [
            (
                *pick.sample(ends[pick.choice([4, 6])], 2),
                pick.choice(["TCP", "TCP", "UDP", "UDP", "SCTP", "ICMP"]),
                pick.choice(PORTS),
            )
            for _ in range(CONNECTIONS)
        ]
        expected.append("".join(str(int(oracle.allows(policies, *way))) for way in ways))
        wrapped = [
            {kind_of(policy): policy | {"metadata": {"name": "p"} | policy["metadata"]}}
            for policy in policies
        ]
        connections = [
            [a.address, b.address, b.name, protocol, str(port)] for a, b, protocol, port in ways
        ]
        lines.append(json.dumps({"policies": wrapped, "connections": connections}))

    # Under the sanitizers it would take minutes.
    program = build.SHIPPED.folder / "tests/verdicts"
    done = subprocess.run(
        [program], input="\n".join(lines), capture_output=True, text=True, check=True
    )
    differing = [
        seed
        for seed, (one, other) in enumerate(zip(done.stdout.split(), expected, strict=True))
        if one != other
    ]
    assert not differing[:10], lines[1 + differing[0]]
    denied = "".join(expected).count("0") / (SETS * CONNECTIONS)
    assert 0.1 < denied < 0.9
