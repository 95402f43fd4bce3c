"""The lab's Keystone, through its API: starting the client takes seconds each time."""

import base64
import http.client
import json
import socket

from lab import steps
from lab.cluster import kube, layout, netns

NAMESPACE = "openstack"


def secret_value(api: kube.Api, name: str, key: str) -> str:
    data = api.get(f"/api/v1/namespaces/{NAMESPACE}/secrets/{name}")["data"]
    return base64.b64decode(data[key]).decode()


class Session:
    """The administrator's requests to the Services of OpenStack, from Keystone's pod."""

    def __init__(self, options: layout.Options) -> None:
        self._api, self._token = kube.Api(options), ""
        pods = self._api.items(f"/api/v1/namespaces/{NAMESPACE}/pods?labelSelector=app%3Dkeystone")
        if not (pod := next(filter(kube.is_ready, pods), None)):
            raise steps.Failure("Keystone is not ready")
        self._network = netns.of_pod(pod["spec"]["nodeName"], pod["metadata"]["uid"])
        self._addresses: dict[str, str] = {}
        admin = {"name": "admin", "domain": {"id": "default"}}
        user = admin | {"password": secret_value(self._api, "keystone", "admin")}
        identity = {"methods": ["password"], "password": {"user": user}}
        self.identity(
            "POST", "auth/tokens", auth={"identity": identity, "scope": {"project": admin}}
        )

    def request(
        self, service: str, port: int, method: str, path: str, body: object = None
    ) -> kube.Object:
        if service not in self._addresses:
            found = self._api.get(f"/api/v1/namespaces/{NAMESPACE}/services/{service}")
            self._addresses[service] = found["spec"]["clusterIP"]
        connection = http.client.HTTPConnection(self._addresses[service], port)
        connection.sock = netns.connect(
            self._network, self._addresses[service], port, socket.SOCK_STREAM, 60
        )
        headers = {"Content-Type": "application/json", "X-Auth-Token": self._token}
        try:
            connection.request(method, path, json.dumps(body) if body else None, headers)
            response = connection.getresponse()
            answer = response.read()
        finally:
            connection.close()
        if response.status >= 300:
            raise steps.Failure(
                f"{method} {service}{path}: {response.status} {answer.decode()[:300]}"
            )
        self._token = response.getheader("X-Subject-Token", self._token)
        return dict(json.loads(answer or "{}"))

    def identity(self, method: str, path: str, **body: object) -> kube.Object:
        return self.request("keystone", 5000, method, f"/v3/{path}", body)

    def ensure(self, kind: str, **fields: str) -> str:
        """Returns the id of the object with the first of those fields, which is made if need be."""
        key, value = next(iter(fields.items()))
        found = self.identity("GET", f"{kind}s?{key}={value}")[f"{kind}s"]
        return str((found or [self.identity("POST", f"{kind}s", **{kind: fields})[kind]])[0]["id"])


def register_neutron(options: layout.Options) -> str:
    """Gives it a user and an endpoint, and returns the endpoint's id."""
    keystone = Session(options)
    password = secret_value(kube.Api(options), "neutron-user", "password")
    user = keystone.ensure("user", name="neutron", password=password)
    project = keystone.ensure("project", name="service")
    for role in ("admin", "service"):
        keystone.identity(
            "PUT", f"projects/{project}/users/{user}/roles/{keystone.ensure('role', name=role)}"
        )
    service = keystone.ensure("service", type="network", name="neutron")
    url = f"http://neutron.{NAMESPACE}.svc:9696"
    return keystone.ensure(
        "endpoint", service_id=service, interface="public", url=url, region_id="RegionOne"
    )
