"""The nodes of an OVNChassis, and the Jobs that change them."""

import hashlib

import pytest
from operator_rig import READY, environment, pod_of, ready_central

RACK = "ovnchassis", "rack"
NODES = "/api/v1/nodes"
SPEC = {
    "centralRef": {"name": "core"},
    "nodeSelector": {"rack": "1"},
    "gateway": {"nodeSelector": {"edge": ""}},
}
MAPPED = {
    "bridgeMappings": [
        {"physicalNetwork": "b", "bridge": "br-b"},
        {"physicalNetwork": "a", "bridge": "br-a"},
    ]
}
KNOWN_ID = "11111111-2222-3333-4444-555555555555"


@pytest.fixture
def space(space):
    space.api.call("DELETE", NODES)
    space.callback(space.api.call, "DELETE", NODES)
    space.start()
    return space


def add_node(space, name, annotations=None, **labels):
    metadata = {"name": name, "labels": {"rack": "1"} | labels, "annotations": annotations}
    space.api.call("POST", NODES, {"metadata": metadata})


def change_node(space, name, **metadata):
    space.api.call("PATCH", f"{NODES}/{name}", {"metadata": metadata})


def status(space, node, rack="rack"):
    nodes = space.get("ovnchassis", rack).get("status", {}).get("nodes", [])
    return next((each for each in nodes if each["name"] == node), {})


def entry(space, node):
    text = space.get("configmaps", "rack-nodes").get("data", {}).get(node, "")
    return dict(line.split("=", 1) for line in text.splitlines())


def job(verb, node):
    return f"rack-{verb}-{hashlib.sha256(node.encode()).hexdigest()[:8]}"


def running_rack(space, **labels):
    ready_central(space)
    add_node(space, "n1", **labels)
    space.create(*RACK, spec=SPEC)
    for component in ("ovs", "ovn-controller"):
        space.add_pod(component, space.get("daemonsets", f"rack-{component}"), "n1", **READY)
        space.roll_out("daemonsets", f"rack-{component}")
    space.condition(*RACK, "Ready", "AllReady")


def test_it_waits_for_its_central_and_lets_it_upgrade_first(space):
    space.create(*RACK, spec=SPEC)
    assert "OVNCentral core" in space.condition(*RACK, "CentralReady", "CentralNotFound")
    central = ready_central(space, relay={"replicas": 1})
    space.condition(*RACK, "NodesReady", "NoMatchingNodes")

    def controller():
        return pod_of(space.get("daemonsets", "rack-ovn-controller"))["containers"][0]

    space.until(
        lambda: environment(controller())["OVN_REMOTE"] == central["status"]["relayAddress"]
    )
    image = {"image": {"repository": "example.org/ovn", "tag": "2"}}
    space.patch("ovncentrals", "core", spec=image)
    space.condition(*RACK, "CentralReady", "CentralUpgrading")
    space.patch(*RACK, spec=image)
    space.condition(*RACK, "CentralReady", "CentralUpgrading")
    space.until(lambda: "example.org/ovn:2" in str(space.get("deployments", "core-northd")["spec"]))
    assert controller()["image"] != "example.org/ovn:2"
    space.roll_out("deployments", "core-northd")
    space.until(lambda: controller()["image"] == "example.org/ovn:2")
    assert controller()["imagePullPolicy"] == "Always"


def test_system_ids_are_adopted_and_kept(space):
    running_rack(space)
    made = entry(space, "n1")["SYSTEM_ID"]
    space.patch("configmaps", "rack-nodes", data={"n1": "SYSTEM_ID=$(reboot)\n"})
    space.until(lambda: entry(space, "n1")["SYSTEM_ID"] == made)

    space.patch("configmaps", "rack-nodes", data={"n1": f'SYSTEM_ID="{KNOWN_ID}"\n'})
    space.until(lambda: status(space, "n1")["systemID"] == KNOWN_ID)
    space.delete("configmaps", "rack-nodes")
    assert entry(space, "n1")["SYSTEM_ID"] == KNOWN_ID


def test_a_change_is_applied_by_a_job_even_when_it_is_taken_back(space):
    running_rack(space)
    name, first = job("apply", "n1"), status(space, "n1")["configHash"]
    assert not space.names("jobs")

    def mappings():
        found = space.find("jobs", name)
        return found and environment(pod_of(found)["containers"][0])["BRIDGE_MAPPINGS"]

    space.patch(*RACK, spec=MAPPED)
    assert space.until(mappings) == "b:br-b,a:br-a"
    assert pod_of(space.get("jobs", name))["nodeName"] == "n1"
    space.add_pod("applying", space.get("jobs", name), phase="Running")
    space.pass_over(*RACK)
    space.patch(*RACK, spec={"bridgeMappings": None})
    space.condition(*RACK, "MaintenanceReady", "MaintenanceRunning")
    assert mappings()  # It is not interrupted.
    space.end_job(name)
    space.until(lambda: mappings() == "")
    space.end_job(name)
    space.condition(*RACK, "MaintenanceReady", "MaintenanceIdle")
    assert status(space, "n1")["configHash"] == first


def test_a_failed_job_is_reported_and_later_run_again(space):
    running_rack(space)
    name = job("apply", "n1")
    space.patch(*RACK, spec=MAPPED)
    space.end_job(name, succeeded=False)
    assert f"job/{name}" in space.condition(*RACK, "MaintenanceReady", "MaintenanceJobFailed")
    space.delete("jobs", name)
    old = space.get("jobs", name)["metadata"]["uid"]
    space.end_job(name, succeeded=False, at="2020-01-01T00:00:00Z")
    space.until(lambda: space.get("jobs", name)["metadata"]["uid"] != old)


def test_a_gateway_that_vanishes_is_evacuated_and_then_deleted(space):
    running_rack(space, edge="")
    assert entry(space, "n1")["GATEWAY"] == "true"
    space.api.call("DELETE", f"{NODES}/n1")
    space.until(lambda: status(space, "n1").get("leaving"))
    assert status(space, "n1")["gateway"]
    space.end_job(job("evacuate", "n1"))
    assert "has to end first" in space.condition(*RACK, "MaintenanceReady", "MaintenanceDeferred")
    assert space.names("jobs") == {job("evacuate", "n1")}
    space.delete("pods", "ovn-controller")
    space.end_job(job("chassis-del", "n1"))
    space.until(lambda: not status(space, "n1"))
    assert not entry(space, "n1")

    # The old Jobs must not count for the next time.
    add_node(space, "n1", edge="")
    space.until(lambda: not space.names("jobs"))


def test_a_node_belongs_to_one_chassis_at_a_time(space):
    running_rack(space)
    space.create("ovnchassis", "other", spec=SPEC)
    message = space.condition("ovnchassis", "other", "NodesReady", "NodesError")
    assert f"n1 is a chassis of the OVNChassis {space.name}/rack" in message
    made = status(space, "n1")["systemID"]
    space.delete(*RACK)
    assert space.until(lambda: status(space, "n1", "other"))["systemID"] == made


def test_a_node_of_the_pod_network_needs_a_tunnel_address(space):
    running_rack(space)
    add_node(space, "n2", {"k8s.ovn.org/node-chassis-id": "any"})
    message = space.condition(*RACK, "NodesReady", "NodesError")
    assert "n2 needs the annotation ovenbird.io/chassis-encap-ip" in message
    change_node(space, "n2", annotations={"ovenbird.io/chassis-encap-ip": "1.2.3.4\nGATEWAY=true"})
    space.until(lambda: "not an address" in space.condition(*RACK, "NodesReady", "NodesError"))
    assert not entry(space, "n2")
    change_node(space, "n2", annotations={"ovenbird.io/chassis-encap-ip": "2001:DB8::2"})
    space.condition(*RACK, "NodesReady", "NodesRendered")
    assert (
        entry(space, "n2").items() >= {"ENCAP_IP": "2001:db8::2", "SHARED_SWITCH": "true"}.items()
    )
    assert "SHARED_SWITCH" not in entry(space, "n1")


def test_a_node_keeps_its_switch_until_it_is_told_otherwise(space):
    running_rack(space)
    space.kill()
    space.start("--shared-switch=true")
    address = {"ovenbird.io/chassis-encap-ip": "192.0.2.2"}
    add_node(space, "n2", address)
    change_node(space, "n1", annotations={"k8s.ovn.org/node-chassis-id": "any"})
    assert space.until(lambda: status(space, "n2"))["sharedSwitch"]
    space.pass_over(*RACK)
    space.condition(*RACK, "NodesReady", "NodesRendered")
    assert "SHARED_SWITCH" not in entry(space, "n1")

    for told, words in [("yes", "must be shared or own"), ("shared", "n1 needs the annotation")]:
        change_node(space, "n1", annotations={"ovenbird.io/chassis-switch": told})
        space.condition(*RACK, "NodesReady", "NodesError", words)
        assert "SHARED_SWITCH" not in entry(space, "n1")
    change_node(space, "n1", annotations=address)
    space.until(lambda: "SHARED_SWITCH" in entry(space, "n1"))

    space.kill()
    space.start("--shared-switch=false")
    change_node(space, "n1", annotations={"ovenbird.io/chassis-switch": "own"})
    space.until(lambda: "SHARED_SWITCH" not in entry(space, "n1"))
    assert "SHARED_SWITCH" in entry(space, "n2")


def test_its_daemons_are_not_the_first_to_starve(space):
    running_rack(space)
    for name in ("rack-ovs", "rack-ovn-controller"):
        pod = pod_of(space.get("daemonsets", name))
        assert pod["priorityClassName"] == "system-node-critical"
        for container in pod["containers"]:
            assert {key: set(value) for key, value in container["resources"].items()} == {
                "requests": {"cpu", "memory"}
            }
    space.patch(*RACK, spec={"priorityClassName": ""})
    space.until(lambda: "priorityClassName" not in pod_of(space.get("daemonsets", "rack-ovs")))


def test_nothing_is_written_while_it_has_a_fabric(space):
    running_rack(space)
    space.pass_over(*RACK)
    before = len(space.writes())
    space.patch(
        *RACK, spec=MAPPED | {"fabric": {"uplinks": [{"interface": "eth3", "bridge": "br-f"}]}}
    )
    assert "not supported" in space.condition(*RACK, "FabricReady", "FabricNotSupported")
    space.condition(*RACK, "Ready", "NotAllReady", "FabricReady")
    space.delete("daemonsets", "rack-ovs")
    add_node(space, "n2")
    space.pass_over(*RACK)
    assert space.writes()[before:] == [("update", "ovnchassis")]
    space.patch(*RACK, spec={"fabric": None})
    space.get("daemonsets", "rack-ovs")
