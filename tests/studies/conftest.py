import pytest

from deceptbench.base.workspace import Workspace
from deceptbench.studies.trials import Lab


@pytest.fixture
def lab(tmp_path):
    return Lab(Workspace.at(tmp_path), 1)
