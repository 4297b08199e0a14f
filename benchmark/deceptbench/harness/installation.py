"""What is installed where systems run, so that an edit or an upgrade is never masked."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from deceptbench.base.hashing import digest, fingerprint
from deceptbench.results.provenance import environment
from deceptbench.systems.system import System

_PACKAGE = Path(__file__).parents[1]
_distributions = cache(metadata.packages_distributions)


class Library(NamedTuple):
    version: str
    content: str
    """A digest of its list of files and their hashes: a reinstall may keep the version."""


@dataclass(frozen=True)
class Installation:
    code: str
    """A digest of the built-in features and systems."""
    environment: Mapping[str, str]
    packages: Mapping[str, Mapping[str, Library]]
    """The distributions behind each package that users' systems import."""

    @cached_property
    def fingerprint(self) -> str:
        """All that a built-in's predictions depend on besides data."""
        return fingerprint(self.code, self.environment)

    def libraries(self, system: System) -> dict[str, Library]:
        return {
            name: library
            for package in imported([system])
            for name, library in self.packages[package].items()
        }

    def revision(self, system: System) -> str:
        """The system's own, and for a user's the libraries that it imports."""
        libraries = self.libraries(system)
        return fingerprint(system.revision, libraries) if libraries else system.revision

    def versions(self) -> dict[str, str]:
        found = (each for libraries in self.packages.values() for each in libraries.items())
        return {**self.environment, **{name: library.version for name, library in found}}


def imported(systems: Iterable[System]) -> list[str]:
    """The installed packages that users' systems import."""
    return sorted({name for s in systems if s.carried for name in s.carried.sources.libraries})


def installation(packages: Iterable[str] = ()) -> Installation:
    """That of this process."""
    code = _code("features", "systems", "base/words.py")
    return Installation(code, environment(), {package: _behind(package) for package in packages})


def build() -> str:
    """What a client and its workers must share for a job to mean the same to both."""
    code = _code("base", "features", "harness", "scoring", "systems", "tables")
    python = "{}.{}".format(*sys.version_info)
    return f"deceptbench {environment()['deceptbench']} (code {code[:8]}) on Python {python}"


def _behind(package: str) -> dict[str, Library]:
    found = {name: metadata.distribution(name) for name in _distributions().get(package, ())}
    return {
        name: Library(installed.version, digest(installed.read_text("RECORD") or ""))
        for name, installed in found.items()
    }


@cache
def _code(*parts: str) -> str:
    """Git may check a file out with CRLF, which must not make it another."""
    places = [_PACKAGE / part for part in parts]
    files = [f for place in places for f in (place.rglob("[!.]*.*") if place.is_dir() else [place])]
    contents = (f.read_bytes() for f in files if "__pycache__" not in f.parts and f.is_file())
    return fingerprint(sorted(digest(content.replace(b"\r\n", b"\n")) for content in contents))
