"""A cluster without kubelets and controllers, in the lab's place.

Its Nodes and Pods are only objects, and the product runs from its installed files.
"""

import subprocess
from collections.abc import Sequence
from contextlib import ExitStack

from lab import apt, build, images, paths, steps, tools
from lab.cluster import hosts, kube, layout, lifecycle, wiring
from lab.images import rootfs


class Cluster(ExitStack):
    def __init__(self, options: layout.Options, pod_ranges: Sequence[str] = ()) -> None:
        super().__init__()
        self.options, self._tree = options, paths.STATE / "product"
        pods = pod_ranges or [f"{family.pods}/{family.node_length}" for family in options.families]
        # For the agents and the cluster manager. With no probes, a Node that is Ready is alive.
        self.flags = [
            f"--cluster-subnets={','.join(pods)}",
            "--egressip-reachability-total-timeout=0",
        ]

    def start(self, datapath: str, *more_programs: str, tree: build.Tree = build.SHIPPED) -> None:
        steps.require_root("the lab")
        apt.install("the lab", (*rootfs.PACKAGES, *wiring.PACKAGES))
        steps.parallel(
            lambda: build.build(*build.PROGRAMS, *more_programs),
            lambda: build.build(*tree.programs, tree=tree),
            lambda: tools.need(*tools.FOR_LAB),
            *(rootfs.host, rootfs.image_base),
        )
        lifecycle.down()
        self.callback(lifecycle.down)
        with steps.step("Start an API server"):
            lifecycle.boot_all_but_nodes(self.options, rootfs.host(), "api")
            (paths.CONFIG / "datapath").write_text(datapath)
            more = (paths.BUILD / "bin" / name for name in more_programs)
            images.install(self._tree, *more, built=tree.folder)
            self.api = kube.Api(self.options)
            steps.wait_for("the API server", lambda: self.api.request("GET", "/readyz"))
            files = ["egress*-crd", "*network*-crd", "ipamclaim-crd", "secondary-networks"]
            files += ["inquiries", "flows"]
            kinds = [f"--show-only=templates/{name}.yaml" for name in files]
            kube.apply(kube.helm("template", paths.CHART, "--set=apiServer=https://unused", *kinds))
            kubeconfig = f"--kubeconfig={paths.KUBECONFIG}"
            self.run_beside(layout.CONTROL_PLANE, "cluster-manager", kubeconfig, *self.flags)

    @property
    def layers(self) -> list[str]:
        """Of a node's root, from the top: the product, a host's tools, and the image's base."""
        return [str(self._tree), str(rootfs.host()), str(rootfs.image_base())]

    def agent_command(self, node_name: str, *flags: str) -> list[str]:
        where = ("--kubeconfig=/lab/super-admin.conf", f"--node-name={node_name}")
        datapath = f"--datapath={(paths.CONFIG / 'datapath').read_text()}"
        return ["ovenbird", "node", *where, *self.flags, datapath, *flags]

    def spawn(self, name: str, *command: steps.Word) -> subprocess.Popen[bytes]:
        """A program that ends with the cluster, or with this process."""
        with (paths.LOGS / f"{name}.log").open("w") as log:
            process = subprocess.Popen(
                ["setpriv", "--pdeathsig=KILL", *command],
                env=kube.environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def run_beside(self, host: str, *words: str) -> None:
        """This machine's build of ovenbird, on a host's network."""
        self.spawn(words[0], *hosts.network_command(host, paths.BUILD / "bin/ovenbird", *words))

    def add_namespace(self, name: str, labels: dict[str, str]) -> None:
        self.api.create("/api/v1/namespaces", {"metadata": {"name": name, "labels": labels}})
        accounts = f"/api/v1/namespaces/{name}/serviceaccounts"
        self.api.create(accounts, {"metadata": {"name": "default"}})


def node_object(name: str, addresses: Sequence[str]) -> kube.Object:
    listed = [{"type": "InternalIP", "address": address} for address in addresses]
    status = {"addresses": listed, "conditions": [{"type": "Ready", "status": "True"}]}
    labels = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux"}
    return {"metadata": {"name": name, "labels": labels}, "status": status}
