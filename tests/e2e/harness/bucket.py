"""A real S3 server, SeaweedFS, on the host `external`."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.central import until
from lab import steps, tools
from lab.cluster import hosts, layout

BUCKET = "backups"
ACCESS_KEY = "ovenbird-test"
SECRET_KEY = "a$(secret)/key+1"
_PORT = 8443


class S3Server:
    def __init__(self, folder: Path, family: layout.Family) -> None:
        self._folder, self._address = folder, family.outside
        self.endpoint = f"https://{layout.host_port(self._address, _PORT)}"
        self.authority = folder / "tls.crt"

    def request(self, method: str, path: str) -> str:
        signed = ("--aws-sigv4", "aws:amz:us-east-1:s3", "--config", "-")
        curl = ("curl", "--silent", "--show-error", "--fail-with-body", "--max-time", "10", *signed)
        curl += ("--insecure", "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "-X", method)
        command = hosts.command(layout.EXTERNAL, *curl, f"{self.endpoint}/{path}")
        return steps.output(*command, stdin=f'user = "{ACCESS_KEY}:{SECRET_KEY}"')

    @contextmanager
    def running(self) -> Iterator["S3Server"]:
        tools.need("weed")
        key, users = self._folder / "tls.key", self._folder / "users.json"
        steps.output(
            *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=s3"),
            *(
                "-addext",
                f"subjectAltName=IP:{self._address}",
                "-keyout",
                key,
                "-out",
                self.authority,
            ),
        )
        credentials = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
        user = {
            "name": "test",
            "credentials": credentials,
            "actions": ["Admin", "Read", "Write", "List"],
        }
        users.write_text(json.dumps({"identities": [user]}))
        command = hosts.network_command(
            layout.EXTERNAL,
            *("setpriv", "--pdeathsig=KILL", tools.BIN / "weed", "server", f"-dir={self._folder}"),
            *(f"-ip={self._address}", "-master.volumeSizeLimitMB=16", "-volume.minFreeSpace=0"),
            *("-master.raftHashicorp", "-s3", f"-s3.port={_PORT}", f"-s3.config={users}"),
            *(f"-s3.key.file={key}", f"-s3.cert.file={self.authority}"),
        )
        with (
            (self._folder / "log").open("w") as log,
            subprocess.Popen(
                command, stdout=log, stderr=log, cwd=self._folder, env={"PATH": "/usr/bin"}
            ) as server,
        ):
            try:
                until("the S3 server", lambda: self.request("PUT", BUCKET) == "")
                yield self
            finally:
                server.kill()
