"""EgressFirewall and rules with DNS names, with the cluster's own CoreDNS, in each gateway mode."""

from contextlib import closing
from ipaddress import ip_address

import pytest

from harness import dns, policies
from harness.checks import eventually, expect_answers, expect_no_answer
from harness.cluster import NAMESPACE
from harness.places import OTHER_PORT, PORT, PROTOCOLS, Place, Target
from harness.policies import DENY_ALL, EVERYWHERE, allow, cnp, deny, firewall, namespace, to
from harness.services import ENTRIES, fresh_addresses
from harness.tracing import steps_of, trace
from lab import steps

pytestmark = [pytest.mark.ovenbird, pytest.mark.parallel]


def cidr(address):
    return f"{address}/{128 if ':' in address else 32}"


def on_port(number):
    return [{"protocol": each, "port": number} for each in PROTOCOLS]


def at(addresses, port=PORT):
    return [Target(address, port, protocol) for address in addresses for protocol in PROTOCOLS]


@pytest.fixture
def beyond(cluster):
    return [family.outside for family in cluster.families]


@pytest.mark.smoke
def test_the_first_matching_rule_decides(cluster, make, client, far, node1, node2, outside, beyond):
    second = {"matchLabels": {"kubernetes.io/hostname": node2.name}}
    rules = [allow(on_port(PORT), cidrSelector=cidr(address)) for address in beyond]
    path = make.create(firewall(NAMESPACE, *rules, allow(nodeSelector=second), *DENY_ALL))
    closed = at(beyond, OTHER_PORT) + outside.targets() + node1.targets()
    expect_no_answer(client, closed, control=(client, at(beyond) + node2.targets() + far.targets()))

    [target] = at(beyond, OTHER_PORT)[:1]
    dropped = trace(client, target)
    assert dropped["drop"]["objects"] == [f"EgressFirewall/{NAMESPACE}/default"]
    assert (
        f"rule egress[{len(rules) + 1 + (target.family.version == 6)}] in the EgressFirewall tier"
        in dropped["summary"]
    )
    [allowed] = steps_of(trace(client, at(beyond)[0]), "allow")
    assert "rule egress[0] in the EgressFirewall tier" in allowed["text"]

    status = steps.wait_for("its status", lambda: cluster.api.get(path).get("status"), 30)
    assert status == {"status": "EgressFirewall Rules applied", "messages": []}


@pytest.mark.parametrize("rules", [DENY_ALL, [deny(nodeSelector={})]], ids=["all", "nodes"])
def test_a_node_is_not_open_at_another_of_its_addresses(cluster, make, client, far, node1, rules):
    """Those of the management port, and the one that stands for the host."""
    hosts = []
    for family in cluster.families:
        show = f"ip -{family.version} -brief address show ovn-k8s-mp0 scope global"
        hosts.append(node1.run(*show.split()).split()[2].partition("/")[0])
    expect_answers(client, at(hosts), node1)
    hosts += ["169.254.169.2" if family.version == 4 else "fd69::2" for family in cluster.families]
    make.create(firewall(NAMESPACE, *rules))
    expect_no_answer(client, at(hosts), control=far)


@pytest.mark.parametrize("policy", ["Cluster", "Local"])
def test_replies_to_outside_clients_pass(make, client, near, far, node1, outside, beyond, policy):
    service = make.load_balancer(near, far, externalTrafficPolicy=policy)
    make.create(firewall(NAMESPACE, *DENY_ALL))
    expect_no_answer(near, at(beyond), control=far)
    backends = [near] if policy == "Local" else [near, far]
    expect_answers(outside, service.targets(*ENTRIES, via=node1), *backends)
    expect_answers(client, service.targets(), near, far)


def test_a_service_is_judged_by_its_backend(make, client, far, outside):
    service = make.service(outside)
    expect_answers(client, service.targets(), outside)
    make.create(
        firewall(NAMESPACE, *[deny(cidrSelector=cidr(outside.address(f))) for f in client.families])
    )
    expect_no_answer(client, service.targets(), control=far)


@pytest.mark.once
def test_a_firewall_and_the_policies_both_have_to_allow(make, client, far, outside, beyond):
    rules = [
        to("Deny", {"networks": EVERYWHERE}, protocols=policies.port(OTHER_PORT)),
        to("Accept", {"networks": EVERYWHERE}),
    ]
    make.create(cnp(NAMESPACE, namespace(NAMESPACE), egress=rules))
    make.create(
        firewall(NAMESPACE, *[allow(cidrSelector=cidr(each)) for each in beyond], *DENY_ALL)
    )
    expect_no_answer(
        client, at(beyond, OTHER_PORT) + outside.targets(), control=(client, at(beyond))
    )


@pytest.mark.once
def test_a_bad_rule_opens_nothing(cluster, make, client, far, outside, beyond):
    rules = [
        allow(cidrSelector="203.0.113.0/33"),
        *[allow(cidrSelector=cidr(each)) for each in beyond],
        *DENY_ALL,
    ]
    path = make.create(firewall(NAMESPACE, *rules))
    expect_no_answer(client, outside.targets(), control=(client, at(beyond)))
    status = steps.wait_for("its status", lambda: cluster.api.get(path).get("status"), 30)
    assert status["status"] == "EgressFirewall Rules not correctly applied"
    assert "egress[0]" in status["messages"][0] and "203.0.113.0/33" in status["messages"][0]


def test_a_new_pod_is_behind_it_from_its_first_packet(make, sandbox, outside, beyond):
    make.create(
        firewall(
            NAMESPACE,
            *[allow(on_port(OTHER_PORT), cidrSelector=each) for each in EVERYWHERE],
            *DENY_ALL,
        )
    )
    box = sandbox().add()
    with closing(box.connect(Target(beyond[0], PORT, "UDP"), 1)) as first:
        asking = steps.Background(first.ask)
        expect_answers(box, at(beyond, OTHER_PORT), outside)
        with pytest.raises(TimeoutError):
            asking.result()


class Addresses(Place):
    """More addresses of the host outside, as a Service's backend."""

    name = "external"

    def __init__(self, addresses):
        self._addresses = addresses

    def address(self, family):
        return next(each for each in self._addresses if (":" in each) == (family.version == 6))


def by_firewall(pattern):
    return firewall(NAMESPACE, allow(dnsName=pattern), *DENY_ALL)


def by_cluster_policy(pattern):
    rules = [
        to("Accept", {"domainNames": [pattern]}, namespace("kube-system")),
        to("Deny", {"networks": EVERYWHERE}),
    ]
    return cnp(NAMESPACE, namespace(NAMESPACE), egress=rules)


@pytest.mark.smoke
@pytest.mark.parametrize("policy", [by_firewall, by_cluster_policy])
def test_an_address_is_open_from_the_moment_of_its_answer(
    cluster, make, client, node1, outside, policy
):
    addresses = [str(ip_address(each)) for each in fresh_addresses(cluster.families)]
    make.enter_context(outside.holding(addresses))
    headless = make.service(clusterIP="None")
    headless.set_backends(Addresses(addresses))
    server = cluster.api.get("/api/v1/namespaces/kube-system/services/kube-dns")["spec"][
        "clusterIP"
    ]
    for family, address in zip(cluster.families, addresses, strict=True):

        def is_served(timeout, family=family, address=address):
            assert dns.resolve(node1, server, headless.dns_name, family, timeout=timeout) == [
                address
            ]

        eventually(is_served)

    make.create(policy(f"*.{NAMESPACE}.svc.cluster.local"))
    expect_no_answer(client, at(addresses), control=(node1, at(addresses)))
    for family, protocol in zip(cluster.families, PROTOCOLS, strict=False):
        [address] = dns.resolve(client, server, headless.dns_name, family, protocol)
        assert client.ask(Target(address, PORT, "UDP")).who == outside.name
    expect_no_answer(client, outside.targets(), control=(client, at(addresses)))
