"""A copy of the format-1 workspace with its store and input files, and commands run in it."""

import json
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
ALL = bool(os.environ.get("DECEPTBENCH_ALL_FAULTS"))


def unpack_fixture(root):
    """Its dot files are stored as `dot-NAME`: they would hide their folders from git."""
    shutil.copytree(HERE.parent / "fixtures" / "format-1", root)
    for path in sorted(root.rglob("dot-*"), reverse=True):
        path.rename(path.with_name(path.name.replace("dot-", ".")))
    return root


def offline_environment(folder):
    """Without the variables by which libraries tell a test, and then call nobody."""
    kept = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    paths = [str(HERE / "offline"), *filter(None, [os.environ.get("PYTHONPATH")])]
    return kept | {
        "PYTHONPATH": os.pathsep.join(paths),
        "REFUSED_CONNECTIONS": str(folder / "refused"),
        "DECEPTBENCH_CACHE": str(folder / "store"),
        "TMPDIR": str(folder),
    }


@dataclass
class Ended:
    status: int
    out: str
    err: str
    steps: int


@dataclass
class Launcher:
    process: subprocess.Popen
    folder: Path

    def launch(self, commands):
        outputs = [Path(tempfile.mkdtemp(dir=self.folder)) for _ in commands]
        request = [each | {"output": str(o)} for each, o in zip(commands, outputs, strict=True)]
        print(json.dumps(request), file=self.process.stdin, flush=True)
        statuses = json.loads(self.process.stdout.readline())
        return [
            Ended(status, _text(o / "out"), _text(o / "err"), int(_text(o / "steps") or 0))
            for status, o in zip(statuses, outputs, strict=True)
        ]

    def refused(self):
        """The attempts to reach a host since this was last asked."""
        attempts = _text(self.folder / "refused").splitlines()
        (self.folder / "refused").unlink(missing_ok=True)
        return attempts


def _text(path):
    return path.read_text("utf-8") if path.exists() else ""


@contextmanager
def launching(folder):
    command, pipe = [sys.executable, "-P", HERE / "forking.py"], subprocess.PIPE
    environment = offline_environment(folder)
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment) as process:
        yield Launcher(process, folder)


@dataclass
class Place:
    launcher: Launcher
    root: Path

    def __truediv__(self, name):
        return self.root / "workspace" / name

    def copy(self, root):
        return Place(self.launcher, shutil.copytree(self.root, root))

    def at_once(self, *commands, environment=None, **faults):
        common = {"root": str(self.root), "environment": environment or {}, **faults}
        return self.launcher.launch([{"arguments": shlex.split(c), **common} for c in commands])

    def attempt(self, command, **options):
        (ended,) = self.at_once(command, **options)
        assert "Traceback" not in ended.err, ended.err
        return ended

    def do(self, command, **options):
        ended = self.attempt(command, **options)
        assert ended.status == 0, ended.err
        return ended

    def git(self, *arguments):
        command = ["git", "-c", "user.name=tester", "-c", "user.email=", *arguments]
        return subprocess.check_output(command, cwd=self / ".", text=True)

    def files(self, *patterns):
        paths = (path for pattern in patterns for path in self.root.glob(pattern))
        return {str(p.relative_to(self.root)): p.read_bytes() for p in paths if p.is_file()}

    def mlflow_runs(self):
        query = (
            "SELECT e.name, r.name, status, key, value FROM runs r JOIN experiments e USING "
            "(experiment_id) LEFT JOIN latest_metrics m ON m.run_uuid = r.run_uuid AND "
            "key = 'accuracy' WHERE r.lifecycle_stage = 'active' ORDER BY 1, 2, 3, 5"
        )
        with closing(sqlite3.connect(self / ".deceptbench/mlflow/mlflow.db")) as connection:
            return connection.execute(query).fetchall()

    def outcome(self):
        """All that must not depend on what went wrong on the way. Record ids hold a time."""
        changes = self.git("status", "--porcelain", "--untracked-files=all").splitlines()
        return {
            "git": sorted(re.sub(r"\.[0-9a-f]{16}\.json", "", line) for line in changes),
            "boards": self.files("workspace/leaderboards/**/*"),
            "datasets": self.files("workspace/datasets/**/*", "store/texts/*.json"),
            "facts": sorted(self.files("workspace/tasks/*/private/facts/*.json")),
            "mlflow": self.mlflow_runs(),
        }
