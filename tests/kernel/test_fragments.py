"""Datagrams that are larger than any link's MTU, which the kernel's datapath reassembles."""

from contextlib import closing, suppress
from functools import partial

import pytest
from flows import expect_silence
from installation import PLAIN, in_setups

from harness import checks
from harness.narrow_path import distant_client
from harness.places import OTHER_PORT, PORT
from harness.services import CLUSTER_IP, NODE_PORT

pytestmark = in_setups(*PLAIN)
SIZE = 4000


def udp(targets):
    return [target for target in targets if target.protocol == "UDP"]


def ask_in_fragments(client, target, timeout=30):
    """One datagram from a new port, so it is the first of its flow. The reply is as large."""
    if client.name != "external":
        return client.ask(target, timeout, size=SIZE)
    with closing(client.connect(target, timeout)) as connection:
        return connection.ask(SIZE)


def teach_the_outside(client, targets, node, mode):
    """Its fragments are too large for pods. No router may cut IPv6's smaller, and OVN cuts none."""
    for target in udp(targets):
        checks.eventually(partial(client.ask, target), f"{client} to {target}")
        # Until the next hop's flow is in, packets wait in ovn-controller, which loses large ones.
        node.run("ovn-nbctl", "--timeout=60", "--wait=hv", "sync")
        if mode == "shared" or target.family.version == 6:
            with suppress(OSError):
                ask_in_fragments(client, target, 5)


def expect_first_datagrams(client, targets, backend):
    lost = []
    for target in udp(targets):
        checks.eventually(partial(client.ask, target), f"{client} to {target}")
        try:
            assert ask_in_fragments(client, target).who == backend.name
        except TimeoutError:
            lost.append(target)
    assert not lost


def test_large_pings_are_answered(places):
    for family in places["client"].families:
        for address in (places["far"].address(family), family.outside):
            ping = ("ping", "-c1", "-W10", f"-s{SIZE}", address)
            checks.eventually(lambda _, ping=ping: places["client"].run_inside(*ping), address)


@pytest.mark.parametrize("backend", ["near", "far"])
def test_from_a_pod_to_a_pod(places, backend):
    expect_first_datagrams(places["client"], places[backend].targets(), places[backend])


@pytest.mark.parametrize("backend", ["near", "far"])
@pytest.mark.parametrize(("client", "kind"), [("client", CLUSTER_IP), ("outside", NODE_PORT)])
def test_to_a_service(places, make, setup, client, kind, backend):
    service = make.service(places[backend], type="NodePort")
    places["outside"].forget_path_mtus()
    targets = service.targets(kind, via=places["node1"])
    if client == "outside":
        teach_the_outside(places[client], targets, places["node1"], setup.mode)
    expect_first_datagrams(places[client], targets, places[backend])


def test_from_a_pod_to_the_outside(cluster, places, setup):
    outside = places["outside"]
    outside.forget_path_mtus()
    targets = [target for family in cluster.families for target in outside.world(family)]
    teach_the_outside(places["client"], targets, places["node1"], setup.mode)
    expect_first_datagrams(places["client"], targets, outside)


def test_through_a_policy_that_names_the_port(places, make):
    client, far = places["client"], places["far"]
    make.policy({"podSelector": {}, "ingress": [{"ports": [{"protocol": "UDP", "port": PORT}]}]})
    expect_silence(client, udp(far.targets(OTHER_PORT)), control=udp(far.targets())[0])
    expect_first_datagrams(client, far.targets(), far)
    expect_silence(client, udp(far.targets(OTHER_PORT)), control=udp(far.targets())[0], size=SIZE)


def test_a_download_reaches_a_client_behind_a_small_mtu(places, make):
    outside, far = places["outside"], places["far"]
    targets = make.service(far, type="NodePort").targets(NODE_PORT, via=places["node1"])
    with distant_client(outside) as distant:
        for target in (each for each in targets if each.protocol == "TCP"):
            checks.eventually(partial(outside.ask, target))
            assert distant.download(target, 1_000_000, 120).who == far.name
