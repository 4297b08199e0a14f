"""Bytes to text."""

import chardet

from deceptbench.base.errors import InputError

# Among all that chardet knows, short Russian or Arabic labels pass for too many other things.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_CODE_PAGES = ("cp1252", "cp1251", "cp1256")


def detect_encoding(data: bytes, name: str) -> str:
    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=(*_ENCODINGS, *_CODE_PAGES)
    )["encoding"]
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
    except LookupError:
        raise InputError(
            f"There is no encoding {encoding!r}. Usual ones are utf-8, utf-16 and cp1252."
        ) from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{name}, line {line:,}: this is not valid {encoding}. "
            "Save the file as UTF-8, or name its encoding with --encoding."
        ) from None
