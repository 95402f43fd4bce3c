"""The Neutron operator, with the test as the OVN operator and as every other project's operator."""

import configparser
import http.server
import threading
from urllib.parse import urlsplit

from crd_rig import edited
from operator_rig import Space, encoded, environment, pod_of

NET = "neutrons", "net"
WORKERS = ["net-periodic-workers", "net-ovn-maintenance-worker"]
DEPLOYMENTS = ["net", *WORKERS]
REPOSITORY = "registry.test/neutron"
NORTHBOUND, SOUTHBOUND = "ssl:10.96.0.1:6641,ssl:10.96.0.2:6641", "ssl:10.96.0.3:6642"
IDENTITY = {"tls.crt": "crt", "tls.key": "ovn-private-key", "ca.crt": "ca"}
SECRETS = {
    "sql": {"username": "user", "password": "sql-password"},
    "account": {"password": "account-password"},
    "bus": {"transport_url": "rabbit://guest:bus-password@bus.test:5673/"},
}
PUBLISHED = {
    "northbound": {"internalDbAddress": NORTHBOUND},
    "southbound": {"internalDbAddress": SOUTHBOUND},
    "relayAddress": "ssl:10.96.0.9:6642",
    "clientSecretName": "core-client",
}


def release(number, tag=None):
    return {"openStackRelease": number, "image": {"repository": REPOSITORY, "tag": tag or number}}


LEAST = {
    **release("2025.1"),
    "ovn": {"centralRef": {"name": "core"}},
    "keystoneEndpoint": "http://keystone.test:5000/v3",
    "serviceUser": {"secretRef": {"name": "account"}},
    "database": {"host": "sql.test", "database": "net", "secretRef": {"name": "sql"}},
    "cache": {"servers": ["cache.test:11212"]},
    "messaging": {"secretRef": {"name": "bus"}},
}


def container_of(workload):
    [container] = pod_of(workload)["containers"]
    return container


def volumes_of(workload):
    """The source of each mount of its container, by path."""
    volumes = {each["name"]: each for each in pod_of(workload)["volumes"]}
    mounts = container_of(workload)["volumeMounts"]
    return {each["mountPath"]: volumes[each["name"]] for each in mounts}


def config_name(workload):
    return volumes_of(workload)["/etc/neutron"]["configMap"]["name"]


def options(text):
    """By section. An option or a section that is there twice is an error."""
    parser = configparser.RawConfigParser(default_section="", delimiters=("=",))
    parser.optionxform = str
    parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections()}


def connection(cloud):
    return urlsplit(cloud.secret("net-db-connection")["connection"])


def verdict(kind, status="True", **more):
    return {"conditions": [{"type": kind, "status": status, **more}]}


class _Proxy(http.server.BaseHTTPRequestHandler):
    """Answers in place of any server, and passes nothing on."""

    def do_GET(self):
        self.server.asked.append(self.path)
        if self.server.status:
            self.send_response(self.server.status)
            self.end_headers()

    def log_message(self, *_):
        pass


class Cloud(Space):
    """`neutron_api.status` is what the operator's health checks get. None hangs up on them."""

    def __init__(self, api, command, folder):
        super().__init__(api, command, folder)
        self.neutron_api = self.enter_context(http.server.HTTPServer((api.address, 0), _Proxy))
        self.neutron_api.status, self.neutron_api.asked = 200, []
        threading.Thread(target=self.neutron_api.serve_forever, args=[0.02], daemon=True).start()
        self.callback(self.neutron_api.shutdown)
        self.environment = {"http_proxy": f"http://{api.address}:{self.neutron_api.server_port}"}

    def add_secret(self, name, data):
        self.create("secrets", name, data=encoded(**data))

    def add_central(self):
        self.add_secret("core-client", IDENTITY | {"other": "not mirrored"})
        self.put("ovncentrals", "core", "OVNCentral", **PUBLISHED)

    def add_neutron(self, changes=None):
        """The changes' keys are dotted paths."""
        self.put(*NET, "Neutron", edited(LEAST, changes or {}))

    def begin(self, changes=None, **secrets):
        """An operator, and a Neutron with all that it refers to."""
        self.start()
        self.add_central()
        for name, data in (SECRETS | secrets).items():
            self.add_secret(name, data)
        self.add_neutron(changes)

    def deploy(self, changes=None, **secrets):
        """As begin(), up to Deployments that have not rolled out."""
        self.begin(changes, **secrets)
        self.end_job("net-db-sync")
        self.expect("WorkersReady", "WaitingForWorkers")

    def roll_out_all(self):
        for name in DEPLOYMENTS:
            self.roll_out("deployments", name)

    def ready(self, changes=None, **secrets):
        self.deploy(changes, **secrets)
        self.roll_out_all()
        self.expect("Ready", "AllReady")

    def expect(self, kind, reason, words=""):
        return self.condition(*NET, kind, reason, words)

    def change(self, **spec):
        """Returns once the operator has acted on it."""
        generation = self.patch(*NET, spec=spec)["metadata"]["generation"]
        self.until(lambda: self.status()["observedGeneration"] == generation)

    def status(self):
        return self.get(*NET)["status"]

    def reasons(self, plural="neutrons", name="net"):
        conditions = self.get(plural, name)["status"]["conditions"]
        return {each["type"]: each["reason"] for each in conditions}

    def config(self, plural="deployments", name="net"):
        return self.get("configmaps", config_name(self.get(plural, name)))["data"]

    def variables(self, workload):
        """Its container's environment, as the kubelet would fill it in."""

        def resolved(value):
            if isinstance(value, str):
                return value
            return self.secret(value["secretKeyRef"]["name"])[value["secretKeyRef"]["key"]]

        return {key: resolved(value) for key, value in environment(container_of(workload)).items()}

    def add_running_pod(self, name, workload):
        """It mounts what the template does, and ends only when it is deleted outright."""
        template = workload["spec"].get("jobTemplate", workload)["spec"]["template"]
        self.create("pods", name, template["metadata"], spec=template["spec"] | {"nodeName": "n1"})
        self.set_status("pods", name, phase="Running")
