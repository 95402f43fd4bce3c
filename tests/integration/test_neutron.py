"""The children, the configuration and the status of a Neutron."""

import hashlib
import json

from neutron_rig import (
    DEPLOYMENTS,
    IDENTITY,
    NET,
    NORTHBOUND,
    REPOSITORY,
    SOUTHBOUND,
    WORKERS,
    config_name,
    container_of,
    options,
    verdict,
    volumes_of,
)
from operator_rig import pod_of

FILES = ["--config-file", "/etc/neutron/neutron.conf", "--config-file", "/etc/neutron/ml2_conf.ini"]
SCALING = {"maxReplicas": 6, "targetCPUUtilization": 80}
GATEWAY = {"hostname": "net.test", "parentRef": {"name": "public", "namespace": "edge"}}
CLIENTS = {"namespaceSelector": {}, "podSelector": {"matchLabels": {"app": "nova"}}}
INSTANCE = {"app.kubernetes.io/name": "neutron", "app.kubernetes.io/instance": "net"}
API = INSTANCE | {"app.kubernetes.io/component": "api"}


def test_children_and_conditions_have_their_names(cloud):
    cloud.begin({"ovnDBSync": {"syncMode": "repair"}})
    cloud.expect("DatabaseReady", "DBSyncInProgress", "net-db-sync")
    assert not cloud.names("deployments")
    assert cloud.get("cronjobs", "net-ovn-db-sync")["spec"]["suspend"]
    cloud.end_job("net-db-sync")
    cloud.expect("NeutronAPIReady", "EndpointNotReady")
    assert "endpoint" not in cloud.status()
    cloud.roll_out_all()
    cloud.expect("Ready", "AllReady")

    assert cloud.reasons() == {
        "Ready": "AllReady",
        "SecretsReady": "SecretsAvailable",
        "OVNEndpointsReady": "OVNEndpointsResolved",
        "OVNDBSyncReady": "OVNDBSyncScheduled",
        "DatabaseReady": "DatabaseSynced",
        "DeploymentReady": "DeploymentReady",
        "WorkersReady": "WorkersReady",
        "HTTPRouteReady": "HTTPRouteNotRequired",
        "NeutronAPIReady": "APIHealthy",
        "HPAReady": "HPANotRequired",
        "NetworkPolicyReady": "NetworkPolicyNotRequired",
        "VPAReady": "VPANotRequired",
        "ExtraConfigHealthy": "NoOwnedKeysOverridden",
    }
    status = cloud.status()
    assert status["endpoint"] == f"http://net.{cloud.name}.svc.cluster.local:9696"
    assert status["installedRelease"] == "2025.1"
    assert status["installedImage"] == f"{REPOSITORY}:2025.1"
    assert set(cloud.neutron_api.asked) == {f"http://net.{cloud.name}.svc:9696/"}
    assert cloud.event("DatabaseSynced")["source"]["component"] == "neutron-controller"

    assert cloud.names("deployments") == set(DEPLOYMENTS)
    assert cloud.names("services") == cloud.names("poddisruptionbudgets") == {"net"}
    assert {name for name in cloud.names("secrets") if name.startswith("net")} == {
        "net-db-connection",
        "net-transport-url",
        "net-ovn-client",
    }
    assert cloud.secret("net-ovn-client") == IDENTITY
    assert cloud.get("services", "net")["spec"]["selector"] == API
    budget = cloud.get("poddisruptionbudgets", "net")["spec"]
    assert budget == {"minAvailable": 1, "selector": {"matchLabels": API}}

    server = container_of(cloud.get("deployments", "net"))
    assert server["name"] == server["ports"][0]["name"] == "neutron-api"
    assert server["command"][:3] == ["uwsgi", "--http", ":9696"]
    assert "--module neutron.wsgi.api" in " ".join(server["command"])
    assert server["resources"]["limits"] == {"memory": "512Mi"}
    for name in WORKERS:
        command = container_of(cloud.get("deployments", name))["command"]
        assert command == [name.replace("net", "neutron", 1), *FILES]
    command = container_of(cloud.get("jobs", "net-db-sync"))["command"]
    assert command == ["neutron-db-manage", *FILES, "upgrade", "head"]
    cron = cloud.get("cronjobs", "net-ovn-db-sync")
    command = container_of(cron)["command"]
    assert command == ["neutron-ovn-db-sync-util", *FILES, "--ovn-neutron_sync_mode", "repair"]
    assert (cron["spec"]["schedule"], cron["spec"]["suspend"]) == ("0 * * * *", False)

    restricted = {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}
    cloud.api.call("PATCH", f"/api/v1/namespaces/{cloud.name}", restricted)
    for workload in [*cloud.all("deployments"), *cloud.all("jobs"), cron]:
        cloud.create("pods", workload["metadata"]["name"], spec=pod_of(workload))

    run = cron["spec"]["jobTemplate"]
    cloud.create("jobs", "run", run["metadata"], spec=run["spec"])
    cloud.end_job("run", succeeded=False)
    cloud.expect("OVNDBSyncReady", "OVNDBSyncJobFailed", "job/run")
    assert cloud.event("OVNDBSyncJobFailed")["type"] == "Warning"
    cloud.change(ovnDBSync={"suspend": True})
    assert cloud.reasons()["OVNDBSyncReady"] == "OVNDBSyncSuspended"
    cloud.change(ovnDBSync=None)
    assert not cloud.names("cronjobs")


def test_a_settled_neutron_causes_no_write_even_after_a_restart(cloud):
    everything = {
        "ovnDBSync": {},
        "autoscaling": SCALING | {"behavior": {"scaleDown": {"stabilizationWindowSeconds": 0}}},
        "networkPolicy": {"ingress": [CLIENTS], "additionalEgress": [{"ports": [{"port": 1}]}]},
        "nova": {"serviceUser": {"secretRef": {"name": "account"}}},
        "deployment.resources": {"requests": {"cpu": "0.5"}},
        "logging.format": "json",
    }
    cloud.ready(everything, account={"password": "with $"})
    cloud.event("DatabaseSynced")
    cloud.pass_over(*NET)
    before = cloud.writes()
    assert ("patch", "horizontalpodautoscalers") in before

    cloud.pass_over(*NET)
    cloud.kill()
    cloud.neutron_api.asked.clear()
    cloud.start()
    cloud.until(lambda: cloud.neutron_api.asked)
    cloud.pass_over(*NET)
    assert cloud.writes() == before


def test_an_api_that_does_not_answer_well_is_reported(cloud):
    cloud.neutron_api.status = None
    cloud.deploy({"deployment.replicas": 1})
    assert cloud.get("poddisruptionbudgets", "net")["spec"]["maxUnavailable"] == 1
    cloud.roll_out_all()
    cloud.expect("NeutronAPIReady", "ConnectionFailed", f"net.{cloud.name}.svc")
    cloud.neutron_api.status = 503
    cloud.expect("NeutronAPIReady", "APIUnhealthy", "503")
    assert cloud.reasons()["Ready"] == "NotAllReady"


def test_what_is_rendered(cloud):
    cloud.deploy({"region": "$region ", "cache.servers": ["a.test:1", "b.test:2"]})
    files = cloud.config()
    assert set(files) == {"neutron.conf", "ml2_conf.ini", "uwsgi.ini"}
    assert files["uwsgi.ini"] == "[uwsgi]\nstart-time = %t\n"
    elsewhere = files["neutron.conf"] + files["ml2_conf.ini"] + json.dumps(cloud.all("deployments"))
    assert "start-time" not in elsewhere
    main, ml2 = options(files["neutron.conf"]), options(files["ml2_conf.ini"])
    assert ml2["ml2"]["mechanism_drivers"] == "ovn"
    assert ml2["ovn"]["ovn_nb_connection"] == NORTHBOUND
    assert ml2["ovn"]["ovn_sb_connection"] == SOUTHBOUND
    assert main["DEFAULT"]["rpc_workers"] == main["DEFAULT"]["rpc_state_report_workers"] == "0"
    assert main["DEFAULT"]["notify_nova_on_port_status_changes"] == "false"
    assert (main["oslo_messaging_notifications"], main["nova"]) == ({"driver": "noop"}, {})
    assert main["keystone_authtoken"]["memcached_servers"] == "a.test:1,b.test:2"
    assert main["keystone_authtoken"]["region_name"] == r'"\$region "'

    cloud.change(
        nova={"region": "two", "serviceUser": {"secretRef": {"name": "account"}}},
        logging={"format": "json", "perLoggerLevels": {"ovsdbapp": "ERROR", "root": "WARNING"}},
        extraConfig={"quotas": {"quota_port": "9"}, "ML2": {"type_drivers": "geneve,vlan"}},
    )
    files = cloud.config()
    main, logging = options(files["neutron.conf"]), options(files["logging.conf"])
    assert main["DEFAULT"]["notify_nova_on_port_status_changes"] == "true"
    assert (main["nova"]["username"], main["nova"]["region_name"]) == ("neutron-nova", "two")
    assert (main["nova"]["timeout"], main["keystone_authtoken"]["http_connect_timeout"]) == (
        "30",
        "10",
    )
    assert main["DEFAULT"]["log_config_append"] == "/etc/neutron/logging.conf"
    assert logging["formatter_json"] == {"class": "oslo_log.formatters.JSONFormatter"}
    assert logging["loggers"] == {"keys": "root,n1"}
    assert logging["logger_root"] == {"handlers": "stderr", "level": "WARNING"}
    assert logging["logger_n1"] == {"handlers": "", "level": "ERROR", "qualname": "ovsdbapp"}
    assert main["quotas"] == {"quota_port": "9"}
    assert options(files["ml2_conf.ini"])["ml2"]["type_drivers"] == "geneve,vlan"
    message = cloud.expect("ExtraConfigHealthy", "OwnedKeysOverridden")
    assert message.endswith(": [ml2] type_drivers")
    assert cloud.event("ExtraConfigOwnedKeyOverride")["message"] == message
    cloud.roll_out_all()
    cloud.expect("Ready", "AllReady")
    assert cloud.get("jobs", "net-db-sync")["status"]["completionTime"]  # It was not run again.


def test_nothing_changes_a_reserved_option_or_adds_one(cloud):
    """The CRD stops the plain spelling and a line break in the spec. These get past it."""
    cloud.deploy()
    before = cloud.names("configmaps")
    for section, key in [
        ("SecurityGroup", "enable_security_group"),
        ("securitygroup", "Enable_Security_Group"),
        ("securitygroup", "enable-security-group"),
    ]:
        cloud.change(extraConfig={section: {key: "false"}})
        cloud.expect(
            "SecretsReady", "ConfigError", "cannot set [securitygroup] enable_security_group"
        )
        cloud.change(extraConfig={section: None, "default": {"Transport_URL": "rabbit://a"}})
        cloud.expect("SecretsReady", "ConfigError", "cannot set [DEFAULT] transport_url")
        cloud.patch(*NET, spec={"extraConfig": None})
    cloud.change(region="one\vauth_strategy = noauth")
    cloud.expect("SecretsReady", "ConfigError", "region_name")

    cloud.change(region=None)
    broken = "\n[ml2]\nmechanism_drivers = openvswitch"
    cloud.set_status("ovncentrals", "core", northbound={"internalDbAddress": NORTHBOUND + broken})
    cloud.expect("SecretsReady", "ConfigError", "ovn_nb_connection has a line break")
    assert cloud.names("configmaps") == before

    cloud.set_status("ovncentrals", "core", northbound={"internalDbAddress": NORTHBOUND})
    cloud.change(cache={"servers": None, "clusterRef": {"name": "tokens"}})
    assert "memcached_servers = tokens:11211\n" in cloud.config()["neutron.conf"]
    cloud.define("memcacheds", "Memcached")
    cloud.put("memcacheds", "tokens", "Memcached", serverList=["a:1" + broken])
    cloud.expect("SecretsReady", "ConfigError", "memcached_servers has a line break")
    cloud.set_status("memcacheds", "tokens", serverList=["a:1", "b:1"])
    cloud.until(lambda: "memcached_servers = a:1,b:1\n" in cloud.config()["neutron.conf"])


def test_three_older_config_maps_are_kept_and_any_that_a_pod_uses(cloud):
    cloud.deploy()
    first = cloud.get("deployments", "net")
    stored = cloud.get("configmaps", config_name(first))
    fed = "".join(f"{len(k)}:{k}={len(v)}:{v}\n" for k, v in sorted(stored["data"].items()))
    assert config_name(first) == f"net-config-{hashlib.sha256(fed.encode()).hexdigest()[:8]}"
    assert stored["immutable"]
    assert stored["metadata"]["labels"]["cobaltcore.c5c3.io/config-base"] == "net-config"

    cloud.add_running_pod("old", first)
    names = []
    for number in range(5):
        cloud.change(region=f"region-{number}")
        names.append(config_name(cloud.get("deployments", "net")))
    assert cloud.names("configmaps") == {config_name(first), *names[1:]}
    cloud.delete("pods", "old")
    cloud.until(lambda: cloud.names("configmaps") == set(names[1:]))
    cloud.change(region="region-1")
    for workload in cloud.all("deployments"):
        assert volumes_of(workload)["/etc/neutron"]["configMap"]["name"] == names[1]


def test_the_autoscaler_takes_the_replicas_over_and_gives_them_back(cloud):
    def replicas():
        return [cloud.get("deployments", name)["spec"]["replicas"] for name in DEPLOYMENTS]

    cloud.deploy({"deployment.replicas": 4})
    for _ in range(2):
        cloud.change(autoscaling=SCALING)
        assert replicas() == [4, 3, 3]
        spec = cloud.get("horizontalpodautoscalers", "net")["spec"]
        assert (spec["scaleTargetRef"]["name"], spec["minReplicas"]) == ("net", 4)
        assert spec["metrics"][0]["resource"]["target"]["averageUtilization"] == 80
        scale = cloud.path("deployments", "net") + "/scale"
        cloud.api.call("PATCH", scale, {"spec": {"replicas": 6}})
        cloud.change(autoscaling={"minReplicas": 1}, apiServer={"uwsgi": {"threads": 2}})
        assert replicas() == [6, 3, 3]
        assert "minAvailable" not in cloud.get("poddisruptionbudgets", "net")["spec"]
        cloud.change(autoscaling=None, apiServer={"uwsgi": {"threads": 1}})
        assert replicas() == [4, 3, 3]
        assert not cloud.names("horizontalpodautoscalers")


def test_keep_alive_is_put_in_uwsgis_own_words(cloud):
    cloud.deploy({})
    for alive, seconds, words in [
        (True, 30, "--http-keepalive=30"),
        (True, 1, "--http-keepalive=2"),
        (False, None, "--add-header Connection: close"),
        (True, None, "--http-keepalive"),
    ]:
        cloud.change(apiServer={"uwsgi": {"httpKeepAlive": alive, "httpKeepAliveTimeout": seconds}})
        command = container_of(cloud.get("deployments", "net"))["command"]
        assert " ".join(command[3 : command.index("--log-master")]) == words


def test_the_policy_and_the_route_come_and_go(cloud):
    def of_namespace(name):
        return {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}}}

    def route():
        return cloud.get("httproutes", "net")

    def answer(status, **more):
        generation = route()["metadata"]["generation"]
        parent = verdict("Accepted", status, observedGeneration=generation, **more)
        cloud.set_status("httproutes", "net", parents=[parent])

    policy = {"ingress": [CLIENTS], "additionalEgress": [{"ports": [{"port": 8774}]}]}
    cloud.deploy({"gateway": GATEWAY | {"annotations": {"a": "b"}}, "networkPolicy": policy})
    spec = cloud.get("networkpolicies", "net")["spec"]
    assert spec["podSelector"] == {"matchLabels": INSTANCE}
    peers = [CLIENTS, of_namespace("edge"), of_namespace("ovenbird")]
    assert spec["ingress"] == [{"from": peers, "ports": [{"protocol": "TCP", "port": 9696}]}]
    ports = [[each["port"] for each in rule["ports"]] for rule in spec["egress"]]
    assert ports == [[53, 53], [3306], [5000], [11212], [6641, 6642], [5673], [8774]]

    cloud.expect("HTTPRouteReady", "GatewayAPINotInstalled", "HTTPRoute")
    cloud.define("httproutes", "HTTPRoute")
    cloud.expect("HTTPRouteReady", "HTTPRouteNotAccepted", "public")
    spec = route()["spec"]
    assert (spec["parentRefs"], spec["hostnames"]) == ([GATEWAY["parentRef"]], ["net.test"])
    assert spec["rules"][0]["backendRefs"] == [{"name": "net", "port": 9696}]
    assert route()["metadata"]["annotations"]["a"] == "b"
    answer("False", message="no such listener")
    cloud.expect("HTTPRouteReady", "HTTPRouteNotAccepted", "no such listener")
    answer("True")
    cloud.expect("HTTPRouteReady", "HTTPRouteAccepted")
    for given, path in [("network", "/network"), ("", "/"), ("/v2.0", "/v2.0")]:
        cloud.change(gateway={"path": given})
        match = {"path": {"type": "PathPrefix", "value": path}}
        assert route()["spec"]["rules"][0]["matches"] == [match]
    assert cloud.reasons()["HTTPRouteReady"] == "HTTPRouteNotAccepted"  # The answer is an old one.

    # The API server refuses these two, which holds up neither the pods nor the route.
    cloud.change(
        networkPolicy={"additionalEgress": [{"prots": []}]},
        ovnDBSync={},
        jobs={"affinity": {"nodeAfinity": {}}},
        gateway=None,
        region="new",
    )
    cloud.expect("NetworkPolicyReady", "NetworkPolicyError", "prots")
    cloud.expect("OVNDBSyncReady", "OVNDBSyncError", "nodeAfinity")
    assert not cloud.names("httproutes")
    assert "region_name = new" in cloud.config()["neutron.conf"]
    cloud.change(networkPolicy=None)
    assert not cloud.names("networkpolicies")


def test_a_disruption_budget_replaces_the_default(cloud):
    cloud.deploy({"podDisruptionBudget": {"maxUnavailable": "50%"}})
    wanted = {"maxUnavailable": "50%", "selector": {"matchLabels": API}}
    assert cloud.get("poddisruptionbudgets", "net")["spec"] == wanted
    cloud.change(podDisruptionBudget={"maxUnavailable": None, "minAvailable": 0})
    wanted = {"minAvailable": 0, "selector": {"matchLabels": API}}
    assert cloud.get("poddisruptionbudgets", "net")["spec"] == wanted


def test_network_features_are_fields_and_leave_the_resource_healthy(cloud):
    def ml2():
        return options(cloud.config()["ml2_conf.ini"])

    cloud.deploy()
    assert ml2()["ovn"]["dns_servers"] == "0.0.0.0,::"
    ranges = [{"min": 100, "max": 199}, {"min": 300, "max": 300}]
    cloud.change(
        dnsServers=["192.0.2.53"],
        vlanNetworks=[{"physicalNetwork": "a", "ranges": ranges}, {"physicalNetwork": "b"}],
        servicePlugins=["trunk", "qos"],
        mechanismDrivers=["sriovnicswitch"],
        extraConfig={"keystone_authtoken": {"http_connect_timeout": "3"}},
    )
    assert ml2()["ovn"]["dns_servers"] == "192.0.2.53,::"
    assert ml2()["ml2_type_vlan"] == {"network_vlan_ranges": "a:100:199,a:300:300,b"}
    assert ml2()["ml2"]["type_drivers"] == "geneve,flat,vlan"
    assert ml2()["ml2"]["mechanism_drivers"] == "ovn,sriovnicswitch"
    assert ml2()["ml2"]["extension_drivers"].endswith(",qos")
    main = options(cloud.config()["neutron.conf"])
    assert main["DEFAULT"]["service_plugins"] == "ovn-router,trunk,qos"
    assert main["keystone_authtoken"]["http_connect_timeout"] == "3"
    assert cloud.reasons()["ExtraConfigHealthy"] == "NoOwnedKeysOverridden"

    cloud.change(dnsServers=["2001:db8::53"], extraConfig={"ml2": {"mechanism_drivers": "ovn,own"}})
    assert ml2()["ovn"]["dns_servers"] == "2001:db8::53,0.0.0.0"
    assert ml2()["ml2"]["mechanism_drivers"] == "ovn,own"
    cloud.expect("ExtraConfigHealthy", "OwnedKeysOverridden", "mechanism_drivers")
