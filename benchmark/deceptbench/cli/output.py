"""Output that several commands share."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from deceptbench.base.progress import notice


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, default=str, allow_nan=False))


@contextmanager
def resumable() -> Iterator[None]:
    """For work that is cached as it goes, so that Ctrl-C loses none of it."""
    try:
        yield
    except KeyboardInterrupt:
        notice("\nInterrupted. Finished folds are kept, and the next run goes on from them.")
        raise typer.Exit(130) from None
