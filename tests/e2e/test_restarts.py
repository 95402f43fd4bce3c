"""What becomes of the network when Ovenbird's own parts stop, and come back."""

import json
import socket
from contextlib import ExitStack

import pytest

from harness.checks import expect_answers, open_flow
from harness.faults import api_out_of_reach
from harness.places import Target
from harness.runtime import call, network
from harness.services import NODE_PORT
from harness.zone import port_name
from lab import steps
from lab.cluster import hosts, layout, lifecycle, netns

pytestmark = pytest.mark.ovenbird
once = pytest.mark.once
bridged = pytest.mark.gateway("shared")

TCP_REPAIR = 19
DATABASES = ("nb", "sb", "ovs")


def writes(zone):
    """What a write to a database, the API, nftables or the bridge would change."""
    objects = zone.api.items("/api/v1/nodes") + zone.api.items("/api/v1/pods")
    return {
        **{name: zone.transactions(name) for name in DATABASES},
        "api": [
            (item["metadata"]["uid"], entry["time"])
            for item in objects
            for entry in item["metadata"]["managedFields"]
            if entry["manager"] == "ovenbird"
        ],
        "nftables": zone.node.run("nft", "--handle", "list", "table", "inet", "ovenbird"),
    }


def youngest_flow_age(zone):
    flows = zone.node.run("ovs-ofctl", "dump-flows", zone.bridge).split("duration=")[1:]
    return min(float(flow.partition("s")[0]) for flow in flows)


@pytest.mark.parametrize("what", ["the agent", "its whole pod"])
def test_a_restart_writes_nothing_and_breaks_nothing(make, zone1, client, far, outside, what):
    service = make.load_balancer(far)
    with ExitStack() as stack:
        routes = [(client, t) for t in far.targets() + service.targets()]
        routes += [(outside, t) for t in service.targets(NODE_PORT, via=zone1.node)]
        flows = [stack.enter_context(open_flow(source, target, far)) for source, target in routes]
        before, age = writes(zone1), youngest_flow_age(zone1)
        assert all(before.values())

        if what == "the agent":
            zone1.kill("ovenbird node")
            zone1.wait_until_ready()
        else:
            zone1.replace_pod("node")

        assert zone1.metric("ovenbird_ovsdb_connections_total") == len(DATABASES)
        assert zone1.metric("ovenbird_ovsdb_transactions_total") == 0
        assert writes(zone1) == before
        assert youngest_flow_age(zone1) > age
        assert {flow.ask().who for flow in flows} == {far.name}


@once
def test_another_programs_rows_are_left_alone(make, zone1, near):
    node = zone1.node.name
    rows = {
        ("nb", "ls-add", "theirs"): ("ls-del", "theirs"),
        ("nb", "lsp-add", node, "their-port"): ("lsp-del", "their-port"),
        ("nb", "lb-add", "their-lb", "192.0.2.9:1", "192.0.2.8:1"): ("lb-del", "their-lb"),
        ("nb", "lr-route-add", "ovn_cluster_router", "198.18.0.0/24", "100.64.0.9"): (
            *("lr-route-del", "ovn_cluster_router", "198.18.0.0/24"),
        ),
        ("sb", "chassis-add", "theirs", "geneve", "172.19.0.99"): ("chassis-del", "theirs"),
        ("ovs", "set", "Open_vSwitch", ".", "external_ids:theirs=1"): (
            *("remove", "Open_vSwitch", ".", "external_ids", "theirs"),
        ),
    }
    for (database, *add), remove in rows.items():
        zone1.ctl(database, *add)
        make.callback(zone1.ctl, database, *remove)  # which fails for a row that is gone
    zone1.replace_pod("node")

    # A row of ours beside them is put back, which shows that the agent has compared.
    zone1.ctl("nb", "lsp-del", port_name(near))
    steps.wait_for("the repair", lambda: port_name(near) in zone1.ctl("nb", "lsp-list", node), 30)
    assert "their-port" in zone1.ctl("nb", "lsp-list", node)
    assert "198.18.0.0/24" in zone1.ctl("nb", "lr-route-list", "ovn_cluster_router")
    assert zone1.ctl("ovs", "get", "Open_vSwitch", ".", "external_ids:theirs") == '"1"'


@once
def test_a_pod_deleted_while_the_agent_is_down_gives_way_to_its_heir(make, zone1, far):
    old = make.pod("old", zone1.node)
    claim = {
        "k8s.ovn.org/pod-networks": old.get()["metadata"]["annotations"]["k8s.ovn.org/pod-networks"]
    }
    [old_port] = zone1.column("nb", "Logical_Switch_Port", "_uuid", f"name={port_name(old)}")

    with zone1.without_agent():
        # The Node stays Ready through a restart, but not for ever.
        assert call(zone1.node, "STATUS", network()).code == 0
        zone1.node.run("touch", "--date=6 minutes ago", "/run/ovenbird/cni.sock.ready")
        assert call(zone1.node, "STATUS", network()).code == 50
        old.delete()
        listed = old.path.rpartition("/")[0]
        steps.wait_for(
            "the pod to go", lambda: old.name not in json.dumps(zone1.api.items(listed)), 60
        )
        heir = make.pending_pod("heir", zone1.node, annotations=claim)
        seen = len(zone1.transactions("nb"))

    assert call(zone1.node, "STATUS", network()).code == 0
    heir.wait_until_running().serve()
    assert heir.targets() == old.targets()
    expect_answers(far, heir.targets(), heir)
    ports = [record.get("Logical_Switch_Port", {}) for record in zone1.transactions("nb")[seen:]]
    [removed] = [i for i, changed in enumerate(ports) if changed.get(old_port, True) is None]
    [added] = [i for i, changed in enumerate(ports) if port_name(heir) in json.dumps(changed)]
    assert removed <= added


@once
def test_a_deleted_node_is_dropped_and_returns_whole(cluster, zone1, node2, client, far):
    def traces():
        return [
            zone1.column("sb", "Chassis", "name", f"hostname={node2.name}"),
            zone1.column("nb", "Logical_Switch_Port", "addresses", f"name=tstor-{node2.name}"),
            zone1.column("nb", "Logical_Router_Static_Route", "ip_prefix", owned),
        ]

    owned = f'external_ids:ovenbird-owner="Node/{node2.name}"'
    path, before = f"/api/v1/nodes/{node2.name}", traces()
    labels = cluster.api.get(path)["metadata"]["labels"]
    assert all(before)
    cluster.api.delete(path)
    try:
        steps.wait_for("its peer to drop it", lambda: not any(traces()), 30)
    finally:
        cluster.api.create("/api/v1/nodes", {"metadata": {"name": node2.name, "labels": labels}})

    steps.wait_for("its peer to have it again", lambda: traces() == before, 60)
    expect_answers(client, far.targets(), far, source=client)
    lifecycle.wait_until_ready(cluster.options)


HALF_DONE = {
    "nothing moved": "ip -4 address flush dev breth0 scope global; {address} eth0; {route} eth0",
    "address on both": "{address} eth0; ip route delete default; {route} eth0",
    "route on both": "{address} eth0; {route} eth0",
}


@bridged
def test_takeover_completes_from_a_half_done_state_without_the_api(zone2, outside):
    node, family = zone2.node, layout.IPV4
    address = f"ip address add {node.address(family)}/24 dev"
    route = f"ip route append default via {outside.address(family)} dev"

    def holders():
        routes = json.loads(node.run("ip", "--json", "-4", "route", "show", "default"))
        links = json.loads(node.run("ip", "--json", "address", "show", "to", node.address(family)))
        return [link["ifname"] for link in links if "ifname" in link] + [r["dev"] for r in routes]

    with api_out_of_reach(node, family):
        for state, commands in HALF_DONE.items():
            with zone2.paused("ovenbird node"):
                node.run("sh", "-ec", commands.format(address=address, route=route))
                assert "eth0" in holders()
                zone2.kill("ovenbird node")
            steps.wait_for(f"a takeover from {state}", lambda: holders() == ["breth0"] * 2, 60)
            expect_answers(outside, node.targets(), node)
        assert "API server" in node.run("curl", "-s", "http://127.0.0.1:9410/readyz")
    zone2.wait_until_ready()


def test_open_vswitch_can_be_replaced(zone2, make, client, far, outside):
    """Its pod gives the uplink back as it stops, or the kubelet would never hear of the next."""
    service = make.load_balancer(far)
    zone2.replace_pod("ovs")
    expect_answers(client, far.targets(), far)
    expect_answers(outside, service.targets(NODE_PORT, via=zone2.node), far)
    expect_answers(zone2.node, service.targets(), far)


@bridged
def test_an_outage_keeps_the_host_from_resetting_what_it_does_not_know(zone2, outside):
    node = zone2.node

    def is_reset(family):
        kind = socket.AF_INET6 if family.version == 6 else socket.AF_INET
        with netns.open_socket(outside.namespace, kind, socket.SOCK_STREAM) as stray:
            stray.setsockopt(socket.IPPROTO_TCP, TCP_REPAIR, 1)  # it connects with no handshake
            stray.connect((node.address(family), 9))
            stray.setsockopt(socket.IPPROTO_TCP, TCP_REPAIR, 0)
            stray.settimeout(1)
            try:
                stray.sendall(b"?")
                stray.recv(1)
            except (TimeoutError, ConnectionError) as error:
                return isinstance(error, ConnectionError)
        pytest.fail("something has answered")

    node.run("nft", "add table inet ovenbird_outage; delete table inet ovenbird_outage")
    for family in node.families:
        steps.wait_for("a reset", lambda family=family: is_reset(family), 30)
    node.run("ovs-appctl", "bridge/reconnect", "breth0")
    steps.wait_for("the hold", lambda: "expires" in node.run("nft", "list", "ruleset"), 30)
    for family in node.families:
        assert not is_reset(family)
        with pytest.raises(ConnectionRefusedError):
            outside.ask(Target(node.address(family), 9, "TCP"))
    zone2.wait_until_ready()


@pytest.mark.long
@pytest.mark.once
def test_a_northbound_database_too_large_to_read_is_filled_anew(cluster, make, zone1, client, far):
    def transact(*operations):
        path = f"/proc/{hosts.require_pid(zone1.node.name)}/root/run/ovn/ovnnb_db.sock"
        request = {"id": 1, "method": "transact", "params": ["OVN_Northbound", *operations]}
        with socket.socket(socket.AF_UNIX) as server:
            server.connect(path)
            server.sendall(json.dumps(request).encode())
            assert b'"uuid"' in server.recv(4096)

    with zone1.paused("ovn-northd"):
        for number in range(27):
            row = {"name": f"large{number}", "external_ids": ["map", [["x", "x" * 10_000_000]]]}
            transact({"op": "insert", "table": "Address_Set", "row": row})
        zone1.kill("ovenbird node")
        zone1.wait_until_ready()
    assert not [name for name in zone1.column("nb", "Address_Set", "name") if "large" in name]
    expect_answers(client, far.targets(), far)
    expect_answers(make.pod("later", zone1.node), far.targets(), far)
    assert cluster.api.items("/api/v1/events?fieldSelector=reason%3DDatabaseReset")
    zone1.replace_pod("node")
