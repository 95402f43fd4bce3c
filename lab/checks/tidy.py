"""clang-tidy over the whole build, skipping files that were clean with the same inputs."""

import json
import os
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lab import build, cache, paths, steps

PROGRAM = "clang-tidy-19"
_CLEAN = paths.CACHE / "tidy-clean"
# The compile commands are GCC's. Clang does not know all of its warnings, and with -Werror would
# stop at its own about GCC's library.
_FLAGS = (
    *("--quiet", "--warnings-as-errors=*"),
    *("--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-Wno-error"),
)
# The batches that CMake compiles are in the build tree, where no search would find it.
_CONFIG = paths.CHECKOUT / ".clang-tidy"


def _inputs_key(entry: dict[str, str], version: str) -> str:
    """Paths are made relative, so that the result also holds in another checkout."""

    def portable(text: str) -> str:
        return text.replace(str(paths.BUILD), "BUILD").replace(str(paths.CHECKOUT), "SOURCE")

    words = shlex.split(entry["command"])
    at = words.index("-o")
    # -MM lists the file and the headers that it includes, without the system's.
    rule = steps.output("env", "-C", entry["directory"], *words[:at], *words[at + 2 :], "-MM")
    files = [Path(entry["directory"], name) for name in shlex.split(rule.replace("\\\n", " "))[1:]]
    ours = [file for file in files if file.resolve().is_relative_to(paths.CHECKOUT)]
    return cache.key(version, *_FLAGS, portable(entry["command"]), _CONFIG, *ours)


def _check(entry: dict[str, str], version: str) -> str:
    """Returns the findings."""
    stamp = _CLEAN / _inputs_key(entry, version)
    if stamp.exists():
        return ""
    steps.say(f"      {PROGRAM} {entry['file'].partition('CMakeFiles/')[2] or entry['file']}")
    command = [PROGRAM, "-p", str(paths.BUILD), f"--config-file={_CONFIG}", *_FLAGS, entry["file"]]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        return done.stdout + done.stderr or f"{PROGRAM} died on {entry['file']}"
    if stamp.name == _inputs_key(entry, version):  # not edited meanwhile
        stamp.touch()
    return ""


def run() -> bool:
    build.configure(again=True)
    _CLEAN.mkdir(exist_ok=True)
    version = steps.output("dpkg-query", "--show", PROGRAM)
    database = json.loads((paths.BUILD / "compile_commands.json").read_text())
    ours = {entry["file"]: entry for entry in database}
    clean = True
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for findings in pool.map(lambda entry: _check(entry, version), ours.values()):
            if findings:
                print(findings, flush=True)
                clean = False
    return clean
