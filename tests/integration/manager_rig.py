"""Cluster managers on a real API server, with the chart's flags and only their rights."""

import http.client
import json
from contextlib import ExitStack, contextmanager

from rig import NAMESPACE, OVENBIRD, Daemon, containers, eventually, helm_template, run

NAME = "ovenbird-cluster-manager"
USER = f"system:serviceaccount:{NAMESPACE}:{NAME}"
NODES = "/api/v1/nodes"
EVENTS = "/api/v1/namespaces/default/events"
LEASES = f"/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases"
SUBNETS = "k8s.ovn.org/node-subnets"
ID = "k8s.ovn.org/node-id"
TRANSIT = "k8s.ovn.org/node-transit-switch-port-ifaddr"


class Cluster:
    def __init__(self, api, command, folder, stack):
        self.api = api
        self.managers = []
        self._command, self._folder, self._stack = command, folder, stack

    def start(self, *flags):
        """Returns once the manager answers its probe, whether or not it leads."""
        number = len(self.managers)
        address = f"--metrics-bind-address={self.api.address}:{19411 + number}"
        manager = Daemon(self._folder / f"manager-{number}.log", *self._command, address, *flags)
        self.managers.append(self._stack.enter_context(manager))
        manager.until(lambda: self.readiness(manager))
        return manager

    def leader(self, *flags):
        manager = self.start(*flags)
        manager.until(lambda: leads(manager))
        return manager

    def readiness(self, manager):
        connection = http.client.HTTPConnection(
            self.api.address, 19411 + self.managers.index(manager)
        )
        try:
            connection.request("GET", "/readyz")
            reply = connection.getresponse()
            return f"{reply.status} {reply.read().decode()}"
        except ConnectionError:
            return ""
        finally:
            connection.close()

    def add(self, name, annotations=None):
        self.api.call("POST", NODES, {"metadata": {"name": name, "annotations": annotations}})

    def delete(self, name):
        self.api.call("DELETE", f"{NODES}/{name}")

    def annotations(self, name):
        return self.api.call("GET", f"{NODES}/{name}")["metadata"].get("annotations", {})

    def allocation(self, name):
        """The id, subnets and transit addresses, once the node has all three."""
        eventually(lambda: {ID, SUBNETS, TRANSIT} <= self.annotations(name).keys())
        found = self.annotations(name)
        return int(found[ID]), json.loads(found[SUBNETS])["default"], json.loads(found[TRANSIT])

    def join(self, name):
        self.add(name)
        return self.allocation(name)

    def event(self, name):
        selected = f"{EVENTS}?fieldSelector=involvedObject.kind=Node,involvedObject.name={name}"
        [event] = eventually(lambda: self.api.call("GET", selected)["items"])
        return event

    def lease(self):
        return self.api.call("GET", f"{LEASES}/{NAME}")["spec"]

    def count(self, verb, resource):
        return self.api.requests(USER).count((verb, resource))

    def writes(self):
        return self.count("patch", "nodes")


def leads(manager):
    return "leading" in manager.log()


def install_manager(api):
    installed = api.apply(run(*helm_template(f"--set=apiServer={api.url}")))
    container = containers(installed["Deployment", NAME])["cluster-manager"]
    account = f"/api/v1/namespaces/{NAMESPACE}/serviceaccounts/{NAME}"
    token = api.call("POST", f"{account}/token", {"spec": {}})["status"]["token"]
    flags = [*container["args"], f"--kubeconfig={api.kubeconfig('manager', token)}"]
    return [OVENBIRD, *container["command"][1:], *flags]


@contextmanager
def empty_cluster(api, command, tmp_path):
    for collection in (NODES, EVENTS, LEASES):
        api.call("DELETE", collection)
    with ExitStack() as stack:
        cluster = Cluster(api, command, tmp_path, stack)
        yield cluster
    for manager in cluster.managers:
        print(manager.log())
