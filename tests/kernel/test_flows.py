"""The flows on the kernel's datapath, over TCP and UDP in both families."""

from functools import partial

import pytest
from flows import expect, expect_flow, expect_silence, flows_of
from installation import PLAIN, in_setups

from harness import checks
from harness.places import OTHER_PORT
from harness.tracing import trace
from lab import steps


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
