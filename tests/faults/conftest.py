import sys

import pytest

from faults.places import Place, launching, unpack_fixture


@pytest.fixture(scope="session")
def launcher(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("forks a process that has loaded its libraries, which is safe on Linux alone")
    with launching(tmp_path_factory.mktemp("launcher")) as running:
        yield running


@pytest.fixture(scope="session")
def template(launcher, tmp_path_factory):
    """The fixture with its boards written, all of it in MLflow, and committed."""
    place = Place(launcher, unpack_fixture(tmp_path_factory.mktemp("template") / "place"))
    for command in ("leaderboard --write", "mlflow push", "task close spring"):
        place.do(command)
    (place / ".gitignore").write_text("__pycache__/\n")
    place.git("init", "--quiet", "--template=")
    place.git("add", ".")
    place.git("commit", "--quiet", "--no-gpg-sign", "--message=Start")
    return place


@pytest.fixture
def place(template, tmp_path):
    """Whatever a test does there, no process may try to reach a host."""
    yield template.copy(tmp_path / "place")
    assert template.launcher.refused() == []
