"""What a real API server accepts, stores and refuses as an OVNCentral or an OVNChassis."""

import json

import pytest
from crd_rig import (
    COMMON,
    DIGEST,
    IMAGE,
    NAMES,
    PLACEMENT,
    READY,
    RESOURCES,
    SIZED,
    SPREAD,
    TOLERATIONS,
    VERTICAL,
    Kinds,
    edited,
    identify,
)

from lab import paths

VERSION = "ovn.openstack.c5c3.io/v1alpha1"
CENTRAL, CHASSIS = "OVNCentral", "OVNChassis"
PLURALS = {CENTRAL: "ovncentrals", CHASSIS: "ovnchassis"}
LEAST = {CENTRAL: {}, CHASSIS: {"centralRef": {"name": "core"}, "nodeSelector": {"rack": "1"}}}

STORAGE = {"size": "500Mi", "storageClassName": "fast"}
DATABASE = {
    "replicas": 5,
    "storage": STORAGE,
    "electionTimerMs": 180000,
    "inactivityProbeMs": 0,
    "externallyReachable": True,
    **SIZED,
    **PLACEMENT,
    **VERTICAL,
}
S3 = {"bucket": "b", "endpoint": "https://s3.example.org", "credentialsSecretRef": {"name": "s3"}}
NORTHD_LABELS = {
    "app.kubernetes.io/name": "ovncentral",
    "app.kubernetes.io/instance": "full",
    "app.kubernetes.io/component": "northd",
}
FULL_SPEC = {
    CENTRAL: {
        **COMMON,
        "tls": {"issuerRef": {"name": "ca", "kind": "Issuer"}},
        "northbound": DATABASE | {"nodePortBase": 30000},
        "southbound": DATABASE | {"nodePortBase": 32763},
        "northd": {
            "threads": 16,
            "deployment": {
                "replicas": 2,
                **SIZED,
                **PLACEMENT,
                **VERTICAL,
                "terminationGracePeriodSeconds": 10,
                "preStopSleepSeconds": 9,
                "strategy": {
                    "type": "RollingUpdate",
                    "rollingUpdate": {"maxSurge": "50%", "maxUnavailable": 0},
                },
                "topologySpreadConstraints": [
                    SPREAD | {"labelSelector": {"matchLabels": NORTHD_LABELS}}
                ],
            },
        },
        "relay": {
            "replicas": 2,
            "externallyReachable": True,
            "nodePort": 30005,
            "resources": RESOURCES,
            **PLACEMENT,
            **VERTICAL,
        },
        "backup": {
            "schedule": "*/5 1-3 * * MON",
            "retentionDays": 1,
            "suspend": True,
            "storage": STORAGE,
            "s3": {
                **S3,
                "prefix": "a/b",
                "region": "eu",
                "image": IMAGE,
                "credentialsSecretRef": {"name": "s3.example", "key": "unused"},
            },
        },
        "jobs": SIZED | PLACEMENT,
    },
    CHASSIS: {
        **COMMON,
        **LEAST[CHASSIS],
        **VERTICAL,
        "tolerations": TOLERATIONS,
        "gateway": {"nodeSelector": {"gateway": "true"}},
        "bridgeMappings": [
            {"physicalNetwork": "public", "bridge": "br-ex"},
            {"physicalNetwork": "2nd-net", "bridge": "Br_fifteen.long"},
        ],
        "encapType": "vxlan",
        "updateStrategy": {"type": "RollingUpdate", "maxUnavailable": "100%"},
        "remoteProbeIntervalMs": 0,
        "ovs": {"resources": RESOURCES, "revalidatorThreads": 1},
        "controller": {"resources": RESOURCES},
        "jobs": SIZED,
        "fabric": {"uplinks": [{"interface": "eth1"}], "nodes": [{"name": "a", "asn": 4200000000}]},
    },
}
COMMON_STATUS = {
    "conditions": [READY],
    "observedGeneration": 1,
    "installedImage": "ovn:1",
    "clientSecretName": "full-client",
}
DATABASE_STATUS = {
    "internalDbAddress": "ssl:10.96.0.2:6641",
    "dbAddress": "ssl:192.0.2.2:30641",
    "founded": True,
    "founder": "full-nb-0",
}
FULL_STATUS = {
    CENTRAL: {
        **COMMON_STATUS,
        "northbound": DATABASE_STATUS | {"readyReplicas": 3},
        "southbound": DATABASE_STATUS | {"readyReplicas": 2},
        "relayAddress": "ssl:10.96.0.3:6642",
        "relayDbAddress": "ssl:192.0.2.2:30661",
    },
    CHASSIS: {
        **COMMON_STATUS,
        "desiredNumberScheduled": 3,
        "numberReady": 2,
        "nodes": [
            {"name": "a", "systemID": "id", "configHash": "0123abcd"}
            | dict.fromkeys(("gateway", "gatewayEvacuated", "leaving"), True)
            | dict.fromkeys(("sharedSwitch", "fabric"), True),
            {"name": "b"},
        ],
    },
}


def manifest(kind, changes, name="some"):
    spec = edited(LEAST[kind], changes)
    return {"apiVersion": VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}


@pytest.fixture(scope="module")
def kinds(api):
    with Kinds(api, VERSION, PLURALS, "ovn-crds").installed("ovnOperator") as installed:
        yield installed


def test_cobaltcores_least_manifests_apply_and_get_only_the_stored_defaults(kinds):
    objects = kinds.apply(f"""
apiVersion: {VERSION}
kind: OVNCentral
metadata: {{name: core}}
spec: {{tls: {{issuerRef: {{name: sdn-ca}}}}}}
---
apiVersion: {VERSION}
kind: OVNCentral
metadata: {{name: no-spec}}
---
apiVersion: {VERSION}
kind: OVNChassis
metadata: {{name: rack1}}
spec: {{centralRef: {{name: core}}, nodeSelector: {{example.org/rack: "1"}}}}
""")
    database = {
        "replicas": 3,
        "storage": {"size": "1Gi"},
        "electionTimerMs": 1000,
        "inactivityProbeMs": 60000,
        "externallyReachable": False,
    }
    defaults = {"northbound": database, "southbound": database}
    defaults["northd"] = {"threads": 1, "deployment": {"replicas": 3}}
    tls = {"issuerRef": {"name": "sdn-ca", "kind": "ClusterIssuer"}}
    assert objects[CENTRAL, "no-spec"]["spec"] == defaults
    assert objects[CENTRAL, "core"]["spec"] == defaults | {"tls": tls}
    assert objects[CHASSIS, "rack1"]["spec"] == {
        "centralRef": {"name": "core"},
        "nodeSelector": {"example.org/rack": "1"},
        "encapType": "geneve",
        "remoteProbeIntervalMs": 60000,
    }
    assert not any("status" in each for each in objects.values())


@pytest.mark.parametrize(
    ("kind", "block", "given", "stored"),
    [
        (CENTRAL, "tls", {}, {}),
        (CENTRAL, "backup", {}, {"storage": {"size": "1Gi"}}),
        (CENTRAL, "relay", {"replicas": 1}, {"replicas": 1}),
        (CHASSIS, "updateStrategy", {}, {"type": "RollingUpdate"}),
        (CHASSIS, "ovs", {}, {}),
    ],
)
def test_an_optional_block_gets_only_the_stored_defaults(kinds, kind, block, given, stored):
    assert kinds.create(manifest(kind, {block: given}, next(NAMES)))["spec"][block] == stored


def test_empty_values_are_kept(kinds):
    none = {"nodeSelector": {}, "tolerations": [], "affinity": {}, "priorityClassName": ""}
    deployment = none | {"replicas": 1, "topologySpreadConstraints": []}
    central = manifest(CENTRAL, {"jobs": none, "northd.deployment": deployment})
    objects = kinds.apply(json.dumps(central) + json.dumps(manifest(CHASSIS, {})))
    spec = objects[CENTRAL, "some"]["spec"]
    assert (spec["jobs"], spec["northd"]["deployment"]) == (none, deployment)


@pytest.mark.parametrize(
    ("kind", "columns"),
    [(CENTRAL, ["NB", "SB"]), (CHASSIS, ["DESIRED", "READY", "PODS"])],
)
def test_every_field_is_stored_and_the_columns_show_the_status(kinds, kind, columns):
    stored = kinds.create(manifest(kind, FULL_SPEC[kind], "full"))
    stored = kinds.set_status(stored, FULL_STATUS[kind])
    assert (stored["spec"], stored["status"]) == (FULL_SPEC[kind], FULL_STATUS[kind])
    assert kinds.unused_fields(kind, stored) == []

    head, row = kinds.columns(kind, "full")
    assert head == ["NAME", "READY", *columns, "AGE"]
    assert row[:-1] == ["full", "True", "3", "2"]


@pytest.mark.parametrize("kind", PLURALS)
def test_every_field_is_described_and_in_the_reference(kinds, kind):
    assert kinds.undocumented_fields(kind, "reference/ovn-fields.md") == []


@pytest.mark.parametrize(
    "example", sorted(paths.CHECKOUT.glob("examples/ovn*.yaml")), ids=lambda path: path.name
)
def test_an_example_applies(kinds, example):
    assert {kind for kind, _ in kinds.apply(example.read_text())} == {CENTRAL, CHASSIS}


def mappings(*pairs):
    return {"bridgeMappings": [{"physicalNetwork": net, "bridge": bridge} for net, bridge in pairs]}


def spread(selector):
    return {"northd.deployment.topologySpreadConstraints": [SPREAD | selector]}


RELAY = {"relay": {"replicas": 1, "externallyReachable": True}}


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        (CENTRAL, {"image": {"repository": "ovn", "digest": DIGEST}}),
        (CENTRAL, {"northbound.nodePortBase": 30648}),
        (CENTRAL, {"northbound.nodePortBase": 30654}),
        (CENTRAL, {"southbound.nodePortBase": 32767, "southbound.replicas": 1}),
        (CENTRAL, RELAY | {"relay.nodePort": 30644}),
        (CENTRAL, RELAY | {"relay.nodePort": 30650}),
        (CENTRAL, {"relay.replicas": 1, "southbound.nodePortBase": 30660}),
        (CENTRAL, {"northd.deployment.preStopSleepSeconds": 29}),
        (CENTRAL, {"northd.deployment.strategy.type": "Recreate"}),
        (CENTRAL, spread({})),
        (CENTRAL, {"backup.schedule": "@daily"}),
        (CENTRAL, {"backup.schedule": "@every 6h"}),
        (CHASSIS, {"updateStrategy.type": "OnDelete"}),
        (CHASSIS, {"updateStrategy.maxUnavailable": 1}),
        (CHASSIS, mappings(*((f"net{each}", f"br-provider-{each}") for each in range(128)))),
    ],
    ids=identify,
)
def test_it_accepts(kinds, kind, changes):
    assert kinds.refusal(manifest(kind, changes)) is None


@pytest.mark.parametrize(
    ("kind", "field", "values"),
    [
        (CENTRAL, "image.repository", ["", "Ovn", "ovn/"]),
        (CENTRAL, "image.tag", ["", "-1", "a" * 129]),
        (CENTRAL, "image.digest", ["sha256:0"]),
        (CENTRAL, "image.pullPolicy", ["Sometimes"]),
        (CENTRAL, "tls.issuerRef.name", [None, ""]),
        (CENTRAL, "tls.issuerRef.kind", ["Vault"]),
        (CENTRAL, "northbound.replicas", [-1, 0, 2, 4, 7]),
        (CENTRAL, "southbound.replicas", [2]),
        (CENTRAL, "northbound.storage.size", ["1G", "1.5Gi"]),
        (CENTRAL, "northbound.electionTimerMs", [999, 180001]),
        (CENTRAL, "northbound.inactivityProbeMs", [-1, 2**31]),
        (CENTRAL, "northbound.nodePortBase", [29999, 32768]),
        (CENTRAL, "northbound.resources.requests.memory", ["lots", "1GB"]),
        (CENTRAL, "northbound.tolerations", [[{"keys": "a"}]]),
        (CENTRAL, "northd.threads", [0, 17]),
        (CENTRAL, "northd.deployment.replicas", [0]),
        (CENTRAL, "northd.deployment.terminationGracePeriodSeconds", [9]),
        (CENTRAL, "northd.deployment.preStopSleepSeconds", [-1]),
        (CENTRAL, "northd.deployment.strategy.type", ["OnDelete"]),
        (CENTRAL, "northd.deployment.strategy.rollingUpdate.maxSurge", [-1, "1"]),
        (CENTRAL, "relay.replicas", [None, 0]),
        (CENTRAL, "relay.nodePort", [29999, 32768]),
        (CENTRAL, "backup.schedule", ["", "daily", "0 2 * *", "0 0 2 * * *"]),
        (CENTRAL, "backup.schedule", ["0 2 * * *\n", "0 2\n* * *", "@daily\r"]),
        (CENTRAL, "backup.retentionDays", [0]),
        (CENTRAL, "backup.storage.size", ["1"]),
        (CENTRAL, "backup.s3.bucket", [None, ""]),
        (CENTRAL, "backup.s3.endpoint", [None, "http://s3.example.org"]),
        (CENTRAL, "backup.s3.credentialsSecretRef", [None]),
        (CENTRAL, "backup.s3.credentialsSecretRef.name", [None, "S3", "a" * 254]),
        (CENTRAL, "targetClusterRef.name", [None, ""]),
        (CENTRAL, "suspend", ["yes"]),
        (CHASSIS, "centralRef", [None]),
        (CHASSIS, "centralRef.name", [None, ""]),
        (CHASSIS, "centralRef.namespace", ["other"]),
        (CHASSIS, "nodeSelector", [None, {}, {"rack": 1}]),
        (CHASSIS, "gateway.nodeSelector", [None, {}]),
        (CHASSIS, "encapType", ["stt"]),
        (CHASSIS, "updateStrategy.type", ["Recreate"]),
        (CHASSIS, "updateStrategy.maxUnavailable", [0, "0%", "101%", "2"]),
        (CHASSIS, "remoteProbeIntervalMs", [-1]),
        (CHASSIS, "ovs.revalidatorThreads", [0]),
        (CHASSIS, "jobs.nodeSelector", [{"rack": "1"}]),
    ],
)
def test_a_bad_value_is_refused_by_the_fields_name(kinds, kind, field, values):
    valid = FULL_SPEC[kind] | (spread({}) if kind == CENTRAL else {})
    for value in values:
        assert f"spec.{field}" in str(kinds.refusal(manifest(kind, valid | {field: value}))), value


@pytest.mark.parametrize(
    ("kind", "changes", "cause"),
    [
        (CENTRAL, {"image.repository": "ovn"}, "needs a tag or a digest"),
        (CENTRAL, {"southbound.nodePortBase": 32766}, "nodePortBase must leave a port for each"),
        (CENTRAL, {"northbound.nodePortBase": 30649}, "northbound and southbound overlap"),
        (CENTRAL, {"southbound.nodePortBase": 30643}, "northbound and southbound overlap"),
        (CENTRAL, {"northbound": {"nodePortBase": 30647, "replicas": 5}}, "overlap"),
        (CENTRAL, RELAY | {"relay.nodePort": 30641}, "relay.nodePort"),
        (CENTRAL, RELAY | {"relay.nodePort": 30653}, "relay.nodePort"),
        (CENTRAL, RELAY | {"southbound.nodePortBase": 30659}, "relay.nodePort"),
        (CENTRAL, {"northd.deployment.preStopSleepSeconds": 30}, "preStopSleepSeconds must be"),
        (
            CENTRAL,
            {"northd.deployment": {"preStopSleepSeconds": 10, "terminationGracePeriodSeconds": 10}},
            "less than terminationGracePeriodSeconds",
        ),
        (
            CENTRAL,
            {"northd.deployment.strategy": {"type": "Recreate", "rollingUpdate": {}}},
            "rollingUpdate cannot be set",
        ),
        (CENTRAL, spread({"labelSelector": {}}), "matchLabels exactly"),
        (CENTRAL, spread({"labelSelector": {"matchLabels": NORTHD_LABELS}}), "resource's name"),
        (CENTRAL, spread({"labelSelector": {"matchExpressions": [{}]}}), "matchExpressions"),
        (CHASSIS, mappings(("a", "br-a"), ("a", "br-b")), "bridgeMappings[1]: Duplicate"),
        (CHASSIS, mappings(("a", "br-a"), ("b", "br-a")), "only one physical network"),
        (CHASSIS, mappings(("a:b", "br-a")), "bridgeMappings[0].physicalNetwork"),
        (CHASSIS, mappings(("a" * 64, "br-a")), "bridgeMappings[0].physicalNetwork"),
        (CHASSIS, mappings(("a", "br a")), "bridgeMappings[0].bridge"),
        (CHASSIS, mappings(("a", "b" * 16)), "bridgeMappings[0].bridge"),
        (CHASSIS, mappings(("a", "br-int")), "reserved"),
        (CHASSIS, mappings(("a", "br-guest")), "reserved"),
        (CHASSIS, mappings(("a", "br-tunnel")), "reserved"),
        (
            CHASSIS,
            {"updateStrategy": {"type": "OnDelete", "maxUnavailable": 1}},
            "maxUnavailable cannot be set",
        ),
    ],
    ids=identify,
)
def test_a_refusal_names_its_cause(kinds, kind, changes, cause):
    assert cause in str(kinds.refusal(manifest(kind, changes)))


@pytest.mark.parametrize(("kind", "limit"), [(CENTRAL, 45), (CHASSIS, 42)])
def test_a_name_leaves_room_for_suffixes(kinds, kind, limit):
    assert kinds.refusal(manifest(kind, {}, "a" * limit)) is None
    refusal = kinds.refusal(manifest(kind, {}, "a" * (limit + 1)))
    assert f"metadata.name may have at most {limit} characters" in refusal


@pytest.mark.parametrize("name", ["1st", "ovn.example"])
def test_only_a_centrals_name_has_to_suit_a_service(kinds, name):
    assert "metadata.name begins the names of" in kinds.refusal(manifest(CENTRAL, {}, name))
    assert kinds.refusal(manifest(CHASSIS, {}, name)) is None


@pytest.mark.parametrize(
    ("kind", "one", "other", "field"),
    [
        (CENTRAL, {"northbound.replicas": 1}, {"northbound.replicas": 5}, "replicas"),
        (CENTRAL, {}, {"southbound.replicas": 5}, "replicas"),
        (CENTRAL, {}, {"northbound.electionTimerMs": 2000}, "electionTimerMs"),
        (CENTRAL, {}, {"southbound.storage.size": "2Gi"}, "storage"),
        (CENTRAL, {}, {"northbound.storage.storageClassName": "fast"}, "storage"),
        (CENTRAL, {}, {"targetClusterRef.name": "a"}, "targetClusterRef"),
        (CHASSIS, {}, {"targetClusterRef.name": "a"}, "targetClusterRef"),
        (CHASSIS, {"targetClusterRef.name": "a"}, {"targetClusterRef.name": "b"}, "ClusterRef"),
        (CHASSIS, {}, {"centralRef.name": "other"}, "centralRef"),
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
        (CHASSIS, {"nodeSelector": {"rack": "2"}, "encapType": "vxlan", "suspend": True}),
    ],
    ids=identify,
)
def test_the_rest_can_change(kinds, kind, changes):
    assert kinds.refusal_of_change(manifest(kind, {}), manifest(kind, changes)) is None
    assert kinds.refusal_of_change(manifest(kind, changes), manifest(kind, {})) is None
