"""Specs and statuses of the operators' kinds: the least that is valid, and every field."""

from crd_rig import VERSIONS, edited

KINDS = CENTRAL, CHASSIS, NEUTRON, AGENT = tuple(VERSIONS)

DIGEST = "sha256:" + "0" * 64
IMAGE = {"repository": "example.org:5000/ovn", "tag": "1", "digest": DIGEST, "pullPolicy": "Never"}
RESOURCES = {
    "requests": {"cpu": "0.5", "memory": "1Gi"},
    "limits": {"cpu": 2},
    "claims": [{"name": "nic", "request": "one"}],
}
TOLERATIONS = [
    {"key": "a", "operator": "Equal", "value": "b", "effect": "NoExecute", "tolerationSeconds": 5}
]
PLACEMENT = {
    "nodeSelector": {"role": "network"},
    "tolerations": TOLERATIONS,
    "affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": []}},
}
SIZED = {"resources": RESOURCES, "priorityClassName": "high"}
VERTICAL = {
    "verticalAutoscaling": {
        "updateMode": "Auto",
        "minReplicas": 1,
        "minAllowed": {"cpu": "50m"},
        "maxAllowed": {"cpu": 2, "memory": "1Gi"},
    }
}
POD = {"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]}
COMMON = {"image": IMAGE, "suspend": True, "targetClusterRef": {"name": "edge"}}
SPREAD = {"maxSkew": 2, "topologyKey": "rack", "whenUnsatisfiable": "DoNotSchedule"}
READY = {
    "type": "Ready",
    "status": "True",
    "reason": "AllReady",
    "message": "",
    "lastTransitionTime": "2026-01-01T00:00:00Z",
    "observedGeneration": 1,
}

# OVNCentral and OVNChassis

LEAST = {CENTRAL: {}, CHASSIS: {"centralRef": {"name": "core"}, "nodeSelector": {"rack": "1"}}}
RELAY = {"relay": {"replicas": 1, "externallyReachable": True}}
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
FABRIC = {
    "uplinks": [{"interface": "eth1", "bridge": "br-eth1"}],
    "vrf": {"name": "underlay", "table": 4294967295},
    "mtu": 9216,
    "nodes": [
        {"name": "a", "asn": 4294967294, "loopbackIPv4": "10.0.0.1", "loopbackIPv6": "fd00::1"}
    ],
    "announceableRanges": ["203.0.113.0/24"],
    "advertiseVRFIDs": [1],
    "learnVRFIDs": [100],
    "bfd": {"receiveIntervalMs": 10, "transmitIntervalMs": 60000, "detectMultiplier": 255},
}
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
        "priorityClassName": "",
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
        "fabric": FABRIC,
    },
}
OVN_STATUS = {
    "conditions": [READY],
    "observedGeneration": 1,
    "installedImage": "ovn:1",
    "keptImage": "ovn:1",
    "clientSecretName": "full-client",
}
DATABASE_STATUS = {
    "internalDbAddress": "ssl:10.96.0.2:6641",
    "dbAddress": "ssl:192.0.2.2:30641",
    "founded": True,
    "founder": "full-nb-0",
    "electionTimerMs": 1000,
}
FULL_STATUS = {
    CENTRAL: {
        **OVN_STATUS,
        "northbound": DATABASE_STATUS | {"readyReplicas": 3},
        "southbound": DATABASE_STATUS | {"readyReplicas": 2},
        "relayAddress": "ssl:10.96.0.3:6642",
        "relayDbAddress": "ssl:192.0.2.2:30661",
    },
    CHASSIS: {
        **OVN_STATUS,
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

# Neutron and NeutronMetadataAgent

ACCOUNT = {"projectName": "service", "userDomainName": "Default", "projectDomainName": "Default"}
RELEASE = {
    "openStackRelease": "2026.1",
    "image": {"repository": "registry.example.org/neutron", "tag": "2026.1"},
}
LEAST |= {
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
PACE = {
    "stabilizationWindowSeconds": 3600,
    "selectPolicy": "Min",
    "policies": [{"type": "Pods", "value": 1, "periodSeconds": 1800}],
    "tolerance": "0.05",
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
FULL_SPEC |= {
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
        "dnsServers": ["192.0.2.53", "2001:db8::53"],
        "vlanNetworks": [
            {"physicalNetwork": "public"},
            {"physicalNetwork": "2nd-net", "ranges": [{"min": 1, "max": 4094}]},
        ],
        "servicePlugins": ["trunk", "qos", "port_forwarding", "segments", "log"],
        "mechanismDrivers": ["sriovnicswitch", "an_other-1"],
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
            "behavior": {"scaleUp": PACE, "scaleDown": PACE},
        },
        "podDisruptionBudget": {"maxUnavailable": "1%"},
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
    CENTRAL: {},
    CHASSIS: {},
    NEUTRON: {
        "database.host": None,
        "database.clusterRef": REF,
        "database.credentialsMode": "Dynamic",
        "cache": {"clusterRef": REF},
        "messaging": {"clusterRef": REF},
        "deployment": VERTICAL,
        "podDisruptionBudget.minAvailable": 2,
        "deployment.topologySpreadConstraints": [
            SPREAD | {"labelSelector": {"matchLabels": API_LABELS}}
        ],
    },
    AGENT: {"messaging": {"clusterRef": REF}},
}
NEUTRON_STATUS = {
    "conditions": [READY, READY | {"type": "Suspended", "status": "False"}],
    "observedGeneration": 1,
    "installedImage": "neutron:1",
}
FULL_STATUS |= {
    NEUTRON: {
        **NEUTRON_STATUS,
        "endpoint": "http://full:9696",
        "installedRelease": "2025.2",
        "syncedDatabase": "sql:3306/net",
        "targetRelease": "2026.1",
        "upgradePhase": "Expanding",
    },
    AGENT: {**NEUTRON_STATUS, "desiredNumberScheduled": 3, "numberReady": 2},
}


def manifest(kind, changes, name="some"):
    spec = edited(LEAST[kind], changes)
    return {"apiVersion": VERSIONS[kind], "kind": kind, "metadata": {"name": name}, "spec": spec}


def around(field):
    """What a spec needs besides, to have that field."""
    needs = {"relay.": {"relay.replicas": 1}, "backup.s3.": {"backup.s3": S3}}
    return next((more for start, more in needs.items() if field.startswith(start)), {})
