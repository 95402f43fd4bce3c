"""What a user has after `kubeadm join` and `helm install`."""

import json
import subprocess

from flows import flows_of
from installation import DEFAULT, SETUPS, in_setups

from harness.cluster import NAMESPACE
from harness.egress import free_address
from harness.tracing import command
from lab import paths, steps
from lab.cluster import hosts, kube, layout

WITNESS_PORT = 7090


def test_the_nodes_are_what_kubeadm_makes(cluster, places):
    for node in cluster.nodes:
        assert node.run("cat", "/proc/1/comm") == "systemd\n"
        assert node.run("stat", "--file-system", "--format=%T", "/sys/fs/cgroup") == "cgroup2fs\n"
        assert node.run("systemctl", "is-active", "containerd", "kubelet") == "active\nactive\n"
        assert "system@ovs-system" in node.run("ovs-dpctl", "dump-dps")
    requests = cluster.api.items("/apis/certificates.k8s.io/v1/certificatesigningrequests")
    issued = [each["spec"]["username"] for each in requests if "certificate" in each["status"]]
    assert len([name for name in issued if name.startswith("system:bootstrap:")]) == 2
    assert not cluster.api.items("/apis/apps/v1/namespaces/kube-system/daemonsets")


@in_setups(*SETUPS)
def test_check_passes(cluster, places, make, setup):
    family, dns = cluster.families[0], "/apis/apps/v1/namespaces/kube-system/deployments/coredns"
    steps.wait_for("DNS", lambda: cluster.api.get(dns)["status"].get("readyReplicas"), 600)
    make.assignable(places["node1"])
    if setup == DEFAULT:
        make.host_network_namespace()
        make.annotate(f"/api/v1/namespaces/{NAMESPACE}", {"k8s.ovn.org/multicast-enabled": "true"})
    witness = ("probe", f"--addresses={family.outside}", f"--port={WITNESS_PORT}")
    process = subprocess.Popen(
        hosts.network_command(layout.EXTERNAL, paths.BUILD / "bin/ovenbird", *witness)
    )
    make.callback(process.wait)
    make.callback(process.kill)

    outside = layout.host_port(family.outside, WITNESS_PORT)
    words = ("check", "-o", "json", f"--external={outside}", f"--egress-ip={free_address(family)}")
    done = subprocess.run(
        command(*words), env=kube.environment(), capture_output=True, text=True, timeout=900
    )
    assert done.stdout, done.stderr
    checks = json.loads(done.stdout)["checks"]
    failed = [each for each in checks if each["result"] == "failed"]
    assert not failed, "\n".join(str(each | {"trace": None}) for each in failed)
    assert done.returncode == 0
    passed = {each["flow"] for each in checks if each["result"] == "passed"}
    # G4 and G8 need an egress IP on a second NIC, and G6 one on a node that is not `shared`.
    untried = {"G4", "G8", "G6"} if setup.mode == "shared" else {"G4", "G8"}
    controls = {f"C{number}" for number in range(1, 13)} - (
        {"C2", "C11"} if setup != DEFAULT else set()
    )
    wanted = {"MTU", "DNS", "S1", "S2", "S3", *controls}.union(
        *map(flows_of, setup.modes)
    ) - untried
    assert passed == wanted, {each["reason"] for each in checks if each["result"] == "skipped"}
