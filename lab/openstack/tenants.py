"""Projects of the lab's OpenStack, and guests in the place of their virtual machines."""

import secrets

from lab import steps
from lab.cluster import hosts, kube, layout
from lab.openstack import keystone

GUEST_BRIDGE = "br-guest"

# As Horizon saves it, with the password added. Nothing calls its URL.
_CLOUDS = """\
clouds:
  openstack:
    auth:
      auth_url: https://keystone.example.org:5000/v3
      username: "{name}"
      password: "{password}"
      project_id: {project}
      project_name: "{name}"
      user_domain_name: "Default"
    region_name: "RegionOne"
    interface: "public"
    identity_api_version: 3
"""


class Tenant:
    """A project with one member of the same name. The administrator makes its objects."""

    def __init__(self, options: layout.Options, name: str) -> None:
        self.name, self.session, self.api = name, keystone.Session(options), kube.Api(options)
        self.project = self.session.ensure("project", name=name)
        self.user = self.session.ensure("user", name=name)
        member = self.session.ensure("role", name="member")
        self.session.identity("PUT", f"projects/{self.project}/users/{self.user}/roles/{member}")

    def neutron(self, method: str, path: str, **body: object) -> kube.Object:
        return self.session.request("neutron", 9696, method, f"/v2.0/{path}", body)

    def create(self, kind: str, **fields: object) -> kube.Object:
        collection = kind.replace("_", "-") + "s"
        body = {kind: fields | {"project_id": self.project}}
        return dict(self.neutron("POST", collection, **body)[kind])

    def find(self, kind: str, name: str) -> kube.Object | None:
        query = f"{kind.replace('_', '-')}s?project_id={self.project}&name={name}"
        return next(iter(self.neutron("GET", query)[f"{kind}s"]), None)

    def network(self, name: str, cidr: str, **subnet: object) -> kube.Object:
        made = self.create("network", name=name, mtu=1400)
        version = 6 if ":" in cidr else 4
        self.create("subnet", network_id=made["id"], cidr=cidr, ip_version=version, **subnet)
        return dict(self.neutron("GET", f"networks/{made['id']}")["network"])

    def allow(self, group: kube.Object, protocol: str, port: int) -> kube.Object:
        ports: kube.Object = {"port_range_min": port, "port_range_max": port}
        rule: kube.Object = {"direction": "ingress", "protocol": protocol, **ports}
        return self.create("security_group_rule", security_group_id=group["id"], **rule)

    def guest_port(self, name: str, network: kube.Object, node: str, **more: object) -> kube.Object:
        binding = {"binding:host_id": node, "device_owner": "compute:lab"}
        return self.create("port", name=name, network_id=network["id"], **binding, **more)

    def give_credentials(self, namespace: str, secret: str) -> str:
        """Sets a new password, and returns it."""
        password = secrets.token_hex()
        self.session.identity("PATCH", f"users/{self.user}", user={"password": password})
        text = _CLOUDS.format(name=self.name, password=password, project=self.project)
        folder = f"/api/v1/namespaces/{namespace}/secrets"
        self.api.delete(f"{folder}/{secret}")
        self.api.create(folder, {"metadata": {"name": secret}, "stringData": {"clouds.yaml": text}})
        return password


def make_guest(node: str, name: str, mac: str) -> str:
    """A network namespace with an eth0 and no address. Returns the name of its tap."""
    tap = f"tap-{name}"
    # In user space the host's kernel sees the frames too, and nothing fills in checksums.
    script = f"""ip netns add {name}
        ip link add {tap} arp off type veth peer name eth0 address {mac} mtu 1400 netns {name}
        ip link set {tap} addrgenmode none up
        ip netns exec {name} ethtool -K eth0 tx off
        ip -n {name} link set lo up
        ip -n {name} link set eth0 up"""
    steps.output(*hosts.command(node, "sh", "-ec", script))
    return tap


def plug_guest(node: str, tap: str, bridge: str, port: str) -> None:
    binding = ("set", "Interface", tap, f"external_ids:iface-id={port}")
    steps.output(
        *hosts.command(node, "ovs-vsctl", "--may-exist", "add-port", bridge, tap, "--", *binding)
    )
