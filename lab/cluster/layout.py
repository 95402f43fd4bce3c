"""The lab's options, and the hosts and addresses that follow from them."""

import ipaddress
from dataclasses import dataclass

SWITCH = "switch"
EXTERNAL = "external"
CONTROL_PLANE = "control-plane"
GATEWAY_MODES = ("routed", "shared", "local")
POD_MTU = 1400  # what Ovenbird makes of the links' 1500
MAX_NODES = 200
TUNNEL_NIC = 2  # for the guests' tunnels, in a lab with OpenStack


@dataclass(frozen=True)
class Family:
    version: int
    nic_prefixes: tuple[str, ...]  # a host's number completes them to its NICs' addresses
    nic_length: int
    outside: str
    pods: str
    node_length: int
    services: str

    def __str__(self) -> str:
        return f"IPv{self.version}"

    def service_address(self, offset: int) -> str:
        return str(ipaddress.ip_network(self.services)[offset])


IPV4 = Family(
    4,
    ("172.19.0.", "172.20.0.", "172.21.0."),
    24,
    "203.0.113.1",
    "10.244.0.0/16",
    24,
    "10.96.0.0/16",
)
IPV6 = Family(
    6,
    ("fd00:19::", "fd00:20::", "fd00:21::"),
    64,
    "2001:db8::1",
    "fd00:10:244::/48",
    64,
    "fd00:10:96::/112",
)
FAMILIES = {"ipv4": (IPV4,), "ipv6": (IPV6,), "dual": (IPV4, IPV6)}


@dataclass(frozen=True)
class Host:
    name: str
    number: int

    def address(self, family: Family, nic: int = 0) -> str:
        return f"{family.nic_prefixes[nic]}{self.number}"

    def switch_port(self, nic: int = 0) -> str:
        """The far end of the host's NIC, an interface of the host `switch`."""
        return f"{self.name}-{nic}"


GATEWAY = Host(EXTERNAL, 1)
API_HOST = Host(CONTROL_PLANE, 250)


def host_port(address: str, port: int) -> str:
    return f"[{address}]:{port}" if ":" in address else f"{address}:{port}"


@dataclass(frozen=True)
class Options:
    nodes: int = 2
    gateway_mode: str = "routed"
    ip_family: str = "ipv4"
    cni: str = "ovenbird"
    openstack: bool = False
    managed_hosts: bool = False  # see lab/cluster/host/managed.sh
    release: bool = False  # runs the last release instead of the checkout

    def __str__(self) -> str:
        extras = {
            "openstack": self.openstack and not self.release,
            "managed-hosts": self.managed_hosts,
            "release": self.release,
        }
        return (
            f"--nodes {self.nodes} --gateway-mode {self.gateway_mode} "
            f"--ip-family {self.ip_family} --cni {self.cni}"
        ) + "".join(f" --with {name}" for name, is_wanted in extras.items() if is_wanted)

    @property
    def has_chart(self) -> bool:
        return self.cni == "ovenbird" or self.openstack

    @property
    def gateway_bridge(self) -> str:
        return "ovenbird-gw" if self.gateway_mode == "routed" else "breth0"

    @property
    def nics(self) -> range:
        return range(3 if self.openstack else 2)

    @property
    def families(self) -> tuple[Family, ...]:
        """The primary family comes first."""
        return FAMILIES[self.ip_family]

    @property
    def workers(self) -> list[Host]:
        return [Host(f"ovn-worker{n if n > 1 else ''}", n + 1) for n in range(1, self.nodes + 1)]

    @property
    def api_address(self) -> str:
        return API_HOST.address(self.families[0])

    @property
    def api_server(self) -> str:
        return "https://" + host_port(self.api_address, 6443)

    @property
    def dns_address(self) -> str:
        return self.families[0].service_address(10)


# The release has no `routed` mode.
RELEASE = Options(gateway_mode="shared", ip_family="dual", openstack=True, release=True)
