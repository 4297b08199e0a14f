"""Listing and choosing systems."""

from collections.abc import Iterable

from deceptbench.base.errors import InputError
from deceptbench.base.names import expand
from deceptbench.systems.registry import registered, suites
from deceptbench.systems.system import System

Systems = str | System | Iterable[str | System]


def list_systems(names: str | Iterable[str] = "all") -> list[System]:
    """The registered systems with these names, globs or suites."""
    known = registered()
    return [known[name] for name in expand(names, known, suites() | {"all": [*known]}, "system")]


def select_systems(systems: Systems) -> list[System]:
    chosen: dict[str, System] = {}
    for given in [systems] if isinstance(systems, str | System) else systems:
        for system in [given] if isinstance(given, System) else list_systems(given):
            if chosen.setdefault(system.name, system) != system:
                raise InputError(f"Two different systems are named {system.name!r}. Rename one.")
    return list(chosen.values())
