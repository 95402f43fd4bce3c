"""What a real API server accepts and refuses in the types that the operators' kinds share."""

import itertools

import pytest
from crd_rig import installed
from crd_samples import (
    AGENT,
    API_LABELS,
    CENTRAL,
    CHASSIS,
    DIGEST,
    IMAGE,
    NEUTRON,
    NORTHD_LABELS,
    POD,
    SPREAD,
    around,
    manifest,
)


@pytest.fixture(scope="module")
def kinds(api):
    with installed(api) as made:
        yield made


@pytest.mark.parametrize(
    ("kind", "limit"), [(CENTRAL, 45), (CHASSIS, 42), (NEUTRON, 40), (AGENT, 63)]
)
def test_a_name_fits_into_those_of_the_children(kinds, kind, limit):
    assert kinds.refusal(manifest(kind, {}, "a" * limit)) is None
    refusal = kinds.refusal(manifest(kind, {}, "a" * (limit + 1)))
    assert f"metadata.name may have at most {limit} characters" in refusal


@pytest.mark.parametrize("name", ["1st", "ovn.example"])
def test_only_a_kind_with_services_needs_a_name_that_suits_one(kinds, name):
    for kind in (CENTRAL, NEUTRON):
        assert "metadata.name begins the names of" in kinds.refusal(manifest(kind, {}, name))
    for kind in (CHASSIS, AGENT):
        assert kinds.refusal(manifest(kind, {}, name)) is None


def check_everywhere(kinds, name, cases):
    """Tries each value in every field of that name. Its cause is None if it is to be accepted."""
    for kind, field in kinds.places(name):
        for value, cause in cases:
            refusal = kinds.refusal(manifest(kind, around(field) | {field: value}))
            if cause:
                assert f"spec.{field}" in str(refusal) and cause in refusal, (kind, field, value)
            else:
                assert refusal is None, (kind, field, value)


def test_an_image(kinds):
    cases = [
        ({"repository": "ovn", "digest": DIGEST}, None),
        ({"repository": "ovn"}, "needs a tag or a digest"),
        *((IMAGE | {"repository": each}, ".repository") for each in ("", "Ovn", "ovn/")),
        *((IMAGE | {"tag": each}, ".tag") for each in ("", "-1", "a" * 129)),
        (IMAGE | {"digest": "sha256:0"}, ".digest"),
        (IMAGE | {"pullPolicy": "Sometimes"}, ".pullPolicy"),
    ]
    check_everywhere(kinds, "image", cases)


def test_a_target_cluster(kinds):
    cases = [({"name": "edge-1.example"}, None), ({}, ".name: Required")]
    cases += [({"name": each}, ".name") for each in ("", "Edge", "a/b", "a" * 254)]
    check_everywhere(kinds, "targetClusterRef", cases)


def test_a_deployment(kinds):
    cases = [
        ({"replicas": 0}, ".replicas"),
        ({"terminationGracePeriodSeconds": 9}, ".terminationGracePeriodSeconds"),
        ({"preStopSleepSeconds": -1}, ".preStopSleepSeconds"),
        ({"preStopSleepSeconds": 29}, None),
        ({"preStopSleepSeconds": 30}, "preStopSleepSeconds must be"),
        ({"preStopSleepSeconds": 10, "terminationGracePeriodSeconds": 10}, "must be less than"),
        ({"strategy": {"type": "Recreate"}}, None),
        ({"strategy": {"type": "OnDelete"}}, ".strategy.type"),
        ({"strategy": {"type": "Recreate", "rollingUpdate": {}}}, "rollingUpdate cannot be set"),
        *(({"strategy": {"rollingUpdate": {"maxSurge": each}}}, ".maxSurge") for each in (-1, "1")),
    ]
    check_everywhere(kinds, "deployment", cases)


@pytest.mark.parametrize(
    ("kind", "block", "labels"),
    [(CENTRAL, "northd.deployment", NORTHD_LABELS), (NEUTRON, "deployment", API_LABELS)],
)
def test_a_spread_constraint_selects_the_deployments_own_pods(kinds, kind, block, labels):
    def refusal(name, **selector):
        constraints = {f"{block}.topologySpreadConstraints": [SPREAD | selector]}
        return kinds.refusal(manifest(kind, constraints, name))

    assert refusal("some") is None
    assert refusal("full", labelSelector={"matchLabels": labels}) is None
    assert "resource's name" in refusal("some", labelSelector={"matchLabels": labels})
    assert f"component={labels['app.kubernetes.io/component']}" in refusal("some", labelSelector={})
    assert "matchExpressions" in refusal("some", labelSelector={"matchExpressions": [{}]})


def test_neutrons_workers_take_no_spread_constraint(kinds):
    constraints = {"workers.deployment.topologySpreadConstraints": [SPREAD]}
    assert "must be empty" in kinds.refusal(manifest(NEUTRON, constraints))


def test_resources(kinds):
    def bounded(request, limit):
        return {"requests": {"cpu": 1, "memory": request}, "limits": {"cpu": "1", "memory": limit}}

    def many(count):
        return {f"example.org/device-{number}": "1" for number in range(count)}

    within = [("1Gi", "1024Mi"), ("1G", "1Gi"), (1000, "1k"), ("0.5", 1), ("+1e3", 1000), (0, 0)]
    above = [("1Gi", "1G"), (1001, "1k"), ("1001m", 1), (2, 1)]
    cases = [
        *((bounded(*each), None) for each in within),
        *((bounded(*each), "lower the request or raise the limit") for each in above),
        ({"requests": {"cpu": 2}, "limits": {"memory": 1}}, None),
        ({"requests": many(15), "limits": many(15)}, None),
        ({"limits": many(16)}, "at most 15"),
        ({"requests": {"example.org/a": 2}, "limits": {"example.org/a": 1}}, "above the limit"),
        ({"requests": {"cpu": "-1m"}}, "negative"),
        ({"limits": {"memory": -1}}, "negative"),
        *(({"requests": {"memory": each}}, ".memory") for each in ("lots", "1GB")),
    ]
    check_everywhere(kinds, "resources", cases)


def test_vertical_autoscaling(kinds):
    def bounded(least, most):
        return {"updateMode": "Off", "minAllowed": least, "maxAllowed": most}

    modes = "Off", "Initial", "Recreate", "InPlaceOrRecreate", "Auto"
    cases = [
        *(({"updateMode": each}, None) for each in modes),
        ({}, ".updateMode: Required"),
        ({"updateMode": "auto"}, ".updateMode: Unsupported"),
        ({"updateMode": "Off", "minReplicas": 0}, ".minReplicas"),
        ({"updateMode": "Off", "mode": "Off"}, "unknown field"),
        (bounded({"cpu": 1, "memory": "1G"}, {"cpu": "1000m", "memory": "1Gi"}), None),
        (bounded({"cpu": 2}, {"memory": 1}), None),
        (bounded({"cpu": "1001m"}, {"cpu": 1}), "minAllowed.cpu is above"),
        (bounded({"memory": "1Gi"}, {"memory": "1G"}), "minAllowed.memory is above"),
        (bounded({"storage": 1}, {}), "only cpu and memory"),
        (bounded({}, {"hugepages-2Mi": "2Mi"}), "only cpu and memory"),
        (bounded({"cpu": -1}, {}), "0 or more"),
        (bounded({"cpu": 0.5}, {}), ".minAllowed.cpu"),
    ]
    check_everywhere(kinds, "verticalAutoscaling", cases)


def test_node_selectors(kinds):
    cases = [
        ({f"example.org/label-{number}": "v" * 63 for number in range(256)}, None),
        ({"two words": "a"}, "a label's key must be"),
        ({"a": "two words"}, "a label's value must be"),
    ]
    check_everywhere(kinds, "nodeSelector", cases)


def test_tolerations(kinds):
    cases = [
        ([{"key": "k" * 63, "value": "v" * 63}] * 256, None),
        ([{"keys": "a"}], "unknown field"),
        ([{"operator": "Exists"}, {"value": "a"}], "has no key"),
        ([{"key": "two words"}], "key must be"),
        ([{"key": "a", "value": "two words"}], "value must be"),
        ([{"key": "a", "operator": "Exists", "value": "b"}], "remove the value"),
        ([{"key": "a", "tolerationSeconds": 1}], "needs the effect NoExecute"),
    ]
    check_everywhere(kinds, "tolerations", cases)


WORDS = ["", "a", "A_b.c-9", "-a", "a.", "a b", "a\n", "é", "a" * 63, "a" * 64, "a/b", "/b", "a/"]
WORDS += ["a/b/c", "A/b", "a_b/c", "a..b/c", "a-b.c/D", "a/" + "b" * 64]
WORDS += ["a" * 253 + "/" + "b" * 63, "a" * 254 + "/b"]
TOLERATION_FIELDS = {
    "key": [None, "", "a"],
    "operator": [None, "", "Equal", "Exists", "In"],
    "value": [None, "", "b"],
    "effect": [None, "NoExecute"],
    "tolerationSeconds": [None, 0],
}


def placements():
    for word in WORDS:
        yield from ({"nodeSelector": each} for each in ({word: "a"}, {"a": word}))
        yield from (
            {"tolerations": [each]} for each in ({"key": word}, {"key": "a", "value": word})
        )
    for effect in ("", "NoSchedule", "PreferNoSchedule", "noexecute"):
        yield {"tolerations": [{"key": "a", "effect": effect}]}
    for values in itertools.product(*TOLERATION_FIELDS.values()):
        pairs = zip(TOLERATION_FIELDS, values, strict=True)
        yield {"tolerations": [{field: value for field, value in pairs if value is not None}]}


def test_a_placement_is_judged_as_that_of_a_pod(kinds):
    for placement in placements():
        pod = {"template": {"spec": POD | placement}}
        accepted = kinds.refusal(manifest(CENTRAL, {"jobs": placement})) is None
        assert accepted == kinds.accepts_builtin("/api/v1", "podtemplates", pod), placement
