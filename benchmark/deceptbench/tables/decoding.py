"""Bytes to text."""

from deceptbench.base.decoding import guess_encoding
from deceptbench.base.errors import InputError


def detect_encoding(data: bytes, name: str) -> str:
    found = guess_encoding(data)
    if found is None:
        raise InputError(
            f"{name} is not text in an encoding that can be recognised. "
            "Save it as CSV in UTF-8, or name its encoding with --encoding."
        )
    return found


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    """The text of `data`, without a byte-order mark. Line ends are left as they are."""
    encoding = encoding or detect_encoding(data, name)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{name}, line {line:,}: this is not valid {encoding}. "
            "Save the file as UTF-8, or name its encoding with --encoding."
        ) from None
    except (LookupError, ValueError):
        raise InputError(
            f"There is no encoding {encoding!r}. Usual ones are utf-8, utf-16 and cp1252."
        ) from None
