"""Running a program so that nothing which it starts outlives it."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO

# Kills its process group when its input closes, which happens even if we are killed outright. It
# detaches, so that it is not among the descendants that die first when a worker is stopped.
_GUARD = "exec 3<&0; (read _ <&3; kill -s KILL 0) &"


def run_program(
    arguments: Sequence[str], *, out: IO[bytes], err: IO[bytes], timeout: float | None
) -> int:
    """The exit status. Raises TimeoutExpired. The arguments pass through no shell."""
    with _group() as group:
        process = subprocess.Popen(
            arguments, stdin=subprocess.DEVNULL, stdout=out, stderr=err, process_group=group
        )
        try:
            return process.wait(timeout)
        finally:
            if sys.platform == "win32":
                stop = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
                subprocess.run(stop, capture_output=True)
            elif group:
                with suppress(ProcessLookupError):
                    os.killpg(group, signal.SIGKILL)
            process.kill()
            process.wait()


@contextmanager
def _group() -> Iterator[int | None]:
    if sys.platform == "win32":
        yield None
        return
    with subprocess.Popen(
        ["/bin/sh", "-c", _GUARD],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=0,
    ) as guard:
        guard.wait()
        yield guard.pid
