"""What a real API server accepts and refuses in the types that the operators' kinds share."""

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
    cases = [({"name": "edge-1.example"}, None), ({}, ".name: Required"), ({"name": ""}, ".name")]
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
    cases = [({"requests": {"memory": each}}, ".memory") for each in ("lots", "1GB")]
    check_everywhere(kinds, "resources", cases)


def test_tolerations(kinds):
    check_everywhere(kinds, "tolerations", [([{"keys": "a"}], "unknown field")])
