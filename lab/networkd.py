"""A virtual machine's network, as files for systemd-networkd, and the switch's side of it."""

from lab import hosts, layout, machines, steps

VLAN = 100
# The interface that has the node's address and its default route, by the kind of uplink.
UPLINKS = {"nic": "eth0", "bond": "bond0", "vlan": f"eth0.{VLAN}"}

_FOLDER = "/etc/systemd/network"
_TRUNK = """mkdir -p /run/openvswitch /etc/openvswitch /var/lib/openvswitch
ovsdb-tool create
ovsdb-server --remote=punix:/run/openvswitch/db.sock --detach --log-file=/var/log/ovsdb.log
ovs-vswitchd --detach --log-file=/var/log/ovs-vswitchd.log
ip link add access up type veth peer name untagged
ip link set untagged master br0 up
ethtool -K untagged tx off
ip link set "$0" nomaster
ovs-vsctl add-br vlans -- set Bridge vlans datapath_type=netdev \\
  -- add-port vlans access tag="$1" -- add-port vlans "$0" trunks="$1"
"""


def _addressed(name: str, host: layout.Host, options: layout.Options, nic: int) -> str:
    """As on the lab's other hosts: the second NIC's default route is for egress IPs alone."""
    text = f"[Match]\nName={name}\n\n[Network]\nIPv6AcceptRA=no\n"
    for family in options.families:
        text += f"\n[Address]\nAddress={host.address(family, nic)}/{family.nic_length}\n"
        text += f"\n[Route]\nGateway={layout.GATEWAY.address(family, nic)}\n"
        text += "Table=20\n" if nic else ""
    return text


def _below(names: str, setting: str) -> str:
    return f"[Match]\nName={names}\n\n[Network]\nLinkLocalAddressing=no\n{setting}\n"


def _files(host: layout.Host, options: layout.Options, kind: str) -> dict[str, str]:
    name = UPLINKS[kind]
    files = {
        "uplink.network": _addressed(name, host, options, 0),
        "second.network": _addressed("eth1", host, options, 1),
    }
    device = f"[NetDev]\nName={name}\nKind={kind}\nMACAddress={machines.mac_address(host, 0)}\n\n"
    if kind == "bond":
        files["uplink.netdev"] = device + "[Bond]\nMode=active-backup\nMIIMonitorSec=100ms\n"
        files["below.network"] = _below("eth0 eth2", f"Bond={name}")
    elif kind == "vlan":
        files["uplink.netdev"] = device + f"[VLAN]\nId={VLAN}\n"
        files["below.network"] = _below("eth0", f"VLAN={name}")
        # The trunk is in user space, where nothing fills in an offloaded checksum.
        files["00-below.link"] = (
            "[Match]\nOriginalName=eth0\n\n[Link]\nTransmitChecksumOffload=no\n"
        )
    return files


def configure(machine: machines.Machine, options: layout.Options, kind: str) -> None:
    """It holds from the next boot, or from `networkctl reload` where there was nothing before."""
    machine.write(_FOLDER, _files(machine.host, options, kind))


def wait_until_online(machine: machines.Machine, kind: str) -> None:
    links = (f"--interface={name}:routable" for name in (UPLINKS[kind], "eth1"))
    machine.run("/usr/lib/systemd/systemd-networkd-wait-online", "--timeout=300", *links)


def make_trunk(host: layout.Host) -> None:
    """From now on the switch carries the first network to the host's eth0 tagged, and only so.

    Open vSwitch does that in user space, so the kernel under the lab needs no VLANs.
    """
    steps.output(*hosts.command(layout.SWITCH, "sh", "-ec", _TRUNK, host.switch_port(), str(VLAN)))
