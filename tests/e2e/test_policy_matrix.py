"""Real packets against the oracle: every pod to every pod, itself, the nodes and the outside."""

import json

import pytest

from harness import barrier, conformance, random_policies
from harness.matrix import NAMESPACES, Matrix
from harness.places import OTHER_PORT, PORT
from harness.tracing import answer_of

pytestmark = [pytest.mark.ovenbird, pytest.mark.once, pytest.mark.parallel]


@pytest.fixture(scope="module")
def matrix(cluster, make_for_module, node1, node2, outside):
    with Matrix(cluster) as made:
        yield made


def labels(**wanted):
    return {"matchLabels": wanted}


def expression(key, operator, *values):
    return {"matchExpressions": [{"key": key, "operator": operator, "values": list(values)}]}


def policy(namespace="x", pods=None, **spec):
    return {
        "metadata": {"namespace": f"e2e-{namespace}"},
        "spec": {"podSelector": pods or {}, **spec},
    }


def everywhere(**spec):
    return [policy(namespace[-1], **spec) for namespace in NAMESPACES]


RED = {"namespaceSelector": labels(team="red")}
WEB = {"podSelector": labels(tier="web")}
MAIN = {"port": "main"}
EXTRA = {"port": "extra", "protocol": "UDP"}
BLOCKS = [
    {"ipBlock": {"cidr": "0.0.0.0/0", "except": ["10.244.1.0/24", "172.19.0.1/32"]}},
    {"ipBlock": {"cidr": "fd00:10:244::/48", "except": ["fd00:10:244::/64"]}},
]
CHOSEN = {
    "deny ingress": [policy()],
    "deny egress": [policy(policyTypes=["Egress"])],
    "egress rules imply both types": [policy(egress=[{}])],
    "rules of a type not listed": [policy(policyTypes=["Ingress"], egress=[{"to": [WEB]}])],
    "allow overrides deny": [policy(), policy(pods=labels(name="a"), ingress=[{}])],
    "own namespace": everywhere(ingress=[{"from": [{"podSelector": {}}]}]),
    "namespace and pod": everywhere(ingress=[{"from": [RED | WEB]}]),
    "namespace or pod": everywhere(ingress=[{"from": [RED, WEB]}]),
    "expressions": everywhere(
        pods=expression("tier", "Exists"),
        ingress=[{"from": [{"namespaceSelector": expression("team", "NotIn", "red")}]}],
        egress=[
            {"to": [{"namespaceSelector": {}, "podSelector": expression("safe", "DoesNotExist")}]}
        ],
    ),
    "both ends must agree": [
        policy("x", policyTypes=["Egress"], egress=[{"ports": [{"port": PORT}, EXTRA]}]),
        policy("y", ingress=[{"from": [RED], "ports": [{"protocol": "UDP"}]}]),
    ],
    "blocks in": everywhere(ingress=[{"from": BLOCKS}]),
    "blocks out": everywhere(policyTypes=["Egress"], egress=[{"to": BLOCKS}]),
    "a range": everywhere(ingress=[{"ports": [{"port": OTHER_PORT, "endPort": 8000}]}]),
    "SCTP opens nothing else": [policy(ingress=[{"ports": [{"protocol": "SCTP", "port": PORT}]}])],
    "named ports in": everywhere(ingress=[{"ports": [MAIN, EXTRA]}]),
    "named ports out": everywhere(policyTypes=["Egress"], egress=[{"ports": [MAIN, EXTRA]}]),
    "named ports of some peers": everywhere(
        policyTypes=["Egress"],
        egress=[{"to": [RED], "ports": [MAIN]}, {"to": BLOCKS, "ports": [EXTRA]}],
    ),
    "a name for nothing": [
        policy("x", ingress=[{"ports": [{"port": "absent"}, {"port": "main", "protocol": "UDP"}]}]),
        policy("y", policyTypes=["Egress"], egress=[{"ports": [{"port": "absent"}]}]),
    ],
}


def test_without_policies_everything_is_open(matrix):
    matrix.set_policies([])
    allowed, tried = matrix.expect_oracle()
    assert allowed == tried


@pytest.mark.parametrize("name", CHOSEN)
def test_chosen_policies(matrix, name):
    matrix.set_policies(CHOSEN[name])
    allowed, tried = matrix.expect_oracle()
    assert 0 < allowed < tried


def test_random_policies(matrix, outside, policy_seed):
    places = [*matrix.pods.values(), outside]
    addresses = [place.address(family) for place in places for family in place.families]
    matrix.set_policies(random_policies.policies(policy_seed, addresses))
    matrix.expect_oracle()


def test_random_policies_of_all_tiers(matrix, policy_seed):
    addresses = [place.address(family) for place in matrix.servers() for family in place.families]
    matrix.set_policies(random_policies.of_all_tiers(policy_seed, addresses))
    matrix.expect_oracle()
    matrix.expect_oracle_in_logical_flows(policy_seed, 12)


@pytest.mark.few_seeds
def test_a_preview_foresees_what_real_packets_find(matrix, policy_seed, make):
    addresses = [place.address(family) for place in matrix.servers() for family in place.families]
    made = random_policies.as_manifests(random_policies.of_all_tiers(100 + policy_seed, addresses))
    namespace = {"name": "e2e-z", "labels": {"team": "red"}}
    pod = {"namespace": "e2e-x", "name": matrix.pods["x/c"].name, "labels": {"tier": "db"}}

    def preview(items, *flags):
        text = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
        return answer_of("preview", "-f-", *flags, stdin=text)

    matrix.set_policies([])
    foreseen = preview(made)
    assert foreseen["closed"] and not foreseen["opened"]
    matrix.set_policies(made)
    fared = matrix.expect_preview(foreseen, matrix.all_open())

    kinds = {"Namespace": namespace, "Pod": pod}
    foreseen = preview([{"apiVersion": "v1", "kind": k, "metadata": m} for k, m in kinds.items()])
    make.label("/api/v1/namespaces/e2e-z", namespace["labels"])
    make.label(matrix.pods["x/c"].path, pod["labels"])
    fared = matrix.expect_preview(foreseen, fared)

    foreseen = preview(made[::2], "--delete")
    matrix.set_policies(made[1::2])
    matrix.expect_preview(foreseen, fared)


@pytest.mark.parametrize("name", conformance.CASES)
def test_conformance(matrix, name):
    for policies, expected in conformance.CASES[name](matrix):
        matrix.set_policies(policies)
        barrier.wait()
        for way, is_open in expected.items():
            matrix.expect(*way, is_open=is_open)


@pytest.mark.smoke
def test_label_changes_take_effect(matrix, cluster, make):
    matrix.set_policies(
        everywhere(
            pods=labels(tier="db"),
            ingress=[{"from": [RED | WEB]}],
            egress=[{"to": [RED], "ports": [MAIN]}],
        )
    )
    counts = [matrix.expect_oracle()]
    for path, change in [
        ("/api/v1/namespaces/e2e-z", {"team": "red"}),
        (matrix.pods["x/c"].path, {"tier": "web"}),
        (matrix.pods["y/c"].path, {"tier": "db"}),
    ]:
        make.label(path, change)
        counts.append(matrix.expect_oracle())
    make.close()
    assert matrix.expect_oracle() == counts[0]
    assert len(set(counts)) == len(counts)
