"""Writes the folder that every host sees as /lab: certificates, settings and boot scripts."""

import base64
import json
import re
import resource
import shlex
import shutil

from lab import paths, steps, tools
from lab.cluster import layout

ADMIN_IDENTITY = paths.CONFIG / "admin.pem"
KUBEADM = paths.CONFIG / "kubeadm.yaml"
CA = paths.CONFIG / "pki/ca.crt"


def _service_cidrs(options: layout.Options) -> str:
    return ",".join(family.services for family in options.families)


def _write_credentials(options: layout.Options) -> None:
    kubeadm, settings = tools.BIN / "kubeadm", KUBEADM
    documents = [
        {
            "kind": "InitConfiguration",
            "localAPIEndpoint": {"advertiseAddress": options.api_address},
            "nodeRegistration": {"name": layout.CONTROL_PLANE, "criSocket": "unix:///unused"},
        },
        {
            "kind": "ClusterConfiguration",
            # Given, or kubeadm would look the latest one up.
            "kubernetesVersion": steps.output(kubeadm, "version", "-o", "short").strip(),
            "controlPlaneEndpoint": layout.host_port(options.api_address, 6443),
            "certificatesDir": str(CA.parent),
            "encryptionAlgorithm": "ECDSA-P256",
            "networking": {
                "serviceSubnet": _service_cidrs(options),
                "podSubnet": ",".join(family.pods for family in options.families),
            },
        },
    ]
    version = {"apiVersion": "kubeadm.k8s.io/v1beta4"}
    settings.write_text("\n---\n".join(json.dumps(version | document) for document in documents))

    def run(*words: steps.Word) -> str:
        return steps.output("unshare", "--net", kubeadm, *words, "--config", settings)

    run("init", "phase", "certs", "all")
    users = {
        "super-admin": ("lab-admin", "--org", "system:masters"),
        "controller-manager": ("system:kube-controller-manager",),
        "scheduler": ("system:kube-scheduler",),
        "kube-proxy": ("system:kube-proxy",),
        **{w.name: (f"system:node:{w.name}", "--org", "system:nodes") for w in options.workers},
    }
    for name, identity in users.items():
        file = paths.CONFIG / f"{name}.conf"
        file.touch(0o600)
        file.write_text(run("kubeconfig", "user", "--client-name", *identity))
    parts = re.findall(r"client-(?:certificate|key)-data: (\S+)", paths.KUBECONFIG.read_text())
    ADMIN_IDENTITY.write_bytes(b"".join(map(base64.b64decode, parts)))


def _kubelet(options: layout.Options) -> dict[str, object]:
    return {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "authentication": {"x509": {"clientCAFile": "/lab/pki/ca.crt"}},
        "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
        "cgroupDriver": "cgroupfs",
        "clusterDNS": [options.dns_address],
        "clusterDomain": "cluster.local",
        # The defaults of these two need CAP_SYS_RESOURCE, which root in a sandbox may lack.
        "oomScoreAdj": 0,
        "maxOpenFiles": min(resource.getrlimit(resource.RLIMIT_NOFILE)[1], 1_000_000),
        # The tests kill containers over and over, and would wait minutes for each.
        "featureGates": {"KubeletCrashLoopBackOffMax": True},
        "crashLoopBackOff": {"maxContainerRestartPeriod": "3s"},
        # Swap and disk are the machine's business, and a collected image cannot be pulled again.
        "failSwapOn": False,
        "imageGCHighThresholdPercent": 100,
        "evictionHard": dict.fromkeys(
            ("nodefs.available", "imagefs.available", "nodefs.inodesFree"), "0%"
        ),
    }


def write(options: layout.Options) -> None:
    # Copies, so that editing the checkout cannot change a script under a running shell.
    shutil.copytree(paths.HOST_SCRIPTS, paths.CONFIG)
    _write_credentials(options)
    (paths.CONFIG / "kubelet.json").write_text(json.dumps(_kubelet(options)))
    for host in (layout.API_HOST, *options.workers):
        variables = {
            "API_SERVER": options.api_server,
            "ADDRESSES": ",".join(host.address(family) for family in options.families),
            "SERVICE_CIDRS": _service_cidrs(options),
            "POD_CIDRS": ",".join(family.pods for family in options.families),
            "CNI": options.cni,
            "MANAGED": str(host.number) if options.managed_hosts else "",
        }
        lines = (f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())
        (paths.CONFIG / f"{host.name}.env").write_text("".join(lines))
