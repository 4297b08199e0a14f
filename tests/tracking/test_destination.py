from contextlib import chdir
from pathlib import Path

from deceptbench.base.workspace import Workspace
from deceptbench.tracking.destination import Destination


def test_a_relative_database_is_the_one_in_the_current_folder(tmp_path):
    with chdir(tmp_path):
        relative = Destination.of(Workspace.at(), "sqlite:///shared.db").uri
    assert relative == f"sqlite:///{Path(tmp_path, 'shared.db').as_posix()}"
    assert Destination.of(Workspace.at(), relative).uri == relative
