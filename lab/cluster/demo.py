"""The first few connections, which `./dev up` makes and shows."""

import string
from contextlib import closing
from pathlib import Path

from lab import paths, steps
from lab.cluster import capture, hosts, kube, layout, netns, probe

NAMESPACE = "lab-demo"
_PORT = 18080


def _expect(what: str, seen: object, wanted: object) -> None:
    if seen != wanted:
        raise steps.Failure(f"{what} is {seen}, not {wanted}")


def _ask(client: Path, server: Path, address: str) -> probe.Answer:
    def ask() -> probe.Answer:
        with closing(probe.Connection(client, address, _PORT, timeout=2)) as connection:
            return connection.ask()

    with closing(probe.Server(server, "demo", [_PORT])):
        return steps.wait_for(f"an answer from {address}", ask, 60)


def _pod(api: kube.Api, name: str) -> tuple[Path, dict[int, str]]:
    """The pod's network namespace, and its address in each IP version."""

    def running() -> tuple[Path, dict[int, str]] | None:
        pod = api.get(f"/api/v1/namespaces/{NAMESPACE}/pods/{name}")
        if not kube.is_ready(pod):
            return None
        node, ips = pod["spec"]["nodeName"], [entry["ip"] for entry in pod["status"]["podIPs"]]
        namespace = netns.of_pod(node, pod["metadata"]["uid"])
        # After a power cut, the status is the old sandbox's for a moment.
        held = steps.output("nsenter", f"--net={namespace}", "ip", "-brief", "address")
        if not all(f" {ip}/" in held for ip in ips):
            return None
        return namespace, {6 if ":" in ip else 4: ip for ip in ips}

    try:
        return steps.wait_for(f"the pod {NAMESPACE}/{name}", running)
    except steps.Failure:
        steps.note(kube.kubectl("--namespace", NAMESPACE, "get", "events"))
        raise


def create(options: layout.Options) -> None:
    manifest = string.Template((paths.MANIFESTS / "demo.yaml").read_text())
    nodes = {"client_node": options.workers[0].name, "server_node": options.workers[:2][-1].name}
    kube.apply(manifest.substitute(nodes))


def run(options: layout.Options) -> list[str]:
    """Returns a line for each connection, made of what was observed."""
    api, here, there = kube.Api(options), options.workers[0], options.workers[:2][-1]
    create(options)
    (client, client_ips), (server, server_ips) = _pod(api, "client"), _pod(api, "server")
    way = capture.GENEVE if options.cni == "ovenbird" else capture.BARE
    between_pods, to_outside = [], []

    for family in options.families:
        with closing(capture.Capture(hosts.network(layout.SWITCH), here.switch_port())) as uplink:
            answer = _ask(client, server, server_ips[family.version])
            seen = uplink.wrappings(answer.token)
        _expect("the source that the server saw", answer.source, client_ips[family.version])
        _expect("the way over the underlay", seen, {way} if here != there else set())
        how = "over GENEVE" if capture.GENEVE in seen else "unwrapped" if seen else "on one node"
        between_pods.append(
            f"Pod to pod      {answer.source} on {here.name} reached "
            f"{server_ips[family.version]} on {there.name}, {how}"
        )

        answer = _ask(client, hosts.network(layout.EXTERNAL), family.outside)
        _expect("the source that the outside saw", answer.source, here.address(family))
        to_outside.append(
            f"Pod to outside  {family.outside} saw {answer.source}, the address of {here.name}"
        )

    url = f"http://server.{NAMESPACE}.svc.cluster.local"
    fetch = ("--namespace", NAMESPACE, "exec", "client", "--", "timeout", "3", "wget", "-qO-", url)
    name = steps.wait_for(url, lambda: kube.kubectl(*fetch).strip())
    _expect("the pod behind the Service", name, "server")
    return [*between_pods, f"Pod to Service  {url} was answered by the pod {name}", *to_outside]
