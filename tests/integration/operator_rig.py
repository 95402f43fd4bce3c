"""An operator on a real API server, with the chart's flags and only its rights.

No controller manager and no kubelet run there, so a test stands in for them by writing statuses.
"""

import base64
import http.client
import itertools
import json
import re
from contextlib import ExitStack

from rig import NAMESPACE, OVENBIRD, Daemon, containers, eventually, helm_template, run

OVN = "ovn.openstack.c5c3.io/v1alpha1"
NEUTRON = "neutron.openstack.c5c3.io/v1alpha1"
GROUPS = {
    **dict.fromkeys(
        ("deployments", "statefulsets", "daemonsets", "controllerrevisions"), "apps/v1"
    ),
    **dict.fromkeys(("jobs", "cronjobs"), "batch/v1"),
    **dict.fromkeys(("ovncentrals", "ovnchassis"), OVN),
    **dict.fromkeys(("neutrons", "neutronmetadataagents"), NEUTRON),
    **dict.fromkeys(("mariadbs", "databases", "users", "grants"), "k8s.mariadb.com/v1alpha1"),
    **dict.fromkeys(("secretstores", "clustersecretstores"), "external-secrets.io/v1"),
    "poddisruptionbudgets": "policy/v1",
    "horizontalpodautoscalers": "autoscaling/v2",
    "verticalpodautoscalers": "autoscaling.k8s.io/v1",
    "networkpolicies": "networking.k8s.io/v1",
    "certificates": "cert-manager.io/v1",
    "httproutes": "gateway.networking.k8s.io/v1",
    "rabbitmqclusters": "rabbitmq.com/v1beta1",
    "memcacheds": "memcached.c5c3.io/v1beta1",
}
KINDS = {
    "ovncentrals": "OVNCentral",
    "ovnchassis": "OVNChassis",
    "neutrons": "Neutron",
    "neutronmetadataagents": "NeutronMetadataAgent",
}
DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
WRITES = ("create", "update", "patch", "delete")
_NUMBERS = itertools.count()


def install(api, component, *settings):
    """Returns the operator's command."""
    name = f"ovenbird-{component}"
    installed = api.apply(run(*helm_template("--set=podNetwork.enabled=false", *settings)))
    container = containers(installed["Deployment", name])[component]
    account = f"/api/v1/namespaces/{NAMESPACE}/serviceaccounts/{name}"
    token = api.call("POST", f"{account}/token", {"spec": {}})["status"]["token"]
    kubeconfig = f"--kubeconfig={api.kubeconfig(component, token)}"
    return [OVENBIRD, component, *container["args"], kubeconfig]


def define(api, plural, kind, group, version, scope="Namespaced"):
    """A stand-in for another project's CRD: its names, with any content."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    served = {"name": version, "served": True, "storage": True, "schema": schema}
    spec = {
        "group": group,
        "scope": scope,
        "names": {"plural": plural, "kind": kind},
        "versions": [served | {"subresources": {"status": {}}}],
    }
    # A group under k8s.io needs this.
    approval = {"api-approved.kubernetes.io": "unapproved, a stand-in"}
    metadata = {"name": f"{plural}.{group}", "annotations": approval}
    api.call("POST", DEFINITIONS, {"metadata": metadata, "spec": spec})
    return f"{DEFINITIONS}/{plural}.{group}"


def encoded(**values):
    return {key: base64.b64encode(text.encode()).decode() for key, text in values.items()}


def pod_of(workload):
    spec = workload["spec"]
    return spec.get("jobTemplate", workload)["spec"]["template"]["spec"]


def environment(container):
    return {
        each["name"]: each.get("value", each.get("valueFrom", ""))
        for each in container.get("env", [])
    }


class Space(ExitStack):
    """A new namespace, and the operators that a test starts."""

    def __init__(self, api, command, folder, name=None):
        super().__init__()
        self.api, self.name, self.operators = api, name or f"space-{next(_NUMBERS)}", []
        self._command, self._folder = command, folder
        self.environment = {}
        self.user = f"system:serviceaccount:{NAMESPACE}:ovenbird-{command[1]}"
        self.free_lease()
        api.call("POST", "/api/v1/namespaces", {"metadata": {"name": self.name}})
        self.create("serviceaccounts", "default")
        self.callback(self._remove_resources)

    def _remove_resources(self):
        """The operators have ended by now, and the next test's must find nothing to do."""
        for plural in KINDS:
            for each in (self.api.find(self.path(plural)) or {}).get("items", []):
                path = self.path(plural, each["metadata"]["name"])
                self.api.call("PATCH", path, {"metadata": {"finalizers": None}})
                self.api.status_of("DELETE", path)

    def free_lease(self):
        self.api.call("DELETE", f"/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases")

    def start(self, *flags):
        port = 19420 + len(self.operators)
        metrics = f"--metrics-bind-address={self.api.address}:{port}"
        webhook = f"--webhook-bind-address={self.api.address}:{port + 100}"
        command = *self._command, metrics, webhook, *flags
        operator = Daemon(self._folder / f"{port}.log", *command, env=self.environment)
        operator.port = port
        self.callback(lambda: print(operator.log()))
        self.operators.append(self.enter_context(operator))
        operator.until(lambda: self.ask(operator, "/readyz"))
        return operator

    def ask(self, operator, path):
        connection = http.client.HTTPConnection(self.api.address, operator.port)
        try:
            connection.request("GET", path)
            return connection.getresponse().read().decode()
        except ConnectionError:
            return ""
        finally:
            connection.close()

    def metric(self, name, label=""):
        """The sum of its series, in the operator that was started last."""
        text = self.ask(self.operators[-1], "/metrics")
        series = re.findall(rf"^ovenbird_operator_{name}\b(\S*) (\S+)", text, re.M)
        return sum(float(value) for labels, value in series if label in labels)

    def path(self, plural, name=""):
        root = f"/apis/{GROUPS[plural]}" if plural in GROUPS else "/api/v1"
        return f"{root}/namespaces/{self.name}/{plural}/{name}".rstrip("/")

    def create(self, plural, name, metadata=None, **content):
        if plural in KINDS:
            content |= {"apiVersion": GROUPS[plural], "kind": KINDS[plural]}
        body = {"metadata": {"name": name, **(metadata or {})}, **content}
        # A kind that was just defined is served a moment later.
        eventually(lambda: self.api.status_of("GET", self.path(plural)) == 200)
        return self.api.call("POST", self.path(plural), body)

    def find(self, plural, name):
        return self.api.find(self.path(plural, name))

    def get(self, plural, name):
        """Waits until it is there."""
        return self.until(lambda: self.find(plural, name))

    def all(self, plural):
        return self.api.call("GET", self.path(plural))["items"]

    def names(self, plural):
        return {each["metadata"]["name"] for each in self.all(plural)}

    def patch(self, plural, name, **change):
        self.get(plural, name)
        return self.api.call("PATCH", self.path(plural, name), change)

    def set_status(self, plural, name, **status):
        self.get(plural, name)
        self.api.call("PATCH", self.path(plural, name) + "/status", {"status": status})

    def delete(self, plural, name):
        self.api.call(
            "DELETE", self.path(plural, name) + "?propagationPolicy=Background&gracePeriodSeconds=0"
        )

    def secret(self, name):
        data = self.get("secrets", name)["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def kill(self):
        self.operators[-1].process.kill()
        self.operators[-1].status()
        self.free_lease()

    def until(self, condition):
        is_running = self.operators and self.operators[-1].process.returncode is None
        return self.operators[-1].until(condition) if is_running else eventually(condition)

    def put(self, plural, name, kind, spec=None, path=None, **status):
        """Applies it, since the server delays a POST by two seconds while the kind is new."""
        path = path or self.path(plural, name)
        body = {"apiVersion": GROUPS[plural], "kind": kind, "metadata": {"name": name}}
        eventually(lambda: self.api.status_of("GET", path.rpartition("/")[0]) == 200)
        self.api.call("APPLY", path, body | {"spec": spec or {}})
        if status:
            self.api.call("PATCH", f"{path}/status", {"status": status})

    def define(self, plural, kind, **scope):
        path = define(self.api, plural, kind, *GROUPS[plural].split("/"), **scope)
        self.callback(self.undefine, path)
        eventually(lambda: self.api.status_of("GET", f"/apis/{GROUPS[plural]}/{plural}") == 200)

    def undefine(self, path):
        self.api.call("DELETE", path)
        eventually(lambda: not self.api.find(path))

    def condition(self, plural, name, kind, reason, words=""):
        """Waits for that reason and those words at the present generation. Returns the message."""

        def found():
            resource = self.get(plural, name)
            wanted = (kind, reason, resource["metadata"]["generation"])
            conditions = resource.get("status", {}).get("conditions", [])
            return [
                c
                for c in conditions
                if (c["type"], c["reason"], c["observedGeneration"]) == wanted
                and words in c["message"]
            ]

        try:
            return self.until(found)[0]["message"]
        except AssertionError:
            print(json.dumps(self.find(plural, name), indent=1))
            raise

    def roll_out(self, plural, name):
        """As its controller would, with every pod ready."""
        workload = self.get(plural, name)
        count = workload["spec"].get("replicas", 1)
        fields = ("replicas", "updatedReplicas", "readyReplicas", "availableReplicas")
        if plural == "daemonsets":
            fields = ("desiredNumberScheduled", "updatedNumberScheduled", "numberReady")
        generation = workload["metadata"]["generation"]
        self.set_status(plural, name, observedGeneration=generation, **dict.fromkeys(fields, count))

    def end_job(self, name, *, succeeded=True, at="2200-01-01T00:00:00Z"):
        kinds = ("SuccessCriteriaMet", "Complete") if succeeded else ("FailureTarget", "Failed")
        conditions = [{"type": kind, "status": "True", "lastTransitionTime": at} for kind in kinds]
        times = {"startTime": at} | ({"completionTime": at} if succeeded else {})
        self.set_status("jobs", name, conditions=conditions, **times)

    def add_pod(self, name, workload, node="", **status):
        template = workload["spec"]["template"]
        spec = {"containers": [{"name": "main", "image": "any"}], "nodeName": node}
        self.create("pods", name, template["metadata"], spec=spec)
        self.set_status("pods", name, **status)

    def events(self, reason):
        return [event for event in self.all("events") if event["reason"] == reason]

    def event(self, reason):
        return self.until(lambda: self.events(reason))[0]

    def writes(self):
        requests = self.api.requests(self.user)
        return [each for each in requests if each[0] in WRITES and each[1] != "leases"]

    def pass_over(self, plural, name):
        """Has the operator look at the resource again, and returns when it is idle."""
        self.until(lambda: self.metric("resources"))
        passes = self.metric("passes_total")
        self.patch(plural, name, metadata={"annotations": {"seen": str(next(_NUMBERS))}})
        self.until(lambda: self.metric("passes_total") > passes and not self.metric("queue_depth"))


FIELDS = {"nb": "northbound", "sb": "southbound"}
READY = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}


def ready_central(space, name="core", on=None, **spec):
    """`on` is the namespace of its children, if that is on a target."""
    space.create("ovncentrals", name, spec=spec)
    on = on or space
    for database in ("nb", "sb"):
        on.roll_out("statefulsets", f"{name}-{database}")
        if spec.get(FIELDS[database], {}).get("externallyReachable"):
            for ordinal in range(spec[FIELDS[database]].get("replicas", 3)):
                members = on.get("statefulsets", f"{name}-{database}")
                on.add_pod(f"{name}-{database}-{ordinal}", members, hostIP="192.0.2.7", **READY)
    on.roll_out("deployments", f"{name}-northd")
    if "relay" in spec:
        on.roll_out("deployments", f"{name}-sb-relay")
    space.condition("ovncentrals", name, "Ready", "AllReady")
    return space.get("ovncentrals", name)
