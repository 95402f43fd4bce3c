"""An earlier commit, built from the repository's history: by default, the last release."""

from pathlib import Path

from lab import apt, build, cache, paths, steps

COMMIT = "b138c97"


def resolve(revision: str) -> str:
    """The commit's short hash."""
    words = ("rev-parse", "--short=7", "--verify", "--quiet", "--end-of-options")
    try:
        return steps.output(*paths.GIT, *words, f"{revision}^{{commit}}").strip()
    except steps.Failure:
        raise steps.Failure(
            f"there is no commit {revision}; in a shallow clone, run git fetch --unshallow"
        ) from None


def source(commit: str = COMMIT) -> Path:
    """The commit's files."""

    def fill(folder: Path) -> None:
        apt.install("the release", ["git"])
        archive = folder / "release.tar"
        steps.output(*paths.GIT, "archive", "--output", archive, resolve(commit))
        steps.output("tar", "--extract", "--file", archive, "--directory", folder)
        archive.unlink()

    return cache.entry(f"release-{commit}", fill)


def tree(commit: str = COMMIT) -> build.Tree:
    return build.Tree(
        paths.CACHE / f"build-release-{commit}",
        f"Build {commit}",
        ("CMAKE_BUILD_TYPE=Release", "BUILD_TESTING=OFF"),
        checkout=source(commit),
        fails_on_warnings=False,
        programs=("all",),
    )
