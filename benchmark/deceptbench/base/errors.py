"""The errors that users are meant to read. The command line prints them without a traceback."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

from deceptbench.base.escaping import one_line


class DeceptbenchError(Exception):
    """Base of every error that names its cause and its remedy."""


class InputError(DeceptbenchError, ValueError):
    """A file, name or option cannot be used as given."""


class UnavailableError(DeceptbenchError):
    """A dataset's texts are not on this machine and could not be obtained."""


class NotApplicableError(DeceptbenchError):
    """A system lacks a resource for a language; the message says how to get it."""


def unknown_name(kind: str, name: str, known: Iterable[str], listing: str) -> InputError:
    """The error for a mistyped name, with the nearest known ones."""
    hint = suggestion(name, known)
    return InputError(f"There is no {kind} {name!r}.{hint} `{listing}` shows them all.")


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence, after a space, with the nearest names in any letter case; or nothing."""
    spelled = {own.casefold(): own for own in known}
    near = [spelled[own] for own in get_close_matches(name.casefold(), spelled, n=3)]
    return f" Did you mean {one_line(' or '.join(near))}?" if near else ""


def check_positive(**options: float | None) -> None:
    for option, value in options.items():
        if value is not None and not value > 0:
            raise InputError(f"`{option}` must be above 0, and is {value}.")


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"`{option}` cannot be {value!r}. Use one of: {', '.join(choices)}.")
