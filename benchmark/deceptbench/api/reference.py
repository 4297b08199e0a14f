"""The results that come with the package."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def reference_workspace() -> Path:
    """A workspace with the shipped records, to read boards from. Do not run anything in it."""
    bundled = _PACKAGE / "reference"
    return bundled if bundled.is_dir() else _PACKAGE.parents[1]  # A checkout is its own.
