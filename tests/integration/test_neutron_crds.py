"""What a real API server accepts, stores and refuses as a Neutron or a NeutronMetadataAgent."""

import pytest
from crd_rig import (
    COMMON,
    NAMES,
    PLACEMENT,
    READY,
    RESOURCES,
    SIZED,
    SPREAD,
    VERTICAL,
    Kinds,
    edited,
    identify,
)

from lab import paths

VERSION = "neutron.openstack.c5c3.io/v1alpha1"
NEUTRON, AGENT = "Neutron", "NeutronMetadataAgent"
PLURALS = {NEUTRON: "neutrons", AGENT: "neutronmetadataagents"}
RELEASE = {
    "openStackRelease": "2026.1",
    "image": {"repository": "registry.example.org/neutron", "tag": "2026.1"},
}
LEAST = {
    NEUTRON: {
        **RELEASE,
        "ovn": {"centralRef": {"name": "core", "namespace": "sdn"}},
        "keystoneEndpoint": "http://identity.cloud.svc:5000/v3",
        "serviceUser": {"secretRef": {"name": "net-account"}},
        "database": {"host": "sql.cloud.svc", "database": "net", "secretRef": {"name": "net-sql"}},
        "cache": {"servers": ["cache.cloud.svc:11211"]},
        "messaging": {"secretRef": {"name": "net-bus"}},
    },
    AGENT: {**RELEASE, "chassisRef": {"name": "rack1"}},
}

REF = {"name": "other"}
SECRET = {"name": "some.secret", "key": "some-key"}
USER = {
    "username": "net work",
    "projectName": "p",
    "userDomainName": "u",
    "projectDomainName": "d",
    "secretRef": SECRET,
}
SELECTOR = {
    "matchLabels": {"team": "a"},
    "matchExpressions": [{"key": "tier", "operator": "NotIn", "values": ["test"]}],
}
DEPLOYMENT = {
    "replicas": 2,
    **SIZED,
    **PLACEMENT,
    "terminationGracePeriodSeconds": 60,
    "preStopSleepSeconds": 0,
    "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0, "maxUnavailable": "9%"}},
}
API_LABELS = {
    "app.kubernetes.io/name": "neutron",
    "app.kubernetes.io/instance": "full",
    "app.kubernetes.io/component": "api",
}
BOTH = {
    **COMMON,
    "openStackRelease": "2025.1",
    "messaging": {"secretRef": SECRET, "tls": {"caBundleSecretRef": SECRET}, "replicas": 1},
    "logging": {
        "format": "json",
        "level": "ERROR",
        "debug": True,
        "perLoggerLevels": {"neutron.db_1-a": "CRITICAL"},
    },
    "extraConfig": {"DEFAULT": {"dns_domain": "a = b; $c"}, "some:group": {"a.b-c": ""}, "x": {}},
}
FULL_SPEC = {
    NEUTRON: {
        **LEAST[NEUTRON],
        **BOTH,
        "database": {
            "host": "2001:db8::1",
            "port": 65535,
            "database": "N_" * 32,
            "secretRef": SECRET,
            "credentialsMode": "Static",
            "tls": {"mode": "prefer", "caBundleSecretRef": SECRET, "clientCertSecretRef": SECRET},
            "replicas": 1,
            "storageSize": "1Ti",
        },
        "cache": {"servers": ["a:1", "inet6:[2001:db8::1]:2"], "backend": "any", "replicas": 1},
        "keystonePublicEndpoint": "https://[2001:db8::1]/identity",
        "serviceUser": USER,
        "region": "Région 1",
        "deployment": DEPLOYMENT,
        "workers": {"deployment": DEPLOYMENT | VERTICAL | {"topologySpreadConstraints": []}},
        "apiServer": {
            "uwsgi": {
                "processes": 1,
                "threads": 8,
                "httpKeepAlive": True,
                "httpKeepAliveTimeout": 1,
                "harakiri": 59,
            }
        },
        "jobs": SIZED | PLACEMENT,
        "nova": {"region": "two", "serviceUser": USER},
        "ovnDBSync": {"schedule": "@daily", "syncMode": "repair", "suspend": True},
        "gateway": {
            "hostname": "neutron.example.org",
            "parentRef": {"name": "public", "namespace": "edge", "sectionName": "https"},
            "path": "/network",
            "annotations": {"example.org/a": "b"},
        },
        "networkPolicy": {
            "ingress": [{"namespaceSelector": SELECTOR, "podSelector": SELECTOR}],
            "additionalEgress": [{"to": [{"ipBlock": {"cidr": "192.0.2.0/24"}}]}],
        },
        "autoscaling": {
            "minReplicas": 1,
            "maxReplicas": 1,
            "targetCPUUtilization": 150,
            "targetMemoryUtilization": 1,
            "behavior": {"scaleDown": {"stabilizationWindowSeconds": 60}},
        },
        "secretStoreRef": {"name": "vault", "kind": "SecretStore"},
    },
    AGENT: {
        **LEAST[AGENT],
        **BOTH,
        **VERTICAL,
        "novaMetadata": {
            "host": "nova",
            "port": 1,
            "protocol": "https",
            "sharedSecretRef": SECRET,
            "caBundleSecretRef": SECRET,
        },
        "metadataWorkers": 0,
        "resources": RESOURCES,
    },
}
# The fields that those exclude, and the one that depends on the name.
OTHER_SPEC = {
    NEUTRON: {
        "database.host": None,
        "database.clusterRef": REF,
        "database.credentialsMode": "Dynamic",
        "cache": {"clusterRef": REF},
        "messaging": {"clusterRef": REF},
        "deployment": VERTICAL,
        "deployment.topologySpreadConstraints": [
            SPREAD | {"labelSelector": {"matchLabels": API_LABELS}}
        ],
    },
    AGENT: {"messaging": {"clusterRef": REF}},
}
COMMON_STATUS = {
    "conditions": [READY, READY | {"type": "Suspended", "status": "False"}],
    "observedGeneration": 1,
    "installedImage": "neutron:1",
}
FULL_STATUS = {
    NEUTRON: {
        **COMMON_STATUS,
        "endpoint": "http://full:9696",
        "installedRelease": "2025.2",
        "syncedDatabase": "sql:3306/net",
        "targetRelease": "2026.1",
        "upgradePhase": "Expanding",
    },
    AGENT: {**COMMON_STATUS, "desiredNumberScheduled": 3, "numberReady": 2},
}


def manifest(kind, changes, name="some"):
    spec = edited(LEAST[kind], changes)
    return {"apiVersion": VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}


@pytest.fixture(scope="module")
def kinds(api):
    with Kinds(api, VERSION, PLURALS, "neutron-crds").installed("neutronOperator") as installed:
        yield installed


LOGGING = {"logging": {"format": "text", "level": "INFO", "debug": False}}
ACCOUNT = {"projectName": "service", "userDomainName": "Default", "projectDomainName": "Default"}


def test_cobaltcores_least_manifests_get_only_the_stored_defaults(kinds):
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


@pytest.mark.parametrize(
    ("kind", "columns", "cells"),
    [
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


@pytest.mark.parametrize("kind", PLURALS)
def test_a_status_may_be_empty(kinds, kind):
    assert kinds.set_status(kinds.create(manifest(kind, {}, next(NAMES))), {})["status"] == {}


@pytest.mark.parametrize("kind", PLURALS)
def test_every_field_is_described_and_in_the_reference(kinds, kind):
    assert (
        kinds.undocumented_fields(kind, "reference/neutron-fields.md", "reference/ovn-fields.md")
        == []
    )


@pytest.mark.parametrize(
    "example", sorted(paths.CHECKOUT.glob("examples/neutron*.yaml")), ids=lambda path: path.name
)
def test_an_example_applies(kinds, example):
    assert {kind for kind, _ in kinds.apply(example.read_text())} == {NEUTRON, AGENT}


def spread(selector, block="deployment"):
    return {f"{block}.topologySpreadConstraints": [SPREAD | selector]}


def scaling(**bounds):
    return {"autoscaling": {"targetCPUUtilization": 80, **bounds}}


def options(sections, each):
    names = dict.fromkeys((f"an_option_with_a_long_name_{number}" for number in range(each)), "1")
    return {"extraConfig": {f"section_{number}": names for number in range(sections)}}


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        (NEUTRON, {"cache": {"clusterRef": REF, "servers": []}}),
        (NEUTRON, {"region": "", "ovn.centralRef.namespace": ""}),
        (NEUTRON, {"apiServer.uwsgi": {"harakiri": 24, "httpKeepAlive": False}}),
        (NEUTRON, {"networkPolicy.ingress": [{"namespaceSelector": {}}]}),
        (NEUTRON, {"extraConfig.ml2.type_drivers": "geneve,vlan", "extraConfig.a.password": "b"}),
        (NEUTRON, scaling(maxReplicas=1) | {"deployment.replicas": 1}),
        (NEUTRON, spread({})),
        (NEUTRON, options(256, 8)),
        (AGENT, options(2, 512)),
        (AGENT, {"openStackRelease": "2030.2"}),
    ],
    ids=identify,
)
def test_it_accepts(kinds, kind, changes):
    assert kinds.refusal(manifest(kind, changes)) is None


BREAKS = ["a\nb = c", "a\rb", "a\n"]
BAD_URLS = ["", "keystone", "ftp://a", "http://", "http://:5000", "http://a b", "http://a:b"]
BAD_URLS += [f"http://a/{each}" for each in BREAKS]
BAD_IN_BOTH = [
    ("openStackRelease", [None, "2024.2", "2025.3", "2025", "epoxy", 2025.1, "2025.1\n"]),
    ("image", [None, {"repository": "neutron"}]),
    ("messaging.secretRef.name", [None, "Bus"]),
    ("messaging.secretRef.key", [""]),
    ("messaging.tls.caBundleSecretRef", [None]),
    ("messaging.replicas", [0]),
    ("logging.format", ["xml"]),
    ("logging.level", ["info"]),
    ("logging.perLoggerLevels", [{"a": "TRACE"}, {"a": "INFO\n"}]),
    ("logging.perLoggerLevels", [{name: "INFO"} for name in ["", "a,b", "a=b", ".a", *BREAKS]]),
    ("extraConfig", [{name: {}} for name in ["", "a]", "a b", ":a", *BREAKS]]),
    ("extraConfig", [{"a": {name: "1"}} for name in ["", "a=b", "a:b", " a", "#a", *BREAKS]]),
    ("extraConfig.DEFAULT.dns_domain", [1, *BREAKS]),
    ("targetClusterRef.name", [None, ""]),
]


@pytest.mark.parametrize(
    ("kind", "field", "values"),
    [
        *((kind, *each) for kind in PLURALS for each in BAD_IN_BOTH),
        *((NEUTRON, field, [None]) for field in LEAST[NEUTRON]),
        *(
            (NEUTRON, f"{user}.{field}", ["", *BREAKS])
            for user in ("serviceUser", "nova.serviceUser")
            for field in ("username", *ACCOUNT)
        ),
        (NEUTRON, "database.host", ["", "a/b", "a@b", *BREAKS]),
        (NEUTRON, "database.port", [0, 65536]),
        (NEUTRON, "database.database", [None, "", "a-b", "a" * 65, *BREAKS]),
        (NEUTRON, "database.secretRef", [None]),
        (NEUTRON, "database.credentialsMode", ["static"]),
        (NEUTRON, "database.tls.mode", ["verify"]),
        (NEUTRON, "database.tls.caBundleSecretRef", [None]),
        (NEUTRON, "database.tls.clientCertSecretRef", [None]),
        (NEUTRON, "database.replicas", [0]),
        (NEUTRON, "database.storageSize", ["1G"]),
        (NEUTRON, "cache.servers", [["a:1", each] for each in ["", *BREAKS]]),
        (NEUTRON, "cache.clusterRef.name", ["", *BREAKS]),
        (NEUTRON, "cache.replicas", [0]),
        (NEUTRON, "keystoneEndpoint", BAD_URLS),
        (NEUTRON, "keystonePublicEndpoint", BAD_URLS),
        (NEUTRON, "serviceUser.secretRef", [None]),
        (NEUTRON, "region", BREAKS),
        (NEUTRON, "nova.region", BREAKS),
        (NEUTRON, "nova.serviceUser", [None]),
        (NEUTRON, "ovn.centralRef", [None]),
        (NEUTRON, "ovn.centralRef.name", [None, "", *BREAKS]),
        (NEUTRON, "ovn.centralRef.namespace", ["a/b", *BREAKS]),
        (NEUTRON, "deployment.replicas", [0]),
        (NEUTRON, "workers.deployment.replicas", [0]),
        (NEUTRON, "apiServer.uwsgi.processes", [0, 2**31]),
        (NEUTRON, "apiServer.uwsgi.threads", [0]),
        (NEUTRON, "apiServer.uwsgi.httpKeepAliveTimeout", [0]),
        (NEUTRON, "apiServer.uwsgi.harakiri", [0, 60]),
        (NEUTRON, "ovnDBSync.schedule", ["", "hourly", "0 * * *", "@daily\n"]),
        (NEUTRON, "ovnDBSync.syncMode", ["off"]),
        (NEUTRON, "gateway.hostname", [None, ""]),
        (NEUTRON, "gateway.parentRef", [None]),
        (NEUTRON, "gateway.parentRef.name", [None, ""]),
        (NEUTRON, "networkPolicy.ingress", [None, [], [{"podSelector": {}}]]),
        (NEUTRON, "networkPolicy.ingress", [[{"namespaceSelector": {"team": "a"}}]]),
        (NEUTRON, "autoscaling.minReplicas", [0]),
        (NEUTRON, "autoscaling.maxReplicas", [None, 0]),
        (NEUTRON, "autoscaling.targetCPUUtilization", [0]),
        (NEUTRON, "autoscaling.targetMemoryUtilization", [0]),
        (NEUTRON, "secretStoreRef.name", [None, ""]),
        (NEUTRON, "secretStoreRef.kind", ["Vault"]),
        (AGENT, "chassisRef", [None]),
        (AGENT, "chassisRef.name", [None, "", *BREAKS]),
        (AGENT, "novaMetadata.host", BREAKS),
        (AGENT, "novaMetadata.port", [0, 65536]),
        (AGENT, "novaMetadata.protocol", ["ftp"]),
        (AGENT, "novaMetadata.sharedSecretRef.name", [None]),
        (AGENT, "metadataWorkers", [-1]),
    ],
)
def test_a_bad_value_is_refused_by_the_fields_name(kinds, kind, field, values):
    for value in values:
        refusal = kinds.refusal(manifest(kind, FULL_SPEC[kind] | {field: value}))
        assert f"spec.{field}" in str(refusal), value


@pytest.mark.parametrize(
    ("kind", "changes", "cause"),
    [
        (NEUTRON, {"openStackRelease": "2024.2"}, "2025.1 or later"),
        (NEUTRON, {"keystoneEndpoint": "https:///v3"}, "a URL with a host"),
        (NEUTRON, {"database.host": None}, "exactly one of clusterRef and host"),
        (NEUTRON, {"database.clusterRef": REF}, "exactly one of clusterRef and host"),
        (NEUTRON, {"database.credentialsMode": "Dynamic"}, "Dynamic needs clusterRef"),
        (NEUTRON, {"cache": {}}, "cache needs exactly one"),
        (NEUTRON, {"cache.servers": []}, "cache needs exactly one"),
        (NEUTRON, {"cache.clusterRef": REF}, "cache needs exactly one"),
        (NEUTRON, {"messaging.clusterRef": REF}, "exactly one of clusterRef and secretRef"),
        (AGENT, {"messaging": {}}, "exactly one of clusterRef and secretRef"),
        (NEUTRON, {"apiServer.uwsgi.harakiri": 25}, "harakiri must be less than"),
        (
            NEUTRON,
            {"apiServer.uwsgi.harakiri": 10, "deployment.preStopSleepSeconds": 20},
            "harakiri must be less than",
        ),
        (
            NEUTRON,
            {"apiServer.uwsgi": {"httpKeepAlive": False, "httpKeepAliveTimeout": 5}},
            "httpKeepAliveTimeout needs httpKeepAlive",
        ),
        (NEUTRON, {"deployment.preStopSleepSeconds": 30}, "preStopSleepSeconds must be"),
        (NEUTRON, {"autoscaling.maxReplicas": 3}, "needs targetCPUUtilization or"),
        (NEUTRON, scaling(minReplicas=5, maxReplicas=4), "may not be above maxReplicas"),
        (NEUTRON, scaling(maxReplicas=2), "deployment.replicas when unset"),
        (NEUTRON, scaling(maxReplicas=3) | {"deployment": VERTICAL}, "cannot both be set"),
        (NEUTRON, spread({"labelSelector": {}}), "component=api"),
        (NEUTRON, spread({"labelSelector": {"matchLabels": API_LABELS}}), "resource's name"),
        (NEUTRON, spread({}, "workers.deployment"), "must be empty"),
        (NEUTRON, options(257, 0), "at most 256"),
        (AGENT, options(1, 513), "at most 512"),
        (AGENT, {"novaMetadata.caBundleSecretRef": REF}, "needs the protocol https"),
    ],
    ids=identify,
)
def test_a_refusal_names_its_cause(kinds, kind, changes, cause):
    assert cause in str(kinds.refusal(manifest(kind, changes)))


def ovn_options(database):
    ends = "connection", "private_key", "certificate", "ca_cert"
    return [f"ovn_{database}_{end}" for end in ends]


@pytest.mark.parametrize(
    ("kind", "section", "names"),
    [
        (NEUTRON, "DEFAULT", ["auth_strategy", "api_paste_config", "transport_url"]),
        (NEUTRON, "database", ["connection"]),
        (NEUTRON, "keystone_authtoken", ["password"]),
        (NEUTRON, "nova", ["password"]),
        (NEUTRON, "ml2", ["mechanism_drivers"]),
        (NEUTRON, "securitygroup", ["enable_security_group"]),
        (NEUTRON, "ovn", ovn_options("nb") + ovn_options("sb")),
        (AGENT, "DEFAULT", ["metadata_proxy_shared_secret"]),
        (AGENT, "ovs", ["ovsdb_connection"]),
        (AGENT, "ovn", ovn_options("sb")),
    ],
)
def test_extra_config_cannot_set_what_belongs_to_the_operator(kinds, kind, section, names):
    reference = (paths.CHECKOUT / "docs/reference/neutron-fields.md").read_text()
    for name in names:
        refusal = kinds.refusal(manifest(kind, {f"extraConfig.{section}.{name}": ""}))
        assert f"[{section}] {name} belongs to the operator" in str(refusal)
        assert f"`{name}`" in reference


@pytest.mark.parametrize(("kind", "limit"), [(NEUTRON, 40), (AGENT, 63)])
def test_a_name_fits_into_those_of_the_children(kinds, kind, limit):
    assert kinds.refusal(manifest(kind, {}, "a" * limit)) is None
    refusal = kinds.refusal(manifest(kind, {}, "a" * (limit + 1)))
    assert f"metadata.name may have at most {limit} characters" in refusal


@pytest.mark.parametrize("name", ["1st", "net.example"])
def test_only_a_neutrons_name_has_to_suit_a_service(kinds, name):
    assert "metadata.name begins the names of" in kinds.refusal(manifest(NEUTRON, {}, name))
    assert kinds.refusal(manifest(AGENT, {}, name)) is None


@pytest.mark.parametrize(
    ("kind", "one", "other", "field"),
    [
        (NEUTRON, {}, {"targetClusterRef.name": "a"}, "targetClusterRef"),
        (NEUTRON, {"targetClusterRef.name": "a"}, {"targetClusterRef.name": "b"}, "ClusterRef"),
        (AGENT, {}, {"targetClusterRef.name": "a"}, "targetClusterRef"),
        (AGENT, {}, {"chassisRef.name": "other"}, "chassisRef"),
    ],
    ids=identify,
)
def test_an_immutable_field_changes_in_neither_direction(kinds, kind, one, other, field):
    one, other = manifest(kind, one), manifest(kind, other)
    assert f"{field} is immutable" in str(kinds.refusal_of_change(one, other))
    assert f"{field} is immutable" in str(kinds.refusal_of_change(other, one))


@pytest.mark.parametrize(("kind", "more"), [(NEUTRON, {"ovn.centralRef": REF}), (AGENT, {})])
def test_the_rest_can_change(kinds, kind, more):
    least = manifest(kind, {})
    full = manifest(kind, FULL_SPEC[kind] | {"targetClusterRef": REF} | more)
    del full["spec"]["targetClusterRef"]
    assert kinds.refusal_of_change(least, full) is None
    assert kinds.refusal_of_change(full, least) is None
