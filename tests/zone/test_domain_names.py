"""Rules with DNS names, against a server whose answers rotate and have a TTL of 0."""

import itertools
from contextlib import closing
from ipaddress import ip_network

import pytest
from zone_rig import paused, start_pod

from harness import barrier, dns
from harness.checks import eventually, expect_answers, expect_no_answer, open_flow
from harness.cluster import NAMESPACE, Factory
from harness.places import PORT, PROTOCOLS, Target
from harness.policies import DENY_ALL, EVERYWHERE, allow, anp, deny, firewall, namespace, to
from harness.services import ports
from lab import steps
from lab.cluster import layout

RANGES = {4: ip_network("198.18.0.0/16"), 6: ip_network("2001:db8:53::/112")}
POD = namespace(NAMESPACE, name="pod")


class Dns:
    """The cluster's DNS, and a host outside that has every address that it gives."""

    def __init__(self, server, service):
        self.server, self.service, self._next = server, service, itertools.count(1)

    def fresh(self, version, count=1):
        return [str(RANGES[version][next(self._next)]) for _ in range(count)]

    def rotate(self, name, count=1):
        self.server.records[name] = lambda version: self.fresh(version, count)

    def ask(self, client, name, family=layout.IPV4, protocol="UDP", timeout=10):
        server = self.service.spec["clusterIPs"][family.version == 6]
        return dns.resolve(client, server, name, family, protocol, timeout)


@pytest.fixture(scope="module")
def names(cluster, far, outside):
    with Factory(cluster, "kube-system") as make, closing(dns.Server(far)) as server:
        service = make.service(ports=ports(53))
        service.set_backends(far, slice_ports=ports(53))
        # So that replies may come from addresses that only a route makes local.
        outside.run("sysctl", "-w", "net.ipv6.ip_nonlocal_bind=1")
        for each in RANGES.values():
            outside.run("ip", "route", "add", "local", str(each), "dev", "lo")
            make.callback(outside.run, "ip", "route", "delete", "local", str(each), "dev", "lo")
        yield Dns(server, service)


def udp(*addresses):
    return [Target(address, PORT, "UDP") for address in addresses]


def accepting(*patterns):
    rules = [
        to("Allow", {"domainNames": list(patterns)}, namespace(NAMESPACE)),
        to("Deny", {"networks": EVERYWHERE}),
    ]
    return anp("names", POD, egress=rules)


def test_the_first_packet_after_each_answer_gets_through(cluster, make, node, far, outside, names):
    node.start_agent()
    make.create(accepting("*.rotating.test"))
    pod = start_pod(make, "pod", node)
    names.rotate("many.rotating.test", 120)
    # One datagram each, with no second try. The one before it leaves a drop in the datapath.
    for family, protocol, _ in itertools.product(cluster.families, PROTOCOLS, range(10)):
        addresses = names.fresh(family.version)
        names.server.records["a.b.rotating.test"] = lambda _, addresses=addresses: addresses
        with closing(pod.connect(*udp(*addresses))) as flow:
            flow.socket.send(b"too early")
            assert names.ask(pod, "A.b.Rotating.test", family, protocol) == addresses
            assert flow.ask().who == outside.name
    for family in cluster.families:
        addresses = names.ask(pod, "many.rotating.test", family, "TCP")
        assert {pod.ask(target).who for target in udp(*addresses)} == {outside.name} and len(
            addresses
        ) == 120


def test_only_the_cluster_s_answers_for_the_name_count(make, node, far, outside, names):
    node.start_agent()
    make.create(firewall(NAMESPACE, allow(dnsName="*.one.test"), *DENY_ALL))
    pod = start_pod(make, "pod", node)
    others = ["one.test", "a.b.one.test", "someone.test", "a.one.test.elsewhere"]
    for name in ["a.one.test", *others]:
        names.rotate(name)
    closed = [address for name in others for address in names.ask(pod, name)]
    closed += dns.resolve(pod, far.address(layout.IPV4), "a.one.test", layout.IPV4)
    expect_no_answer(pod, udp(*closed), control=(pod, udp(*names.ask(pod, "a.one.test"))))


@pytest.mark.parametrize("mode", ["shared", "local"])
def test_a_resolver_outside_can_be_named_as_the_cluster_s(
    cluster, make, node, outside, names, mode
):
    servers = [family.outside for family in cluster.families]
    node.start_agent(mode, f"--cluster-dns={','.join(servers)}")
    to_servers = [allow(cidrSelector=str(ip_network(each))) for each in servers]
    make.create(firewall(NAMESPACE, allow(dnsName="*.out.test"), *to_servers, *DENY_ALL))
    pod = start_pod(make, "pod", node)
    with closing(dns.Server(outside)) as server:
        server.records["a.out.test"] = names.fresh
        for family in cluster.families:
            expect_answers(pod, outside.world(family), outside)
            [address] = dns.resolve(pod, family.outside, "a.out.test", family, "TCP")
            assert pod.ask(*udp(address)).who == outside.name


def test_a_denied_name_is_closed_from_its_answer_on(make, node, outside, names, world):
    node.start_agent()
    make.create(firewall(NAMESPACE, deny(dnsName="*.bad.test")))
    pod = start_pod(make, "pod", node)
    names.rotate("www.bad.test")
    with closing(pod.connect(*udp(*names.ask(pod, "www.bad.test")), timeout=1)) as first:
        asking = steps.Background(first.ask)
        assert pod.ask(world[0]).who == outside.name
        with pytest.raises(TimeoutError):
            asking.result()


@pytest.mark.parametrize("kinds", ["firewall", "policy", "firewall and policy"])
def test_open_connections_outlast_their_address_but_not_their_rule(
    cluster, make, node, far, outside, names, kinds
):
    """Newer addresses push it out, as its expiry would."""
    node.start_agent()
    walled = firewall(NAMESPACE, allow(dnsName="*.long.test"), *DENY_ALL)
    made = {"firewall": walled, "policy": accepting("*.long.test")}
    path, *_ = [make.create(made[kind]) for kind in kinds.split(" and ")]
    pod = start_pod(make, "pod", node)
    names.rotate("one.long.test")
    names.rotate("many.long.test", 256)
    targets = [
        Target(*names.ask(pod, "one.long.test", family), PORT, protocol)
        for family, protocol in zip(cluster.families, PROTOCOLS, strict=True)
    ]
    with (
        open_flow(pod, targets[0], outside) as stream,
        open_flow(pod, targets[1], outside) as datagrams,
    ):
        newer = names.ask(pod, "many.long.test", protocol="TCP")
        expect_no_answer(pod, targets, control=(pod, udp(newer[0])))
        assert [each.ask().who for each in (stream, datagrams)] == [outside.name] * 2

        other = (
            firewall(NAMESPACE, allow(dnsName="*.other.test"), *DENY_ALL)
            if "firewall" in kinds
            else accepting("*.other.test")
        )
        if kinds == "firewall and policy":
            other["spec"]["egress"] = DENY_ALL
        cluster.api.patch(path, {"spec": other["spec"]})
        expect_no_answer(pod, udp(newer[0]), control=far)
        datagrams.socket.settimeout(0.5)
        with pytest.raises(TimeoutError):
            datagrams.ask()


def test_the_node_looks_names_up_itself_until_it_succeeds(cluster, make, node, far, outside, names):
    node.start_agent()
    pod = start_pod(make, "pod", node)
    make.create(firewall(NAMESPACE, allow(dnsName="late.test"), *DENY_ALL))
    steps.wait_for("a look-up that fails", lambda: names.server.asked["late.test"], 30)
    addresses = {family.version: names.fresh(family.version) for family in cluster.families}
    expect_no_answer(pod, udp(*addresses[4], *addresses[6]), control=far)
    names.server.records["late.test"] = addresses.get
    expect_answers(pod, udp(*addresses[4], *addresses[6]), outside)


def test_what_depends_on_the_agent(make, node, far, outside, names):
    node.start_agent()
    make.create(accepting("*.restart.test"))
    pod, free = (start_pod(make, name, node) for name in ("pod", "free"))
    names.rotate("a.restart.test")
    known = udp(*names.ask(pod, "a.restart.test"))

    def resolves_unseen():
        addresses = eventually(lambda timeout: names.ask(pod, "a.restart.test", timeout=timeout))
        expect_no_answer(pod, udp(*addresses), control=(pod, known), lagging=[node])

    def is_read_again():
        eventually(lambda timeout: pod.ask(*udp(*names.ask(pod, "a.restart.test")), timeout))

    with node.agent_paused():
        assert names.ask(free, "a.restart.test")
        resolves_unseen()
    is_read_again()

    node.stop_agent()
    assert names.ask(pod, "a.restart.test")
    resolves_unseen()
    node.start_agent()
    barrier.wait()
    assert pod.ask(*known).who == outside.name
    is_read_again()

    # An answer is held back while its address cannot be put in force.
    with paused(node, "ovn-controller"), pytest.raises(TimeoutError):
        names.ask(pod, "a.restart.test", timeout=0.5)
    node.run("ovs-ofctl", "del-flows", "br-int")
    eventually(lambda timeout: names.ask(pod, "a.restart.test", timeout=timeout))
    is_read_again()
