"""The commands of docs/guides, as a user would paste them. test_uninstall.py has two more."""

import re

import pytest

from harness import helm, manual
from harness.egress import free_address
from lab.cluster import lifecycle

pytestmark = [pytest.mark.ovenbird, pytest.mark.once]


@pytest.fixture
def restores_the_release(cluster):
    yield
    helm.upgrade()
    lifecycle.wait_until_ready(cluster.options)


@pytest.mark.parallel
def test_network_policy(cluster):
    preview, allowed, denied = manual.follow(cluster, "network-policy.md").split(
        "TCP from pod shop/"
    )
    assert re.search(r"^pod/shop/web +pod/shop/db +all but tcp/5432", preview, re.M)
    assert "Delivered" in allowed
    assert "NetworkPolicy shop/db-from-web isolates" in denied


@pytest.mark.parallel
def test_cluster_policy(cluster):
    printed = " ".join(manual.follow(cluster, "cluster-policy.md").split())
    assert "ClusterNetworkPolicy protect-vault denies tcp port 80 from" in printed
    assert 'by its rule ingress[0] "no-sandbox" in the Admin tier' in printed
    assert "EgressFirewall sandbox/default denies tcp port 443 to 203.0.113.1" in printed


@pytest.mark.parallel
def test_monitoring(cluster):
    assert manual.follow(cluster, "monitoring.md") == "ovenbird_ready 1\n"


@pytest.mark.long
def test_egress_ip(cluster):
    address = free_address(cluster.families[0])
    printed = manual.follow(cluster, "egress-ip.md", {"192.0.2.50": address})
    assert re.search(rf"SNAT .* → {address}\b.*EgressIP billing", printed), printed


@pytest.mark.long
def test_troubleshooting(cluster, make):
    bindings = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings"
    make.callback(cluster.api.delete, f"{bindings}/network-support")
    demo = {"-n shop": "-n lab-demo", "pod/web": "pod/client", "svc/db": "svc/server"}
    printed = manual.follow(cluster, "troubleshooting.md", demo)
    assert "Delivered" in printed
    assert re.search(r"^E2 .* passed", printed, re.M)
    assert re.search(r"^ovn-worker2 .* synced", printed, re.M)


@pytest.mark.long
@pytest.mark.destructive
def test_upgrade(cluster, restores_the_release):
    assert '"ovenbird-ovs" successfully rolled out' in manual.follow(cluster, "upgrade.md")


@pytest.mark.long
@pytest.mark.destructive
def test_shared_gateway(cluster, restores_the_release):
    printed = manual.follow(cluster, "shared-gateway.md")
    assert re.findall(r"^ovn-worker\d* +\S+ +(\w+)", printed, re.M) == ["shared"] * len(
        cluster.nodes
    )


@pytest.mark.openstack
@pytest.mark.destructive
def test_ovn_operator(cluster, central, make):
    make.callback(
        manual.paste, "kubectl -n openstack delete --ignore-not-found job backup-now restore"
    )
    assert "job.batch/restore condition met" in manual.follow(cluster, "ovn-operator.md")


@pytest.mark.openstack
@pytest.mark.destructive
def test_neutron_operator(cluster, cloud, make):
    make.callback(manual.paste, "kubectl -n openstack delete --ignore-not-found job sync-now")
    assert "job.batch/sync-now condition met" in manual.follow(cluster, "neutron-operator.md")
    assert cloud.get()["status"]["installedRelease"] == "2025.2"


@pytest.mark.parallel
def test_secondary_networks(cluster):
    fetched, allowed, denied = manual.follow(cluster, "secondary-networks.md").split(
        "TCP from pod "
    )
    assert "\nprimary\n" in fetched
    assert "Delivered" in allowed
    assert "MultiNetworkPolicy storage/replicas-only isolates" in " ".join(denied.split())
