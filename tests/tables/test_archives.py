import io
import tarfile
import zipfile

import openpyxl
import pytest

from deceptbench.base.errors import InputError
from deceptbench.tables.archives import is_archive, read_members

FILES = {"c/a.txt": b"a", "c/b.xml": b"b", "__MACOSX/c/._a.txt": b"", "c/.DS_Store": b""}


def pack(folder, kind, files):
    path = folder / f"corpus.{kind}"
    if kind == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
    elif kind == "folder":
        for name, content in files.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_bytes(content)
    else:
        with tarfile.open(path, "w:gz" if kind == "tgz" else "w") as archive:
            for name, content in files.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
    return path


@pytest.mark.parametrize("kind", ["zip", "tar", "tgz", "folder"])
def test_every_kind_gives_the_same_members(tmp_path, kind):
    path = pack(tmp_path, kind, FILES)
    assert is_archive(path) == (kind != "folder")
    assert read_members(path) == {"c/a.txt": b"a", "c/b.xml": b"b"}
    assert read_members(path, wanted=lambda name: name.endswith(".xml")) == {"c/b.xml": b"b"}
    with pytest.raises(InputError, match="limit of 1 "):
        read_members(path, max_members=1)


@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_no_name_leads_out_of_a_folder(tmp_path, kind):
    path = pack(tmp_path, kind, {"../../a": b"", "/b": b"", "..\\c\\d": b"", "./e": b""})
    assert list(read_members(path)) == ["a", "b", "c/d", "e"]


def test_a_workbook_is_no_archive_but_a_zip_of_one_is(tmp_path):
    book = tmp_path / "book.xlsx"
    openpyxl.Workbook().save(book)
    assert not is_archive(book)
    assert is_archive(pack(tmp_path, "zip", {"book.xlsx": book.read_bytes()}))


def test_encrypted_and_damaged_archives_are_refused(tmp_path):
    path = pack(tmp_path, "zip", {"a": b"content"})
    intact = path.read_bytes()
    path.write_bytes(intact.replace(b"content", b"contest"))
    with pytest.raises(InputError, match="damaged"):
        read_members(path)
    flags = intact.index(b"PK\x01\x02") + 8
    path.write_bytes(intact[:flags] + b"\1" + intact[flags + 1 :])
    with pytest.raises(InputError, match="encrypted"):
        read_members(path)
