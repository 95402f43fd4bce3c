import pytest

from lab import build

pytest.register_assert_rewrite("rig")

from rig import Api, Host, attempt  # noqa: E402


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
