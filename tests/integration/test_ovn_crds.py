"""What a real API server accepts and refuses in the fields that only OVN's two kinds have."""

import pytest
from crd_rig import identify, installed
from crd_samples import CENTRAL, CHASSIS, FULL_SPEC, RELAY, manifest


@pytest.fixture(scope="module")
def kinds(api):
    with installed(api) as made:
        yield made


def mappings(*pairs):
    return {"bridgeMappings": [{"physicalNetwork": net, "bridge": bridge} for net, bridge in pairs]}


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        (CENTRAL, {"northbound.nodePortBase": 30648}),
        (CENTRAL, {"northbound.nodePortBase": 30654}),
        (CENTRAL, {"southbound.nodePortBase": 32767, "southbound.replicas": 1}),
        (CENTRAL, RELAY | {"relay.nodePort": 30644}),
        (CENTRAL, RELAY | {"relay.nodePort": 30650}),
        (CENTRAL, {"relay.replicas": 1, "southbound.nodePortBase": 30660}),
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
        (CENTRAL, "tls.issuerRef.name", [None, ""]),
        (CENTRAL, "tls.issuerRef.kind", ["Vault"]),
        (CENTRAL, "northbound.replicas", [-1, 0, 2, 4, 7]),
        (CENTRAL, "southbound.replicas", [2]),
        (CENTRAL, "northbound.storage.size", ["1G", "1.5Gi"]),
        (CENTRAL, "northbound.electionTimerMs", [999, 180001]),
        (CENTRAL, "northbound.inactivityProbeMs", [-1, 2**31]),
        (CENTRAL, "northbound.nodePortBase", [29999, 32768]),
        (CENTRAL, "northd.threads", [0, 17]),
        (CENTRAL, "relay.replicas", [None, 0]),
        (CENTRAL, "relay.nodePort", [29999, 32768]),
        (CENTRAL, "backup.retentionDays", [0]),
        (CENTRAL, "backup.storage.size", ["1"]),
        (CENTRAL, "backup.s3.bucket", [None, ""]),
        (CENTRAL, "backup.s3.endpoint", [None, "http://s3.example.org"]),
        (CENTRAL, "backup.s3.credentialsSecretRef", [None]),
        (CENTRAL, "backup.s3.credentialsSecretRef.name", [None, "S3", "a" * 254]),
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
    for value in values:
        refusal = kinds.refusal(manifest(kind, FULL_SPEC[kind] | {field: value}, "full"))
        assert f"spec.{field}" in str(refusal), value


@pytest.mark.parametrize(
    ("kind", "changes", "cause"),
    [
        (CENTRAL, {"southbound.nodePortBase": 32766}, "nodePortBase must leave a port for each"),
        (CENTRAL, {"northbound.nodePortBase": 30649}, "northbound and southbound overlap"),
        (CENTRAL, {"southbound.nodePortBase": 30643}, "northbound and southbound overlap"),
        (CENTRAL, {"northbound": {"nodePortBase": 30647, "replicas": 5}}, "overlap"),
        (CENTRAL, RELAY | {"relay.nodePort": 30641}, "relay.nodePort"),
        (CENTRAL, RELAY | {"relay.nodePort": 30653}, "relay.nodePort"),
        (CENTRAL, RELAY | {"southbound.nodePortBase": 30659}, "relay.nodePort"),
        (CENTRAL, {"relay": {"replicas": 1, "nodePort": 30700}}, "needs externallyReachable"),
        (CENTRAL, RELAY | {"relay.nodePort": 30700, "relay.externallyReachable": False}, "needs"),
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
