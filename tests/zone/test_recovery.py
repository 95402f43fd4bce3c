"""A node whose daemons restart, hang or lose their files."""

from zone_rig import paused, replace_switch, restart, start_pod

from harness.checks import expect_answers, expect_on_flow, open_flow
from harness.egress import ASSIGNABLE, free_address
from lab import steps
from lab.cluster import hosts, layout


def test_databases_that_are_damaged_or_too_large_are_made_anew(make, node, far):
    node.start_agent()
    pod = start_pod(make, "pod", node)
    node.sh("""truncate --size=300M /run/ovn/ovnnb_db.db
        echo damaged >/run/ovn/ovnsb_db.db; echo damaged >/run/openvswitch/conf.db""")
    for name in ("ovnnb_db", "ovnsb_db"):
        restart(node, f"ovsdb-server .*{name}")
    restart(node, "ovsdb-server .*pidfile")
    node.wait_until_ready()
    expect_answers(start_pod(make, "later", node), pod.targets(), pod)
    expect_answers(far, pod.targets(), pod)
    assert int(node.sh("stat --format=%s /run/ovn/ovnnb_db.db")) < 1 << 20


def test_the_next_open_vswitch_takes_over_the_flows_and_the_nic(make, node, far):
    node.start_agent("shared")
    pod = start_pod(make, "pod", node)
    service = make.service(far)
    expect_answers(pod, service.targets(), far)
    with paused(node, "ovn-controller"):
        replace_switch(node)
        expect_answers(pod, service.targets(), far)
    assert node.log().count("moved the addresses") == 1
    expect_answers(start_pod(make, "later", node), service.targets(), far)


def test_a_udp_flow_leaves_a_backend_that_went_while_no_agent_ran(make, node, far):
    node.start_agent()
    client, heir = start_pod(make, "client", node), start_pod(make, "heir", node)
    service = make.service(far)
    udp = [target for target in service.targets() if target.protocol == "UDP"]
    flows = [make.enter_context(open_flow(client, target, far)) for target in udp]
    node.stop_agent()
    service.set_backends(heir)
    node.start_agent()
    for flow in flows:
        expect_on_flow(flow, heir)


def test_a_flush_that_open_vswitch_misses_is_made_later(make, node, far):
    node.start_agent()
    client, heir = start_pod(make, "client", node), start_pod(make, "heir", node)
    service = make.service(far)
    flow = make.enter_context(open_flow(client, service.targets()[-1], far))
    socket = "/run/openvswitch/ovenbird-gw.mgmt"
    node.run("mv", socket, "/run/aside")
    service.set_backends(heir)
    steps.wait_for("the failure", lambda: "flushing stale UDP flows" in node.log(), 30)
    assert flow.ask().who == far.name
    node.run("mv", "/run/aside", socket)
    expect_on_flow(flow, heir)


def test_a_holder_gives_up_what_it_cannot_serve(cluster, make, node, node2):
    node.start_agent()
    make.assignable(node)
    first, second = (make.egress_ip(free_address(layout.IPV4, nic)) for nic in (0, 1))
    for each in (first, second):
        each.wait_for_holders(node)
    make.assignable(node2)

    steps.output(*hosts.command(layout.SWITCH, "ip", "link", "set", node.switch_port(1), "down"))
    second.wait_for_holders(node2)
    assert list(first.holders().values()) == [node.name]
    with paused(node, "ovs-vswitchd"):
        first.wait_for_holders(node2)
        assert first.addresses[0] not in node.run("ip", "address")
    for each, cause in ((first, "has no working Open vSwitch"), (second, "has no carrier")):
        [event] = steps.wait_for("an Event", each.events, 30)
        assert f"moved from {node} to {node2}, because {node} {cause}" in event

    cluster.label(node2.path, {ASSIGNABLE: None})
    first.wait_for_holders(node)


def test_an_egress_ip_goes_and_pods_come_while_ovs_ofctl_hangs(make, node):
    node.start_agent("shared")
    make.assignable(node)
    egress = make.egress_ip(free_address(layout.IPV4, 1), role="nobody")
    steps.wait_for("the address", lambda: egress.addresses[0] in node.run("ip", "address"), 30)
    script = '#!/bin/sh\necho "$*" >>/run/hanging; exec timeout 100 tail -f /dev/null'
    node.run("sh", "-c", "cat >/run/hang; chmod +x /run/hang", stdin=script)
    node.run("mount", "--bind", "/run/hang", "/usr/bin/ovs-ofctl")
    make.service(type="NodePort")
    steps.wait_for("it to hang", lambda: "replace-flows" in node.sh("cat /run/hanging"), 30)
    egress.delete()
    steps.wait_for("the release", lambda: egress.addresses[0] not in node.run("ip", "address"), 60)
    start_pod(make, "pod", node)
    assert "did not finish" not in node.log()
    node.power_off()
