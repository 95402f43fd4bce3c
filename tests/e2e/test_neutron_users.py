"""Neutron as its clients, Nova and its guests meet it. The tests run in order."""

import json
import uuid

import pytest

from harness import manual
from harness.central import CORE, JOBS, Central, condition, kubectl, until
from harness.checks import expect_answers, expect_no_answer
from harness.cloud import INSTANCE, Cloud, sql
from harness.guests import Chassis, Guest
from harness.places import OTHER_PORT, PORT, Target
from lab import openstack, steps
from lab.cluster import kube, layout

pytestmark = pytest.mark.openstack
FLOATING = "172.20.0.150"
# What Nova does with a port whose details name a bridge, whatever its own [neutron] ovs_bridge is.
PLUG = """
import json, os, sys, os_vif
from os_vif.objects import instance_info, network, vif
from oslo_config import cfg
port, tap = json.loads(sys.argv[1]), sys.argv[2]
details = port["binding:vif_details"]
os.environ["OS_OS_VIF_OVS__OVSDB_CONNECTION"] = "unix:/run/openvswitch/db.sock"
os.environ["OS_OS_VIF_OVS__NETWORK_DEVICE_MTU"] = "0"  # Setting one needs its root helper.
cfg.CONF([])
os_vif.initialize()
profile = vif.VIFPortProfileOpenVSwitch(
    interface_id=port["id"], datapath_type=details["datapath_type"], create_port=True)
bridge = details["bridge_name"]
os_vif.plug(
    vif.VIFOpenVSwitch(
        id=port["id"], address=port["mac_address"], plugin="ovs", vif_name=tap,
        port_profile=profile, bridge_name=bridge, network=network.Network(bridge=bridge)),
    instance_info.InstanceInfo(uuid=port["device_id"], name="web"))
"""


def api_pod(cloud):
    [pod] = filter(kube.is_ready, cloud.pods("api"))
    return pod


def bound(cloud, port, node):
    """The port, once Neutron has bound it to that node."""
    fields = {"binding:host_id": node.name, "device_id": INSTANCE, "device_owner": "compute:lab"}
    port = cloud.request("PUT", f"ports/{port['id']}", port=fields)["port"]
    assert port["binding:vif_type"] == "ovs"
    return port


def plug_as_nova(api, make, node, port, tap):
    """As the service user and without privileges, which is how Nova first looks at the switch."""
    security = {"runAsUser": 42424, "runAsGroup": 42424, "capabilities": {"drop": ["ALL"]}}
    container = {
        "name": "nova",
        "image": "localhost/neutron:2025.1",
        "command": ["python3", "-c", PLUG, json.dumps(port), tap],
        "securityContext": security,
        "volumeMounts": [{"name": "ovs", "mountPath": "/run/openvswitch"}],
    }
    volume = {"name": "ovs", "hostPath": {"path": "/run/openvswitch"}}
    spec = {
        "nodeName": node.name,
        "restartPolicy": "Never",
        "containers": [container],
        "volumes": [volume],
    }
    path = f"{CORE}/pods/nova"
    make.callback(api.delete, path)
    api.create(f"{CORE}/pods", {"metadata": {"name": "nova"}, "spec": spec | {"hostNetwork": True}})
    phase = until("os-vif", lambda: {api.get(path)["status"]["phase"]} & {"Succeeded", "Failed"})
    assert phase == {"Succeeded"}, kubectl("logs", "nova")


@pytest.mark.smoke
def test_guests_are_given_no_dns_server_that_they_cannot_reach(guests):
    assert [guest.dns_servers for guest in guests] == [[], []]


@pytest.mark.smoke
@pytest.mark.parametrize("count", [50, 150, 700])
def test_a_list_may_have_many_filters(cloud, guests, count):
    wanted = guests[0].port["id"]
    ids = [wanted, *(uuid.UUID(int=number) for number in range(count - 1))]
    ports = cloud.request("GET", "ports?" + "&".join(f"id={each}" for each in ids))["ports"]
    assert [port["id"] for port in ports] == [wanted]


def test_the_api_finishes_a_request_and_ends_when_it_is_told_to(cloud, guests):
    pod = api_pod(cloud)
    name = pod["metadata"]["name"]
    assert kubectl(
        "exec", name, "--", "sh", "-c", "env | grep -c DIE_ON; grep 'open files' /proc/1/limits"
    ).split()[::4] == ["0", "16384"]

    lock = steps.Background(lambda: sql("LOCK TABLES neutron.networks WRITE; DO SLEEP(100)"))
    sleeping = "SELECT id FROM information_schema.processlist WHERE state = 'User sleep'"
    sleeper = until("the lock", lambda: sql(sleeping))
    try:
        request = steps.Background(lambda: cloud.request("GET", "networks"))
        waiting = (
            "SELECT id FROM information_schema.processlist WHERE state LIKE 'Waiting for table%' "
            f"AND host LIKE '%{pod['status']['podIP']}%' AND info LIKE 'SELECT networks.%'"
        )
        until("the request to wait", lambda: sql(waiting))
        # Its master process then waits for the worker, and logs nothing until that has ended.
        kubectl("exec", name, "--", "kill", "-TERM", "1")
        until("the drain", lambda: kubectl("exec", name, "--", "cat", "/proc/1/wchan") == "do_wait")
    finally:
        sql(f"KILL QUERY {sleeper}")
        lock.result()
    assert len(request.result()["networks"]) == 2

    def last_end():
        [before] = pod["status"]["containerStatuses"]
        [status] = cloud.api.get(f"{CORE}/pods/{name}")["status"]["containerStatuses"]
        has_restarted = status["restartCount"] > before["restartCount"]
        return has_restarted and status["ready"] and status["lastState"]["terminated"]

    assert until("it to end and start again", last_end)["exitCode"] == 0
    assert "GET /v2.0/networks 200" in kubectl("logs", "-p", name).partition("Gracefully kill")[2]


@pytest.mark.long
def test_a_mistyped_database_does_not_reach_a_pod_that_restarts(cluster, cloud, guests):
    old = api_pod(cloud)["metadata"]["name"]
    cloud.api.patch(cloud.path, {"spec": {"database": {"database": "nuetron"}}})
    try:
        until("the Job", lambda: condition(cloud.get(), "DatabaseReady")["status"] == "False")
        kubectl("delete", "pod", old)
        assert len(until("a new pod", lambda: cloud.request("GET", "networks"))["networks"]) == 2
    finally:
        cloud.api.patch(cloud.path, {"spec": {"database": {"database": "neutron"}}})
    Cloud(cluster)


@pytest.mark.long
def test_the_guide_to_a_provider_network(cluster, cloud, guests, make, node1, node2, outside):
    def undo():
        node1.run("ovs-vsctl", "--if-exists", "del-port", "eth1")
        cluster.label(node1.path, {"openstack.c5c3.io/gateway": None})
        cloud.api.patch(openstack.CHASSIS, {"spec": {"bridgeMappings": None}})
        cloud.empty(but=("red", "blue", "middle", "probes"))
        cloud.api.patch(
            cloud.path, {"spec": dict.fromkeys(("dnsServers", "vlanNetworks", "servicePlugins"))}
        )
        Cloud(cluster)

    make.callback(undo)
    manual.follow(
        cluster,
        "provider-network.md",
        {"--dst-port 80": f"--dst-port {PORT}", "node worker1": f"node {node1.name}"},
    )
    assert condition(cloud.get(), "ExtraConfigHealthy")["status"] == "True"

    port = bound(cloud, cloud.request("GET", "ports?name=web")["ports"][0], node2)
    with Guest("web", node2, None, port["mac_address"]) as guest:
        plug_as_nova(cluster.api, make, node2, port, guest.tap)
        assert node2.run("ovs-vsctl", "port-to-br", guest.tap).strip() == Chassis(cluster).bridge
        assert guest.ask_dhcp() == port["fixed_ips"][0]["ip_address"]
        assert guest.dns_servers == ["172.20.0.1"]
        allowed, denied = ([Target(FLOATING, number, "TCP")] for number in (PORT, OTHER_PORT))
        expect_answers(outside, allowed, guest, source="172.20.0.1")
        expect_no_answer(outside, denied, control=(outside, allowed))
        expect_answers(guest, outside.world(layout.IPV4), outside, source=FLOATING)

    nb = Central(cluster).client("nb")
    assert "rate=10000" in nb("--bare", "--columns=bandwidth", "list", "QoS")
    assert nb("--bare", "--columns=type", "find", "Logical_Switch_Port", "tag=100").split() == [
        "localnet"
    ]
    assert nb("--bare", "--columns=tag", "find", "Logical_Switch_Port", "parent_name!=[]") == "100"

    # The subnets of before get the server from the sync.
    kubectl("delete", "job", "dns", "--ignore-not-found")
    kubectl("create", "job", "dns", "--from=cronjob/neutron-ovn-db-sync")
    until("the Job", lambda: condition(cloud.api.get(f"{JOBS}/dns"), "Complete"), 300)
    assert (
        nb("--bare", "--columns=options", "list", "DHCP_Options").count("dns_server={172.20.0.1}")
        == 3
    )


@pytest.mark.long
def test_every_service_plugin_and_a_second_driver_load(cluster, cloud):
    fields = {
        "servicePlugins": ["trunk", "qos", "port_forwarding", "segments", "log"],
        "mechanismDrivers": ["sriovnicswitch"],
    }
    cloud.api.patch(cloud.path, {"spec": fields})
    try:
        Cloud(cluster)
        aliases = {each["alias"] for each in cloud.request("GET", "extensions")["extensions"]}
        assert aliases >= {"trunk", "qos", "floating-ip-port-forwarding", "segment", "logging"}
        assert "['ovn', 'sriovnicswitch']" in kubectl("logs", api_pod(cloud)["metadata"]["name"])
    finally:
        cloud.api.patch(cloud.path, {"spec": dict.fromkeys(fields)})
    Cloud(cluster)


@pytest.mark.long
def test_the_runbook_for_a_lost_southbound(cluster, cloud, central, chassis, guests, node1):
    def processes():
        agents = cloud.pods("metadata-agent")
        restarts = [pod["status"]["containerStatuses"][0]["restartCount"] for pod in agents]
        return [pod["metadata"]["uid"] for pod in agents + cloud.pods("ovn-controller")], restarts

    def alive():
        return sorted(
            agent["host"] for agent in cloud.request("GET", "agents")["agents"] if agent["alive"]
        )

    (red, blue), before, members = guests, processes(), central.members("sb")
    for member in members:
        member.on_volume(f"rm {member.file}")
    steps.parallel(*(member.restart for member in members))
    until(
        "the condition",
        lambda: "Every member of ovn-sb has lost" in condition(central.get(), "Ready")["message"],
    )
    assert "Every member of ovn-sb" in kubectl("get", "events", "--field-selector=reason=DataLost")
    assert "SouthboundReady" in manual.paste("ovenbird status")
    for component in ("metadata-agent", "ovn-controller"):
        until(
            f"no {component} to be ready",
            lambda c=component: not any(map(kube.is_ready, cloud.pods(c))),
        )
    for path in (openstack.AGENT, openstack.NEUTRON, chassis.path):
        assert "Southbound database" in condition(cloud.api.get(path), "Ready")["message"]
    expect_answers(red, blue.targets(), blue, source=red)

    assert "SouthboundReady: DataLost" in manual.follow(cluster, "lost-database.md")
    until(
        "two agents on each node",
        lambda: alive() == sorted([node.name for node in cluster.nodes] * 2),
    )
    expect_answers(red, blue.targets(), blue, source=red)
    port = cloud.request(
        "POST", "ports", port={"name": "after", "network_id": red.port["network_id"]}
    )["port"]
    assert bound(cloud, port, node1)["binding:vif_details"]["bridge_name"] == chassis.bridge
    assert processes() == before
