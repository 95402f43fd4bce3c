"""A second real API server, where an operator has only the rights of the chart ovenbird-target."""

import base64
import json

from operator_rig import Space, encoded
from rig import NAMESPACE, helm_template, run

from lab import paths

EDGE = {"targetClusterRef": {"name": "edge"}}
REGISTRY = "/api/v1/namespaces/c5c3-clusters"
LABEL = "sigs.k8s.io/multicluster-runtime-kubeconfig"
REMOTE_CHILDREN = "openstack.c5c3.io/remote-children"


class Target(Space):
    def __init__(self, api, home):
        super().__init__(api, home._command, None, home.name)
        self.home, self.operators = home, home.operators
        self.user = f"system:serviceaccount:{NAMESPACE}:ovenbird"
        self.grant(f"privilegedNamespaces={{{self.name}}}")
        account = f"/api/v1/namespaces/{NAMESPACE}/serviceaccounts/ovenbird"
        self.token = api.call("POST", f"{account}/token", {"spec": {}})["status"]["token"]
        if not home.api.find(REGISTRY):
            home.api.call("POST", "/api/v1/namespaces", {"metadata": {"name": "c5c3-clusters"}})
        self.callback(self.unregister)
        self.register()

    def grant(self, *settings):
        values = ",".join([f"namespaces={{{self.name}}}", *settings])
        self.api.apply(run(*helm_template(f"--set={values}", chart=paths.TARGET_CHART)))

    def may(self, verb, resource, group):
        attributes = {"verb": verb, "resource": resource, "group": group, "namespace": self.name}
        review = {"spec": {"user": self.user, "resourceAttributes": attributes}}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        return self.api.call("POST", path, review)["status"]["allowed"]

    def kubeconfig(self, cluster=None, **user):
        authority = base64.b64encode((self.api.folder / "ca.crt").read_bytes()).decode()
        server = {"server": self.api.url, "certificate-authority-data": authority}
        return json.dumps(
            {
                "current-context": "edge",
                "contexts": [{"name": "edge", "context": {"cluster": "edge", "user": "edge"}}],
                "clusters": [{"name": "edge", "cluster": server | (cluster or {})}],
                "users": [{"name": "edge", "user": {"token": self.token} | user}],
            }
        )

    def register(self, label="true", **keys):
        data = encoded(
            **{"kubeconfig": self.kubeconfig(), "namespaces": f" a, {self.name}\n"} | keys
        )
        metadata = {"name": "edge", "labels": {LABEL: label}}
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data}
        self.home.api.call("APPLY", f"{REGISTRY}/secrets/edge", secret)

    def unregister(self):
        self.home.api.call("DELETE", f"{REGISTRY}/secrets")

    def owner_labels(self, kind, name):
        values = {"kind": kind, "name": name, "namespace": self.name}
        return {f"openstack.c5c3.io/owner-{key}": value for key, value in values.items()}
