"""Paths as users type them."""

import os
from pathlib import Path


def typed_path(path: str | os.PathLike[str]) -> Path:
    """With `~` expanded. `Path.expanduser` raises on a file name such as `~run.csv`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
