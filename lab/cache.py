"""Cache entries that are either whole or absent."""

import fcntl
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lab import paths, steps


def key(*parts: str | bytes | Path) -> str:
    """A short hash of the parts. A path stands for the names and contents of its files."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, Path):
            for file in sorted(part.rglob("*")) if part.is_dir() else [part]:
                if file.is_file():
                    digest.update(bytes(file.relative_to(part)) + b"\0" + file.read_bytes())
        else:
            digest.update(part.encode() if isinstance(part, str) else part)
        digest.update(b"\0")
    return digest.hexdigest()[:16]


@contextmanager
def lock(name: str) -> Iterator[None]:
    """Keeps out other threads and other runs of ./dev."""
    folder = paths.CACHE / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / name).open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            steps.say(f"      waiting for other work on {name}")
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def remove(path: Path) -> None:
    # A mount left inside, by whatever accident, must not be emptied with it.
    steps.output("rm", "-rf", "--one-file-system", path)


@contextmanager
def scratch(name: str) -> Iterator[Path]:
    """An empty folder on the cache's file system. What a killed run left there is cleared."""
    folder = paths.CACHE / f"{name}.partial"
    with lock(folder.name):
        remove(folder)
        folder.mkdir()
        folder.chmod(0o755)
        try:
            yield folder
        finally:
            remove(folder)


def entry(name: str, fill: Callable[[Path], None]) -> Path:
    """The cache's folder of that name. It gets the name only after `fill` has returned."""
    folder = paths.CACHE / name
    if not folder.exists():
        with scratch(name) as partial:
            if not folder.exists():
                fill(partial)
                partial.rename(folder)
    return folder


def write(path: Path, text: str) -> None:
    partial = path.with_name(path.name + ".partial")
    partial.write_text(text)
    partial.replace(path)
