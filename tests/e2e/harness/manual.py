"""The commands that the documentation shows, and a shell to paste them into."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import barrier
from harness.cluster import Cluster
from lab import images, paths, tools
from lab.cluster import kube

GUIDES = paths.CHECKOUT / "docs/guides"
_CLIENT = 'openstack() { kubectl -n openstack exec deployment/keystone -- openstack "$@"; }\n'
_BACKUP = r"nb-\d{8}T\d{6}Z\.backup"
_BLOCK = re.compile(r"(?:^<!-- lab: (.*?) -->\n)?^```sh\n((?s:.*?))^```", re.M)


@dataclass(frozen=True)
class Block:
    note: str  # from a comment `<!-- lab: NOTE -->` on the line above
    script: str


def blocks(page: Path) -> list[Block]:
    return [Block(*found) for found in _BLOCK.findall(page.read_text())]


def paste(script: str, folder: Path = paths.CHECKOUT) -> str:
    """Runs it as the cluster's administrator, and returns all that it printed."""
    environment = kube.environment()
    environment["PATH"] = f"{tools.BIN}:{environment['PATH']}"
    done = subprocess.run(
        kube.command("/bin/bash", "-euo", "pipefail", "-c", script),
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, f"{script}\nended with status {done.returncode}:\n{done.stdout}"
    return done.stdout


def follow(
    cluster: Cluster, guide: str, replacements: dict[str, str] | None = None, preamble: str = ""
) -> str:
    """Runs a guide's commands on the lab, and returns all that they printed."""
    first, second = cluster.nodes[:2]
    replacements = {
        "--set image.repository=registry.example/ovenbird": f"--values {paths.STATE}/values.json",
        "--image=busybox": f"--image={images.BUSYBOX}",
        "worker1 worker2": f"{first.name} {second.name}",
        **(replacements or {}),
    }
    printed = ""
    for block in blocks(GUIDES / guide):
        script = block.script
        for example, real in replacements.items():
            script = script.replace(example, real)
        if backups := re.findall(_BACKUP, printed):
            script = re.sub(_BACKUP, backups[0], script)
        if block.note == "on a node":
            printed += first.run("bash", "-euo", "pipefail", "-c", script)
        elif not block.note:
            if script.startswith("ovenbird"):  # a person would not be quicker than the agents
                barrier.wait()
            printed += paste(preamble + _CLIENT + script)
    return printed
