"""A resource that was stored under laxer CRDs stays usable, although it breaks a present rule."""

import pytest
from crd_rig import VERSIONS, Kinds, edited, identify, plural, rendered
from crd_samples import AGENT, CENTRAL, CHASSIS, FABRIC, FULL_STATUS, NEUTRON, manifest
from operator_rig import define
from rig import eventually


def apart(text):
    """In groups of their own, so that no other test sees the lax CRDs."""
    return text.replace(".openstack.c5c3.io", ".upgrade.test")


OFF = {"updateMode": "Off"}
SCALING = {"autoscaling.maxReplicas": 5}
UPLINK = {"interface": "a", "bridge": "br-int"}
NODE = FABRIC["nodes"][0]
RESOURCES = "deployment.resources"

# The kind, what was stored, and an edit as near to the fault as it may come.
CASES = [
    (CENTRAL, {"northbound.nodeSelector": {"a b": "c"}}, {"northbound.inactivityProbeMs": 0}),
    (CHASSIS, {"nodeSelector": {"a": "b c", "d": "e" * 64}}, {"nodeSelector.f": "g"}),
    (CHASSIS, {"gateway.nodeSelector": {f"a{each}": "" for each in range(257)}}, {}),
    (CHASSIS, {"tolerations": [{"value": "a b", "tolerationSeconds": 1}]}, {"encapType": "vxlan"}),
    (CHASSIS, {"tolerations": [{"key": "a b", "operator": "Exists", "value": "c"}]}, {}),
    (NEUTRON, {"jobs.tolerations": [{"operator": "In", "effect": "No"}]}, {"jobs.affinity": {}}),
    (AGENT, {"resources": {"requests": {"cpu": 2}, "limits": {"cpu": 1}}}, {"metadataWorkers": 1}),
    (AGENT, {"resources.requests.cpu": "-1"}, {"resources.limits.memory": "1Gi"}),
    (AGENT, {"resources.limits": {f"a/b{each}": 1 for each in range(16)}}, {}),
    (AGENT, {"targetClusterRef.name": "An Edge"}, {}),
    (CENTRAL, {"backup.schedule": "99 5-1 0 13 7"}, {"backup.retentionDays": 1}),
    (CENTRAL, {"backup.schedule": "TZ=UTC 0 2 * *"}, {}),
    (NEUTRON, {"ovnDBSync.schedule": "@sometimes"}, {"ovnDBSync.suspend": True}),
    (CENTRAL, {"relay": {"replicas": 1, "nodePort": 30700}}, {"relay.replicas": 2}),
    (
        NEUTRON,
        SCALING | {"autoscaling.targetMemoryUtilization": 150},
        {"autoscaling.maxReplicas": 6, f"{RESOURCES}.requests.cpu": 1},
    ),
    (
        NEUTRON,
        SCALING | {"autoscaling.targetCPUUtilization": 80, f"{RESOURCES}.requests.cpu": 0},
        {"deployment.replicas": 4, f"{RESOURCES}.requests.memory": "1Gi"},
    ),
    *(
        (
            NEUTRON,
            SCALING
            | {"autoscaling.targetCPUUtilization": 80, "autoscaling.behavior.scaleUp": each},
            {"autoscaling.behavior.scaleDown.selectPolicy": "Min"},
        )
        for each in ({"stabilizationWindowSeconds": 3601, "policies": [{}]}, {"tolerance": 0.05})
    ),
    (AGENT, {"verticalAutoscaling": {}}, {}),
    *(
        (AGENT, {"verticalAutoscaling": OFF | each}, {"verticalAutoscaling.minReplicas": 2})
        for each in (
            {"updateMode": False},
            {"minAllowed": {"storage": 1}, "maxAllowed": {"cpu": "-1"}},
            {"minAllowed": {"cpu": 2}, "maxAllowed": {"cpu": 1}},
            {"minAllowed": {"cpu": "some"}, "maxAllowed": {"cpu": 1}},
            {"minAllowed": {"cpu": 0.5}, "maxAllowed": {"cpu": 1}},
            {"minAllowed": "1"},
        )
    ),
    (CHASSIS, {"fabric": {}}, {}),
    *(
        (CHASSIS, {"fabric": FABRIC | each}, {"fabric.mtu": 1500})
        for each in (
            {"uplinks": [{"interface": "a"}], "nodes": [{"asn": 1}]},
            {"uplinks": [UPLINK, UPLINK], "nodes": [NODE, NODE]},
            {
                "vrf": {"name": "ovnvrf", "table": 254},
                "advertiseVRFIDs": [254],
                "learnVRFIDs": [254],
            },
            {"announceableRanges": []},
            {"announceableRanges": ["10.0.0.1/8", "10.0.0.1/8", "all"]},
            {"uplinks": "eth1", "nodes": [NODE | {"asn": "4200000000"}], "vrf": "a"},
        )
    ),
]


def body(kind, changes, name):
    return manifest(kind, changes, name) | {"apiVersion": apart(VERSIONS[kind])}


@pytest.fixture(scope="module")
def kinds(api):
    made = Kinds(api, {kind: apart(version) for kind, version in VERSIONS.items()})
    definitions = [
        define(api, plural(kind), kind, *version.split("/"))
        for kind, version in made.versions.items()
    ]
    made.wait_until_served()
    for number, (kind, stored, _) in enumerate(CASES):
        made.create(body(kind, stored, f"case-{number}"))
    api.apply(apart(rendered()), "--force-conflicts")
    eventually(lambda: all(made.refusal(body(kind, {"suspend": 1}, "a")) for kind in VERSIONS))
    yield made
    for each in definitions:
        api.call("DELETE", each)


@pytest.mark.parametrize(
    ("number", "kind", "stored", "edit"),
    [pytest.param(number, *case, id=identify(case[1])) for number, case in enumerate(CASES)],
)
def test_it_can_be_updated_and_deleted(kinds, number, kind, stored, edit):
    assert " is invalid" in str(kinds.refusal(body(kind, stored, "new")))
    api, path = kinds.api, f"{kinds.collection(kind)}/case-{number}"

    api.call("PATCH", path, {"metadata": {"finalizers": ["example.org/hold"]}})
    found = kinds.set_status(api.call("GET", path), FULL_STATUS[kind])
    spec = edited(found["spec"], edit | {"suspend": True})
    assert api.call("PUT", path, found | {"spec": spec})["spec"]["suspend"]

    api.call("DELETE", path)
    api.call("PATCH", path, {"metadata": {"finalizers": None}})
    assert api.find(path) is None


@pytest.mark.parametrize(("kind", "stored"), [case[:2] for case in CASES], ids=identify)
def test_a_valid_one_cannot_be_changed_to_the_same(kinds, kind, stored):
    assert kinds.refusal_of_change(body(kind, {}, "a"), body(kind, stored, "a"))
