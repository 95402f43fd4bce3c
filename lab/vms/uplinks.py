"""A virtual machine's network, as its network managers' files, and the switch's side of it."""

import json
from functools import partial

from lab import steps
from lab.cluster import hosts, layout
from lab.vms import machines

VLAN = 100
BRIDGE = "br-ex"
# The interface that has the node's address and its default route, by the kind of uplink. netplan
# makes a bridge of Open vSwitch, and NetworkManager one of Linux, since Debian's lacks the other.
INTERFACES = {
    "nic": "eth0",
    "bond": "bond0",
    "vlan": f"eth0.{VLAN}",
    "netplan": BRIDGE,
    "NetworkManager": BRIDGE,
}

_NETWORKD, _NETPLAN = "/etc/systemd/network", "/etc/netplan"
_PROFILES = "/etc/NetworkManager/system-connections"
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


def _networkd_files(host: layout.Host, options: layout.Options, kind: str) -> dict[str, str]:
    name = INTERFACES[kind]
    files = {"second.network": _addressed("eth1", host, options, 1)}
    if name != BRIDGE:
        files["uplink.network"] = _addressed(name, host, options, 0)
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


def _netplan_file(host: layout.Host, options: layout.Options) -> str:
    bridge = {
        "openvswitch": {},
        "interfaces": ["eth0"],
        "accept-ra": False,
        "addresses": [f"{host.address(family)}/{family.nic_length}" for family in options.families],
        "routes": [
            {"to": "default", "via": layout.GATEWAY.address(family)} for family in options.families
        ],
    }
    return json.dumps(
        {"network": {"version": 2, "ethernets": {"eth0": {}}, "bridges": {BRIDGE: bridge}}}
    )


def _profiles(host: layout.Host, options: layout.Options) -> dict[str, str]:
    bridge = f"[connection]\nid=bridge\ntype=bridge\ninterface-name={BRIDGE}\n"
    bridge += f"[bridge]\nstp=false\nmac-address={machines.mac_address(host, 0)}\n"
    for family in options.families:
        bridge += f"[ipv{family.version}]\nmethod=manual\n"
        bridge += f"address1={host.address(family)}/{family.nic_length}\n"
        bridge += f"gateway={layout.GATEWAY.address(family)}\n"
    nic = "[connection]\nid=nic\ntype=ethernet\ninterface-name=eth0\n"
    nic += f"port-type=bridge\ncontroller={BRIDGE}\n"
    return {"bridge.nmconnection": bridge, "nic.nmconnection": nic}


def configure(machine: machines.Machine, options: layout.Options, kind: str) -> None:
    """It holds from the next boot, or from `networkctl reload` where there was nothing before."""
    machine.run("find", _NETWORKD, _NETPLAN, _PROFILES, "-type", "f", "-delete")
    machine.write(_NETWORKD, _networkd_files(machine.host, options, kind))
    if kind == "netplan":
        machine.write(_NETPLAN, {"uplink.yaml": _netplan_file(machine.host, options)})
    elif kind == "NetworkManager":
        machine.write(_PROFILES, _profiles(machine.host, options))
    machine.run("chmod", "-R", "go=", _NETPLAN, _PROFILES)
    machine.run("systemctl", "enable" if kind == "NetworkManager" else "disable", "NetworkManager")


def wait_until_online(machine: machines.Machine, options: layout.Options) -> None:
    for family in options.families:
        for address in (family.outside, layout.GATEWAY.address(family, 1)):
            ping = partial(machine.run, "ping", "-c1", "-W2", address)
            steps.wait_for(f"{machine.name} to reach {address}", ping, 300)


def make_trunk(host: layout.Host) -> None:
    """From now on the switch carries the first network to the host's eth0 tagged, and only so.

    Open vSwitch does that in user space, so the kernel under the lab needs no VLANs.
    """
    steps.output(*hosts.command(layout.SWITCH, "sh", "-ec", _TRUNK, host.switch_port(), str(VLAN)))
