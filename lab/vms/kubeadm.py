"""A lab whose nodes are virtual machines, which join a kubeadm control plane as a user's would."""

import json
import re
import string
from functools import partial

from lab import apt, cache, images, paths, steps, tools
from lab.cluster import hosts, kube, layout, lifecycle, state, wiring
from lab.images import oci, rootfs
from lab.vms import disks, machines, uplinks

_RECIPE = "virtual machines"
IMAGE = paths.STATE / "image.json"  # the chart's value `image`


def is_up() -> bool:
    lab = state.load()
    return lab is not None and lab.recipe == _RECIPE


def _wait_for_control_plane(options: layout.Options) -> None:
    on_host = partial(hosts.command, layout.CONTROL_PLANE)
    steps.note(f"its logs are in {hosts.logs(layout.CONTROL_PLANE)}")
    steps.wait_for("kubeadm init", lambda: steps.output(*on_host("ls", "/run/kubeadm-done")), 300)
    manifest = string.Template((paths.MANIFESTS / "cluster.yaml").read_text())
    kube.apply(manifest.substitute(dns_address=json.dumps(options.dns_address)))


def _join_settings(worker: layout.Host, options: layout.Options) -> str:
    """The printed join command as a file, since only a file can give a node both its addresses."""
    create = ("kubeadm", "token", "create", "--print-join-command")
    printed = steps.output(*hosts.command(layout.CONTROL_PLANE, *create))
    [(endpoint, token, digest)] = re.findall(r"join (\S+) --token (\S+) \S+ (sha256:\w+)", printed)
    addresses = ",".join(worker.address(family) for family in options.families)
    discovery = {"apiServerEndpoint": endpoint, "token": token, "caCertHashes": [digest]}
    return json.dumps(
        {
            "apiVersion": "kubeadm.k8s.io/v1beta4",
            "kind": "JoinConfiguration",
            "discovery": {"bootstrapToken": discovery},
            "nodeRegistration": {"kubeletExtraArgs": [{"name": "node-ip", "value": addresses}]},
        }
    )


def _join(worker: layout.Host, options: layout.Options) -> None:
    machine = machines.Machine(worker)
    try:
        steps.note(f"{worker.name} has booted")
        uplinks.configure(machine, options, "nic")
        machine.run("networkctl", "reload")
        uplinks.wait_until_online(machine, options)
        machine.run("systemctl", "start", "containerd")  # returns once it serves
        machine.write("/root", {"join.json": _join_settings(worker, options)})
        steps.note(machine.run("kubeadm", "join", "--config=/root/join.json"))
    except steps.Failure:
        machine.save_logs()
        raise
    finally:
        machine.close()


def _prepare() -> oci.Image:
    apt.install("virtual machines", (*rootfs.PACKAGES, *wiring.PACKAGES, *machines.PACKAGES))
    product = steps.Background(images.ovenbird)
    steps.parallel(rootfs.host, partial(tools.need, *tools.FOR_LAB))
    steps.parallel(disks.system, product.result)
    return product.result()


def up(options: layout.Options) -> None:
    """Replaces the lab. The nodes hold Ovenbird's image, and have no pod network yet."""
    steps.require_root("the lab")
    product, root = _prepare(), rootfs.host()
    lifecycle.down()
    with cache.lock("lab"):
        with steps.step("Start a control plane and pack the images"):
            lifecycle.boot_all_but_nodes(options, root, "kubeadm")
            store = disks.image_store([*images.for_cluster(root), product])
            IMAGE.write_text(json.dumps({"repository": product.repository, "tag": product.tag}))
            _wait_for_control_plane(options)
        with steps.step("Boot the machines and join them"):
            initramfs = disks.initramfs()
            for worker in options.workers:
                machines.power_on(worker, disks.system(), store, initramfs)
            steps.parallel(*(partial(_join, worker, options) for worker in options.workers))
        state.State(options, str(root), _RECIPE).save()
