"""What a real API server accepts and refuses in the fields that only Neutron's two kinds have."""

import ipaddress
import itertools

import pytest
from crd_rig import identify, installed
from crd_samples import ACCOUNT, AGENT, FULL_SPEC, LEAST, NEUTRON, REF, manifest

from lab import paths


@pytest.fixture(scope="module")
def kinds(api):
    with installed(api) as made:
        yield made


def addresses(count):
    return [f"192.0.2.{number}" for number in range(count)]


def drivers(count):
    return [f"driver{number}".ljust(63, "_") for number in range(count)]


def vlans(count, spans=()):
    ranges = [{"min": first, "max": last} for first, last in spans]
    return [{"physicalNetwork": f"net{number}", "ranges": ranges} for number in range(count)]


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
        (NEUTRON, {"extraConfig.ml2.mechanism_drivers": "ovn,baremetal"}),
        (NEUTRON, {"dnsServers": addresses(16), "mechanismDrivers": drivers(16)}),
        (NEUTRON, {"vlanNetworks": vlans(128, [(7, 7)] * 64)}),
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
    ("image", [None]),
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
]


@pytest.mark.parametrize(
    ("kind", "field", "values"),
    [
        *((kind, *each) for kind in (NEUTRON, AGENT) for each in BAD_IN_BOTH),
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
        (NEUTRON, "dnsServers", [addresses(17)]),
        (NEUTRON, "vlanNetworks", [[{}], [{"physicalNetwork": "a:1"}], vlans(1) * 2, vlans(129)]),
        (
            NEUTRON,
            "vlanNetworks",
            [vlans(1, each) for each in ([(0, 1)], [(1, 4095)], [(1, 1)] * 65)],
        ),
        (NEUTRON, "vlanNetworks", [[{"physicalNetwork": "a", "ranges": [{"min": 1}]}]]),
        (NEUTRON, "servicePlugins", [["ovn-router"], ["qos", "qos"]]),
        (NEUTRON, "mechanismDrivers", [[each] for each in ("", "1a", "a,b", "a" * 64, *BREAKS)]),
        (NEUTRON, "mechanismDrivers", [["a", "a"], drivers(17)]),
        (NEUTRON, "apiServer.uwsgi.processes", [0, 2**31]),
        (NEUTRON, "apiServer.uwsgi.threads", [0]),
        (NEUTRON, "apiServer.uwsgi.httpKeepAliveTimeout", [0]),
        (NEUTRON, "apiServer.uwsgi.harakiri", [0, 60]),
        (NEUTRON, "ovnDBSync.syncMode", ["off"]),
        (NEUTRON, "gateway.hostname", [None, ""]),
        (NEUTRON, "gateway.parentRef", [None]),
        (NEUTRON, "gateway.parentRef.name", [None, ""]),
        (NEUTRON, "networkPolicy.ingress", [None, [], [{"podSelector": {}}]]),
        (NEUTRON, "networkPolicy.ingress", [[{"namespaceSelector": {"team": "a"}}]]),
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
        (NEUTRON, {"vlanNetworks": vlans(1, [(2, 1)])}, "min is above max"),
        (NEUTRON, {"mechanismDrivers": ["a", "ovn"]}, "ovn is always loaded"),
        (NEUTRON, options(257, 0), "at most 256"),
        (AGENT, options(1, 513), "at most 512"),
        (AGENT, {"novaMetadata.caBundleSecretRef": REF}, "needs the protocol https"),
    ],
    ids=identify,
)
def test_a_refusal_names_its_cause(kinds, kind, changes, cause):
    assert cause in str(kinds.refusal(manifest(kind, changes)))


def test_a_dns_server_is_an_ip_address(kinds):
    texts = ["", "dns.example", "0.0.0.0", "255.249.199.99", "1.1.1.256", "1.1.1", "01.1.1.1"]
    texts += [
        "1.1.1.1:53",
        "1.1.1.1/32",
        "1.1.1.1\n",
        "[::1]",
        "::1::",
        ":::",
        ":1",
        "::12345",
        "::g",
    ]
    for end in ([], ["192.0.2.1"]):
        for before, after in itertools.product(range(10), (None, 0, 1, 4)):
            head = ["Ab1"] * before
            whole = [head + end] if after is None else [head, ["f"] * after + end]
            texts.append("::".join(":".join(groups) for groups in whole))
    for text in texts:
        try:
            ipaddress.ip_address(text)
            cause = None
        except ValueError:
            cause = "spec.dnsServers[0]"
        kinds.expect(manifest(NEUTRON, {"dnsServers": [text]}), cause)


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
