"""The errors that users are meant to read. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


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
    near = get_close_matches(name.lower(), list(known), n=3)
    hint = f" Did you mean {' or '.join(near)}?" if near else ""
    return InputError(f"There is no {kind} {name!r}.{hint} `{listing}` shows them all.")
