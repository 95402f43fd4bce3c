"""A pod beside a guest on a tenant's network, which `./dev up --with openstack` leaves running."""

import string

from lab import paths, steps
from lab.cluster import demo, hosts, kube, layout
from lab.openstack import tenants

NAME = demo.NAMESPACE
GUEST_ADDRESS = "192.168.77.10"
_GUEST = "lab-guest"


def _start_guest(node: str, port: kube.Object) -> None:
    """In the place of any earlier one."""
    stop = f"""[ -e /run/netns/{_GUEST} ] || exit 0
        ip netns pids {_GUEST} | xargs --no-run-if-empty kill
        ovs-vsctl --if-exists del-port tap-{_GUEST}
        ip link delete tap-{_GUEST}; ip netns delete {_GUEST}"""
    steps.output(*hosts.command(node, "sh", "-ec", stop))
    tap = tenants.make_guest(node, _GUEST, port["mac_address"])
    tenants.plug_guest(node, tap, tenants.GUEST_BRIDGE, port["id"])
    start = f"""ip -n {_GUEST} address add {GUEST_ADDRESS}/24 dev eth0
        mkdir -p /run/{_GUEST}; echo {_GUEST} >/run/{_GUEST}/index.html
        ip netns exec {_GUEST} busybox httpd -h /run/{_GUEST}"""
    steps.output(*hosts.command(node, "sh", "-ec", start))


def _ensure_port(tenant: tenants.Tenant, node: str) -> kube.Object:
    group = tenant.find("security_group", _GUEST) or tenant.create("security_group", name=_GUEST)
    if not any(rule["protocol"] == "tcp" for rule in group["security_group_rules"]):
        tenant.allow(group, "tcp", 80)
    if port := tenant.find("port", _GUEST):
        return port
    kube.kubectl("--namespace", NAME, "delete", "--ignore-not-found", "pod", "beside")
    network = tenant.find("network", NAME) or tenant.network(NAME, "192.168.77.0/24")
    fields = {"security_groups": [group["id"]], "fixed_ips": [{"ip_address": GUEST_ADDRESS}]}
    return tenant.guest_port(_GUEST, network, node, **fields)


def run(options: layout.Options) -> list[str]:
    """Returns a line that is made of what was observed."""
    here, there = options.workers[0].name, options.workers[:2][-1].name
    tenant = tenants.Tenant(options, NAME)
    _start_guest(there, _ensure_port(tenant, there))
    tenant.give_credentials(NAME, "cloud")
    text = (paths.CHECKOUT / "lab/openstack/manifests/demo.yaml").read_text()
    kube.apply(string.Template(text).substitute(node=here))

    fetch = ("exec", "beside", "--", "timeout", "3", "wget", "-qO-", f"http://{GUEST_ADDRESS}")
    try:
        answer = steps.wait_for("the guest", lambda: kube.kubectl("-n", NAME, *fetch).strip())
    except steps.Failure:
        steps.note(kube.kubectl("--namespace", NAME, "get", "events"))
        raise
    if answer != _GUEST or not (port := tenant.find("port", f"{NAME}/beside/net1")):
        raise steps.Failure(f"{answer} has answered, or Neutron has no port for the pod")
    return [
        f"Pod to guest    {port['fixed_ips'][0]['ip_address']} on {port['binding:host_id']} "
        "reached "
        f"{answer} at {GUEST_ADDRESS} on {there}, on Neutron's network {NAME}"
    ]
