"""The flows on the kernel's datapath, over TCP and UDP in both families."""

from functools import partial

import pytest
from emulated import EmulatedPod
from flows import expect, expect_flow, expect_silence, flows_of
from installation import PLAIN, in_setups

from harness import checks
from harness.places import OTHER_PORT, PORT, PROTOCOLS, Target
from harness.tracing import trace
from lab import steps
from lab.cluster import layout


@pytest.mark.parametrize(
    ("setup", "name"), [(setup, name) for setup in PLAIN for name in flows_of(setup.mode)], ids=str
)
def test_flow(cluster, places, make, setup, name):
    expect_flow(cluster, places, make, setup.mode, name)


@in_setups(*PLAIN)
def test_hosts_and_hairpins_reach_services(places, make):
    node1, near = places["node1"], places["near"]
    for client, backend in ((node1, places["far"]), (node1, node1), (near, near)):
        for target in make.service(backend).targets():
            assert checks.eventually(partial(client.ask, target)).who == backend.name


@in_setups(*PLAIN)
def test_a_policy_closes_a_port(places, make):
    client, far = places["client"], places["far"]
    for target in far.targets():
        expect(client, target, far, client, client.node)
    make.policy({"podSelector": {}, "ingress": [{"ports": [{"port": OTHER_PORT}]}]})
    steps.wait_for("the policy", lambda: trace(client, far.targets()[0])["verdict"] == "dropped")
    expect_silence(client, far.targets(), control=far.targets(OTHER_PORT)[0])


def test_a_host_port_on_the_loopback(cluster, places, make):
    node = places["node1"]
    mapped = {"hostIP": "127.0.0.1", "hostPort": PORT + 20, "containerPort": PORT}
    ports = [mapped | {"protocol": protocol} for protocol in PROTOCOLS]
    made = make.pending_pod("mapped", node, container={"ports": ports})
    pod = EmulatedPod(cluster.api, made.get(), node).wait_until_running()
    pod.serve()
    make.callback(pod.close)
    for protocol in PROTOCOLS:
        assert node.ask(Target("127.0.0.1", PORT + 20, protocol)).who == pod.name


def test_a_pod_at_its_connection_limit_adds_to_no_zone(places, make):
    client, node, outside = places["client"], places["node1"], places["outside"]
    key = f"external_ids:ct-zone-{client.metadata['namespace']}_{client.name}"
    zone = node.run("ovs-vsctl", "get", "Bridge", "br-int", key).strip('"\n')
    assert node.run("sysctl", "-n", "net.netfilter.nf_conntrack_max") == "524288\n"
    assert "limit=65536," in node.run("ovs-dpctl", "ct-get-limits", f"zone={zone}")
    # An emulated processor would take too long to reach that.
    make.callback(node.run, "ovs-dpctl", "ct-set-limits", f"zone={zone},limit=65536")
    node.run("ovs-dpctl", "ct-set-limits", f"zone={zone},limit=100")
    flood = (
        f"for p in $(seq 1000); do echo >/dev/udp/{layout.IPV4.outside}/9; done 2>/dev/null; true"
    )
    client.run_inside("bash", "-c", flood)
    tracked = node.run("conntrack", "--dump", "--proto=udp", "--orig-port-dst=9").splitlines()
    assert 0 < len(tracked) <= 3 * 100
    assert places["near"].ask(outside.world(layout.IPV4)[0]).who == outside.name
