"""Named steps with a log each, progress, deadlines and failures that say what to look at."""

import os
import re
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import Generic, NoReturn, TypeVar

from lab import paths

T = TypeVar("T")
Word = str | Path

_PROGRESS_SECONDS = 15
_current = threading.local()


class Failure(Exception):
    """Ends the command with this message and no traceback."""


class StepFailure(Failure):
    """A failure that already names its step and log."""


def say(text: str) -> None:
    # Standard output belongs to the programs that ./dev passes through.
    sys.stderr.write(text + "\n")
    sys.stderr.flush()


def require_root(purpose: str) -> None:
    if os.geteuid() != 0:
        raise Failure(f"{purpose} needs root; run the same command with sudo")


def tail(log: Path, lines: int) -> str:
    return "\n".join(log.read_text(errors="replace").splitlines()[-lines:])


def _current_log() -> Path | None:
    log: Path | None = getattr(_current, "log", None)
    return log


def note(text: str) -> None:
    """Adds to the log of the step that this thread is in, if any."""
    if log := _current_log():
        with log.open("a") as file:
            file.write(text + "\n")


@contextmanager
def step(name: str) -> Iterator[None]:
    paths.LOGS.mkdir(parents=True, exist_ok=True)
    log = paths.LOGS / (re.sub(r"\W+", "-", name.lower()).strip("-") + ".log")
    log.write_text("")
    started, finished = time.monotonic(), threading.Event()

    def show_progress() -> None:
        while not finished.wait(_PROGRESS_SECONDS):
            say(f"      {name}, {time.monotonic() - started:.0f} s: {tail(log, 1)[:100]}")

    say(f"  ... {name}")
    threading.Thread(target=show_progress, daemon=True).start()
    outer, _current.log = _current_log(), log
    try:
        yield
    except StepFailure:
        raise
    except (Failure, OSError) as error:
        say(f" FAIL {name}")
        raise StepFailure(
            f'step "{name}" failed: {error}\n{tail(log, 30)}\nThe whole log is {log}'
        ) from error
    finally:
        finished.set()
        _current.log = outer
    say(f"   ok {name} ({time.monotonic() - started:.1f} s)")


def run(*command: Word, env: Mapping[str, str] | None = None) -> None:
    """Runs a command with its output in the step's log."""
    log = _current_log()
    if log is None:
        output(*command, env=env)
        return
    note("$ " + shlex.join(map(str, command)))
    with log.open("a") as file:
        status = subprocess.call(
            command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, env=env
        )
    if status != 0:
        raise Failure(f"{Path(command[0]).name} ended with status {status}")


def output(
    *command: Word, stdin: str = "", env: Mapping[str, str] | None = None, timeout: float = 300
) -> str:
    """Runs a short command and returns what it printed."""
    shown = shlex.join(map(str, command))
    try:
        done = subprocess.run(
            command, input=stdin, capture_output=True, text=True, env=env, timeout=timeout
        )
    except subprocess.TimeoutExpired:
        raise Failure(f"`{shown}` did not end in {timeout:.0f} s") from None
    if done.returncode != 0:
        raise Failure(f"`{shown}` ended with status {done.returncode}: {done.stderr.strip()}")
    return done.stdout


def wait_for(what: str, check: Callable[[], T | None], seconds: float = 180) -> T:
    """Polls until `check` returns something true, and returns that. A failure means "not yet"."""
    deadline, pause, reason = time.monotonic() + seconds, 0.02, ""
    note(f"waiting for {what}")
    while True:
        try:
            if result := check():
                return result
        except (Failure, OSError) as error:
            if str(error) != reason:
                note(reason := str(error))
        if time.monotonic() > deadline:
            raise Failure(f"waited {seconds:.0f} s for {what}" + (f": {reason}" if reason else ""))
        time.sleep(pause)
        pause = min(pause * 1.5, 0.5)


class Background(Generic[T]):
    """Work on another thread. The thread is a daemon so that Ctrl-C ends the command at once."""

    def __init__(self, work: Callable[[], T]) -> None:
        self._future: Future[T] = Future()
        self._thread = threading.Thread(target=self._run, args=(work, _current_log()), daemon=True)
        self._thread.start()

    def _run(self, work: Callable[[], T], log: Path | None) -> None:
        _current.log = log
        try:
            self._future.set_result(work())
        except BaseException as error:
            self._future.set_exception(error)

    def wait(self) -> None:
        self._thread.join()

    def result(self) -> T:
        return self._future.result()


def parallel(*works: Callable[[], object]) -> None:
    """Lets all of them end before it raises, so that a failure leaves no program running."""
    tasks = [Background(work) for work in works]
    for task in tasks:
        task.wait()
    for task in tasks:
        task.result()


def main(command: Callable[[list[str]], bool]) -> NoReturn:
    """Runs a command of ./dev, which returns whether it succeeded, and exits."""
    os.umask(0o022)  # what goes into images and hosts has to be readable by their users
    os.environ["PATH"] = os.environ.get("PATH", os.defpath) + ":/usr/sbin:/sbin"
    try:
        sys.exit(0 if command(sys.argv[1:]) else 1)
    except (Failure, OSError) as error:
        say(f"dev: {error}")
        sys.exit(1)
    except KeyboardInterrupt:
        say("dev: interrupted")
        sys.exit(130)
