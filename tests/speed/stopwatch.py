"""Timing a command, with the peak memory of all its processes together."""

import json
import os
import statistics
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import psutil

SCRIPTS = Path(__file__).with_name("scripts")


@dataclass(frozen=True)
class Measured:
    seconds: float
    cpu_seconds: float
    megabytes: float
    out: str

    @property
    def json(self):
        return json.loads(self.out)


def command(*arguments):
    return [sys.executable, "-m", "deceptbench", *arguments]


def script(name, *arguments):
    return [sys.executable, SCRIPTS / f"{name}.py", *arguments]


def measure(arguments):
    # Without cached bytecode every import takes three times as long.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    peak, ended = [0], threading.Event()
    with TemporaryFile() as out, TemporaryFile() as err:
        cpu, started = _cpu_seconds(), time.perf_counter()
        process = subprocess.Popen(
            list(map(str, arguments)), stdout=out, stderr=err, env=environment
        )
        watcher = threading.Thread(target=_watch, args=(psutil.Process(process.pid), peak, ended))
        watcher.start()
        try:
            status = process.wait()
            seconds = time.perf_counter() - started
        finally:
            ended.set()
            watcher.join()
        out.seek(0), err.seek(0)
        assert status == 0, err.read().decode()
        return Measured(seconds, _cpu_seconds() - cpu, peak[0] / 1e6, out.read().decode())


def median(rounds):
    middle = statistics.median_low(each.seconds for each in rounds)
    return next(each for each in rounds if each.seconds == middle)


def _cpu_seconds():
    times = os.times()
    return times.children_user + times.children_system


def _watch(process, peak, ended):
    """Pages that processes share count once for each, so the sum errs upwards."""
    family, ticks = [process], 0
    while not ended.wait(0.02):
        with suppress(psutil.Error):
            if (ticks := ticks + 1) % 10 == 0:
                family = [process, *process.children(recursive=True)]
            peak[0] = max(peak[0], sum(member.memory_info().rss for member in family))
