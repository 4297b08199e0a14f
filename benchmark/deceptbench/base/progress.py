"""Notices and progress, always on standard error so that standard output holds only results."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SECONDS_BETWEEN_LOG_LINES = 10


def notice(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress(
    description: str, total: int | None, *, in_bytes: bool = False
) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar on a terminal, or now and then writes to a log."""
    if not sys.stderr.isatty():
        yield _logger(description, total, " bytes" if in_bytes else "")
        return

    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.DownloadColumn() if in_bytes else bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(description, total=total)
        yield lambda step: bar.advance(task, step)


def _logger(description: str, total: int | None, unit: str) -> Callable[[int], None]:
    done, last = 0, time.monotonic()
    of_total = f" of {total:,}" if total else ""

    def advance(step: int) -> None:
        nonlocal done, last
        done += step
        if done == total or time.monotonic() - last >= _SECONDS_BETWEEN_LOG_LINES:
            last = time.monotonic()
            notice(f"{description}: {done:,}{of_total}{unit}")

    return advance
