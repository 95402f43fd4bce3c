"""Faults in the underlay."""

from contextlib import contextmanager

from lab import hosts, layout, steps


@contextmanager
def api_out_of_reach(node, family):
    """The API server's host resets the node's connections."""

    def nft(script):
        steps.output(*hosts.command(layout.CONTROL_PLANE, "nft", script))

    source = f"{'ip6' if family.version == 6 else 'ip'} saddr {node.address(family)}"
    rule = f"type filter hook input priority 0; {source} tcp dport 6443 reject with tcp reset"
    nft(f"table inet away {{ chain input {{ {rule}; }}; }}")
    try:
        yield
    finally:
        nft("delete table inet away")


@contextmanager
def cut_off(node, others):
    """The switch drops what passes between the node and those hosts, and nothing else."""

    def nft(script):
        steps.output(*hosts.command(layout.SWITCH, "nft", script))

    def chain(sender, receivers):
        ports = ", ".join(sender.switch_port(nic) for nic in (0, 1))
        macs = ", ".join(f"02:00:00:00:0{n}:{to.number:02x}" for to in receivers for n in (0, 1))
        hook = f"type filter hook ingress devices = {{ {ports} }} priority 0"
        return f"chain from{sender.number} {{ {hook}; ether daddr {{ {macs} }} drop; }};"

    chains = [chain(node, others), *(chain(other, [node]) for other in others)]
    nft(f"table netdev cut {{ {' '.join(chains)} }}")
    try:
        yield
    finally:
        nft("delete table netdev cut")
