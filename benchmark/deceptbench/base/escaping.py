"""Users' text, made safe for the places where we write it."""

import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&#$]")


def one_line(text: str) -> str:
    """Without line breaks, or the codes that steer a terminal or reverse the writing direction."""
    return _CONTROL.sub(" ", text)


def markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))


def file_name(text: str) -> str:
    """A readable part of a file name. Different texts may give the same one."""
    return re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-")[:60] or "unnamed"
