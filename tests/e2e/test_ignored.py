"""What OVN-Kubernetes would act on and Ovenbird does not is named."""

import json

import pytest

from harness.cluster import NAMESPACE
from harness.policies import allow, firewall
from harness.tracing import ovenbird
from lab import steps

pytestmark = [pytest.mark.ovenbird, pytest.mark.once, pytest.mark.parallel]

DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
EGRESS_SERVICES = f"/apis/k8s.ovn.org/v1/namespaces/{NAMESPACE}/egressservices"


def install_egress_service(api, make):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "k8s.ovn.org",
        "scope": "Namespaced",
        "names": {"kind": "EgressService", "plural": "egressservices"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    api.create(DEFINITIONS, {"metadata": {"name": "egressservices.k8s.ovn.org"}, "spec": spec})
    make.callback(api.delete, f"{DEFINITIONS}/egressservices.k8s.ovn.org")
    made = {"apiVersion": "k8s.ovn.org/v1", "kind": "EgressService", "metadata": {"name": "web"}}
    return steps.wait_for("the kind", lambda: api.create(EGRESS_SERVICES, made), 30)


def test_status_and_events_name_it(cluster, make, idle_pod):
    api, own = cluster.api, f"/api/v1/namespaces/{NAMESPACE}"
    service = install_egress_service(api, make)
    make.annotate(
        own, {"k8s.ovn.org/routing-external-gws": "192.0.2.9", "k8s.ovn.org/acl-logging": "{}"}
    )
    pod = idle_pod(annotations={"k8s.ovn.org/open-default-ports": "[]"})
    make.create(firewall(NAMESPACE, allow(cidrSelector="nonsense")))
    wanted = {
        service["metadata"]["uid"]: "the kind EgressService",
        api.get(own)["metadata"]["uid"]: "k8s.ovn.org/routing-external-gws;",
        pod.metadata["uid"]: "k8s.ovn.org/open-default-ports",
    }

    def have_events():
        found = api.items("/api/v1/events?fieldSelector=reason%3DUnsupported")
        said = {event["involvedObject"].get("uid"): event["message"] for event in found}
        return all(text in said.get(uid, "") for uid, text in wanted.items())

    steps.wait_for("the Events", have_events, 60)

    def ours(key):
        status = json.loads(ovenbird("status", "-o", "json").stdout)
        return [each for each in status[key] if NAMESPACE in (each["namespace"], each["name"])]

    assert {each["kind"]: each.get("settings") for each in ours("ignored")} == {
        "EgressService": None,
        "Namespace": "k8s.ovn.org/routing-external-gws",
        "Pod": "k8s.ovn.org/open-default-ports",
    }
    [failed] = steps.wait_for("the firewall's status", lambda: ours("failedPolicies"), 30)
    assert "nonsense" in failed["problem"]
    shown = ovenbird("status").stdout
    assert "OVENBIRD IGNORES" in shown and f"{NAMESPACE}/web" in shown
