"""What `cmake --install` and the .deb hold works on a host that has no checkout and no build."""

import json

import pytest
from rig import OVENBIRD, attempt, helm_template, run

from lab import build, paths

BUILD = build.SHIPPED.folder


@pytest.fixture(scope="module", autouse=True)
def shipped():
    build.build(*build.PROGRAMS)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cpack")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    [made] = folder.glob("*.deb")
    return made


@pytest.fixture(scope="module", params=["cmake", "deb"])
def prefix(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "cmake":
        run("cmake", "--install", BUILD, "--prefix", folder / "usr")
    else:
        run("dpkg-deb", "--extract", request.getfixturevalue("package"), folder)
    return folder / "usr"


@pytest.fixture
def elsewhere(host):
    for folder in (BUILD, paths.CHECKOUT):
        host.run("mount", "-t", "tmpfs", "tmpfs", folder)
    return host


def test_it_holds_the_programs_the_chart_and_the_licence(prefix):
    chart = {
        f"share/ovenbird/{path.relative_to(paths.CHECKOUT)}"
        for path in paths.CHART.parent.rglob("*.*")
    }
    programs = {"bin/ovenbird", "bin/ovenbird-cni", "bin/ovenbird-daemon", "bin/ovenbird-switch"}
    programs |= {"bin/ovenbird-member", "bin/kubectl-ovenbird", "bin/kubectl_complete-ovenbird"}
    files = {str(path.relative_to(prefix)) for path in prefix.rglob("*") if path.is_file()}
    assert files == programs | chart | {"share/doc/ovenbird/copyright"}
    assert all((prefix / name).stat().st_mode & 0o777 == 0o755 for name in programs)


def test_the_agent_starts_and_installs_a_plugin_that_needs_no_library(prefix, elsewhere):
    with elsewhere.started(program=prefix / "bin/ovenbird"):
        alone = ("chroot", elsewhere.disk / "cni-bin-dir", "/ovenbird-cni")
        reply = elsewhere.run(*alone, env={"CNI_COMMAND": "VERSION"})
    assert json.loads(reply)["supportedVersions"] == ["0.3.0", "0.3.1", "0.4.0", "1.0.0", "1.1.0"]


def test_the_raft_members_program_needs_no_library_either(prefix):
    done = attempt("chroot", prefix / "bin", "/ovenbird-member")
    assert (done.returncode, "usage: ovenbird-member" in done.stderr) == (1, True)


def test_the_chart_names_the_image_of_the_programs_version(prefix, elsewhere):
    _, version = elsewhere.run(prefix / "bin/ovenbird", "--version").split()
    chart = prefix / "share/ovenbird/charts/ovenbird"
    manifests = elsewhere.run(*helm_template("--set=apiServer=https://192.0.2.1", chart=chart))
    assert f'image: "localhost/ovenbird:{version}"' in manifests


def test_the_package_names_its_version_and_its_libraries(package):
    def field(name):
        return run("dpkg-deb", "--field", package, name).strip()

    assert f"{field('Package')} {field('Version')}\n" == run(OVENBIRD, "--version")
    needs = {need.split()[0] for need in field("Depends").split(",")}
    assert {"libc6", "libmnl0", "libnftables1"} <= needs
