"""Which fields of the operators' kinds a real API server lets change."""

import pytest
from crd_rig import NAMES, identify, installed
from crd_samples import (
    AGENT,
    CENTRAL,
    CHASSIS,
    FULL_SPEC,
    IMAGE,
    KINDS,
    NEUTRON,
    REF,
    RELAY,
    STORAGE,
    manifest,
)


@pytest.fixture(scope="module")
def kinds(api):
    with installed(api) as made:
        yield made


@pytest.mark.parametrize(
    ("kind", "one", "other", "field"),
    [
        (CENTRAL, {"northbound.replicas": 1}, {"northbound.replicas": 5}, "replicas"),
        (CENTRAL, {}, {"southbound.replicas": 5}, "replicas"),
        (CENTRAL, {}, {"southbound.storage.size": "2Gi"}, "storage"),
        (CENTRAL, {}, {"northbound.storage.storageClassName": "fast"}, "storage"),
        (CHASSIS, {}, {"centralRef.name": "other"}, "centralRef"),
        (AGENT, {}, {"chassisRef.name": "other"}, "chassisRef"),
        *(
            (kind, one, {"targetClusterRef.name": "a"}, "targetClusterRef")
            for kind in KINDS
            for one in ({}, {"targetClusterRef.name": "b"})
        ),
    ],
    ids=identify,
)
def test_an_immutable_field_changes_in_neither_direction(kinds, kind, one, other, field):
    one, other = manifest(kind, one), manifest(kind, other)
    assert f"{field} is immutable" in str(kinds.refusal_of_change(one, other))
    assert f"{field} is immutable" in str(kinds.refusal_of_change(other, one))


def test_removing_the_whole_spec_is_no_way_around(kinds):
    stored = kinds.create(manifest(CENTRAL, {"northbound.replicas": 1}, next(NAMES)))
    del stored["spec"]
    assert "replicas is immutable" in kinds.refusal(stored, "PUT")


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        (CENTRAL, {"northbound": {"replicas": 3, "storage": {"size": "1Gi"}}}),
        (CENTRAL, {"southbound": {"inactivityProbeMs": 0, "externallyReachable": True}}),
        (CENTRAL, {"backup.storage": STORAGE, "tls.issuerRef.name": "ca", "image": IMAGE} | RELAY),
        (CENTRAL, {"northbound.electionTimerMs": 2000, "southbound.electionTimerMs": 5000}),
        (CHASSIS, {"nodeSelector": {"rack": "2"}, "encapType": "vxlan", "suspend": True}),
    ],
    ids=identify,
)
def test_the_rest_can_change(kinds, kind, changes):
    assert kinds.refusal_of_change(manifest(kind, {}), manifest(kind, changes)) is None
    assert kinds.refusal_of_change(manifest(kind, changes), manifest(kind, {})) is None


@pytest.mark.parametrize(("kind", "more"), [(NEUTRON, {"ovn.centralRef": REF}), (AGENT, {})])
def test_the_rest_of_neutrons_kinds_can_change(kinds, kind, more):
    least = manifest(kind, {})
    full = manifest(kind, FULL_SPEC[kind] | {"targetClusterRef": REF} | more)
    del full["spec"]["targetClusterRef"]
    assert kinds.refusal_of_change(least, full) is None
    assert kinds.refusal_of_change(full, least) is None
