"""NetworkPolicy beyond the matrix: Services, hosts, a pod's start and end, and rows."""

import socket
from contextlib import closing, contextmanager

import pytest

from harness.checks import expect_answers, expect_no_answer, open_flow
from harness.faults import api_out_of_reach
from harness.places import OTHER_PORT, PORT, PROTOCOLS, Target
from harness.services import ENTRIES, VIPS, ports
from harness.zone import port_name
from lab import paths, steps
from lab.cluster import hosts, kube, layout, netns
from lab.cluster.capture import Capture

pytestmark = pytest.mark.ovenbird

BOTH = ["Ingress", "Egress"]


def named(name):
    return {"podSelector": {"matchLabels": {"name": name}}}


def only_port(port):
    return [{"protocol": protocol, "port": port} for protocol in PROTOCOLS]


@pytest.mark.smoke
def test_a_service_is_judged_by_its_real_backend_and_port(make, client, near, far):
    to_near, to_far = make.load_balancer(near), make.load_balancer(far)
    wrong_port = make.service()
    wrong_port.set_backends(far, slice_ports=ports(OTHER_PORT))
    expect_answers(client, wrong_port.targets(), far)
    expect_answers(client, to_near.targets(*VIPS), near)
    rule = {"to": [named("far")], "ports": only_port(PORT)}
    make.policy(named("client") | {"policyTypes": ["Egress"], "egress": [rule]})
    make.policy(named("far") | {"ingress": [{"from": [named("client")]}]})
    expect_no_answer(client, to_near.targets(*VIPS) + wrong_port.targets(), control=far)
    expect_no_answer(near, to_far.targets(*VIPS), control=(client, to_far.targets(*VIPS)))
    expect_answers(client, to_far.targets(*VIPS), far)


@pytest.mark.smoke
def test_only_its_own_node_reaches_an_isolated_pod(make, near, node1, node2, outside):
    service = make.load_balancer(near)
    routed = [Target(t.address, t.port, t.protocol, via=node1) for t in near.targets()]
    from_outside = routed + service.targets(*ENTRIES, via=node1)
    expect_answers(outside, from_outside, near)
    make.policy(named("near") | {"policyTypes": BOTH})
    expect_no_answer(node2, near.targets(), control=(node1, near.targets()))
    expect_no_answer(outside, from_outside, control=node1)
    expect_no_answer(
        near, node1.targets() + node2.targets() + outside.targets(), control=(node1, near.targets())
    )
    expect_answers(node1, near.targets(), near)


def test_a_block_sees_the_client_of_a_local_policy_service(make, near, node1, outside):
    targets = make.load_balancer(near, externalTrafficPolicy="Local").targets(*ENTRIES, via=node1)
    expect_answers(outside, targets, near)
    make.policy(named("near"))
    expect_no_answer(outside, targets, control=node1)
    cidrs = [f"{outside.address(f)}/{32 if f.version == 4 else 128}" for f in outside.families]
    make.policy(named("near") | {"ingress": [{"from": [{"ipBlock": {"cidr": c}} for c in cidrs]}]})
    expect_answers(outside, targets, near, source=outside)


def test_a_host_port_is_no_way_around(make, client, near, node1):
    mapping = {"containerPort": PORT, "hostPort": 7180}
    container = {"ports": [mapping | {"protocol": protocol} for protocol in PROTOCOLS]}
    server = make.pod("hosted", node1, container=container)
    expect_answers(near, node1.targets(7180), server)
    make.policy(named("hosted") | {"ingress": [{"from": [named("client")]}]})
    expect_no_answer(near, node1.targets(7180), control=(client, node1.targets(7180)))
    expect_answers(client, node1.targets(7180), server, source=client)
    expect_answers(node1, node1.targets(7180), server)


@pytest.mark.once
def test_a_pod_cannot_send_into_the_tunnels(client, node1, node2):
    address = node2.address(client.families[0])
    with closing(Capture(hosts.network(layout.SWITCH), node1.switch_port())) as uplink:
        for port in (6081, 6082):
            with closing(
                netns.connect(client.namespace, address, port, socket.SOCK_DGRAM, 5)
            ) as sock:
                sock.send(f"to port {port}".encode())
        steps.wait_for("the later packet", lambda: uplink.wrappings("to port 6082"), 30)
        assert not uplink.wrappings("to port 6081")


@pytest.mark.once
def test_an_allowed_connection_outlasts_new_policies_and_a_restart(make, zone1, client, far):
    flows = [make.enter_context(open_flow(client, target, far)) for target in far.targets()]
    rule = {"to": [named("far")], "ports": only_port(PORT)}
    make.policy(named("client") | {"policyTypes": BOTH, "egress": [rule]})
    expect_no_answer(client, far.targets(OTHER_PORT), control=far)
    zone1.replace_pod("node")
    assert zone1.metric("ovenbird_ovsdb_transactions_total") == 0
    assert {flow.ask().who for flow in flows} == {far.name}
    expect_no_answer(client, far.targets(OTHER_PORT), control=far)


def expect_one_try(box, allowed, denied):
    """The denied are tried first, so they have had their chance by the time the others answer."""
    with closing(Capture(denied.namespace, "eth0")) as capture:
        for target in denied.targets():
            if target.protocol == "UDP":
                with closing(box.connect(target)) as connection:
                    connection.socket.send(b"first packet")
        assert {box.ask(target).who for target in allowed.targets()} == {allowed.name}
        assert not capture.wrappings("first packet")


@pytest.mark.once
def test_a_policy_holds_for_a_pods_first_packet(make, sandbox, client, far):
    make.policy(named("idle") | {"egress": [{"to": [named("far")]}]})
    expect_one_try(sandbox().add(), far, client)


@pytest.mark.once
def test_add_waits_for_a_policy_that_came_after_the_port(make, sandbox, zone1, client, far):
    box = sandbox()
    binding = ("sb", "Port_Binding", "_uuid", f"logical_port={port_name(box.pod)}")
    steps.wait_for("the port", lambda: zone1.column(*binding), 30)
    before = zone1.veths()
    with zone1.paused("ovn-northd"):
        make.policy(named("idle") | {"egress": [{"to": [named("far")]}]})
        steps.wait_for("the policy's rows", lambda: zone1.column("nb", "Port_Group", "name"), 30)
        adding = steps.Background(lambda: expect_one_try(box.add(), far, client))
        [veth] = steps.wait_for("its veth", lambda: zone1.veths() - before, 30)
        bound = ("ovs", "Interface", "name", f"name={veth}", "external_ids:ovn-installed=true")
        steps.wait_for("the port to be bound", lambda: zone1.column(*bound), 30)
        expect_answers(client, far.targets(), far)
        assert not box.result
    adding.result()


def wait_for_addresses(box):
    steps.wait_for("its addresses", lambda: "pod-networks" in str(box.pod.get()), 60)


def failures(zone, resource):
    return zone.metric(f'ovenbird_watch_failures_total{{resource="{resource}"}}')


@contextmanager
def watches_broken(zone, idle_pod):
    before = failures(zone, "pods")
    with api_out_of_reach(zone.node, zone.node.families[0]):
        idle_pod()  # news of it ends the agent's connection
        steps.wait_for("the watches to fail", lambda: failures(zone, "pods") > before + 1, 60)
        yield


@pytest.mark.once
def test_add_goes_on_for_a_known_pod_while_the_api_is_away(make, sandbox, idle_pod, zone1, far):
    make.callback(zone1.replace_pod, "node")  # so that no watch is left backing off
    sandbox().add()  # so the agent knows of all policies
    box = sandbox()
    wait_for_addresses(box)
    with watches_broken(zone1, idle_pod):
        box.add()
    expect_answers(box, far.targets(), far)


@pytest.mark.once
@pytest.mark.long
def test_add_waits_for_a_pod_that_came_while_policies_could_not_be_read(
    make, sandbox, idle_pod, zone1, client, far
):
    role = "/apis/rbac.authorization.k8s.io/v1/clusterroles/ovenbird-node"
    rules = zone1.api.get(role)["rules"]

    def forbid(*resources):
        renamed = {resource: f"no-{resource}" for resource in resources}
        fewer = [r | {"resources": [renamed.get(n, n) for n in r["resources"]]} for r in rules]
        zone1.api.patch(role, {"rules": fewer})
        with watches_broken(zone1, idle_pod):
            pass

    make.callback(zone1.replace_pod, "node")  # so that no watch is left backing off
    make.callback(zone1.api.patch, role, {"rules": rules})
    forbid("networkpolicies")
    readiness = ("curl", "-s", "http://127.0.0.1:9410/readyz")
    steps.wait_for("its answer", lambda: "networkpolicies" in zone1.node.run(*readiness), 60)
    make.policy(named("idle") | {"egress": [{"to": [named("far")]}]})
    box = sandbox()
    wait_for_addresses(box)
    adding = steps.Background(lambda: box.call("ADD"))
    forbid("networkpolicies", "pods")
    refusal = adding.result()
    assert refusal.code == 11
    assert "at the stage policy" in refusal.body["msg"]
    assert box.links() == ["lo"]
    zone1.api.patch(role, {"rules": rules})
    expect_one_try(box.add(), far, client)


@pytest.mark.once
def test_a_sandbox_that_outlives_its_pod_is_cut_off(make, sandbox, zone1, client):
    make.policy(named("idle") | {"egress": [{"ports": only_port(PORT)}]})
    box = sandbox().add()
    expect_answers(box, client.targets(), client)
    zone1.api.delete(f"{box.pod.path}?gracePeriodSeconds=0")
    expect_no_answer(
        box, client.targets() + client.targets(OTHER_PORT), control=(zone1.node, client.targets())
    )


@pytest.mark.once
def test_rows_are_shared_and_only_where_they_are_needed(
    make, cluster, zone1, zone2, client, near, far
):
    def rows(zone):
        sets = [n for n in zone.column("nb", "Address_Set", "name") if n.startswith("peers_")]
        return len(zone.column("nb", "Port_Group", "name")), len(sets)

    same = {"matchExpressions": [{"key": "name", "operator": "In", "values": ["far"]}]}
    make.policy(named("client") | {"ingress": [{"from": [named("far")]}]})
    make.policy(named("near") | {"ingress": [{"from": [{"podSelector": same}]}]})
    expect_no_answer(near, client.targets(), control=(far, client.targets()))
    expect_no_answer(client, near.targets(), control=(far, near.targets()))
    # A group for each policy, and one set for each family.
    assert rows(zone1) == (2, len(cluster.families))
    assert rows(zone2) == (0, 0)
    make.close()
    steps.wait_for("the rows to go", lambda: rows(zone1) == (0, 0), 30)


@pytest.mark.once
def test_sctp_by_its_flows(make, zone1, near, far):
    """The kernel may lack SCTP sockets, so this asks OVN what it would do with the packets."""
    family = near.families[0]
    service = make.service(ports=[{"name": "sctp", "protocol": "SCTP", "port": 90}])
    service.set_backends(near, slice_ports=[{"name": "sctp", "protocol": "SCTP", "port": 91}])
    sender = make.pod("sender", zone1.node)
    mac = zone1.ctl("nb", "lsp-get-addresses", port_name(sender)).split()[0]
    router = zone1.ctl("nb", "get", "Logical_Router_Port", f"rtos-{zone1.node.name}", "mac")[1:-1]

    def arrives():
        packet = (
            f'inport == "{port_name(sender)}" && eth.src == {mac} && eth.dst == {router}'
            f" && ip4.src == {sender.address(family)} && ip4.dst == {service.spec['clusterIP']}"
            " && ip.ttl == 64 && sctp && sctp.dst == 90"
        )
        new = ["--ct=new"] * 6
        trace = zone1.node.run("ovn-trace", "--no-friendly-names", *new, zone1.node.name, packet)
        return f'output to "{port_name(near)}"' in trace

    def allow(port):
        make.policy(named("near") | {"ingress": [{"ports": [{"protocol": "SCTP", "port": port}]}]})

    steps.wait_for("the Service", arrives, 30)
    allow(90)
    steps.wait_for("the policy", lambda: not arrives(), 30)
    allow(91)
    steps.wait_for("the second policy", arrives, 30)


@pytest.mark.once
def test_the_example_applies(make, client, near, far):
    example = ("-n", "e2e", "-f", paths.CHECKOUT / "examples/network-policy.yaml")
    make.label(near.path, {"app": "web"})
    database = make.pod(
        "db",
        far.node,
        labels={"app": "db"},
        container={"ports": [{"name": "sql", "containerPort": PORT}]},
    )
    make.callback(kube.kubectl, "delete", *example)
    kube.kubectl("apply", *example)
    tcp = [target for target in database.targets() if target.protocol == "TCP"]
    expect_no_answer(client, tcp, control=(near, tcp))
    expect_answers(near, tcp, database)
    assert "kubernetes.default" in client.run("nslookup", "kubernetes.default.svc.cluster.local")
