"""What an agent tells `ovenbird check` about the changes that it has yet to apply."""

import hashlib

from zone_rig import paused

from harness.checks import expect_answers
from harness.services import NODE_PORT
from lab import steps

INQUIRIES = "/apis/ovenbird.io/v1alpha1/inquiries"


def pending(node):
    api, label = node.lab.api, hashlib.sha256(node.name.encode()).hexdigest()[:32]
    # The finalizer keeps the answer, which the agent deletes.
    metadata = {
        "generateName": "test-",
        "labels": {"ovenbird.io/node-hash": label},
        "finalizers": ["ovenbird.io/test"],
    }
    made = api.create(
        INQUIRIES,
        {
            "apiVersion": "ovenbird.io/v1alpha1",
            "kind": "Inquiry",
            "metadata": metadata,
            "spec": {"node": node.name, "question": {"applied": True}},
        },
    )
    path = f"{INQUIRIES}/{made['metadata']['name']}"
    try:
        return steps.wait_for("the answer", lambda: api.get(path).get("status"), 60)["pending"]
    finally:
        api.patch(path, {"metadata": {"finalizers": None}})


def test_an_agent_says_what_it_has_not_applied(make, node, far, outside):
    node.start_agent("shared")
    socket = "/run/openvswitch/breth0.mgmt"
    node.run("mv", socket, "/run/aside")
    with paused(node, "ovn-northd"):
        service = make.service(far, type="NodePort")
        assert pending(node) == "OVN's flows"
    steps.wait_for("the host to lag", lambda: pending(node) == "the host's rules", 60)
    node.run("mv", "/run/aside", socket)
    steps.wait_for("nothing to be pending", lambda: pending(node) == "", 60)
    expect_answers(outside, service.targets(NODE_PORT, via=node), far)
