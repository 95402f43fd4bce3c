"""Where things are kept. Nothing is written inside the checkout."""

import hashlib
import os
from pathlib import Path


def _cache() -> Path:
    if chosen := os.environ.get("OVENBIRD_CACHE"):
        return Path(chosen).resolve()
    return Path("/var/cache/ovenbird") if os.geteuid() == 0 else Path.home() / ".cache/ovenbird"


def _short_hash(path: Path) -> str:
    return hashlib.sha256(bytes(path)).hexdigest()[:10]


CHECKOUT = Path(__file__).resolve().parent.parent
HOST_SCRIPTS = CHECKOUT / "lab/cluster/host"
MANIFESTS = CHECKOUT / "lab/cluster/manifests"
CHART = CHECKOUT / "charts/ovenbird"
TARGET_CHART = CHART.with_name("ovenbird-target")

# Under sudo the checkout belongs to someone else, which git refuses by default.
GIT = ("git", "-c", f"safe.directory={CHECKOUT}", "-C", str(CHECKOUT))

CACHE = _cache()
# The zone tests run several labs side by side, each under a name. The usual lab has none.
LAB_NAME = os.environ.get("OVENBIRD_LAB", "")
LOGS = CACHE / "logs" / LAB_NAME
NAMED_LABS = CACHE / "labs"
# CMake ties a build tree to one source folder, so each checkout has its own.
BUILD = CACHE / f"build-{_short_hash(CHECKOUT)}"

# The running lab. All of it goes with `./dev down`.
STATE = NAMED_LABS / LAB_NAME if LAB_NAME else CACHE / "lab"
CONFIG = STATE / "config"  # every host sees this as /lab
KUBECONFIG = CONFIG / "super-admin.conf"
CGROUP_NAME = f"ovenbird-lab-{_short_hash(CACHE / LAB_NAME)}"
