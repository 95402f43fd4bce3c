"""The lab's Neutron, as its users and its administrator see it."""

import http.server
import itertools
import json
import shlex
import socket
import subprocess
import threading
import uuid
from collections.abc import Container, Iterator
from contextlib import ExitStack, contextmanager
from email.message import Message

from harness.central import CORE, kubectl, until
from harness.cluster import Cluster
from harness.guests import Chassis, Guest
from harness.places import OTHER_PORT, PORT, Host
from lab import openstack
from lab.cluster import kube, netns
from lab.openstack import keystone

NOVA_PORT = 8775
INSTANCE = str(uuid.UUID(int=7))


def client(*commands: str) -> list[kube.Object]:
    """Runs the real client once, since it is slow to start, and returns what it shows as JSON."""
    done = subprocess.run(
        openstack.client_command(),
        input="\n".join(commands) + "\n",
        env=kube.environment(),
        capture_output=True,
        text=True,
        timeout=300,
    )
    # Its shell ends with status 1, whatever has happened.
    assert done.stderr == "command terminated with exit code 1\n", done.stderr
    text, shown, decoder = done.stdout, [], json.JSONDecoder()
    while (start := text.find("{")) >= 0:
        found, end = decoder.raw_decode(text, start)
        shown.append(found)
        text = text[end:]
    wanted = sum("-f=json" in shlex.split(command) for command in commands)
    assert len(shown) == wanted, f"the client showed {shown}"
    return shown


class Cloud:
    def __init__(self, cluster: Cluster) -> None:
        self.api, self.path = cluster.api, openstack.NEUTRON
        for path in (self.path, openstack.AGENT):
            openstack.wait_until_ready(self.api, path)
        self.session = until("Keystone", lambda: keystone.Session(cluster.options))

    def get(self) -> kube.Object:
        return self.api.get(self.path)

    def request(self, method: str, path: str, **body: object) -> kube.Object:
        return self.session.request("neutron", 9696, method, f"/v2.0/{path}", body)

    def pods(self, component: str = "") -> list[kube.Object]:
        label = f"component%3D{component}" if component else "name%3Dneutron"
        return self.api.items(f"{CORE}/pods?labelSelector=app.kubernetes.io/{label}")

    def empty(self, but: Container[str] = ()) -> None:
        """Deletes what has a name, except for those names."""
        aliases = {each["alias"] for each in self.request("GET", "extensions")["extensions"]}

        def paths(collection: str) -> list[str]:
            found = next(iter(self.request("GET", collection).values()))
            kept = [
                each
                for each in found
                if each.get("name") in ("", "default") or each.get("name") in but
            ]
            return [f"{collection}/{each['id']}" for each in found if each not in kept]

        for path in paths("floatingips") + (paths("trunks") if "trunk" in aliases else []):
            self.request("DELETE", path)
        for router in paths("routers"):
            interfaces = f"device_id={router.split('/')[1]}&device_owner=network:router_interface"
            for port in self.request("GET", f"ports?{interfaces}")["ports"]:
                self.request("PUT", f"{router}/remove_router_interface", port_id=port["id"])
        for kind in (
            "routers",
            "ports",
            "networks",
            "security-groups",
            *["qos/policies"] * ("qos" in aliases),
        ):
            for path in paths(kind):
                self.request("DELETE", path)


@contextmanager
def routed_guests(cluster: Cluster, node1: Host, node2: Host) -> Iterator[tuple[Guest, Guest]]:
    """One on each chassis, in two networks with a router between them."""
    nodes = {"red": node1, "blue": node2}
    commands = ["router create middle", "security group create probes"]
    for protocol, port in itertools.product(("tcp", "udp"), (PORT, OTHER_PORT)):
        commands += [f"security group rule create --protocol={protocol} --dst-port={port} probes"]
    for number, (name, node) in enumerate(nodes.items()):
        commands += [
            f"network create --mtu=1400 {name}",
            f"subnet create --network={name} --subnet-range=192.168.{number}.0/24 {name}",
            f"router add subnet middle {name}",
            f"port create -f=json --network={name} --security-group=probes --host={node.name}"
            f" --device={INSTANCE} --device-owner=compute:lab {name}",
        ]
    bridge, made = Chassis(cluster).bridge, {}
    with ExitStack() as stack:
        for (name, node), port in zip(nodes.items(), client(*commands), strict=True):
            guest = stack.enter_context(Guest(name, node, bridge, port["mac_address"], port["id"]))
            assert guest.ask_dhcp() == port["fixed_ips"][0]["ip_address"]
            guest.port, made[name] = port, guest
        yield made["red"], made["blue"]


def sql(statement: str) -> str:
    words = ("mariadb", "-S", "/tmp/sock", "-uroot", "--default-character-set=utf8mb4", "-N")
    return kubectl("exec", "--stdin", "mariadb-0", "--", *words, stdin=statement).strip()


def listener(host: Host, address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    sock = netns.open_socket(host.namespace, family, socket.SOCK_STREAM)
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    sock.bind((address, port))
    sock.listen()
    return sock


@contextmanager
def stand_in_nova(host: Host, address: str) -> Iterator[list[Message]]:
    """Answers every request with its path, and yields the headers of those that came."""
    seen: list[Message] = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            seen.append(self.headers)
            self.send_response(200)
            self.send_header("Content-Type", "text/plain")
            self.send_header("Content-Length", str(len(self.path)))
            self.end_headers()
            self.wfile.write(self.path.encode())

    with http.server.HTTPServer((address, NOVA_PORT), Handler, bind_and_activate=False) as server:
        server.socket.close()
        server.socket = listener(host, address, NOVA_PORT)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield seen
        finally:
            server.shutdown()
