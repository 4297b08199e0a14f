"""A program that loads the libraries once, and forks a real process for each command it is sent.

A step is a change to a file of the command's place, or a commit to its database. A command can be
killed just before any one step, or find the disk full from that step on.
"""

import ctypes
import errno
import json
import os
import pkgutil
import signal
import sys
import tempfile
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from deceptbench import api
from deceptbench.cli.app import main


class Steps:
    def __init__(self, root, kill_at, full_at):
        self.root, self.kill_at, self.full_at, self.taken = root, kill_at, full_at, 0

    def watch(self):
        from sqlalchemy import Engine, event

        sys.addaudithook(self._audit)
        event.listen(Engine, "commit", lambda _: self._step(needs_room=True))

    def _audit(self, name, arguments):
        if name not in ("open", "os.mkdir", "os.rename", "os.remove"):
            return
        path = str(arguments[0])
        if not os.path.realpath(path).startswith(self.root) or path.isdecimal():
            return
        if name in ("os.rename", "os.remove"):
            self._step(needs_room=False)
        elif not Path(path).exists() and (name == "os.mkdir" or arguments[2] & os.O_CREAT):
            self._step(needs_room=True)

    def _step(self, needs_room):
        self.taken += 1
        if self.taken == self.kill_at:
            os.kill(os.getpid(), signal.SIGKILL)
        if needs_room and self.full_at and self.taken >= self.full_at:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def obey_permissions():
    """Root writes to read-only folders only while it has its capabilities."""
    if os.geteuid() == 0:
        this_process, none = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(this_process, none) == 0


def execute(arguments, root, output, environment, kill_at=0, full_at=0, unprivileged=False):
    for number, name in enumerate(("out", "err"), 1):
        os.dup2(os.open(f"{output}/{name}", os.O_WRONLY | os.O_CREAT), number)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.chdir(f"{root}/workspace")
    os.environ.update(environment, DECEPTBENCH_CACHE=f"{root}/store")
    if unprivileged:
        obey_permissions()
    steps = Steps(root, kill_at, full_at)
    steps.watch()
    try:
        main(arguments)
    except SystemExit as stopped:
        Path(output, "steps").write_text(str(steps.taken))
        return stopped.code or 0


def fork(command):
    if child := os.fork():
        return child
    status = 70
    try:
        status = execute(**command)
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        os._exit(status)


def load_libraries():
    """MLflow is loaded by using it, so under the settings that the product gives it."""
    for module in pkgutil.iter_modules(api.__path__, f"{api.__name__}."):
        import_module(module.name)
    with tempfile.TemporaryDirectory() as folder, suppress(SystemExit):
        main(["--workspace", folder, "mlflow", "push"])


if __name__ == "__main__":
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    load_libraries()
    sys.stdout.flush()
    for line in sys.stdin:
        children = [fork(command) for command in json.loads(line)]
        statuses = [os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) for child in children]
        print(json.dumps(statuses), file=answers, flush=True)
