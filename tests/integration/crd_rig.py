"""What the tests of the operators' CRDs share: ways to try a manifest on a real API server."""

import copy
import functools
import itertools
import json
from contextlib import contextmanager

from rig import eventually, helm_template, run

from lab import paths

NAMES = (f"each-{number}" for number in itertools.count())
OVN, OPENSTACK = "ovn.openstack.c5c3.io/v1alpha1", "neutron.openstack.c5c3.io/v1alpha1"
VERSIONS = {
    "OVNCentral": OVN,
    "OVNChassis": OVN,
    "Neutron": OPENSTACK,
    "NeutronMetadataAgent": OPENSTACK,
}
DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"


def edited(least, changes):
    """A copy with the changes. Their keys are dotted paths, and None removes."""
    spec = copy.deepcopy(least)
    for path, value in changes.items():
        *parents, last = path.split(".")
        block = spec
        for parent in parents:
            block = block.setdefault(parent, {})
        if value is None:
            del block[last]
        else:
            block[last] = copy.deepcopy(value)
    return spec


def fields(schema, path=()):
    """The path and the schema of each field, however deep."""
    for name, field in schema.get("items", schema).get("properties", {}).items():
        yield (*path, name), field
        yield from fields(field, (*path, name))


def has(value, path):
    if isinstance(value, list) and path:
        return any(has(item, path) for item in value)
    return not path or (path[0] in value and has(value[path[0]], path[1:]))


def identify(value):
    return json.dumps(value)[:70] if isinstance(value, dict) else None


def plural(kind):
    return kind.lower().removesuffix("s") + "s"


@functools.cache
def rendered():
    """The four CRDs, as the chart makes them."""
    templates = (f"--show-only=templates/{kind.lower()}-crd.yaml" for kind in VERSIONS)
    values = "--set=podNetwork.enabled=false,ovnOperator.enabled=true,neutronOperator.enabled=true"
    return run(*helm_template(values, *templates))


@contextmanager
def installed(api):
    kinds = Kinds(api)
    api.apply(rendered())
    kinds.wait_until_served()
    yield kinds
    for kind in VERSIONS:
        api.call("DELETE", kinds.collection(kind))


class Kinds:
    """The operators' kinds, in a namespace of their own."""

    def __init__(self, api, versions=VERSIONS):
        self.api, self.versions, self.namespace = api, versions, f"crds-{next(NAMES)}"
        api.call("POST", "/api/v1/namespaces", {"metadata": {"name": self.namespace}})

    def wait_until_served(self):
        collections = [self.collection(kind) for kind in self.versions]
        eventually(lambda: all(self.api.status_of("GET", each) == 200 for each in collections))

    def collection(self, kind):
        return f"/apis/{self.versions[kind]}/namespaces/{self.namespace}/{plural(kind)}"

    def apply(self, text):
        return self.api.apply(text, f"--namespace={self.namespace}", "--dry-run=server")

    def create(self, body):
        path = f"{self.collection(body['kind'])}?fieldValidation=Strict"
        return self.api.call("POST", path, body)

    def set_status(self, stored, status):
        path = f"{self.collection(stored['kind'])}/{stored['metadata']['name']}/status"
        return self.api.call("PUT", f"{path}?fieldValidation=Strict", stored | {"status": status})

    def refusal(self, body, method="POST"):
        """Why the server would not take it, or None if it would."""
        path = self.collection(body["kind"]) + (f"/{body['metadata']['name']}" * (method == "PUT"))
        status, reply = self.api._send(method, f"{path}?fieldValidation=Strict&dryRun=All", body)
        assert status in (200, 201, 400, 422), reply
        return json.loads(reply)["message"] if status >= 400 else None

    def expect(self, body, cause):
        """It is refused for that cause, or accepted if that is None."""
        refusal = self.refusal(body)
        assert cause in str(refusal) if cause else refusal is None, refusal or "it was accepted"

    def accepts_builtin(self, version, resource, body):
        """Whether the server would take that object of one of Kubernetes' own kinds."""
        path = f"{version}/namespaces/{self.namespace}/{resource}?dryRun=All&fieldValidation=Strict"
        status, reply = self.api._send("POST", path, body | {"metadata": {"name": "some"}})
        assert status in (201, 422), reply
        return status == 201

    def refusal_of_change(self, before, after):
        stored = self.create(before | {"metadata": {"name": next(NAMES)}})
        return self.refusal(stored | {"spec": after["spec"]}, "PUT")

    def columns(self, kind, name):
        """The words of the head and of the row that kubectl prints."""
        kubectl = "kubectl", "--kubeconfig", self.api.kubeconfig("admin", "admin-token")
        kubectl += "--cache-dir", self.api.folder / "cache", "--namespace", self.namespace
        return [line.split() for line in run(*kubectl, "get", kind.lower(), name).splitlines()]

    def fields(self, kind):
        group = self.versions[kind].split("/")[0]
        crd = self.api.call("GET", f"{DEFINITIONS}/{plural(kind)}.{group}")
        return fields(crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"])

    def places(self, name):
        """The kind and the dotted path of every field of that name in a spec."""
        found = [
            (kind, ".".join(path[1:]))
            for kind in self.versions
            for path, _ in self.fields(kind)
            if (path[0], path[-1]) == ("spec", name)
        ]
        assert found
        return found

    def unused_fields(self, kind, *objects):
        unused = [path for path, _ in self.fields(kind) if not has(list(objects), path)]
        # That of a spread constraint has to be empty.
        return [path for path in unused if path[-2:] != ("labelSelector", "matchExpressions")]

    def undocumented_fields(self, kind, *pages):
        """Those that lack a description, or that none of the pages under docs/ names."""
        reference = "".join((paths.CHECKOUT / "docs" / page).read_text() for page in pages)
        of_kubernetes = {"tolerations", "conditions", "claims", "matchExpressions"}

        def is_named(path):
            exempt = not path[1:] or of_kubernetes & set(path[:-1])
            return exempt or any(f"{path[-1]}{end}" in reference for end in "`.[")

        return [
            path
            for path, field in self.fields(kind)
            if not (field.get("description") and is_named(path))
        ]
