"""Resources on a second API server, whose children run on the lab. The tests run in order."""

import json

import pytest

from harness import manual
from harness.central import CORE, Member, until
from harness.checks import expect_answers
from harness.cloud import sql
from harness.guests import Chassis, Guest
from harness.home import Home
from lab import openstack
from lab.cluster import kube, lifecycle
from lab.openstack import keystone

pytestmark = [pytest.mark.openstack, pytest.mark.destructive, pytest.mark.long]
HERE = "--namespace=openstack"
KINDS = "neutronmetadataagents,neutrons,ovnchassis,ovncentrals"


@pytest.fixture(scope="module")
def home(cluster, tmp_path_factory):
    with Home(tmp_path_factory.mktemp("home")) as made:
        made.callback(
            manual.paste, "helm uninstall ovenbird-target -n ovenbird-target --ignore-not-found"
        )
        made.start()
        address = {"https://edge.example:6443": cluster.options.api_server}
        manual.follow(cluster, "target-clusters.md", address, made.preamble)
        yield made


@pytest.fixture(scope="module")
def clients(cluster, home):
    """The lab's own three, at home. A second name for the lab puts them far from their central."""
    secret = json.loads(home.kubectl("get", "secret", "edge", "-n=c5c3-clusters", "-o=json"))
    secret["metadata"] = {"name": "rim", "labels": secret["metadata"]["labels"]}
    home.kubectl("create", "-n=c5c3-clusters", "-f=-", stdin=json.dumps(secret))
    account = keystone.secret_value(cluster.api, "neutron-database", "username")
    sql("DROP DATABASE IF EXISTS far; CREATE DATABASE far CHARACTER SET utf8")
    sql(f"GRANT ALL ON far.* TO {account}")
    chassis, neutron, agent = map(
        cluster.api.get, (openstack.CHASSIS, openstack.NEUTRON, openstack.AGENT)
    )
    chassis["spec"]["centralRef"]["name"] = neutron["spec"]["ovn"]["centralRef"]["name"] = "far"
    agent["spec"]["chassisRef"]["name"], neutron["spec"]["database"]["database"] = "rack", "far"
    del neutron["spec"]["networkPolicy"]
    try:
        kube.kubectl(
            "delete",
            HERE,
            "neutronmetadataagent/compute",
            "ovnchassis/compute",
            "--cascade=foreground",
        )
        for resource, name in ((chassis, "rack"), (neutron, "far"), (agent, "rack")):
            resource["metadata"] = {"name": name}
            resource["spec"]["targetClusterRef"] = {"name": "rim"}
            home.kubectl("create", HERE, "-f=-", stdin=json.dumps(resource))
        yield
    finally:
        home.kubectl("delete", HERE, KINDS, "--all", "--timeout=2m")
        until("the pods to go", lambda: not far(cluster, "pods"))
        cluster.api.delete(f"{CORE}/persistentvolumeclaims/far-backup")
        lifecycle.up(cluster.options)


def far(cluster, kinds):
    selector = "-l=app.kubernetes.io/instance in (far, rack)"
    return kube.kubectl("get", HERE, kinds, selector, "-o=name").split()


def test_a_repair_on_the_target_has_its_event_at_home(cluster, home):
    Member(cluster, "far-sb-1", "sb").lose_volume()
    query = (
        "get",
        "events",
        HERE,
        "--field-selector=reason=RaftMemberRemoved",
        "-o=jsonpath={..message}",
    )
    assert "far-sb-1 has lost its data" in until("the Event", lambda: home.kubectl(*query))


def test_all_four_kinds_serve_guests(cluster, home, clients, node1, node2):
    home.kubectl("wait", HERE, KINDS, "--all", "--for=condition=Ready", "--timeout=4m")
    assert set(far(cluster, "secrets")) >= {"secret/far-ovn-client", "secret/rack-ovn-client"}
    session = keystone.Session(cluster.options)

    def create(kind, **fields):
        return session.request("far", 9696, "POST", f"/v2.0/{kind}s", {kind: fields})[kind]

    network = create("network", mtu=1400)["id"]
    create("subnet", network_id=network, cidr="192.168.9.0/24", ip_version=4)
    ports = [
        create("port", network_id=network, **{"binding:host_id": node.name})
        for node in (node1, node2)
    ]
    bridge = Chassis(cluster).bridge
    with (
        Guest("one", node1, bridge, ports[0]["mac_address"], ports[0]["id"]) as one,
        Guest("two", node2, bridge, ports[1]["mac_address"], ports[1]["id"]) as two,
    ):
        for guest in (one, two):
            guest.ask_dhcp()
        expect_answers(one, two.targets(), two, source=one)


def test_deleting_them_leaves_only_the_backups(cluster, home, clients):
    kinds = "all,configmaps,secrets,persistentvolumeclaims,poddisruptionbudgets"
    assert len(far(cluster, kinds)) > 40
    home.kubectl("delete", HERE, KINDS, "--all", "--timeout=2m")
    until("the children to go", lambda: far(cluster, kinds) == ["persistentvolumeclaim/far-backup"])
