import pytest

from lab import build

pytest.register_assert_rewrite("rig", "manager_rig", "operator_rig", "neutron_rig", "target_rig")

from neutron_rig import Cloud  # noqa: E402
from operator_rig import Space, install  # noqa: E402
from rig import Api, Host, attempt  # noqa: E402
from target_rig import Target  # noqa: E402


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    with Api(tmp_path_factory.mktemp("api")).running() as running:
        yield running


@pytest.fixture
def host(tmp_path_factory):
    refusal = attempt("unshare", "--net", "--mount", "true").stderr.strip()
    if refusal and not build.in_ci():
        pytest.skip(f"this machine refuses namespaces ({refusal})")
    # A short path, since the agent's socket goes in it.
    with Host(tmp_path_factory.mktemp("host")).running() as running:
        yield running


@pytest.fixture(scope="session")
def ovn_operator(api):
    return install(api, "ovn-operator", "--set=ovnOperator.enabled=true")


@pytest.fixture
def space(api, ovn_operator, tmp_path):
    with Space(api, ovn_operator, tmp_path) as made:
        yield made


@pytest.fixture(scope="session")
def neutron_operator(api):
    both = "--set=neutronOperator.enabled=true,ovnOperator.enabled=true"
    return install(api, "neutron-operator", both)


@pytest.fixture
def cloud(api, neutron_operator, tmp_path):
    with Cloud(api, neutron_operator, tmp_path) as made:
        yield made


@pytest.fixture(scope="module")
def target_api(tmp_path_factory):
    with Api(tmp_path_factory.mktemp("target"), 1).running() as running:
        yield running


@pytest.fixture
def target(request, target_api):
    """The namespace of the test's `space` or `cloud` on a second cluster, which is registered."""
    home = request.getfixturevalue("cloud" if "cloud" in request.fixturenames else "space")
    with Target(target_api, home) as made:
        yield made
