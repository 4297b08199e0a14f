"""Choosing datasets and systems by name, glob or suite."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

from deceptbench.base.errors import InputError, unknown_name


def expand(
    patterns: str | Iterable[str],
    names: Collection[str],
    suites: Mapping[str, Sequence[str]],
    kind: str,
) -> list[str]:
    """The names that `patterns` stand for, once each, in the order asked."""
    chosen: list[str] = []
    for given in [patterns] if isinstance(patterns, str) else patterns:
        for pattern in (part.strip().lower() for part in given.split(",")):
            if len(pattern) > 200:  # Translating a glob takes quadratic time.
                raise InputError(f"A {kind}'s name or glob may have 200 characters. Shorten it.")
            found = suites.get(pattern) or [n for n in names if fnmatchcase(n.lower(), pattern)]
            if not found:
                raise unknown_name(kind, pattern, [*names, *suites], f"deceptbench {kind}s list")
            chosen.extend(found)
    return list(dict.fromkeys(chosen))
