"""What a lab leaves behind when its tests have failed."""

import re
import shutil

from lab import cache, paths, steps
from lab.cluster import chart, hosts, kube

KEPT = paths.LOGS / "failed-lab"
# As Ovenbird, Open vSwitch and OVN, and the sanitizers write them.
_TROUBLE = re.compile(r" (warning|error) |\|(WARN|ERR|EMER)\||ovenbird(-daemon)?: |Sanitizer")
_LINES = 8


def troubles(text: str) -> list[str]:
    """The last warnings and errors of a log, each kind once."""
    found: dict[str, str] = {}
    for line in filter(_TROUBLE.search, text.splitlines()):
        kind = re.sub(r"\d+", "", line)
        found.pop(kind, None)
        found[kind] = line[:300]
    return list(found.values())[-_LINES:]


def keep() -> None:
    """Copies every host's logs to where they outlast the lab, and prints what went wrong."""
    cache.remove(KEPT)
    for name in hosts.names():
        shutil.copytree(hosts.logs(name), KEPT / name, symlinks=True)
    of_pods = KEPT.glob(f"*/pods/{chart.NAMESPACE}_*/*/*.log")
    for log in sorted([*of_pods, *KEPT.glob("*/ovenbird-daemon.log")]):
        if lines := troubles(log.read_text(errors="replace")):
            steps.say("\n".join([f"--- {log.relative_to(KEPT)}", *lines]))
    try:
        pods = kube.kubectl("get", "pods", "--all-namespaces", "--output", "wide")
        (KEPT / "events.txt").write_text(kube.kubectl("get", "events", "--all-namespaces"))
        steps.say(pods)
    except steps.Failure as error:
        steps.say(f"The API server tells nothing: {error}")
    steps.say(f"The lab's logs are kept in {KEPT}")
