"""`--with openstack`: the operators' resources, and what they need of the cluster."""

import base64
import secrets
import string

from lab import cache, paths, steps
from lab.cluster import kube, layout
from lab.openstack import keystone, storage

NAMESPACE = keystone.NAMESPACE
BROKER_PORT = 5672
CHASSIS_LABEL = "openstack.c5c3.io/chassis"
ENCAP_ANNOTATION = "ovenbird.io/chassis-encap-ip"
_OVN = f"/apis/ovn.openstack.c5c3.io/v1alpha1/namespaces/{NAMESPACE}"
CENTRAL = f"{_OVN}/ovncentrals/ovn"
CHASSIS = f"{_OVN}/ovnchassis/compute"
_NEUTRON = f"/apis/neutron.openstack.c5c3.io/v1alpha1/namespaces/{NAMESPACE}"
NEUTRON = f"{_NEUTRON}/neutrons/neutron"
AGENT = f"{_NEUTRON}/neutronmetadataagents/compute"
_MANIFESTS = paths.CHECKOUT / "lab/openstack/manifests"


def wait_until_ready(api: kube.Api, path: str, seconds: float = 300) -> kube.Object:
    """Until the resource is Ready with its present spec."""

    def ready() -> kube.Object:
        resource = api.get(path)
        for condition in resource.get("status", {}).get("conditions", []):
            if condition["type"] != "Ready":
                continue
            if condition["status"] != "True":
                raise steps.Failure(condition["message"])
            if condition["observedGeneration"] == resource["metadata"]["generation"]:
                return resource
        raise steps.Failure("the operator has not looked at it")

    return steps.wait_for(" ".join(path.split("/")[-2:]), ready, seconds)


def make_chassis_node(api: kube.Api, worker: layout.Host, options: layout.Options) -> None:
    address = worker.address(options.families[0], layout.TUNNEL_NIC)
    metadata = {"labels": {CHASSIS_LABEL: "true"}, "annotations": {ENCAP_ANNOTATION: address}}
    api.patch(f"/api/v1/nodes/{worker.name}", {"metadata": metadata})


def password() -> str:
    """With every character that a URL or oslo.config could take for its own."""
    return f"{secrets.token_hex(8)} @:/%41$x é€"


def _database_certificate() -> dict[str, str]:
    """One that is its own authority, for the server and for Neutron alike."""
    with cache.scratch("certificate") as folder:
        steps.output(
            *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "365"),
            *("-subj", "/CN=mariadb", "-addext", f"subjectAltName=DNS:mariadb.{NAMESPACE}.svc"),
            *("-addext", "keyUsage=digitalSignature,keyEncipherment,keyCertSign"),
            *("-keyout", folder / "key", "-out", folder / "certificate"),
        )
        certificate = (folder / "certificate").read_text()
        return {
            "ca.crt": certificate,
            "tls.crt": certificate,
            "tls.key": (folder / "key").read_text(),
        }


def _make_secrets(api: kube.Api, options: layout.Options) -> None:
    # Nothing listens there: Neutron needs the URL, but never dials it.
    broker = layout.host_port(options.families[0].outside, BROKER_PORT)
    fernet = base64.urlsafe_b64encode(secrets.token_bytes(32)).decode()
    wanted = {
        "keystone": {
            "admin": secrets.token_hex(),
            "database": secrets.token_hex(),
            "fernet": fernet,
        },
        "mariadb-tls": _database_certificate(),
        "neutron-database": {"username": "neutron", "password": password()},
        "neutron-user": {"password": password()},
        "neutron-bus": {"transport_url": f"rabbit://neutron:pa$s@{broker}/"},
        "nova-metadata": {"shared_secret": password()},
    }
    path = f"/api/v1/namespaces/{NAMESPACE}/secrets"
    present = {secret["metadata"]["name"] for secret in api.items(path)}
    for name in wanted.keys() - present:
        api.create(path, {"metadata": {"name": name}, "stringData": wanted[name]})


def _apply_neutron(api: kube.Api, options: layout.Options) -> None:
    text = string.Template((_MANIFESTS / "neutron.yaml").read_text())
    manifest = text.substitute(outside=options.families[0].outside)
    # One that was upgraded cannot go back.
    for neutron in api.items(NEUTRON.rpartition("/")[0] + "?fieldSelector=metadata.name%3Dneutron"):
        manifest = manifest.replace("2025.1", neutron["spec"]["openStackRelease"])
    kube.apply(manifest)


def install(options: layout.Options) -> list[str]:
    """Returns lines that say what runs."""
    api = kube.Api(options)
    with steps.step("Start OpenStack"):
        storage.provide(options)
        for worker in options.workers:
            make_chassis_node(api, worker, options)
        kube.apply((_MANIFESTS / "ovn.yaml").read_text())
        _make_secrets(api, options)
        kube.apply((_MANIFESTS / "services.yaml").read_text())
        _apply_neutron(api, options)
        try:
            for path in (CENTRAL, CHASSIS):
                wait_until_ready(api, path)
            steps.wait_for("Keystone", lambda: keystone.register_neutron(options), 300)
            for path in (NEUTRON, AGENT):
                wait_until_ready(api, path, 600)
        finally:
            steps.note(kube.kubectl("--namespace", NAMESPACE, "get", "pods", "--output", "wide"))
    return [
        f"OpenStack       All four kinds are Ready in {NAMESPACE}; try ./dev openstack network list"
    ]


def client_command(*arguments: str) -> list[steps.Word]:
    """The real client, as the administrator. It runs in Keystone's pod."""
    where = ("--namespace", NAMESPACE, "exec", "--stdin", "deployment/keystone", "--")
    return kube.command("kubectl", *where, "openstack", *arguments)
