"""Both Containerfiles are built as their first lines say, and their programs run."""

import json
import re
from functools import partial

import pytest

from lab import paths
from lab.images import containerfiles, rootfs

_VERSION = re.findall(
    r"project\(\w+ VERSION (\S+)", (paths.CHECKOUT / "CMakeLists.txt").read_text()
)
# Each daemon that the pod network starts on its own, and the socket on which it then answers.
_DAEMONS = {"northbound": "ovnnb_db", "southbound": "ovnsb_db", "northd": "ovn-northd"}
_START_AND_ASK = """mkdir -p /run/ovn
ovenbird-daemon "$0" >&2 &
trap "kill $!" EXIT
for _ in $(seq 600); do
  [ -S "/run/ovn/$1.ctl" ] && break
  sleep 0.1
done
ovs-appctl --timeout=60 --target="/run/ovn/$1.ctl" version"""


@pytest.fixture(scope="session")
def store():
    with containerfiles.store() as made:
        yield made


def runner(store, name, containerfile, context):
    store.build(name, containerfile, context)
    return partial(store.run, name)


@pytest.fixture(scope="session")
def ovenbird(store):
    return runner(store, "ovenbird", paths.CHECKOUT / "images/Containerfile", paths.CHECKOUT)


@pytest.fixture(scope="session")
def neutron(store):
    folder = rootfs.NEUTRON_RECIPE
    return runner(store, "neutron", folder / "Containerfile", folder)


def test_ovenbird_tells_its_version(ovenbird):
    assert _VERSION[0] in ovenbird("ovenbird", "--version")


def test_the_operator_knows_which_ovn_the_image_has(ovenbird):
    source = (paths.CHECKOUT / "src/operators/ovn/image.hpp").read_text()
    [(year, month)] = re.findall(r"kOwnOvnRelease\{(\d+), (\d+)\}", source)
    assert ovenbird("ovn-northd", "--version").startswith(f"ovn-northd {year}.{month:0>2}.")


def test_the_default_command_lists_the_others(store, ovenbird):
    command = json.loads(store.inspect("ovenbird"))["OCIv1"]["config"]["Cmd"]
    assert "cluster-manager" in ovenbird(*command)


def test_the_plugin_answers_a_runtime(ovenbird):
    ask = """echo '{"cniVersion": "1.1.0"}' | CNI_COMMAND=VERSION ovenbird-cni"""
    assert "1.1.0" in json.loads(ovenbird("sh", "-c", ask))["supportedVersions"]


@pytest.mark.parametrize("daemon", _DAEMONS)
def test_a_daemon_starts(ovenbird, daemon):
    answer = ovenbird("sh", "-ec", _START_AND_ASK, daemon, _DAEMONS[daemon])
    assert answer.startswith("ovn-northd" if daemon == "northd" else "ovsdb-server")


@pytest.mark.parametrize(
    "program",
    [
        *("ovs-vswitchd", "ovs-vsctl", "ovs-dpctl", "ovs-ofctl", "ovsdb-client"),
        *("ovn-controller", "ovn-nbctl", "ovn-sbctl", "ovn-trace", "flock", "rclone"),
    ],
)
def test_a_program_that_the_pods_need_runs(ovenbird, program):
    assert program in ovenbird(program, "--version")


def test_no_compiler_is_left_in_the_image(ovenbird):
    assert not {"g++", "cmake"} & set(ovenbird("ls", "/usr/bin").split())


def test_neutron_runs_as_its_own_user(neutron):
    assert neutron("id").startswith("uid=42424(openstack) gid=42424(openstack)")


@pytest.mark.parametrize(
    "program", ["neutron-db-manage", "neutron-ovn-db-sync-util", "neutron-ovn-metadata-agent"]
)
def test_a_neutron_command_runs(neutron, program):
    assert f"usage: {program}" in neutron(program, "--help")


def test_neutron_is_of_the_release_that_the_file_names(neutron):
    script = "from neutron import version; print(version.version_info.release_string())"
    assert neutron("python3", "-c", script).startswith("26.")


def test_uwsgi_has_its_plugins_and_the_api_its_pipeline(neutron):
    assert {"--http", "--wsgi-file"} <= set(re.findall(r"--[\w-]+", neutron("uwsgi", "--help")))
    assert "[composite:neutron]" in neutron("cat", "/var/lib/openstack/etc/neutron/api-paste.ini")
