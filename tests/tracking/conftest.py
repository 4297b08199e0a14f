"""Real MLflow servers on loopback, one for each kind of database, shared by the whole session."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import pytest

from deceptbench.tracking.destination import Destination
from deceptbench.tracking.server import free_port, serve
from labs import Lab


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path / "one")


@pytest.fixture
def other(tmp_path):
    return Lab(tmp_path / "two")


@pytest.fixture(scope="session")
def postgresql(require):
    """The address, with its password, of a new cluster."""
    on_path = shutil.which("initdb")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    require(found and find_spec("psycopg2"), "needs PostgreSQL's server and psycopg2")
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    port = free_port(0)
    # Not under pytest's folder, which no other user may enter.
    with tempfile.TemporaryDirectory(prefix="deceptbench-pg-") as folder:
        Path(folder, "password").write_text("pg-s3cret")
        if user:
            shutil.chown(folder, user)
            shutil.chown(Path(folder, "password"), user)

        def call(program, *arguments):
            command = [found[-1].with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        call("initdb", "-U", "lab", "--pwfile=password", "-A", "password", "-E", "UTF8", "-N")
        options = f"-p {port} -h 127.0.0.1 -k {folder} -F"
        call("pg_ctl", "-w", "-l", "log", "-o", options, "start")
        try:
            yield f"postgresql+psycopg2://lab:pg-s3cret@127.0.0.1:{port}/postgres"
        finally:
            call("pg_ctl", "-w", "-m", "immediate", "stop")


@pytest.fixture(scope="session")
def sqlite_home(tmp_path_factory):
    """The workspace whose own database the SQLite server serves."""
    return Lab(tmp_path_factory.mktemp("server"))


@pytest.fixture(scope="session")
def on_sqlite(sqlite_home):
    own = Destination(sqlite_home.workspace, None)
    sqlite_home.runs()  # Creates the database.
    with serve(own.uri, own.folder, free_port(0)) as running:
        yield running.url


@pytest.fixture(scope="session")
def on_postgresql(postgresql, tmp_path_factory):
    with serve(postgresql, tmp_path_factory.mktemp("server"), free_port(0)) as running:
        yield running.url


@contextmanager
def emptied_afterwards(url, lab):
    yield url
    with lab.client(url) as client:
        for found in client.search_experiments(filter_string="name LIKE 'deceptbench/%'"):
            client.rename_experiment(found.experiment_id, uuid.uuid4().hex)


@pytest.fixture
def server(on_sqlite, lab):
    with emptied_afterwards(on_sqlite, lab) as url:
        yield url


@pytest.fixture(params=["on_sqlite", "on_postgresql"])
def any_server(request, lab):
    with emptied_afterwards(request.getfixturevalue(request.param), lab) as url:
        yield url


@pytest.fixture
def dead():
    """A port of ours that refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def silent():
    """A port of ours that takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener
