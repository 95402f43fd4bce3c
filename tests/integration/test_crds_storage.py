"""What a real API server stores of the operators' kinds, and that the reference names all of it."""

import json

import pytest
from crd_rig import NAMES, edited, identify, installed
from crd_samples import (
    ACCOUNT,
    AGENT,
    CENTRAL,
    CHASSIS,
    FULL_SPEC,
    FULL_STATUS,
    KINDS,
    LEAST,
    NEUTRON,
    OTHER_SPEC,
    REF,
    VERSIONS,
    manifest,
)

from lab import paths


@pytest.fixture(scope="module")
def kinds(api):
    with installed(api) as made:
        yield made


LOGGING = {"logging": {"format": "text", "level": "INFO", "debug": False}}


def test_the_least_ovn_manifests_apply_and_get_only_the_stored_defaults(kinds):
    objects = kinds.apply(f"""
apiVersion: {VERSIONS[CENTRAL]}
kind: OVNCentral
metadata: {{name: core}}
spec: {{tls: {{issuerRef: {{name: sdn-ca}}}}}}
---
apiVersion: {VERSIONS[CENTRAL]}
kind: OVNCentral
metadata: {{name: no-spec}}
---
apiVersion: {VERSIONS[CENTRAL]}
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


def test_the_least_neutron_manifests_get_only_the_stored_defaults(kinds):
    neutron, agent = (kinds.create(manifest(kind, {}, next(NAMES))) for kind in (NEUTRON, AGENT))
    defaults = {
        **{f"serviceUser.{field}": value for field, value in ACCOUNT.items()},
        "serviceUser.username": "neutron",
        "serviceUser.secretRef.key": "password",
        "cache.backend": "dogpile.cache.pymemcache",
        "messaging.secretRef.key": "transport_url",
        "deployment.replicas": 3,
        "workers.deployment.replicas": 3,
        "apiServer.uwsgi": {"processes": 2, "threads": 1, "httpKeepAlive": True},
    }
    assert neutron["spec"] == edited(LEAST[NEUTRON], defaults | LOGGING)
    assert agent["spec"] == LEAST[AGENT] | LOGGING
    assert "status" not in neutron | agent


@pytest.mark.parametrize(
    ("kind", "given", "added"),
    [
        (CENTRAL, {"tls": {}}, {}),
        (CENTRAL, {"backup": {}}, {"backup.storage.size": "1Gi"}),
        (CENTRAL, {"relay.replicas": 1}, {}),
        (CHASSIS, {"updateStrategy": {}}, {"updateStrategy.type": "RollingUpdate"}),
        (CHASSIS, {"ovs": {}}, {}),
        (NEUTRON, {"ovn.centralRef": REF}, {}),
        (NEUTRON, {"ovnDBSync": {}}, {"ovnDBSync.syncMode": "log"}),
        (NEUTRON, {"secretStoreRef": REF}, {"secretStoreRef.kind": "ClusterSecretStore"}),
        (NEUTRON, {"gateway": {"hostname": "a", "parentRef": REF}}, {}),
        (NEUTRON, {"autoscaling": {"maxReplicas": 3, "targetMemoryUtilization": 80}}, {}),
        (
            NEUTRON,
            {"database.tls": {"caBundleSecretRef": REF, "clientCertSecretRef": REF}},
            {"database.tls.mode": "require"},
        ),
        (
            NEUTRON,
            {"nova.serviceUser.secretRef": REF},
            {
                "nova.serviceUser": ACCOUNT | {"username": "neutron-nova"},
                "nova.serviceUser.secretRef": REF | {"key": "password"},
            },
        ),
        (
            AGENT,
            {"messaging.clusterRef": REF, "messaging.tls.caBundleSecretRef": REF},
            {"messaging.tls.caBundleSecretRef.key": "ca.crt"},
        ),
        (AGENT, {"novaMetadata": {}}, {"novaMetadata": {"port": 8775, "protocol": "http"}}),
        (
            AGENT,
            {
                "novaMetadata": {"port": 443, "protocol": "https"},
                "novaMetadata.sharedSecretRef": REF,
                "novaMetadata.caBundleSecretRef": REF,
            },
            {
                "novaMetadata.sharedSecretRef.key": "shared_secret",
                "novaMetadata.caBundleSecretRef.key": "ca.crt",
            },
        ),
    ],
    ids=identify,
)
def test_an_optional_block_gets_only_the_stored_defaults(kinds, kind, given, added):
    least, stored = (kinds.create(manifest(kind, each, next(NAMES))) for each in ({}, given))
    assert stored["spec"] == edited(edited(least["spec"], given), added)


def test_empty_values_are_kept(kinds):
    none = {"nodeSelector": {}, "tolerations": [], "affinity": {}, "priorityClassName": ""}
    deployment = none | {"replicas": 1, "topologySpreadConstraints": []}
    central = manifest(CENTRAL, {"jobs": none, "northd.deployment": deployment})
    objects = kinds.apply(json.dumps(central) + json.dumps(manifest(CHASSIS, {})))
    spec = objects[CENTRAL, "some"]["spec"]
    assert (spec["jobs"], spec["northd"]["deployment"]) == (none, deployment)


@pytest.mark.parametrize(
    ("kind", "columns", "cells"),
    [
        (CENTRAL, ["NB", "SB"], ["3", "2"]),
        (CHASSIS, ["DESIRED", "READY", "PODS"], ["3", "2"]),
        (NEUTRON, ["RELEASE", "ENDPOINT", "SUSPENDED"], ["2025.2", "http://full:9696", "False"]),
        (AGENT, ["DESIRED", "READY", "PODS"], ["3", "2"]),
    ],
)
def test_every_field_is_stored_and_the_columns_show_the_status(kinds, kind, columns, cells):
    other = kinds.create(manifest(kind, OTHER_SPEC[kind], "full"))
    kinds.api.call("DELETE", f"{kinds.collection(kind)}/full")
    stored = kinds.create(manifest(kind, FULL_SPEC[kind], "full"))
    assert kinds.set_status(stored, FULL_STATUS[kind])["status"] == FULL_STATUS[kind]
    assert stored["spec"] == FULL_SPEC[kind]
    unused = kinds.unused_fields(kind, stored | {"status": FULL_STATUS[kind]}, other)
    # The workers can have no spread constraint.
    assert [path for path in unused if path[1] != "workers" or "labelSelector" not in path] == []

    head, row = kinds.columns(kind, "full")
    assert head == ["NAME", "READY", *columns, "AGE"]
    assert row[:-1] == ["full", "True", *cells]


@pytest.mark.parametrize("kind", KINDS)
def test_a_status_may_be_empty(kinds, kind):
    assert kinds.set_status(kinds.create(manifest(kind, {}, next(NAMES))), {})["status"] == {}


@pytest.mark.parametrize("kind", KINDS)
def test_every_field_is_described_and_in_the_reference(kinds, kind):
    pages = ["reference/ovn-fields.md"] + ["reference/neutron-fields.md"] * (
        kind in (NEUTRON, AGENT)
    )
    assert kinds.undocumented_fields(kind, *pages) == []


@pytest.mark.parametrize(
    ("example", "expected"),
    [
        (example, expected)
        for start, expected in [("ovn", {CENTRAL, CHASSIS}), ("neutron", {NEUTRON, AGENT})]
        for example in sorted(paths.CHECKOUT.glob(f"examples/{start}*.yaml"))
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_an_example_applies(kinds, example, expected):
    assert {kind for kind, _ in kinds.apply(example.read_text())} == expected
