"""The CRDs of the cluster policies, EgressFirewall and EgressQoS, on a real API server."""

import pytest
from rig import eventually, helm_template, run

from harness import policies, random_policies
from harness.policies import allow, anp, banp, cnp, firewall, from_, qos, to
from lab import paths

ALL = {"namespaces": {}}
NAMED_PORT = [{"destinationNamedPort": "web"}]
BACKWARDS = [{"tcp": {"destinationPort": {"range": {"start": 9, "end": 9}}}}]
REFUSED = {
    "spec.priority": cnp("p", ALL, priority=1001),
    "spec.tier": cnp("p", ALL, "Developer"),
    "spec.subject": anp("p", {}),
    "action": banp(ALL, egress=[to("Pass", ALL)]),
    "has to be default": banp(ALL) | {"metadata": {"name": "other"}},
    "at most 25": cnp("p", ALL, ingress=[from_("Deny", ALL)] * 26),
    "unknown field": cnp("p", ALL, ingress=[from_("Deny", {"nodes": {}})]),
    "of type cidr": anp("p", ALL, egress=[to("Deny", {"networks": ["10.0.0.1"]})]),
    "only a rule that accepts": cnp("p", ALL, egress=[to("Deny", {"domainNames": ["a.org"]})]),
    "only pods have named ports": cnp(
        "p", ALL, egress=[to("Deny", {"nodes": {}}, protocols=NAMED_PORT)]
    ),
    "less than end": cnp("p", ALL, egress=[to("Deny", ALL, protocols=BACKWARDS)]),
    "namespaceSelector": anp("p", {"pods": {"podSelector": {}}}),
    "dnsName": firewall("default", allow(dnsName="a.*.org")),
    "at most 1": firewall("default", allow(dnsName="a.org", cidrSelector="::/0")),
    "dscp": qos("default", {"dscp": 64}),
}


@pytest.fixture(scope="module")
def refusal(api):
    files = "-s=templates/egress*-crd.yaml", "-s=templates/*networkpolicy-crd.yaml"
    api.apply(run(*helm_template("--set=apiServer=https://192.0.2.1", *files)))
    eventually(lambda: all(api.find(policies.folder(kind)) for kind in policies.KINDS))

    def of(policy):
        namespace = "default" if "namespace" in policy["metadata"] else None
        path = policies.folder(policy["kind"], namespace) + "?dryRun=All&fieldValidation=Strict"
        own = {"metadata": {"name": policy["metadata"]["name"]}}
        return api.refusal("POST", path, policy | own)

    return of


def test_every_shape_of_the_apis_is_accepted(api, refusal):
    for seed in range(30):
        made = random_policies.of_all_tiers(seed, ["192.0.2.1", "2001:db8::1"])
        assert not [each for each in made if "kind" in each and refusal(each)]
    largest = [to("Allow", *[{"networks": [f"10.{at}.0.0/16" for at in range(25)]}] * 20)] * 100
    assert not refusal(anp("large", ALL, egress=largest))
    assert api.apply(
        (paths.CHECKOUT / "examples/cluster-policy.yaml").read_text(), "--dry-run=server"
    )


@pytest.mark.parametrize("cause", REFUSED)
def test_what_the_apis_forbid_is_refused(refusal, cause):
    assert cause in refusal(REFUSED[cause])
