"""The underlay: a bridge for each network on the host `switch`, and a veth to it for each NIC.

Every link has both ends in the lab's namespaces, which is what seals the lab.
"""

from contextlib import suppress

from lab import steps
from lab.cluster import hosts, layout

PACKAGES = ("iproute2", "ethtool", "procps")
# A new namespace inherits IPv4 settings from the machine. These are a usual node's instead.
SYSCTLS = (
    "net.ipv4.ip_forward=1",
    "net.ipv6.conf.all.forwarding=1",
    "net.ipv4.conf.all.rp_filter=0",
    "net.ipv4.conf.default.rp_filter=2",
)


def _ip(host: str, *lines: str) -> None:
    steps.output(*hosts.network_command(host, "ip", "-batch", "-"), stdin="\n".join(lines) + "\n")


def _sysctl(host: str, *settings: str) -> None:
    steps.output(*hosts.network_command(host, "sysctl", "--ignore", "--write", *settings))


def make_switch(options: layout.Options) -> None:
    # A plain layer-2 device: it sends nothing of its own and filters nothing.
    _sysctl(
        layout.SWITCH,
        "net.ipv6.conf.default.disable_ipv6=1",
        "net.bridge.bridge-nf-call-iptables=0",
        "net.bridge.bridge-nf-call-ip6tables=0",
    )
    _ip(
        layout.SWITCH,
        *(f"link add br{nic} up type bridge mcast_snooping 0" for nic in options.nics),
    )


def settings(host: layout.Host, options: layout.Options) -> list[str]:
    """The lines for `ip -batch` that set up the host's NICs."""
    lines = ["link set lo up"]
    has_lease = options.managed_hosts and host in options.workers
    for nic in options.nics:
        # The same MAC at every boot, as on real hardware.
        lines.append(f"link set eth{nic} address 02:00:00:00:{nic:02x}:{host.number:02x} up")
        for family in options.families:
            flags = "nodad" if family.version == 6 else ""
            address = f"{host.address(family, nic)}/{family.nic_length}"
            if not (has_lease and (nic, family) == (0, layout.IPV4)):
                lines.append(f"address add {address} dev eth{nic} {flags}")
    for family in options.families:
        if host == layout.GATEWAY:
            lines.append(f"address add {family.outside} dev lo")
        else:
            if not (has_lease and family == layout.IPV4):
                lines.append(f"route add default via {layout.GATEWAY.address(family)} dev eth0")
            # For what is steered out of the second NIC, as egress IPs on its network are.
            lines.append(f"route add default via {layout.GATEWAY.address(family, 1)} table 20")
    return lines


def connect(host: layout.Host, options: layout.Options) -> None:
    _sysctl(host.name, *SYSCTLS)
    for nic in options.nics:
        port = host.switch_port(nic)
        _ip(
            layout.SWITCH,
            f"link add {port} type veth peer name eth{nic} netns {hosts.require_pid(host.name)}",
            f"link set {port} master br{nic} up",
        )
        # A veth never fills in an offloaded checksum, and Open vSwitch in user space would pass
        # the frame on as it is. Without the offload, the kernel also segments as a wire would.
        steps.output(*hosts.network_command(layout.SWITCH, "ethtool", "-K", port, "tx", "off"))
    _ip(host.name, *settings(host, options))


def add_taps(host: layout.Host, options: layout.Options) -> None:
    """The switch's ports for a virtual machine."""
    for nic in options.nics:
        port = host.switch_port(nic)
        _ip(layout.SWITCH, f"tuntap add {port} mode tap", f"link set {port} master br{nic} up")


def disconnect(host: layout.Host, options: layout.Options) -> None:
    """The kernel frees a dead namespace's links late, and never while a socket in it is open."""
    for nic in options.nics:
        with suppress(steps.Failure):  # it was quicker
            _ip(layout.SWITCH, f"link delete {host.switch_port(nic)}")
