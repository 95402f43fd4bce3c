"""A client behind a router that has a small MTU towards it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from harness.places import Outside, Place, Target
from lab.cluster import hosts, probe

MTU = 1300
_NETWORKS = {4: ("198.18.0.", 24, ""), 6: ("2001:db8:9::", 64, "nodad")}


class DistantClient(Place):
    name = "distant"

    def download(self, target: Target, size: int, timeout: float) -> probe.Answer:
        with closing(self.connect(target, timeout)) as connection:
            return connection.ask(size)


@contextmanager
def distant_client(router: Outside) -> Iterator[DistantClient]:
    """Its own link is an ordinary one, so the segment size that it names tells nothing."""
    client = DistantClient()
    client.namespace = Path(f"/proc/{hosts.require_pid(router.name)}/root/run/netns/{client.name}")
    settings = ("net.ipv4.ip_forward", "net.ipv6.conf.all.forwarding")
    before = router.run("sysctl", *settings).replace(" ", "").split()
    script = """ip netns add distant; ip link add narrow up type veth peer name eth0 netns distant
        ip -n distant link set eth0 up
        ethtool -K narrow tx off; ip netns exec distant ethtool -K eth0 tx off"""
    for family in router.families:
        prefix, length, flags = _NETWORKS[family.version]
        script += f"""
            ip address add {prefix}1/{length} dev narrow {flags}
            ip route add {prefix}2 dev narrow mtu lock {MTU}
            ip -n distant address add {prefix}2/{length} dev eth0 {flags}
            ip -n distant route add default via {prefix}1"""
    router.run("sh", "-ec", script)
    try:
        router.run("sysctl", *(f"{setting}=1" for setting in settings))
        yield client
    finally:
        router.run("sysctl", *before)
        router.run("sh", "-ec", "ip link delete narrow; ip netns delete distant")
