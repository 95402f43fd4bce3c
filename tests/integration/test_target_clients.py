"""Chassis, Neutrons and agents on a target, and on another cluster than their OVNCentral."""

import pytest
from neutron_rig import DEPLOYMENTS, IDENTITY, NET, SECRETS, config_name, options, release, verdict
from operator_rig import encoded, environment, pod_of, ready_central
from target_rig import EDGE

RACK = "ovnchassis", "rack"
CHASSIS = {"centralRef": {"name": "core"}, "nodeSelector": {"rack": "1"}}
OPEN = {"replicas": 1, "externallyReachable": True}
OUTSIDE = {
    "northbound": {"dbAddress": "ssl:192.0.2.7:30641"},
    "southbound": {"dbAddress": "ssl:192.0.2.7:30651"},
}
REACHABLE = {database: {"externallyReachable": True} for database in OUTSIDE}
LISTED = verdict(
    "NodesReady", reason="NodesRendered", message="", lastTransitionTime="2026-01-01T00:00:00Z"
)


def add_node(space, name="n1"):
    space.callback(space.api.call, "DELETE", "/api/v1/nodes")
    space.api.call("POST", "/api/v1/nodes", {"metadata": {"name": name, "labels": {"rack": "1"}}})


@pytest.mark.parametrize("central_is_remote", [False, True])
def test_a_chassis_joins_a_central_on_another_cluster(space, target, central_is_remote):
    def remote():
        return environment(pod_of(nodes.get("daemonsets", "rack-ovn-controller"))["containers"][0])[
            "OVN_REMOTE"
        ]

    databases, nodes = (target, space) if central_is_remote else (space, target)
    placed = EDGE if central_is_remote else {}
    space.start()
    add_node(nodes)
    space.create(
        "ovncentrals", "closed", spec={"southbound": OPEN | {"nodePortBase": 31000}} | placed
    )
    spec = CHASSIS | ({} if central_is_remote else EDGE)
    space.create("ovnchassis", "shut-out", spec=spec | {"centralRef": {"name": "closed"}})
    space.condition("ovnchassis", "shut-out", "CentralReady", "CentralNotExternallyReachable")
    databases.callback(databases.api.call, "DELETE", databases.path("services"))

    ready_central(
        space, on=databases, northbound=OPEN, southbound=OPEN, relay={"replicas": 1}, **placed
    )
    space.create(*RACK, spec=spec)
    assert remote() == "ssl:192.0.2.7:30651"
    space.condition(*RACK, "NodesReady", "NodesRendered")
    assert space.get(*RACK)["status"]["clientSecretName"] == "rack-ovn-client"
    assert "rack-ovn-client" in str(
        pod_of(nodes.get("daemonsets", "rack-ovn-controller"))["volumes"]
    )
    first = nodes.secret("rack-ovn-client")
    assert first == databases.secret("core-client")
    if central_is_remote:
        # The copy serves while the central's cluster is away.
        target.unregister()
        space.condition(*RACK, "CentralReady", "TargetClusterUnavailable")
        space.delete("daemonsets", "rack-ovn-controller")
        assert remote() == "ssl:192.0.2.7:30651"
        target.register()
    databases.delete("secrets", "core-client")
    nodes.until(lambda: first != nodes.secret("rack-ovn-client") == databases.secret("core-client"))

    databases.add_pod("relay", databases.get("deployments", "core-sb-relay"), hostIP="192.0.2.8")
    space.patch("ovncentrals", "core", spec={"relay": {"externallyReachable": True}})
    space.until(lambda: remote() == "ssl:192.0.2.8:30661")
    nodes.api.call("DELETE", "/api/v1/nodes/n1")
    [job] = nodes.until(lambda: nodes.all("jobs"))
    assert environment(pod_of(job)["containers"][0])["OVN_SB_DB"] == "ssl:192.0.2.7:30651"


def test_nodes_of_the_same_name_on_two_clusters_are_two_chassis(space, target):
    space.start()
    space.callback(space.api.call, "DELETE", space.path("services"))
    ready_central(space, northbound=OPEN, southbound=OPEN)
    ids = set()
    for name, on, placed in (("near", space, {}), ("far", target, EDGE)):
        add_node(on)
        space.create("ovnchassis", name, spec=CHASSIS | placed)
        space.condition("ovnchassis", name, "NodesReady", "NodesRendered")
        ids.add(space.get("ovnchassis", name)["status"]["nodes"][0]["systemID"])
    assert len(ids) == 2


def test_daemon_sets_need_a_privileged_namespace(space, target):
    target.grant()
    space.start()
    ready_central(space, on=target, **EDGE)
    space.create(*RACK, spec=CHASSIS | EDGE)
    space.condition(*RACK, "OVSReady", "DaemonSetError", "forbidden")
    space.delete(*RACK)
    space.until(lambda: not space.find(*RACK))
    assert not [name for name in target.names("configmaps") if name.startswith("rack")]


def open_central(cloud):
    cloud.put(
        "ovncentrals",
        "core",
        "OVNCentral",
        REACHABLE,
        **OUTSIDE,
    )


def test_a_neutron_reads_and_writes_on_its_target_and_is_asked_through_it(cloud, target):
    cloud.begin(EDGE)
    cloud.expect("SecretsReady", "WaitingForDBCredentials", "Secret sql does not exist")
    for name, data in SECRETS.items():
        target.create("secrets", name, data=encoded(**data))
    cloud.expect("OVNEndpointsReady", "OVNEndpointsPending", "set externallyReachable")
    open_central(cloud)
    target.end_job("net-db-sync")
    for name in DEPLOYMENTS:
        target.roll_out("deployments", name)
    assert target.secret("net-ovn-client") == IDENTITY
    config = target.get("configmaps", config_name(target.get("deployments", "net")))["data"]
    assert options(config["ml2_conf.ini"])["ovn"]["ovn_nb_connection"] == "ssl:192.0.2.7:30641"

    # The Service has no endpoints here, so it is the API server that answers.
    cloud.expect("NeutronAPIReady", "APIUnhealthy", "status 404")
    assert f"{target.path('services', 'http:net:9696')}/proxy/" in target.api.urls(
        target.user, "services", ["get"]
    )
    assert not cloud.neutron_api.asked
    assert cloud.status()["endpoint"] == f"http://net.{cloud.name}.svc.cluster.local:9696"
    role = f"/apis/rbac.authorization.k8s.io/v1/namespaces/{target.name}/roles/ovenbird"
    target.api.call("PATCH", role, {"rules": target.api.find(role)["rules"][:-1]})
    cloud.expect(
        "NeutronAPIReady", "APIUnhealthy", 'status 403: services "http:net:9696" is forbidden'
    )

    cloud.delete(*NET)
    cloud.until(lambda: not cloud.find(*NET))
    assert target.names("secrets") == set(SECRETS)
    for plural in ("deployments", "jobs", "services", "configmaps", "poddisruptionbudgets"):
        assert not target.names(plural)


def test_a_neutron_at_home_takes_its_certificate_from_its_centrals_target(cloud, target):
    cloud.start()
    spec = REACHABLE | EDGE
    cloud.put("ovncentrals", "core", "OVNCentral", spec, clientSecretName="core-client", **OUTSIDE)
    for name, data in SECRETS.items():
        cloud.add_secret(name, data)
    target.unregister()
    cloud.add_neutron()
    cloud.expect("OVNEndpointsReady", "TargetClusterUnavailable", "cluster not found")
    target.register()
    cloud.expect("OVNEndpointsReady", "OVNClientSecretPending")
    target.create("secrets", "core-client", data=encoded(**IDENTITY))
    assert cloud.secret("net-ovn-client") == IDENTITY


def test_agents_run_with_their_chassis_and_the_last_takes_the_mirrored_secret(cloud, target):
    def add_agent(name, **spec):
        least = release("2025.1") | {"chassisRef": {"name": "rack"}}
        cloud.put("neutronmetadataagents", name, "NeutronMetadataAgent", least | spec)

    cloud.start()
    cloud.add_central()
    cloud.put(*RACK, "OVNChassis", CHASSIS | EDGE, clientSecretName="rack-ovn-client", **LISTED)
    add_agent("near")
    cloud.condition("neutronmetadataagents", "near", "ChassisReady", "ChassisOnAnotherCluster")
    mirror = {"labels": {"neutron.openstack.c5c3.io/metadata-shared-secret-mirror": "true"}}
    target.create("secrets", "mirror", mirror, data=encoded(shared_secret="word"))
    for name in ("one", "two"):
        add_agent(name, novaMetadata={"sharedSecretRef": {"name": "mirror"}}, **EDGE)
    cloud.condition("neutronmetadataagents", "one", "ChassisReady", "CentralNotExternallyReachable")
    open_central(cloud)
    for name in ("one", "two"):
        pod = pod_of(target.get("daemonsets", f"{name}-metadata-agent"))
        assert environment(pod["initContainers"][0]) == {"OVN_SB_CONNECTION": "ssl:192.0.2.7:30651"}
        assert "rack-ovn-client" in str(pod["volumes"])

    for name, left in (("one", {"mirror"}), ("two", set())):
        cloud.delete("neutronmetadataagents", name)
        cloud.until(lambda name=name: not cloud.find("neutronmetadataagents", name))
        assert target.names("secrets") == left
    assert not target.names("daemonsets")
    cloud.event("MetadataSharedSecretMirrorReaped")
