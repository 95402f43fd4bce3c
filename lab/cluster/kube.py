"""The lab's Kubernetes API, directly and through programs such as kubectl."""

import http.client
import json
import os
import socket
import ssl
import time
from typing import Any

from lab import paths, steps, tools
from lab.cluster import config, hosts, layout, netns

Object = dict[str, Any]


class ApiError(steps.Failure):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Api:
    """Starting kubectl costs a tenth of a second, which is too much for polling and for tests."""

    def __init__(self, options: layout.Options) -> None:
        self._address = options.api_address
        self._tls = ssl.create_default_context(cafile=config.CA)
        self._tls.load_cert_chain(config.ADMIN_IDENTITY)

    def _connect(self) -> http.client.HTTPConnection:
        namespace = hosts.network(layout.CONTROL_PLANE)
        plain = netns.connect(namespace, self._address, 6443, socket.SOCK_STREAM, timeout=60)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection = http.client.HTTPConnection(self._address, 6443)
        connection.sock = self._tls.wrap_socket(plain, server_hostname=self._address)
        return connection

    def _release(self, connection: http.client.HTTPConnection) -> None:
        connection.close()

    def request(self, method: str, path: str, body: object = None) -> bytes:
        connection = self._connect()
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        try:
            content = None if body is None else json.dumps(body)
            connection.request(method, path, content, {"Content-Type": kind})
            response = connection.getresponse()
            answer = response.read()
        finally:
            self._release(connection)
        if response.status >= 300:
            summary = " ".join(answer.decode().split())[:600]
            raise ApiError(response.status, f"{method} {path}: {response.status} {summary}")
        return answer

    def get(self, path: str) -> Object:
        return dict(json.loads(self.request("GET", path)))

    def items(self, path: str) -> list[Object]:
        return list(self.get(path)["items"])

    def create(self, collection: str, body: Object) -> Object:
        return dict(json.loads(self.request("POST", collection, body)))

    def patch(self, path: str, body: Object) -> Object:
        """A JSON merge patch: lists are replaced, and None removes a field."""
        return dict(json.loads(self.request("PATCH", path, body)))

    def delete(self, path: str) -> None:
        """Deleting what is not there is no error."""
        try:
            self.request("DELETE", path)
        except ApiError as error:
            if error.status != 404:
                raise


class BusyApi(Api):
    """For a great many requests in a row, from one thread. It keeps its connection."""

    _kept: http.client.HTTPConnection | None = None
    _kept_at = 0.0

    def _connect(self) -> http.client.HTTPConnection:
        if self._kept and time.monotonic() - self._kept_at < 30:  # the server closes an idle one
            return self._kept
        return super()._connect()

    def _release(self, connection: http.client.HTTPConnection) -> None:
        self._kept, self._kept_at = connection, time.monotonic()


def is_ready(item: Object) -> bool:
    """For Pods and Nodes."""
    conditions = item.get("status", {}).get("conditions", [])
    ready = any(c["type"] == "Ready" and c["status"] == "True" for c in conditions)
    return ready and "deletionTimestamp" not in item["metadata"]


def environment() -> dict[str, str]:
    # No proxy can be reached from inside the lab.
    kept = {name: value for name, value in os.environ.items() if "_proxy" not in name.lower()}
    return kept | {
        "PATH": f"{paths.BUILD / 'bin'}:{kept.get('PATH', os.defpath)}",  # for kubectl's plugin
        "KUBECONFIG": str(paths.KUBECONFIG),
        "KUBECACHEDIR": str(paths.STATE / "kubectl-cache"),
        "HELM_CACHE_HOME": str(paths.STATE / "helm-cache"),
    }


def command(program: steps.Word, *arguments: steps.Word) -> list[steps.Word]:
    """The command line for a client of the API: one of the lab's tools, or a full path."""
    return hosts.network_command(layout.CONTROL_PLANE, tools.BIN / program, *arguments)


def kubectl(*arguments: steps.Word, stdin: str = "") -> str:
    return steps.output(*command("kubectl", *arguments), stdin=stdin, env=environment())


def helm(*arguments: steps.Word) -> str:
    return steps.output(*command("helm", *arguments), env=environment())


def apply(manifest: str) -> None:
    kubectl("apply", "--server-side", "--force-conflicts", "-f", "-", stdin=manifest)
