"""Chassis with guests on them, beside either pod network."""

import hashlib
from contextlib import ExitStack, contextmanager

import pytest

from harness.central import CORE, JOBS, condition, kubectl, until
from harness.checks import expect_answers, expect_no_answer, expect_on_flow, open_flow
from harness.guests import Guest
from harness.host_state import expect_tunnel_nic_back
from harness.places import OTHER_PORT, PORT, Target
from harness.recording import expect_recorded, flows
from lab import openstack
from lab.cluster import kube, lifecycle

pytestmark = pytest.mark.openstack
GATEWAY_LABEL = "openstack.c5c3.io/gateway"


@pytest.fixture
def nb(central):
    return central.client("nb")


@pytest.fixture
def guest(nb, chassis):
    """Makes guests on the logical switch `guests`."""
    with ExitStack() as stack:
        nb("--if-exists", "ls-del", "guests", "--", "ls-add", "guests")
        stack.callback(nb, "ls-del", "guests")

        def new(name, node, address):
            mac = f"fa:16:3e:00:00:{int(address.split('.')[-1]):02x}"
            nb("lsp-add", "guests", name, "--", "lsp-set-addresses", name, f"{mac} {address}")
            return stack.enter_context(Guest(name, node, chassis.bridge, mac)).take_address(address)

        yield new


def chassis_rows(central):
    """The UUID of each Southbound chassis, by its name."""
    text = central.client("sb")(
        "--format=csv", "--data=bare", "--no-headings", "--columns=name,_uuid", "list", "Chassis"
    )
    return dict(line.split(",") for line in text.splitlines())


def job_succeeded(chassis, verb, node):
    name = f"compute-{verb}-{hashlib.sha256(node.name.encode()).hexdigest()[:8]}"
    return condition(chassis.api.get(f"{JOBS}/{name}"), "Complete").get("status") == "True"


@pytest.mark.smoke
def test_guests_on_two_chassis_exchange_packets(guest, node1, node2):
    one, two = guest("one", node1, "192.168.7.1"), guest("two", node2, "192.168.7.2")
    expect_answers(one, two.targets(), two, source=one)
    expect_answers(two, one.targets(), one, source=two)


@pytest.mark.ovenbird
def test_neither_network_disturbs_the_other(cluster, nb, chassis, guest, make, client, far, zone1):
    """The guests have the pods' own addresses, and both sides have stateful rules."""
    family = cluster.families[0]
    one = guest("one", client.node, client.address(family))
    two = guest("two", far.node, far.address(family))
    # In one subnet, as the guests see it.
    one.run("ip", "route", "add", far.address(family), "dev", "eth0")
    two.run("ip", "route", "add", client.address(family), "dev", "eth0")
    nb("acl-add", "guests", "to-lport", "2", f"tcp.dst == {OTHER_PORT}", "allow-related")
    nb("acl-add", "guests", "to-lport", "1", "ip4", "drop")
    make.policy({"podSelector": {}, "ingress": [{"ports": [{"port": PORT}]}]})
    for_pods, for_guests = far.targets(PORT)[0], two.targets(OTHER_PORT)[0]
    expect_answers(one, [for_guests], two, source=one)
    expect_no_answer(one, [for_pods], control=(one, [for_guests]))
    expect_no_answer(client, [for_guests], control=(client, [for_pods]))
    expect_recorded(client, far.targets(OTHER_PORT)[1], protocol="udp")
    assert not flows("--verdict=dropped", port=PORT), "a guest's drop is taken for a pod's"
    assert "resubmit(,250)" not in far.node.run("ovs-ofctl", "dump-flows", chassis.bridge)

    with open_flow(client, for_pods, far) as pods, open_flow(one, for_guests, two) as guests:
        bridges = client.node.run("ovs-vsctl", "list-ports", "br-int")
        chassis.replace_pod(client.node, "ovn-controller")
        chassis.replace_pod(client.node, "ovs")
        expect_on_flow(pods, far)
        assert client.node.run("ovs-vsctl", "list-ports", "br-int") == bridges
        zone1.replace_pod("node")
        expect_on_flow(guests, two)
        expect_on_flow(pods, far)
        assert not flows("--verdict=allowed", port=OTHER_PORT), (
            "a guest's connection is taken for a pod's"
        )
    expect_recorded(client, Target(for_pods.address, 1000, "UDP"), port=1000)
    assert not set(zone1.column("sb", "Chassis", "name")) & {
        e["systemID"] for e in chassis.get()["status"]["nodes"]
    }


@pytest.mark.smoke
def test_a_bridge_mapping_leads_to_a_provider_network(
    nb, chassis, guest, make, node1, node2, client, outside
):
    one = guest("one", node1, "192.168.7.1")
    pods = [chassis.pod(node, "ovn-controller")["metadata"]["uid"] for node in (node1, node2)]
    mappings = [{"physicalNetwork": "provider", "bridge": "br-provider"}]
    try:
        chassis.api.patch(chassis.path, {"spec": {"bridgeMappings": mappings}})
        until(
            "the mapping",
            lambda: chassis.setting(node1, "ovn-bridge-mappings") == "provider:br-provider",
        )
        nb("lsp-add", "guests", "uplink", "--", "lsp-set-type", "uplink", "localnet")
        nb(
            "lsp-set-addresses",
            "uplink",
            "unknown",
            "--",
            "lsp-set-options",
            "uplink",
            "network_name=provider",
        )
        with Guest("router", node1, "br-provider", "02:00:00:00:07:fe") as router:
            router.take_address("192.168.7.254")
            expect_answers(one, router.targets(), router, source=one)
            # The pod network has patch ports too, and each controller has to leave the other's.
            expect_answers(client, outside.world(client.families[0]), outside)
    finally:
        chassis.api.patch(chassis.path, {"spec": {"bridgeMappings": None}})
    for node in (node1, node2):
        until("the mapping to go", lambda n=node: not chassis.setting(n, "ovn-bridge-mappings"))
        until("the Job", lambda n=node: job_succeeded(chassis, "apply", n))
    assert pods == [
        chassis.pod(node, "ovn-controller")["metadata"]["uid"] for node in (node1, node2)
    ]


@pytest.mark.ovenbird
def test_neutron_learns_of_the_guests_bridge_without_a_metadata_agent(central, chassis, node1):
    """The agent names the bridge only when it starts, so not in a row that is made anew."""
    sb, name = central.client("sb"), chassis.entry(node1)["systemID"]
    old = sb("get", "Chassis_Private", name, "_uuid")
    sb("chassis-del", name)
    until(
        "the key",
        lambda: (
            sb("get", "Chassis_Private", name, 'external_ids:"neutron:ovn-bridge"') == "br-guest"
        ),
    )
    assert sb("get", "Chassis_Private", name, "_uuid") != old


@contextmanager
def cut_off(chassis, node):
    """Its ovn-controller has no Southbound database meanwhile."""
    key = "external_ids:ovn-remote" + f"-{chassis.entry(node)['systemID']}" * chassis.is_shared
    remote = chassis.setting(node, "ovn-remote")
    node.run("ovs-vsctl", "set", "Open_vSwitch", ".", f"{key}=unix:/nowhere")
    try:
        yield
    finally:
        node.run("ovs-vsctl", "set", "Open_vSwitch", ".", f'{key}="{remote}"')


@pytest.mark.ovenbird
def test_a_chassis_is_not_ready_before_it_has_named_its_bridge(central, chassis, node1):
    """Its watch on its row hears nothing more, as when a server has vanished with the data."""
    sb, name = central.client("sb"), chassis.entry(node1)["systemID"]

    def is_ready():
        return kube.is_ready(chassis.pod(node1, "ovn-controller"))

    watch = until("the watch", lambda: node1.run("pgrep", "-f", f"monitor-cond.*{name}")).strip()
    node1.run("kill", "-STOP", watch)
    try:
        with cut_off(chassis, node1):
            until("the chassis to be unready", lambda: not is_ready())
            sb("chassis-del", name)
        until("the chassis to be ready", is_ready)
        assert sb("get", "Chassis_Private", name, 'external_ids:"neutron:ovn-bridge"') == "br-guest"
    finally:
        node1.run("kill", "-KILL", watch)


def test_groups_keep_their_backends_while_ovn_controller_renumbers_them(nb, chassis, guest, node1):
    """It installs nothing while it cannot reach its database, so the test can look."""

    def groups():
        return node1.run("ovs-ofctl", "-O", "OpenFlow15", "dump-groups", chassis.bridge)

    guest("one", node1, "192.168.7.1")
    nb("lb-add", "spread", "192.168.7.100:80", "192.168.7.1:80,192.168.7.2:80")
    try:
        nb("ls-lb-add", "guests", "spread")
        until("a group", lambda: "selection_method=dp_hash" in groups())
        with cut_off(chassis, node1):
            pod = chassis.pod(node1, "ovn-controller")["metadata"]["name"]
            end = "kill $(cat /run/ovn/ovn-controller.pid)"
            kubectl("exec", pod, "-c", "ovn-controller", "--", "sh", "-c", end)
            until("a hash group", lambda: "selection_method=hash" in groups())
    finally:
        nb("lb-del", "spread")


def test_a_gateway_that_loses_its_role_is_evacuated(cluster, central, nb, chassis, node1, node2):
    gone, staying = (chassis.entry(node)["systemID"] for node in (node1, node2))
    options = ("--if-exists", "get", "Chassis", gone, "other_config:ovn-cms-options")
    sb = central.client("sb")
    try:
        cluster.label(node1.path, {GATEWAY_LABEL: "true"})
        until("the role", lambda: "enable-chassis-as-gw" in sb(*options))
        assert chassis.entry(node1)["gateway"]
        nb("lr-add", "edge", "--", "lrp-add", "edge", "out", "02:00:00:00:08:01", "192.168.8.1/24")
        nb("ha-chassis-group-add", "group")
        for priority, name in enumerate((gone, staying)):
            nb("lrp-set-gateway-chassis", "out", name, str(priority))
            nb("ha-chassis-group-add-chassis", "group", name, str(priority))

        cluster.label(node1.path, {GATEWAY_LABEL: None})
        until("the evacuation", lambda: chassis.entry(node1).get("gatewayEvacuated"))
        assert not chassis.entry(node1).get("gateway")
        assert "enable-chassis-as-gw" not in sb(*options)
        for table in ("Gateway_Chassis", "HA_Chassis"):
            assert nb("--bare", "--columns=chassis_name", "list", table).split() == [staying]
    finally:
        cluster.label(node1.path, {GATEWAY_LABEL: None})
        nb("--if-exists", "lr-del", "edge", "--", "--all", "destroy", "HA_Chassis_Group")


@pytest.mark.smoke
def test_a_node_leaves_and_comes_back(cluster, central, chassis, node2):
    name = chassis.entry(node2)["systemID"]
    assert name in chassis_rows(central)
    try:
        cluster.label(node2.path, {openstack.CHASSIS_LABEL: None})
        until("its entry to go", lambda: not chassis.entry(node2))
        assert job_succeeded(chassis, "chassis-del", node2)
        assert name not in chassis_rows(central)
        assert name not in central.client("sb")("list", "Chassis_Private")
        assert node2.name not in chassis.api.get(f"{CORE}/configmaps/compute-nodes")["data"]
        assert chassis.wait_until_ready()["status"]["numberReady"] == len(cluster.nodes) - 1
        until("its switch's pod to go", lambda: not chassis.pod(node2, "ovs"))
        expect_tunnel_nic_back(cluster, node2)
    finally:
        cluster.label(node2.path, {openstack.CHASSIS_LABEL: "true"})
    until("it to register again", lambda: name in chassis_rows(central))


@pytest.mark.smoke
@pytest.mark.long
def test_a_reboot_keeps_the_system_id_and_the_chassis_row(
    cluster, central, chassis, guest, node1, node2
):
    """It comes last, since it ends the module's pods on that node."""
    before = until(
        "both chassis", lambda: len(rows := chassis_rows(central)) == len(cluster.nodes) and rows
    )
    entry = chassis.entry(node2)
    lifecycle.stop_node(node2.name)
    lifecycle.start_node(node2.name)
    until(
        "its bridge",
        lambda: chassis.bridge in node2.run("ovs-vsctl", "--timeout=2", "list-br").split(),
    )
    for database in ("nb", "sb"):
        central.wait_until_whole(database)
    lifecycle.wait_until_ready(cluster.options)

    one, two = guest("one", node1, "192.168.7.1"), guest("two", node2, "192.168.7.2")
    expect_answers(one, two.targets(), two, source=one)
    assert chassis_rows(central) == before
    assert chassis.entry(node2) == entry
