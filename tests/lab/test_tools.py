"""Downloads from the makers, with local files in the place of their servers."""

import hashlib
import tarfile

import pytest

from lab import steps, tools


def publish(file, digest=None):
    digest = digest or hashlib.sha256(file.read_bytes()).hexdigest()
    file.with_name(file.name + ".sha256").write_text(f"{digest}  {file.name}\n")
    return tools.Source("unused", file.as_uri())


@pytest.fixture
def release(tmp_path):
    (tmp_path / "release").write_text("the program")
    return tmp_path / "release"


def test_plain_program(release, tmp_path):
    tools.download(publish(release), tmp_path / "kubectl")
    assert (tmp_path / "kubectl").read_text() == "the program"


def test_program_in_an_archive(release, tmp_path):
    with tarfile.open(tmp_path / "helm.tar.gz", "w:gz") as archive:
        archive.add(__file__, "linux/README")
        archive.add(release, "linux/helm")
    tools.download(publish(tmp_path / "helm.tar.gz"), tmp_path / "helm")
    assert (tmp_path / "helm").read_text() == "the program"


def test_wrong_checksum_is_refused(release, tmp_path):
    with pytest.raises(steps.Failure, match="checksum"):
        tools.download(publish(release, digest="0" * 64), tmp_path / "kubectl")
    assert not (tmp_path / "kubectl").exists()
