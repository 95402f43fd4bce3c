"""Faults in the underlay and the API server."""

from contextlib import contextmanager

from lab import steps
from lab.cluster import hosts, layout


@contextmanager
def api_out_of_reach(node, family):
    """The API server's host resets the node's connections."""
    table = f"table inet away{node.number}"

    def nft(script):
        steps.output(*hosts.command(layout.CONTROL_PLANE, "nft", script))

    source = f"{'ip6' if family.version == 6 else 'ip'} saddr {node.address(family)}"
    rule = f"type filter hook input priority 0; {source} tcp dport 6443 reject with tcp reset"
    nft(f"{table} {{ chain input {{ {rule}; }}; }}")
    try:
        yield
    finally:
        nft(f"delete {table}")


def restart_api_server(api):
    """The next one has no history, so it answers a watch that resumes with 410."""

    def run(*command):
        return steps.output(*hosts.command(layout.CONTROL_PLANE, *command)).strip()

    def pid():
        return run("ps", "-C", "kube-apiserver", "-o", "pid=")

    old = pid()
    run("kill", "-KILL", old)
    steps.wait_for("a new API server", lambda: pid() != old and api.request("GET", "/readyz"))


def _on_switch(*command):
    steps.output(*hosts.command(layout.SWITCH, *command))


@contextmanager
def without_tunnels(node, larger_than=0):
    """The switch drops the GENEVE packets that the node sends."""
    hook = f"type filter hook ingress device {node.switch_port()} priority 0"
    rule = f"udp dport 6081 meta length > {larger_than} drop"
    _on_switch("nft", f"table netdev geneve_off {{ chain from_node {{ {hook}; {rule}; }}; }}")
    try:
        yield
    finally:
        _on_switch("nft", "delete table netdev geneve_off")


@contextmanager
def cut_off(node, others):
    """The switch drops what passes between the node and those hosts, and nothing else."""

    def chain(sender, receivers):
        ports = ", ".join(sender.switch_port(nic) for nic in (0, 1))
        macs = ", ".join(f"02:00:00:00:0{n}:{to.number:02x}" for to in receivers for n in (0, 1))
        hook = f"type filter hook ingress devices = {{ {ports} }} priority 0"
        return f"chain from{sender.number} {{ {hook}; ether daddr {{ {macs} }} drop; }};"

    chains = [chain(node, others), *(chain(other, [node]) for other in others)]
    _on_switch("nft", f"table netdev cut {{ {' '.join(chains)} }}")
    try:
        yield
    finally:
        _on_switch("nft", "delete table netdev cut")


@contextmanager
def deaf_to_probes(node):
    """Other hosts' probes of an egress IP's holder are lost, and nothing else."""
    rule = "type filter hook input priority 0; iifname != lo tcp dport 9107 drop"
    node.run("nft", f"table inet deaf {{ chain input {{ {rule}; }}; }}")
    try:
        yield
    finally:
        node.run("nft", "delete table inet deaf")
