"""The admission webhook, as the real API server calls it."""

import json
from functools import partial

import pytest
from neutron_rig import LEAST
from operator_rig import GROUPS, KINDS, Space, install
from rig import NAMESPACE, Api

CONFIGURATIONS = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
CLASSES = "/apis/scheduling.k8s.io/v1/priorityclasses"
CHASSIS = {"centralRef": {"name": "core"}, "nodeSelector": {"a": "b"}}


@pytest.fixture(scope="module")
def own_api(tmp_path_factory):
    """Only this way of finding a webhook's server can lead to a loopback address."""
    with Api(tmp_path_factory.mktemp("api"), 2).running("--enable-aggregator-routing=false") as api:
        yield api


def route(space, operator, component):
    """Makes the chart's Service lead to the operator's process."""
    path = f"{CONFIGURATIONS}/ovenbird-{component}"
    space.until(lambda: "caBundle" in space.api.find(path)["webhooks"][0]["clientConfig"])
    alias = {"type": "ExternalName", "externalName": space.api.address}
    space.api.call(
        "PATCH", f"/api/v1/namespaces/{NAMESPACE}/services/ovenbird-{component}", {"spec": alias}
    )
    configuration = space.api.find(path)
    configuration["webhooks"][0]["clientConfig"]["service"]["port"] = operator.port + 100
    space.api.call("PUT", path, configuration)


def refusal(space, plural, spec):
    body = {
        "apiVersion": GROUPS[plural],
        "kind": KINDS[plural],
        "metadata": {"name": "tried"},
        "spec": spec,
    }
    status, reply = space.api._send("POST", space.path(plural) + "?dryRun=All", body)
    return json.loads(reply)["message"] if status >= 400 else None


def naming(block, name):
    spec = {"priorityClassName": name}
    for key in reversed(block.split(".") if block else []):
        spec = {key: spec}
    return spec


FIELDS = {
    "ovn": [
        *(
            ("ovncentrals", {}, block)
            for block in ("northbound", "southbound", "northd.deployment", "jobs")
        ),
        *(("ovnchassis", CHASSIS, block) for block in ("", "jobs")),
    ],
    "neutron": [
        ("neutrons", LEAST, block) for block in ("deployment", "workers.deployment", "jobs")
    ],
}


@pytest.mark.parametrize("name", FIELDS)
def test_a_priority_class_must_exist(own_api, tmp_path, name):
    command = install(own_api, f"{name}-operator", f"--set={name}Operator.enabled=true")
    with Space(own_api, command, tmp_path) as space:
        space.start()
        # One that stands by answers too, with the certificate that the first has made.
        route(space, space.start(), f"{name}-operator")
        for plural, least, block in FIELDS[name]:
            message = space.until(partial(refusal, space, plural, least | naming(block, "absent")))
            assert f"spec.{block}{'.' * bool(block)}priorityClassName: the PriorityClass" in message
            assert not refusal(space, plural, least | naming(block, "system-node-critical"))
        assert "does not exist" in refusal(
            space, plural, least | naming(block, "../priorityclasses")
        )
        assert not refusal(
            space, plural, least | naming(block, "absent") | {"targetClusterRef": {"name": "edge"}}
        )

        # A class counts the moment that it is made, and a resource stays writable when it has gone.
        space.api.call("POST", CLASSES, {"metadata": {"name": "brief"}, "value": 1})
        space.create(plural, "stored", spec=least | naming(block, "brief"))
        space.api.call("DELETE", f"{CLASSES}/brief")
        space.patch(plural, "stored", spec={"suspend": True})

        for operator in space.operators:
            operator.process.kill()
            operator.status()
        assert not refusal(space, plural, least | naming(block, "absent"))
