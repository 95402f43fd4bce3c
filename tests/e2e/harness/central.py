"""An OVNCentral, as its clients and its administrator see it."""

import base64
import json
import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from harness.cluster import Cluster
from harness.places import Host
from lab import openstack, steps
from lab.cluster import kube
from lab.openstack import storage

T = TypeVar("T")
CORE = f"/api/v1/namespaces/{openstack.NAMESPACE}"
JOBS = f"/apis/batch/v1/namespaces/{openstack.NAMESPACE}/jobs"
CENTRALS = openstack.CENTRAL.rpartition("/")[0]
FIELDS = {"nb": "northbound", "sb": "southbound"}
SCHEMAS = {"nb": "OVN_Northbound", "sb": "OVN_Southbound"}


def kubectl(*arguments: str, stdin: str = "") -> str:
    return kube.kubectl("--namespace", openstack.NAMESPACE, *arguments, stdin=stdin)


def until(what: str, check: Callable[[], T | None], seconds: float = 180) -> T:
    """As steps.wait_for, for checks that assert."""

    def attempt() -> T | None:
        try:
            return check()
        except AssertionError as error:
            raise steps.Failure(str(error)) from None

    return steps.wait_for(what, attempt, seconds)


def condition(resource: kube.Object, name: str) -> kube.Object:
    found = [c for c in resource.get("status", {}).get("conditions", []) if c["type"] == name]
    return found[0] if found else {}


def replace_pod(api: kube.Api, name: str) -> None:
    """Deletes a StatefulSet's pod, and returns once there is another of that name."""
    path = f"{CORE}/pods/{name}"
    old = api.get(path)["metadata"]["uid"]
    api.delete(path)
    until(f"a new {name}", lambda: api.get(path)["metadata"]["uid"] != old)


class Central:
    def __init__(self, cluster: Cluster, name: str = "ovn") -> None:
        self.api, self.name, self.path = cluster.api, name, f"{CENTRALS}/{name}"
        self._cluster, self.host = cluster, cluster.nodes[0]

    def get(self) -> kube.Object:
        return self.api.get(self.path)

    def change(self, spec: kube.Object) -> None:
        self.api.patch(self.path, {"spec": spec})

    def wait_until_ready(self) -> kube.Object:
        return openstack.wait_until_ready(self.api, self.path)

    def remotes(self, database: str, field: str = "internalDbAddress") -> str:
        return str(self.get()["status"][FIELDS[database]][field])

    def events(self, reason: str) -> list[str]:
        query = f"fieldSelector=reason%3D{reason},involvedObject.name%3D{self.name}"
        return [event["message"] for event in self.api.items(f"{CORE}/events?{query}")]

    def secret(self, suffix: str) -> dict[str, str]:
        data = self.api.get(f"{CORE}/secrets/{self.name}-{suffix}")["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def client(
        self, database: str, host: Host | None = None, remotes: str = ""
    ) -> Callable[..., str]:
        """ovn-nbctl or ovn-sbctl on a host, with the published certificate."""
        host, folder = host or self.host, f"/root/{self.name}"
        for key, text in self.secret("client").items():
            host.run("sh", "-c", 'mkdir -p "$0" && cat >"$0/$1"', folder, key, stdin=text)
        command = [
            f"ovn-{database}ctl",
            f"--db={remotes or self.remotes(database)}",
            "--timeout=20",
        ]
        command += [f"-p{folder}/tls.key", f"-c{folder}/tls.crt", f"-C{folder}/ca.crt"]

        def run(*words: str) -> str:
            # While a leader is being elected, the client gives up before it has sent anything.
            deadline = time.monotonic() + 60
            while True:
                try:
                    return host.run(*command, *words).strip()
                except steps.Failure as error:
                    if (
                        "database connection failed" not in str(error)
                        or time.monotonic() > deadline
                    ):
                        raise
                time.sleep(0.2)

        return run

    def members(self, database: str) -> list["Member"]:
        count = self.get()["spec"][FIELDS[database]]["replicas"]
        return [
            Member(self._cluster, f"{self.name}-{database}-{n}", database) for n in range(count)
        ]

    def leader(self, database: str) -> "Member":
        def find() -> Member | None:
            for member in self.members(database):
                with suppress(steps.Failure):
                    if "Role: leader" in member.status():
                        return member
            return None

        return until(f"a leader of {database}", find)

    def wait_until_whole(self, database: str) -> str:
        """Until every member is ready, and the cluster consists of just them. Returns its id."""

        def whole() -> str:
            members = self.members(database)
            assert all(kube.is_ready(member.pod()) for member in members), "a pod is not ready"
            statuses = [member.status() for member in members]
            ids = {re.findall(r"Server ID: (\w+)", status)[0] for status in statuses}
            for status in statuses:
                assert set(re.findall(r"(\w{4}) at ssl:", status)) == ids, status
            [cluster_id] = {re.findall(r"Cluster ID: .*", status)[0] for status in statuses}
            return str(cluster_id)

        return until(f"all members of {database}", whole)

    def run_backup_job(self, restore: str = "") -> tuple[bool, str]:
        """The documented commands. Returns whether the Job succeeded, and its log."""
        name = f"{self.name}-by-hand"
        kubectl("delete", "job", name, "--ignore-not-found", "--cascade=foreground")
        source = f"--from=cronjob/{self.name}-backup"
        job = kubectl("create", "job", name, source, "--dry-run=client", "-o=json")
        if restore:
            setting = f"RESTORE={restore}"
            job = kubectl("set", "env", "--local", "-f-", setting, "-o=json", stdin=job)
        self.api.create(JOBS, json.loads(job))

        def outcome() -> list[str]:
            job = self.api.get(f"{JOBS}/{name}")
            return [end for end in ("Complete", "Failed") if condition(job, end)]

        succeeded = until("the backup Job", outcome) == ["Complete"]
        selection = (f"-ljob-name={name}", "--all-containers", "--ignore-errors", "--tail=-1")
        return succeeded, kubectl("logs", *selection)

    def back_up(self) -> tuple[str, str]:
        """Returns the name of the Northbound backup, and the log."""
        succeeded, log = self.run_backup_job()
        assert succeeded, log
        return re.findall(r"wrote (nb-\d{8}T\d{6}Z\.backup)", log)[0], log

    def on_volume(self, claim: str, script: str) -> str:
        """Runs a script in the folder of a claim, on its node."""
        return on_volume(self._cluster, f"{self.name}-{claim}", script)


def on_volume(cluster: Cluster, claim: str, script: str) -> str:
    name, folder = storage.folder_of(cluster.api, openstack.NAMESPACE, claim)
    [node] = [node for node in cluster.nodes if node.name == name]
    return node.run("sh", "-ec", f'cd "$0"; {script}', folder)


class Member:
    def __init__(self, cluster: Cluster, name: str, database: str) -> None:
        self._cluster, self.name, self._database = cluster, name, database
        self.file = f"ovn{database}_db.db"

    def __repr__(self) -> str:
        return self.name

    def pod(self) -> kube.Object:
        return self._cluster.api.get(f"{CORE}/pods/{self.name}")

    def _on_node(self) -> tuple[Host, str]:
        pod = self.pod()
        for node in self._cluster.nodes:
            if node.name == pod["spec"].get("nodeName"):
                volumes = f"/var/lib/kubelet/pods/{pod['metadata']['uid']}/volumes"
                return node, f"{volumes}/kubernetes.io~empty-dir/run"
        raise steps.Failure(f"{self} is on no node")

    def status(self) -> str:
        """From the node, which is much quicker than kubectl exec."""
        node, folder = self._on_node()
        target = f"ovs-appctl -T5 -t $PWD/ovn{self._database}_db.ctl"
        command = f'cd "$0" && {target} cluster/status {SCHEMAS[self._database]}'
        return node.run("sh", "-c", command, folder)

    def log(self) -> str:
        return kubectl("logs", self.name)

    def kill_server(self, signal: str = "KILL") -> None:
        kubectl("exec", self.name, "--", "sh", "-c", f"kill -{signal} $({_SERVER_PID})")

    def on_volume(self, script: str) -> str:
        return on_volume(self._cluster, f"db-{self.name}", script)

    def restart(self) -> None:
        replace_pod(self._cluster.api, self.name)

    def lose_volume(self) -> None:
        """The claim is deleted with the pod, so the next pod has a new and empty one."""
        api, claim = self._cluster.api, f"{CORE}/persistentvolumeclaims/db-{self.name}"
        old = api.get(claim)["metadata"]["uid"]
        api.delete(claim)
        self.restart()
        until(f"a new claim for {self}", lambda: api.get(claim)["metadata"]["uid"] != old)


_SERVER_PID = "ps -o pid= -C ovsdb-server"
