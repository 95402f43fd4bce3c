"""The children and the status of a NeutronMetadataAgent."""

import json

from neutron_rig import (
    REPOSITORY,
    SECRETS,
    SOUTHBOUND,
    container_of,
    options,
    release,
    verdict,
    volumes_of,
)
from operator_rig import encoded, environment, pod_of

AGENT = "neutronmetadataagents", "meta"
SET = "daemonsets", "meta-metadata-agent"
INI = "neutron_ovn_metadata_agent.ini"
COMMAND = ["neutron-ovn-metadata-agent", "--config-file", f"/etc/neutron/{INI}"]
PLACED = {"nodeSelector": {"rack": "1"}, "tolerations": [{"operator": "Exists"}]}
LISTED = verdict(
    "NodesReady", reason="NodesRendered", message="", lastTransitionTime="2026-01-01T00:00:00Z"
)


def add_agent(cloud, name="meta", **spec):
    least = release("2025.1") | {"chassisRef": {"name": "rack"}}
    cloud.put(AGENT[0], name, "NeutronMetadataAgent", least | spec)


def add_chassis(cloud, **status):
    cloud.put(
        "ovnchassis", "rack", "OVNChassis", PLACED | {"centralRef": {"name": "core"}}, **status
    )


def test_it_follows_its_chassis_onto_both_kinds_of_node(cloud):
    cloud.start()
    add_agent(cloud)
    cloud.condition(*AGENT, "ChassisReady", "ChassisNotFound", "OVNChassis rack")
    add_chassis(cloud)
    cloud.condition(*AGENT, "ChassisReady", "CentralNotFound", "OVNCentral core")
    cloud.put("ovncentrals", "core", "OVNCentral")
    cloud.condition(*AGENT, "ChassisReady", "CentralNotReady", "OVNCentral core")
    cloud.add_central()
    cloud.condition(*AGENT, "ChassisReady", "ChassisNotReady")
    add_chassis(cloud, nodes=[{"name": "n1"}], **LISTED)
    cloud.condition(*AGENT, "DaemonSetReady", "DaemonSetProgressing")
    assert "installedImage" not in cloud.get(*AGENT)["status"]
    cloud.roll_out(*SET)
    cloud.condition(*AGENT, "Ready", "AllReady")
    assert cloud.reasons(*AGENT) == {
        "Ready": "AllReady",
        "ChassisReady": "ChassisResolved",
        "SecretsReady": "SecretsAvailable",
        "DaemonSetReady": "DaemonSetReady",
        "VPAReady": "VPANotRequired",
        "ExtraConfigHealthy": "NoOwnedKeysOverridden",
    }
    status = cloud.get(*AGENT)["status"]
    assert (status["desiredNumberScheduled"], status["numberReady"]) == (1, 1)
    assert status["installedImage"] == f"{REPOSITORY}:2025.1"
    before = cloud.writes()
    cloud.pass_over(*AGENT)
    assert cloud.writes() == before

    workload = cloud.get(*SET)
    pod, agent, volumes = pod_of(workload), container_of(workload), volumes_of(workload)
    [gate] = pod["initContainers"]
    assert {key: pod[key] for key in PLACED} == PLACED
    assert pod["hostNetwork"]
    assert (agent["name"], agent["command"]) == ("metadata-agent", COMMAND)
    assert agent["securityContext"]["privileged"]
    assert (gate["name"], gate["securityContext"]["runAsUser"]) == ("wait-for-chassis", 42424)
    assert environment(gate) == {"OVN_SB_CONNECTION": SOUTHBOUND}
    assert volumes["/etc/ovn/tls"]["secret"]["secretName"] == "core-client"
    assert all(volumes[at]["hostPath"]["path"] == at for at in ("/run/openvswitch", "/run/netns"))
    ini = options(cloud.config(*SET)[INI])
    assert ini["ovn"]["ovn_sb_connection"] == SOUTHBOUND
    assert ini["ovs"] == {"ovsdb_connection": "unix:/run/openvswitch/db.sock"}
    assert "oslo_messaging_rabbit" not in ini
    assert cloud.names("secrets") == {"core-client"}

    add_chassis(cloud, nodes=[{"name": "n1"}, {"name": "n2", "sharedSwitch": True}])
    cloud.condition(*AGENT, "DaemonSetReady", "DaemonSetProgressing")
    command = container_of(cloud.get(*SET))["command"]
    assert (command[:2], command[3:]) == (["python3", "-c"], COMMAND)
    assert pod_of(cloud.get(*SET))["initContainers"][0]["securityContext"]["runAsUser"] == 0


def test_its_secrets_and_what_cannot_be_done(cloud):
    cloud.start()
    cloud.add_central()
    add_chassis(cloud, **LISTED)
    nova = {
        "host": "nova.test",
        "protocol": "https",
        "sharedSecretRef": {"name": "signing"},
        "caBundleSecretRef": {"name": "nova-ca"},
    }
    add_agent(cloud, novaMetadata=nova, messaging={"secretRef": {"name": "bus"}})
    for name, data, reason in [
        ("signing", {"shared_secret": "hunter2 $é"}, "WaitingForNovaSharedSecret"),
        ("nova-ca", {"ca.crt": "ca"}, "WaitingForNovaMetadataCA"),
        ("bus", SECRETS["bus"], "WaitingForMessagingCredentials"),
    ]:
        cloud.condition(*AGENT, "SecretsReady", reason, f"Secret {name}")
        cloud.add_secret(name, data)

    workload = cloud.get(*SET)
    given = cloud.variables(workload)
    assert given["OS_DEFAULT__METADATA_PROXY_SHARED_SECRET"] == "hunter2 \\$é"
    assert given["OS_DEFAULT__TRANSPORT_URL"] == SECRETS["bus"]["transport_url"]
    assert cloud.names("secrets") > {"meta-metadata-password", "meta-transport-url"}
    assert volumes_of(workload)["/etc/nova-metadata-ca"]["secret"]["secretName"] == "nova-ca"
    assert "hunter2" not in json.dumps([workload, cloud.config(*SET)])
    ini = options(cloud.config(*SET)[INI])["DEFAULT"]
    assert [ini[f"nova_metadata_{key}"] for key in ("host", "port", "protocol")] == [
        "nova.test",
        "8775",
        "https",
    ]
    cloud.patch("secrets", "signing", data=encoded(shared_secret="other"))
    cloud.until(lambda: cloud.get(*SET)["spec"]["template"] != workload["spec"]["template"])

    cloud.patch(*AGENT, spec={"messaging": None})
    cloud.condition(*AGENT, "VPAReady", "VPANotRequired")
    assert "meta-transport-url" not in cloud.names("secrets")
    cloud.patch(*AGENT, spec={"extraConfig": {"OVS": {"ovsdb_connection": "tcp:other.test:6640"}}})
    cloud.condition(*AGENT, "SecretsReady", "ConfigError", "[ovs] ovsdb_connection")

    longest = "n" * 63
    add_agent(cloud, longest)
    cloud.get("daemonsets", f"{longest}-metadata-agent")
