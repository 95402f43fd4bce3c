"""A cgroup for each host, which the host then sees as its root."""

from pathlib import Path

from lab import paths, steps

_ROOT = Path("/sys/fs/cgroup")
_V2_NEEDED = {"cpu", "memory", "pids"}
# Otherwise the whole lab would count as one process beside the machine's others.
_WEIGHT = 3


def _make_v2(host: str) -> dict[str, Path]:
    # A v2 cgroup with processes cannot hand controllers down, so the caller's own will not do.
    offered = set((_ROOT / "cgroup.subtree_control").read_text().split())
    if lacking := sorted(_V2_NEEDED - offered):
        raise steps.Failure(
            f"kubelet needs the cgroup controllers {', '.join(lacking)}; "
            f"enable them in {_ROOT}/cgroup.subtree_control"
        )
    lab = _ROOT / paths.CGROUP_NAME
    lab.mkdir(exist_ok=True)
    (lab / "cgroup.subtree_control").write_text(" ".join(f"+{name}" for name in offered))
    (lab / "cpu.weight").write_text(str(100 * _WEIGHT))
    (lab / host).mkdir(exist_ok=True)
    return {"unified": lab / host}


def _make_v1(host: str) -> dict[str, Path]:
    made = {}
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, own = line.split(":", 2)
        if not controllers or controllers.startswith("name="):
            continue
        # Below the caller's own cgroup, so that a limit on the caller holds for the lab too.
        lab = _ROOT / controllers / own.lstrip("/") / paths.CGROUP_NAME
        for group in (lab, lab / host):
            group.mkdir(exist_ok=True)
            if "cpuset" in controllers.split(","):  # a new cpuset is empty and takes no process
                for name in ("cpuset.cpus", "cpuset.mems"):
                    (group / name).write_text((group.parent / name).read_text())
        if "cpu" in controllers.split(","):
            (lab / "cpu.shares").write_text(str(1024 * _WEIGHT))
        made[controllers] = lab / host
    return made


def make(host: str) -> dict[str, Path]:
    """The host's cgroup in each hierarchy, by the hierarchy's controllers."""
    return _make_v2(host) if (_ROOT / "cgroup.controllers").exists() else _make_v1(host)


def remove(host: str = "") -> None:
    """Removes a host's cgroups, or all of the lab's, under whichever caller they were made."""

    def gone() -> bool:
        search = ("-type", "d", "-name", paths.CGROUP_NAME, "-prune")
        for lab in steps.output("find", _ROOT, "-ignore_readdir_race", *search).splitlines():
            if (group := Path(lab, host)).exists():
                steps.output("find", group, "-depth", "-type", "d", "-delete")
        return True

    steps.wait_for("the lab's cgroups to empty", gone, 60)
