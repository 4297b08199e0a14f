"""Telling a file's encoding."""

from collections.abc import Sequence

import chardet

# Among all that chardet knows, short Russian or Arabic labels pass for too many other things.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_CODE_PAGES = ("cp1252", "cp1251", "cp1256")


def guess_encoding(data: bytes, also: Sequence[str] = ()) -> str | None:
    """Unicode, a usual Windows code page or one of `also`. None for what is not text."""
    known = (*_ENCODINGS, *_CODE_PAGES, *also)
    return chardet.detect(data, max_bytes=len(data) + 1, include_encodings=known)["encoding"]
