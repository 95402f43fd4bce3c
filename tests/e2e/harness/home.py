"""A second API server with the operators, for which the lab is a target cluster.

It has no controllers and no nodes, and listens on the loopback of the lab's control plane.
"""

import json
import subprocess
from contextlib import ExitStack
from pathlib import Path

from harness import manual
from lab import paths, steps, tools
from lab.cluster import kube
from lab.images import rootfs

_ADDRESS = "127.0.0.2"


class Home(ExitStack):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self.preamble = f"export KUBECONFIG={folder / 'both.conf'}\n"

    def _start(self, name: str, *command: steps.Word) -> None:
        etcd = rootfs.wrappers(rootfs.host(), ["etcd"])
        environment = kube.environment()
        environment["PATH"] = f"{etcd}:{tools.BIN}:{environment['PATH']}"
        log = self.enter_context((self._folder / f"{name}.log").open("w"))
        bound = kube.command("/usr/bin/setpriv", "--pdeathsig=KILL", *command)
        process = self.enter_context(
            subprocess.Popen(bound, env=environment, stdout=log, stderr=log)
        )
        self.callback(process.kill)

    def _kubeconfig(self, name: str, token: str) -> Path:
        """Its current context is home, and the lab is `edge`."""
        config = json.loads(kube.kubectl("config", "view", "--raw", "--output=json"))
        config["contexts"][0]["name"] = "edge"
        cluster = {
            "server": f"https://{_ADDRESS}:16443",
            "certificate-authority": str(self._folder / "ca.crt"),
        }
        config["clusters"].append({"name": "home", "cluster": cluster})
        config["users"].append({"name": "home", "user": {"token": token}})
        context = {"cluster": "home", "user": "home", "namespace": "ovenbird"}
        config["contexts"].append({"name": "home", "context": context})
        file = self._folder / f"{name}.conf"
        file.touch(0o600)
        file.write_text(json.dumps(config | {"current-context": "home"}))
        return file

    def kubectl(self, *arguments: str, stdin: str = "") -> str:
        return kube.kubectl(f"--kubeconfig={self._folder / 'both.conf'}", *arguments, stdin=stdin)

    def start(self) -> "Home":
        script = paths.CHECKOUT / "tests/support/control-plane"
        steps.output(script, "prepare", self._folder, _ADDRESS)
        for part in ("etcd", "apiserver"):
            self._start(part, script, part, self._folder, _ADDRESS)
        self._kubeconfig("both", "admin-token")
        steps.wait_for("home's API server", lambda: self.kubectl("get", "--raw=/readyz"))
        manual.paste(
            f"{self.preamble}helm install ovenbird charts/ovenbird --create-namespace"
            f" --values {paths.STATE}/values.json --set podNetwork.enabled=false"
        )
        for deployment in json.loads(self.kubectl("get", "deployments", "--output=json"))["items"]:
            name, pod = deployment["metadata"]["name"], deployment["spec"]["template"]["spec"]
            credentials = self._kubeconfig(name, self.kubectl("create", "token", name).strip())
            [container] = pod["containers"]
            own = (
                f"--kubeconfig={credentials}",
                "--metrics-bind-address=",
                "--webhook-bind-address=",
            )
            self._start(
                name, paths.BUILD / "bin/ovenbird", container["name"], *container["args"], *own
            )
        return self
