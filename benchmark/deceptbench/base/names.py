"""Names: which are allowed, their order, and choosing by name, glob or suite."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from deceptbench.base.errors import InputError, unknown_name

NAME = r"[a-z0-9][a-z0-9_-]{0,63}"
"""Of a dataset, suite, task or subtask. It is safe in a path and in a link."""


def checked_name(name: str, remedy: str = "") -> str:
    if not re.fullmatch(NAME, key := name.strip().lower()):
        raise InputError(
            f"{name[:80]!r} cannot be a name. Use up to 64 of a-z, 0-9, `-` and `_`.{remedy}"
        )
    return key


def natural(name: str) -> str:
    """A sorting key under which run2 comes before run10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(30), name.casefold())


def several(given: object) -> list[Any]:
    """For an argument that takes one name, path or number, or many."""
    return [*given] if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def comma_separated(given: str | Iterable[str]) -> list[str]:
    return [part.strip() for each in several(given) for part in each.split(",")]


def expand(
    patterns: str | Iterable[str],
    names: Collection[str],
    suites: Mapping[str, Sequence[str]],
    kind: str,
) -> list[str]:
    """The names that `patterns` stand for, once each, in the order asked."""
    chosen: list[str] = []
    for pattern in map(str.lower, comma_separated(patterns)):
        found = suites.get(pattern) or _matching(pattern, names, kind)
        if not found:
            raise unknown_name(kind, pattern, [*names, *suites], f"deceptbench {kind}s list")
        chosen.extend(found)
    return list(dict.fromkeys(chosen))


def recorded(patterns: str | Iterable[str], known: Collection[str], listing: str) -> set[str]:
    """The systems with these names or globs. A name may hold commas, as `svm(c=2,k=3)` does."""
    chosen = set()
    for given in several(patterns):
        whole = {name for name in known if name.casefold() == given.strip().casefold()}
        for pattern in [] if whole else comma_separated(given.casefold()):
            found = _matching(pattern, known, "system")
            if not found:
                raise unknown_name("recorded system", pattern, known, listing)
            chosen.update(found)
        chosen |= whole
    return chosen


def _matching(pattern: str, names: Collection[str], kind: str) -> list[str]:
    if len(pattern) > 200:  # Translating a glob takes quadratic time.
        raise InputError(f"A {kind}'s name or glob may have 200 characters. Shorten it.")
    return [name for name in names if fnmatchcase(name.casefold(), pattern.casefold())]
