"""Bytes to text."""

from collections.abc import Sequence

import chardet

from deceptbench.base.errors import InputError

# Among all that chardet knows, short Russian or Arabic labels pass for too many other things.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_CODE_PAGES = ("cp1252", "cp1251", "cp1256")
_SAVE = "Save it as text in UTF-8"
_NAME_IT = f"{_SAVE}, or name its encoding with --encoding"


def text_of(data: bytes, name: str, also: Sequence[str] = ()) -> str:
    """`decode` for a file whose encoding no option names. It may be in one of `also`."""
    return decode(data, name, detect_encoding(data, name, also, _SAVE), _SAVE)


def detect_encoding(
    data: bytes, name: str, also: Sequence[str] = (), remedy: str = _NAME_IT
) -> str:
    """Unicode, a usual Windows code page or one of `also`."""
    known = (*_ENCODINGS, *_CODE_PAGES, *also)
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=known)["encoding"]
    if found is None:
        raise InputError(f"{name} is not text in an encoding that can be recognised. {remedy}.")
    return found


def decode(data: bytes, name: str, encoding: str | None = None, remedy: str = _NAME_IT) -> str:
    """The text of `data`, without a byte-order mark. Line ends are left as they are."""
    encoding = encoding or detect_encoding(data, name)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{name}, line {line:,}: this is not valid {encoding}. {remedy}."
        ) from None
    except (LookupError, ValueError):
        raise InputError(
            f"There is no encoding {encoding!r}. Usual ones are utf-8, utf-16 and cp1252."
        ) from None
