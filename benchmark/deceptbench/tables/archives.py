"""The files in a zip, a tar or a folder. Nothing is ever extracted to disk."""

import gzip
import io
import os
import posixpath
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from deceptbench.base.errors import InputError
from deceptbench.tables.limits import (
    MAX_MEMBERS,
    check_bytes,
    measure,
    read_within_limits,
    too_many,
)

Wanted = Callable[[str], bool]

_GZIP = b"\x1f\x8b"
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    gzip.BadGzipFile,
    zlib.error,
    EOFError,
    RecursionError,
    NotImplementedError,
    UnicodeDecodeError,
)
# Folders and clutter are entries too, but not members.
_ENTRIES_PER_MEMBER = 4
_BYTES_PER_ENTRY = 512
_HEADER_BYTES = 2**21


@contextmanager
def opened(source: Path | bytes, name: str) -> Iterator[IO[bytes]]:
    """A seekable stream. Failures to open or unpack it become messages."""
    try:
        if isinstance(source, bytes):
            yield io.BytesIO(source)
            return
        with source.open("rb") as file:
            yield file if file.seekable() else io.BytesIO(_drain(file, name))
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{name} is damaged ({error}). Pack or download it again.") from None
    except FileNotFoundError:
        raise InputError(f"There is no file {name}. Check the path.") from None
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}.") from None


def _drain(pipe: IO[bytes], name: str) -> bytes:
    data = bytearray()
    while chunk := pipe.read(2**20):
        data += chunk
        check_bytes(len(data), name)
    return bytes(data)


def is_archive(path: Path) -> bool:
    """Whether `path` is a zip or a tar, whatever its name. A workbook is not."""
    if not path.is_file():
        return False
    with opened(path, str(path)) as stream:
        return container(stream) in ("zip", "tar")


def container(stream: IO[bytes]) -> str | None:
    """What packs the content: "zip", "tar", "xlsx", "gzip" or nothing."""
    start = stream.read(512)
    stream.seek(0)
    kind = None
    if start.startswith(_ZIP):
        # The names are looked for in the directory's bytes, which is cheap whatever its size.
        end, size = _directory(stream)
        stream.seek(max(0, end - min(size, _HEADER_BYTES)))
        names = stream.read(_HEADER_BYTES)
        kind = "xlsx" if b"xl/workbook." in names and b"[Content_Types].xml" in names else "zip"
    elif start.startswith(_GZIP):
        kind = "tar" if _is_tar(gunzipped(stream).read(512)) else "gzip"
    elif _is_tar(start):
        kind = "tar"
    stream.seek(0)
    return kind


def _directory(stream: IO[bytes]) -> tuple[int, int]:
    """Where a zip's directory ends, and its size, from the record that follows it."""
    start = stream.seek(max(0, stream.seek(0, os.SEEK_END) - 2**16 - 22))
    before, _, record = stream.read().rpartition(b"PK\x05\x06")
    zip64_records = 76 * (before[-20:-16] == b"PK\x06\x07")
    size = int.from_bytes(record[8:12], "little") if before else 0
    return start + len(before) - zip64_records, size


def _is_tar(start: bytes) -> bool:
    return start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start[:257]


def read_members(
    path: Path, *, max_members: int = MAX_MEMBERS, wanted: Wanted = lambda name: True
) -> dict[str, bytes]:
    """The content of each wanted file, by its relative name with forward slashes."""
    if path.is_dir():
        return _read_folder(path, max_members, wanted)
    with opened(path, str(path)) as stream:
        return unpack(stream, str(path), max_members=max_members, wanted=wanted)


def unpack(
    stream: IO[bytes], name: str, *, max_members: int = MAX_MEMBERS, wanted: Wanted
) -> dict[str, bytes]:
    """`read_members` for an archive that is already open."""
    kind = container(stream)
    if kind not in ("zip", "tar"):
        raise InputError(f"{name} is not a zip, a tar or a folder. Pack it as a zip.")
    members: dict[str, bytes] = {}
    for member, content in (_unzip if kind == "zip" else _untar)(stream, name, max_members, wanted):
        if members.setdefault(member, content) != content:
            raise InputError(f"{name} holds two different files named {member}. Pack it again.")
    return dict(sorted(members.items()))


def _member_name(stored: str) -> str | None:
    """A name that stays inside whatever folder it is joined to; None for clutter."""
    name = posixpath.normpath("/" + stored.replace("\\", "/")).lstrip("/")
    *folders, file = name.split("/")
    clutter = any(map(is_hidden, folders)) or file.startswith(("._", ".DS_Store", ".git"))
    return None if clutter or not name or stored.endswith(("/", "\\")) else name


def is_hidden(folder: str) -> bool:
    """Such as .git, or the .ipynb_checkpoints in which Jupyter keeps copies."""
    return folder.startswith(".") or folder == "__MACOSX"


def open_zip(stream: IO[bytes], name: str, max_members: int = MAX_MEMBERS) -> zipfile.ZipFile:
    """A zip whose members are few enough and can be unpacked a piece at a time."""
    # zipfile builds an object for each entry on opening, so the directory's size is checked first.
    if _directory(stream)[1] > max_members * _ENTRIES_PER_MEMBER * _BYTES_PER_ENTRY:
        raise too_many(name, max_members, "members")
    archive = zipfile.ZipFile(stream)
    entries = [entry for entry in archive.infolist() if _member_name(entry.filename)]
    if len(entries) > max_members:
        raise too_many(name, max_members, "members")
    size = stream.seek(0, os.SEEK_END)
    for entry in archive.infolist():
        if not 0 <= entry.header_offset < size:
            raise zipfile.BadZipFile("a member lies outside the file")
    for entry in entries:
        if entry.flag_bits & 1:
            raise InputError(f"{name} is encrypted. Pack it again without a password.")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{name} uses an unusual compression. Pack it as an ordinary zip.")
    return archive


def _unzip(
    stream: IO[bytes], name: str, max_members: int, wanted: Wanted
) -> Iterator[tuple[str, bytes]]:
    archive = open_zip(stream, name, max_members)
    chosen = [
        (member, entry)
        for entry in archive.infolist()
        if (member := _member_name(entry.filename)) and wanted(member)
    ]
    check_bytes(sum(entry.file_size for _, entry in chosen), name)
    for member, entry in chosen:
        with archive.open(entry) as content:
            yield member, read_within_limits(content, f"{member} in {name}")


class _Listing:
    """A tar's bytes while it is listed. tarfile would read a name of any claimed length at once."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream, self.seek, self.tell = stream, stream.seek, stream.tell
        self.seekable = stream.seekable
        self.done = False

    def read(self, size: int) -> bytes:
        if size > _HEADER_BYTES and not self.done:
            raise tarfile.ReadError("a header is too long")
        return self.stream.read(size)


def gunzipped(stream: IO[bytes]) -> IO[bytes]:
    """The stream, unpacked as it is read if it is compressed."""
    start = stream.read(2)
    stream.seek(0)
    return cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if start == _GZIP else stream


def _untar(
    stream: IO[bytes], name: str, max_members: int, wanted: Wanted
) -> Iterator[tuple[str, bytes]]:
    chosen, members, size = [], 0, 0
    listing = _Listing(gunzipped(stream))
    with tarfile.open(fileobj=cast(IO[bytes], listing), mode="r:") as archive:
        for entries, entry in enumerate(archive, 1):
            member = _member_name(entry.name) if entry.isfile() else None
            members += member is not None
            if members > max_members or entries > max_members * _ENTRIES_PER_MEMBER:
                raise too_many(name, max_members, "members")
            # Unwanted members count too: a compressed tar is unpacked to get past them.
            size += entry.size
            check_bytes(size, name)
            if member and wanted(member) and (content := archive.extractfile(entry)):
                measure(content, f"{member} in {name}")
                chosen.append((member, entry))
        listing.done = True
        for member, entry in chosen:
            if content := archive.extractfile(entry):
                yield member, content.read()


def _read_folder(root: Path, max_members: int, wanted: Wanted) -> dict[str, bytes]:
    chosen: dict[str, Path] = {}
    for folder, subfolders, files in os.walk(root):
        subfolders[:] = [subfolder for subfolder in subfolders if not is_hidden(subfolder)]
        for path in (Path(folder, file) for file in files):
            member = _member_name(path.relative_to(root).as_posix())
            if member and wanted(member) and path.is_file():
                chosen[member] = path
        if len(chosen) > max_members:
            raise too_many(str(root), max_members, "files")
    check_bytes(sum(path.stat().st_size for path in chosen.values()), str(root))
    members = {}
    for member, path in sorted(chosen.items()):
        with opened(path, str(path)) as stream:
            members[member] = stream.read()
    return members
