"""Pods with ports on Neutron's networks, beside guests."""

import json
from contextlib import contextmanager

import pytest

from harness import manual, networks
from harness.central import CORE, kubectl, until
from harness.checks import expect_answers, expect_no_answer
from harness.cluster import NAMESPACE
from harness.guests import Guest
from harness.networks import Interface, asking, expect_condition, expect_event
from harness.places import OTHER_PORT, PORT, PROTOCOLS, Target
from harness.tracing import answer_of, roles
from lab import openstack
from lab.cluster import chart, kube, layout, lifecycle
from lab.openstack import demo, keystone, tenants

pytestmark = [pytest.mark.openstack, pytest.mark.ovenbird]


class Shop(tenants.Tenant):
    """Two networks with a router between them. Only `front` has a host route to the other."""

    def __init__(self, options):
        super().__init__(options, "shop")
        self.password = self.give_credentials(NAMESPACE, "shop-cloud")
        route = {"destination": "192.168.61.0/24", "nexthop": "192.168.60.1"}
        nowhere = route | {"destination": "192.168.69.0/24"}
        self.front = self.network("front", "192.168.60.0/24", host_routes=[route, nowhere])
        self.back = self.network("back", "192.168.61.0/24")
        self.router = self.create("router", name="shop")
        for network in self.front, self.back:
            path = f"routers/{self.router['id']}/add_router_interface"
            self.neutron("PUT", path, subnet_id=network["subnets"][0])
        self.group = self.create("security_group", name="probes")
        for protocol in "tcp", "udp":
            self.allow(self.group, protocol, PORT)

    def ports_of(self, pod):
        return self.neutron("GET", f"ports?device_id={pod.metadata['uid']}")["ports"]

    def expect_no_port(self, pod):
        until(f"the port of {pod} to go", lambda: not self.ports_of(pod))


@pytest.fixture(scope="module")
def shop(cluster, cloud, make_for_module):
    return Shop(cluster.options)


@pytest.fixture
def define(cluster, make):
    def create(name, network, secret="shop-cloud", groups=("probes",)):
        spec = {"network": network, "securityGroups": groups}
        spec["credentialsSecretRef"] = {"name": secret}
        made = networks.manifest("NeutronNetwork", name, NAMESPACE, spec)
        return networks.create(cluster.api, make, made)

    return create


@contextmanager
def guest_on(shop, name, network, node):
    port = shop.guest_port(name, network, node.name, security_groups=[shop.group["id"]])
    with Guest(name, node, tenants.GUEST_BRIDGE, port["mac_address"], port["id"]) as guest:
        guest.callback(shop.neutron, "DELETE", f"ports/{port['id']}")
        guest.ask_dhcp()
        yield guest


def trace(*ends):
    return answer_of("trace", "-n", NAMESPACE, *ends)


def kill_operator(cluster):
    query = "labelSelector=app.kubernetes.io/component%3Dneutron-operator"
    [pod] = cluster.api.items(f"/api/v1/namespaces/{chart.NAMESPACE}/pods?{query}")
    [node] = [each for each in cluster.nodes if each.name == pod["spec"]["nodeName"]]
    pid = until("the operator", lambda: node.run("pgrep", "-f", "^ovenbird neutron-operator"))
    node.run("kill", "-KILL", pid.strip())


def test_a_pod_is_a_port_beside_guests(cluster, make, shop, define, node1, node2, far):
    expect_condition(cluster.api, define("front", "front"), "Ready", "True", shop.front["id"])
    pod = make.pod("web", node1, annotations=asking("front"))
    own = Interface(pod)
    [port] = until(
        "an active port", lambda: [p for p in shop.ports_of(pod) if p["status"] == "ACTIVE"]
    )
    assert (port["project_id"], port["binding:host_id"]) == (shop.project, node1.name)
    assert port["security_groups"] == [shop.group["id"]]
    assert ([port["fixed_ips"][0]["ip_address"]], port["mac_address"]) == (
        own.ips,
        own.status["mac"],
    )
    assert "mtu 1400" in pod.run_inside("ip", "link", "show", "net1")

    with (
        guest_on(shop, "near", shop.front, node2) as near,
        guest_on(shop, "db", shop.back, node2) as db,
    ):
        for guest in near, db:
            expect_answers(pod, guest.targets(), guest, source=own)
            expect_answers(guest, own.targets(), pod, source=guest)
        expect_no_answer(near, own.targets(OTHER_PORT), control=own)
        expect_answers(pod, make.service(far).targets(), far, source=pod)

        there = trace(f"pod/{pod.name}", f"port/db:{PORT}")
        assert there["verdict"] == "delivered", there["summary"]
        assert [(hop["role"], hop["name"], hop["node"]) for hop in there["hops"]] == [
            ("pod", f"{NAMESPACE}/{pod.name}", node1.name),
            ("switch", "front", node1.name),
            ("router", "shop", node1.name),
            ("switch", "back", node1.name),
            ("switch", "back", node2.name),
            ("port", "db", node2.name),
        ]
        back = trace("port/db", f"pod/{pod.name}:{PORT}")
        assert back["verdict"] == "delivered" and roles(back)[::5] == ["port", "pod"]
        shut = trace("port/near", f"pod/{pod.name}:{OTHER_PORT}")["drop"]
        assert (shut["cause"], shut["objects"]) == ("security-group", ["SecurityGroup/probes"])
        lost = trace(f"pod/{pod.name}", "192.168.69.9")["drop"]
        assert lost["message"] == "The router shop has no route to 192.168.69.9."

        # Its subnet has no host route, so only its answers take net1.
        define("back", shop.back["id"])
        other = make.pod("other", node1, annotations=asking("back"))
        expect_answers(near, Interface(other).targets(), other)
        assert "no route to" in trace(f"pod/{other.name}", f"port/near:{PORT}")["drop"]["message"]

        # Another network has the same subnet, and a port there has the address of `near`.
        fixed = [{"ip_address": near.address(layout.IPV4)}]
        twin = shop.guest_port(
            "twin", shop.network("apart", "192.168.60.0/24"), node2.name, fixed_ips=fixed
        )
        make.callback(shop.neutron, "DELETE", f"ports/{twin['id']}")
        assert (
            "address of the port near"
            in trace(f"pod/{pod.name}", f"port/twin:{PORT}")["drop"]["message"]
        )

    pod.delete()
    shop.expect_no_port(pod)
    logs = [kube.kubectl("logs", "-n", chart.NAMESPACE, "deployment/ovenbird-neutron-operator")]
    assert shop.password not in json.dumps([logs, cluster.api.items(networks.POD_INTERFACES)])


def test_a_floating_ip_reaches_a_pod(cluster, make, shop, define, node1, node2, outside):
    mapping = {"physicalNetwork": "provider", "bridge": "br-provider"}
    make.callback(cluster.api.patch, openstack.CHASSIS, {"spec": {"bridgeMappings": None}})
    cluster.api.patch(openstack.CHASSIS, {"spec": {"bridgeMappings": [mapping]}})
    make.label(node2.path, {"openstack.c5c3.io/gateway": "true"})
    make.callback(node2.run, "ovs-vsctl", "--if-exists", "del-port", "eth1")
    node2.run("ovs-vsctl", "--timeout=120", "wait-until", "Bridge", "br-provider")
    node2.run("ovs-vsctl", "--may-exist", "add-port", "br-provider", "eth1")
    provider = {"provider:network_type": "flat", "provider:physical_network": "provider"}
    public = shop.create("network", name="public", **provider, **{"router:external": True})
    pool = [{"start": "172.20.0.100", "end": "172.20.0.199"}]
    subnet = {"cidr": "172.20.0.0/24", "ip_version": 4, "enable_dhcp": False}
    shop.create("subnet", network_id=public["id"], allocation_pools=pool, **subnet)
    router = f"routers/{shop.router['id']}"
    make.callback(shop.neutron, "PUT", router, router={"external_gateway_info": None})
    shop.neutron("PUT", router, router={"external_gateway_info": {"network_id": public["id"]}})

    define("front", "front")
    pod = make.pod("web", node1, annotations=asking("front"))
    [port] = shop.ports_of(pod)
    floating = shop.create("floatingip", floating_network_id=public["id"], port_id=port["id"])
    make.callback(shop.neutron, "DELETE", f"floatingips/{floating['id']}")
    targets = [Target(floating["floating_ip_address"], PORT, each) for each in PROTOCOLS]
    expect_answers(outside, targets, pod, source="172.20.0.1")

    # No router joins these two, so the default route takes the packet to the provider network.
    define("island", shop.network("island", "192.168.63.0/24")["id"])
    cut_off = make.pod("cut-off", node1, annotations=asking("island"))
    drop = trace(f"port/{port['id']}", f"pod/{cut_off.name}:{PORT}")["drop"]
    assert (drop["cause"], drop["objects"]) == ("no-route", ["Router/shop"]), drop


def test_a_pod_that_cannot_have_a_port_is_told_why(cluster, make, shop, define, node1):
    api, secrets = cluster.api, f"/api/v1/namespaces/{NAMESPACE}/secrets"
    rival = tenants.Tenant(cluster.options, "rival")
    hidden = rival.network("hidden", "192.168.62.0/24")
    wrong = "clouds: {c: {auth: {username: shop, password: wrong, project_name: shop}}}"
    api.create(secrets, {"metadata": {"name": "wrong"}, "stringData": {"clouds.yaml": wrong}})
    make.callback(api.delete, f"{secrets}/wrong")
    cases = {
        "NetworkNotFound": define("hidden", hidden["id"]),
        "SecurityGroupNotFound": define("typo", "front", groups=["probes&x=", "prboes"]),
        "InvalidCredentials": define("wrong", "front", secret="wrong"),
    }
    for reason, path in cases.items():
        pod = make.pending_pod("pod", node1, annotations=asking(path.rpartition("/")[2]))
        expect_event(api, pod, reason)
        assert expect_condition(api, path, "Ready", "False")["reason"] == reason

    define("front", "front")
    quota = f"quotas/{shop.project}"
    make.callback(shop.neutron, "DELETE", quota)
    shop.neutron("PUT", quota, quota={"port": 0, "force": True})
    pod = make.pending_pod("pod", node1, annotations=asking("front"))
    expect_event(api, pod, "QuotaExceeded")
    shop.neutron("PUT", quota, quota={"port": 50})
    pod.wait_until_running()


def test_a_forged_annotation_gets_no_other_port(cluster, make, shop, define, node1):
    define("front", "front")
    victim = shop.guest_port("victim", shop.front, node1.name)
    address = victim["fixed_ips"][0]["ip_address"]
    entry = {"ip_addresses": [f"{address}/24"], "mac_address": victim["mac_address"]}
    forged = {"k8s.ovn.org/pod-networks": json.dumps({f"{NAMESPACE}/front": entry})}
    pod = make.pod("forger", node1, annotations=asking("front") | forged)
    assert Interface(pod).ips != [address]
    assert victim["mac_address"] not in pod.run_inside("ip", "link")
    fixed = make.pending_pod(
        "asker", node1, annotations=asking({"name": "front", "ips": [address]})
    )
    expect_event(cluster.api, fixed, "NeutronRefused", "already allocated")
    assert shop.neutron("GET", f"ports/{victim['id']}")["port"] == victim


@pytest.mark.parametrize("name", ["neutron", "keystone"])
def test_running_pods_go_on_while_a_service_is_away(
    cluster, make, shop, define, node1, node2, name
):
    define("front", "front")
    one, two, leaving = (
        make.pod("pod", n, annotations=asking("front")) for n in (node1, node2, node1)
    )
    service = f"{CORE}/services/{name}"
    cluster.api.patch(openstack.NEUTRON, {"spec": {"suspend": True}})
    try:
        cluster.api.patch(service, {"spec": {"selector": {"away": "true"}}})
        until(f"{name} to be away", lambda: "<none>" in kubectl("get", "endpoints", name))
        if name == "keystone":
            kill_operator(cluster)  # or its tokens would hide the outage
        late = make.pending_pod("late", node1, annotations=asking("front"))
        expect_event(cluster.api, late, f"{name.title()}Unavailable", seconds=120)
        leaving.delete()
        expect_answers(one, Interface(two).targets(), two)
    finally:
        cluster.api.patch(service, {"spec": {"selector": {"away": None}}})
        cluster.api.patch(openstack.NEUTRON, {"spec": {"suspend": False}})
    late.wait_until_running()
    shop.expect_no_port(leaving)


def test_ports_are_neither_doubled_nor_orphaned_by_crashes(
    cluster, make, shop, define, node1, zone1
):
    path = define("front", "front")
    pods = [make.pending_pod("pod", node1, annotations=asking("front")) for _ in range(6)]

    def is_asking_neutron():
        found = cluster.api.items(networks.POD_INTERFACES)
        return any(each.get("status", {}).get("neutron", {}).get("attempts") for each in found)

    until("a request to be under way", is_asking_neutron)
    kill_operator(cluster)
    zone1.kill("ovenbird node")
    for pod in pods:
        pod.wait_until_running()
        assert [port["mac_address"] for port in shop.ports_of(pod)] == [
            Interface(pod).status["mac"]
        ]

    [first] = shop.ports_of(pods[0])
    copied = {key: first[key] for key in ("name", "description", "device_id", "device_owner")}
    copy = shop.create("port", network_id=first["network_id"], **copied)
    # As when their namespace is deleted, the credentials go first.
    cluster.api.delete(f"/api/v1/namespaces/{NAMESPACE}/secrets/shop-cloud")
    make.callback(shop.give_credentials, NAMESPACE, "shop-cloud")
    cluster.api.delete(path)
    for pod in pods:
        cluster.api.delete(f"{pod.path}?gracePeriodSeconds=0")
    kill_operator(cluster)
    for pod in pods[1:]:
        shop.expect_no_port(pod)
    until("only the copy to be left", lambda: shop.ports_of(pods[0]) == [copy])
    until("the network to go", lambda: not networks.find(cluster.api, path))


def test_a_port_goes_with_its_pod_although_the_agent_is_silent(
    cluster, make, shop, define, node2, zone2
):
    define("front", "front")
    pod = make.pod("pod", node2, annotations=asking("front"))
    with zone2.paused("ovenbird node"):
        cluster.api.delete(f"{pod.path}?gracePeriodSeconds=0")
        shop.expect_no_port(pod)


def test_a_pod_is_told_of_an_overlap_and_of_a_deleted_port(cluster, make, shop, define, node1):
    define("overlap", shop.network("overlap", "10.96.200.0/24")["id"])
    pod = make.pod("pod", node1, annotations=asking("overlap"))
    expect_event(cluster.api, pod, "SubnetOverlaps", "10.96.200.0/24")
    [port] = shop.ports_of(pod)
    shop.neutron("DELETE", f"ports/{port['id']}")
    kill_operator(cluster)  # It looks when it starts, and then only every few minutes.
    expect_event(cluster.api, pod, "PortLost", port["id"], 120)


def test_the_guide(cluster, cloud):
    demo.run(cluster.options)
    printed = " ".join(manual.follow(cluster, "neutron-pods.md").split())
    before, after = printed.split("TCP from pod lab-demo/beside")[1:3]
    assert "Delivered to the port lab-guest" in before and "No answer" in before
    assert "The port lab-guest has the security group lab-guest, and no rule there lets in" in after


@pytest.mark.long
def test_a_power_cut_neither_doubles_nor_orphans_a_port(cluster, make, shop, define, node1, node2):
    """It comes last, since it ends the module's pods on that node, and maybe Neutron's too."""
    define("front", "front")
    client, kept, lost = (
        make.pod("pod", node, annotations=asking("front")) for node in (node1, node2, node2)
    )
    [before] = shop.ports_of(kept)
    lifecycle.stop_node(node2.name)
    try:
        cluster.api.delete(f"{lost.path}?gracePeriodSeconds=0")
    finally:
        lifecycle.start_node(node2.name)
        lifecycle.wait_until_ready(cluster.options)

    def is_gone():
        shop.session = keystone.Session(cluster.options)  # Its pod may be a new one.
        return not shop.ports_of(lost)

    until("the lost pod's port to go", is_gone, 600)
    assert [port["id"] for port in shop.ports_of(kept)] == [before["id"]]
    until(
        "a new sandbox", lambda: kept.get()["status"]["containerStatuses"][0]["restartCount"], 300
    )
    kept.wait_until_running().serve()
    expect_answers(client, Interface(kept).targets(), kept)
