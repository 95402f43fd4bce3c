"""`ovenbird check`, on a sound network and on broken ones."""

import json
import re
import signal
import subprocess
from contextlib import contextmanager

import pytest

from harness import policies
from harness.egress import EGRESS_IPS, free_address
from harness.faults import without_tunnels
from harness.tracing import command, ovenbird
from lab import paths, steps
from lab.cluster import hosts, kube, layout

pytestmark = pytest.mark.ovenbird
WITNESS_PORT = 7090


@pytest.fixture(autouse=True)
def leaves_nothing(cluster, make):
    def everything():
        paths = ("/api/v1/namespaces", EGRESS_IPS, "/api/v1/pods?labelSelector=ovenbird.io/check")
        paths += tuple(map(policies.folder, (policies.CNP, policies.ANP, policies.BANP)))
        names = {each["metadata"]["name"] for path in paths for each in cluster.api.items(path)}
        return names - {"ovn-host-network"}

    before = everything()
    yield
    assert everything() == before


def check(*flags):
    done = ovenbird("check", "-o", "json", *flags)
    report = json.loads(done.stdout or pytest.fail(done.stderr))
    assert done.returncode == (report["verdict"] == "failed")
    return report["checks"]


def flows(checks, result):
    return {each["flow"] for each in checks if each["result"] == result}


@contextmanager
def witness(address):
    words = ("probe", f"--addresses={address}", f"--port={WITNESS_PORT}")
    process = subprocess.Popen(
        hosts.network_command(layout.EXTERNAL, paths.BUILD / "bin/ovenbird", *words)
    )
    try:
        yield layout.host_port(address, WITNESS_PORT)
    finally:
        process.kill()
        process.wait()


@pytest.mark.smoke
def test_a_sound_network_passes_every_flow_that_applies(cluster, make, node1):
    make.host_network_namespace()
    family = cluster.families[0]
    make.assignable(node1)
    address = free_address(family)
    make.annotate("/api/v1/namespaces/e2e", {"k8s.ovn.org/multicast-enabled": "true"})
    with witness(family.outside) as outside:
        checks = check(f"--external={outside}", f"--egress-ip={address}")
    assert not [each for each in checks if each["result"] == "failed"]
    is_shared = cluster.options.gateway_mode == "shared"
    by_mode = "G1 G5 I1 I2 I5" if is_shared else "G2 G6 I3 I4 I6 I7"
    always = [f"E{number}" for number in range(1, 11)] + [
        "G3",
        "G7",
        "MTU",
        "DNS",
        "S1",
        "S2",
        "S3",
    ]
    always += [f"C{number}" for number in range(1, 13)]
    assert flows(checks, "passed") == {*always, *by_mode.split()}
    assert {each["source"] for each in checks if each["flow"] == "G7" and "source" in each} == {
        address
    }
    assert len({each["flow"] for each in checks}) == 42
    assert all(each["reason"] for each in checks if each["result"] == "skipped")


@pytest.mark.once
@pytest.mark.long
def test_controls_that_do_not_hold_fail_and_those_that_are_overruled_do_not(cluster, make, node1):
    """Rows that someone else has written outrank the policies and the QoS rows."""
    accepts = [policies.to("Accept", {"namespaces": {}})]
    path = make.create(policies.cnp("open", {"namespaces": {}}, "Baseline", egress=accepts))
    [reason] = {each["reason"] for each in check() if each["flow"] == "C6"}
    assert reason == "ClusterNetworkPolicy open decides first"
    cluster.api.delete(path)

    for direction in ("from-lport", "to-lport"):
        node1.run("ovn-nbctl", "qos-add", node1.name, direction, "9000", "udp", "dscp=1")
        make.callback(node1.run, "ovn-nbctl", "qos-del", node1.name, direction, "9000", "udp")
    rule = node1.name, "from-lport", "30000", "tcp"
    node1.run("ovn-nbctl", "--apply-after-lb", "acl-add", *rule, "allow-related")
    make.callback(node1.run, "ovn-nbctl", "acl-del", *rule)
    assert flows(check(), "failed") == {"C3", "C4", "C6", "C7", "C9", "C10", "C12"}


@pytest.mark.once
@pytest.mark.long
def test_a_broken_tunnel_is_named(node1, node2):
    with without_tunnels(node2):
        done = ovenbird("check")
    assert done.returncode == 1
    results = dict(re.findall(r"^(E\d+) .*?  (passed|FAILED)", done.stdout, re.M))
    assert [results[flow] for flow in ("E1", "E2", "E6", "E8")] == [
        "passed",
        "FAILED",
        "passed",
        "passed",
    ]
    assert re.search(r"^G[12] .* passed", done.stdout, re.M)
    assert f"E2 failed Pod to pod, other node, {node1} to {node2}, " in done.stdout
    ends = (node.address(node.families[0]) for node in (node1, node2))
    assert "is lost in the tunnel from {} to {}".format(*ends) in done.stdout
    assert re.search(r"^G3 .* skipped .*--egress-ip", done.stdout, re.M)


@pytest.mark.once
@pytest.mark.long
def test_a_wrong_mtu_is_named_with_its_path(node1, node2):
    """The pods' own packets still fit the underlay, but not with the tunnel's headers."""
    with without_tunnels(node2, larger_than=layout.POD_MTU):
        checks = check()
    failed = [each for each in checks if each["result"] == "failed"]
    assert {each["title"] for each in failed} == {
        "Full-size packets through the tunnel",
        "Full-size packets to a Service",
    }
    for each in failed:
        assert {each["from"], each["to"]} == {node1.name, node2.name}
        assert 1300 < int(re.findall(r"more than (\d+) bytes", each["reason"])[0]) < layout.POD_MTU
        assert "the tunnel from" in each["hint"]


@pytest.mark.once
@pytest.mark.long
@pytest.mark.destructive
def test_a_probe_that_stays_pending_says_why(node2, zone2):
    with zone2.paused("kubelet"):
        done = ovenbird("check")
    # Only the kubelet can finish the deletion of its pods.
    steps.wait_for(
        "the namespace to go", lambda: "ovenbird-check-" not in kube.kubectl("get", "ns"), 300
    )
    assert f"Pending: the kubelet on {node2} has not taken it up" in done.stdout + done.stderr


@pytest.mark.once
@pytest.mark.long
def test_ctrl_c_cleans_up(cluster):
    with subprocess.Popen(
        command("check"), env=kube.environment(), stderr=subprocess.DEVNULL
    ) as process:
        steps.wait_for(
            "a probe", lambda: cluster.api.items("/api/v1/pods?labelSelector=ovenbird.io/check")
        )
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 130
