"""The installed packages that a user's system imports, so that an upgrade is never masked."""

from functools import cache
from importlib import metadata
from typing import NamedTuple

from deceptbench.base.hashing import digest
from deceptbench.systems.system import System

_distributions = cache(metadata.packages_distributions)


class Library(NamedTuple):
    version: str
    content: str
    """A digest of its list of files and their hashes: a reinstall may keep the version."""


def libraries(system: System) -> dict[str, Library]:
    found = {}
    for package in sorted(system.carried.sources.libraries) if system.carried else ():
        for name in _distributions().get(package, ()):
            installed = metadata.distribution(name)
            found[name] = Library(installed.version, digest(installed.read_text("RECORD") or ""))
    return found
