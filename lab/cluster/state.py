"""What is known about the running lab between commands."""

import json
from dataclasses import asdict, dataclass

from lab import cache, paths, steps
from lab.cluster import hosts, layout

_FILE = paths.STATE / "lab.json"


@dataclass
class State:
    options: layout.Options
    root: str
    recipe: str  # a hash of what the hosts were made from
    installed: str = ""  # a hash of the chart and values that are installed

    def save(self) -> None:
        cache.write(_FILE, json.dumps(asdict(self)))


def load() -> State | None:
    """None unless a lab was started to the end and the hosts that it cannot lose still run."""
    fixed_hosts = (layout.SWITCH, layout.EXTERNAL, layout.CONTROL_PLANE)
    if not _FILE.exists() or not all(map(hosts.pid, fixed_hosts)):
        return None
    fields = json.loads(_FILE.read_text())
    return State(layout.Options(**fields.pop("options")), **fields)


def require() -> State:
    steps.require_root("the lab")
    if state := load():
        return state
    raise steps.Failure("the lab is not up; start it with ./dev up")
