"""The life of the lab: up, down, and power cuts."""

import json
import string
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from lab import apt, build, cache, images, openstack, paths, release, steps, tools
from lab.cluster import cgroups, chart, config, demo, hosts, kube, layout, reference, state, wiring
from lab.images import oci, rootfs
from lab.openstack import demo as guest_demo

_BOOT_ID = "/proc/sys/kernel/random/boot_id"


def _boot_worker(worker: layout.Host, options: layout.Options, root: Path) -> None:
    def connect() -> None:
        wiring.connect(worker, options)
        if options.cni == "reference":
            reference.configure(worker, options)

    _cut_power(worker, options)  # in case it died by itself
    hosts.boot(worker.name, root, "worker", connect)


def _cut_power(worker: layout.Host, options: layout.Options) -> None:
    wiring.disconnect(worker, options)  # first, so that the dying sockets tell their peers nothing
    hosts.kill(worker.name)
    cgroups.remove(worker.name)


def _load(wanted: Sequence[oci.Image], options: layout.Options) -> None:
    def load_into(worker: layout.Host) -> None:
        for image in wanted:
            images.load(image, worker.name)

    steps.parallel(*(partial(load_into, worker) for worker in options.workers))


def boot_all_but_nodes(options: layout.Options, root: Path, api_role: str) -> None:
    paths.STATE.mkdir(mode=0o700, parents=True)
    config.write(options)
    hosts.boot(layout.SWITCH, root, "idle", partial(wiring.make_switch, options))
    gateway_role = "dhcp" if options.managed_hosts else "idle"
    for host, role in ((layout.API_HOST, api_role), (layout.GATEWAY, gateway_role)):
        hosts.boot(host.name, root, role, partial(wiring.connect, host, options))


def _create(options: layout.Options, root: Path) -> None:
    with steps.step("Boot the hosts"):
        boot_all_but_nodes(options, root, "control-plane")
        for worker in options.workers:
            _boot_worker(worker, options, root)
    with steps.step("Start Kubernetes"):
        steps.note(f"each host's logs are in {hosts.logs('HOST')}")
        _load(images.for_cluster(rootfs.host()), options)
        api = kube.Api(options)
        steps.wait_for("the API server", lambda: api.request("GET", "/readyz"))
        steps.wait_for("the kubelets", lambda: len(api.items("/api/v1/nodes")) == options.nodes)
        steps.wait_for(
            "the controller manager",
            lambda: api.get("/api/v1/namespaces/default/serviceaccounts/default"),
        )
        # What kubeadm knows of the cluster is where the chart finds the pod ranges.
        upload = ("init", "phase", "upload-config", "kubeadm", "--config", config.KUBEADM)
        steps.run(*kube.command("kubeadm", *upload, "--kubeconfig", paths.KUBECONFIG))
        manifest = string.Template((paths.MANIFESTS / "cluster.yaml").read_text())
        kube.apply(manifest.substitute(dns_address=json.dumps(options.dns_address)))


def _ensure_cluster(options: layout.Options) -> None:
    steps.parallel(rootfs.host, lambda: tools.need(*tools.FOR_LAB))
    root = rootfs.managed_host() if options.managed_hosts else rootfs.host()
    inputs = (paths.HOST_SCRIPTS, paths.MANIFESTS, rootfs.NEUTRON_RECIPE)
    recipe = cache.key(str(root), tools.BIN.name, *inputs)
    lab = state.load()
    # A cluster that has been upgraded cannot go back to the release.
    if lab is None or options.release or (lab.options, lab.recipe) != (options, recipe):
        _destroy()
        _create(options, root)
        state.State(options, str(root), recipe).save()
    for worker in options.workers:
        _start(worker)


def _route_api_server_to_pods(options: layout.Options) -> None:
    """For the operators' webhooks, and for the proxy through which they reach a target's pods."""
    family = options.families[0]
    for worker in options.workers:
        subnet = reference.subnet(worker, family)
        if options.cni == "ovenbird":
            node = kube.Api(options).get(f"/api/v1/nodes/{worker.name}")
            subnets = node["metadata"]["annotations"]["k8s.ovn.org/node-subnets"]
            subnet = json.loads(subnets)["default"][0]
        route = ("ip", "route", "replace", subnet, "via", worker.address(family))
        steps.output(*hosts.network_command(layout.CONTROL_PLANE, *route))


def up(options: layout.Options) -> None:
    steps.require_root("the lab")
    started = time.monotonic()
    if options.cni == "reference":
        reference.check_machine()
    if options.managed_hosts and options.ip_family != "ipv4":
        raise steps.Failure("--with managed-hosts has DHCP for IPv4 alone")
    with cache.lock("lab"):
        apt.install("the lab", (*rootfs.PACKAGES, *wiring.PACKAGES))
        if not options.has_chart:
            _ensure_cluster(options)
        else:
            tree = release.tree() if options.release else build.SHIPPED
            product = steps.Background(partial(images.ovenbird, tree))
            more = steps.Background(images.for_openstack if options.openstack else list[oci.Image])
            steps.parallel(lambda: _ensure_cluster(options), product.result, more.result)
            with steps.step("Load the images"):
                _load([product.result(), *more.result()], options)
            chart.install(state.require(), product.result())
        with steps.step("Wait for the pod network"):
            wait_until_ready(options)
        if options.managed_hosts:
            demo.create(options)
            lines = ["The nodes' firewalls are still closed to pods: see ./dev ovenbird status"]
        else:
            with steps.step("Try a few connections"):
                lines = demo.run(options)
        if options.openstack:
            _route_api_server_to_pods(options)
            lines += openstack.install(options)
            if options.cni == "ovenbird" and not options.release:
                with steps.step("Put a pod beside a guest"):
                    lines += guest_demo.run(options)
    print("", *lines, "", sep="\n")
    print(f"The lab is up after {time.monotonic() - started:.0f} s ({options}).")
    print("Try ./dev kubectl get pods -A -o wide, and end it with ./dev down.", flush=True)


def wait_until_ready(options: layout.Options) -> None:
    api = kube.Api(options)
    if options.has_chart:
        chart.wait_until_ready(options)
    steps.wait_for("Ready nodes", lambda: all(map(kube.is_ready, api.items("/api/v1/nodes"))))


def _destroy() -> None:
    if paths.STATE.exists():
        with steps.step("Remove the lab"):
            steps.parallel(*(partial(hosts.kill, name) for name in hosts.names()))
            cgroups.remove()
            cache.remove(paths.STATE)


def down() -> None:
    steps.require_root("the lab")
    with cache.lock("lab"):
        _destroy()
    # A test run that was killed leaves these behind.
    for folder in () if paths.LAB_NAME else paths.NAMED_LABS.glob("*"):
        steps.output("env", f"OVENBIRD_LAB={folder.name}", paths.CHECKOUT / "dev", "down")


def _worker(name: str) -> layout.Host:
    workers = {worker.name: worker for worker in state.require().options.workers}
    if name not in workers:
        raise steps.Failure(f"the lab has no node {name}; it has {', '.join(workers)}")
    return workers[name]


def _start(worker: layout.Host) -> None:
    if hosts.pid(worker.name):
        return
    lab = state.require()
    api = kube.Api(lab.options)
    node = f"/api/v1/nodes/{worker.name}"
    with steps.step(f"Boot {worker.name}"):
        _boot_worker(worker, lab.options, Path(lab.root))
        expected = steps.output(*hosts.command(worker.name, "cat", _BOOT_ID)).strip()
        # The Node may still be Ready from before the cut, so only the boot id shows it is back.
        steps.wait_for(
            f"the kubelet of {worker.name}",
            lambda: str(api.get(node)["status"]["nodeInfo"]["bootID"]) == expected,
        )


def stop_node(name: str) -> None:
    worker = _worker(name)
    with cache.lock("lab"), steps.step(f"Cut the power of {name}"):
        _cut_power(worker, state.require().options)


def start_node(name: str) -> None:
    worker = _worker(name)
    with cache.lock("lab"):
        _start(worker)
