"""The last release, built from the repository's history, for the upgrade test to start from."""

from pathlib import Path

from lab import apt, build, cache, paths, steps

COMMIT = "b138c97"


def source() -> Path:
    """The release's files."""

    def fill(folder: Path) -> None:
        apt.install("the release", ["git"])
        archive = folder / "release.tar"
        try:
            steps.output(*paths.GIT, "archive", "--output", archive, COMMIT)
        except steps.Failure as error:
            raise steps.Failure(f"{error}\nIn a shallow clone, run git fetch --unshallow") from None
        steps.output("tar", "--extract", "--file", archive, "--directory", folder)
        archive.unlink()

    return cache.entry(f"release-{COMMIT}", fill)


def tree() -> build.Tree:
    return build.Tree(
        paths.CACHE / f"build-release-{COMMIT}",
        f"Build the release {COMMIT}",
        ("CMAKE_BUILD_TYPE=Release", "BUILD_TESTING=OFF"),
        checkout=source(),
        fails_on_warnings=False,
        programs=("ovenbird", "ovenbird-cni"),
    )
