"""Choosing datasets and systems by name, glob or suite."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

from deceptbench.base.errors import unknown_name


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
            found = suites.get(pattern) or [n for n in names if fnmatchcase(n.lower(), pattern)]
            if not found:
                raise unknown_name(kind, pattern, [*names, *suites], f"deceptbench {kind}s list")
            chosen.extend(found)
    return list(dict.fromkeys(chosen))
