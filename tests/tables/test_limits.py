"""Files past the real limits, read by a process that has too little memory to unpack them."""

import gzip
import io
import subprocess
import sys
import tarfile
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from deceptbench.tables.read import read_table

MIB = 2**20
READER = """
import resource, sys
from pathlib import Path
from deceptbench.base.errors import InputError
from deceptbench.tables.read import read_table
resource.setrlimit(resource.RLIMIT_DATA, (1500 * 2**20, 1500 * 2**20))
for path in sys.argv[1:]:
    try:
        print(len(read_table(Path(path))))
    except InputError as error:
        print(error)
print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1])
"""


def zip_of(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def claiming(archive, member, size):
    """A zip whose directory gives a member another size."""
    at = archive.rindex(member.encode()) - 22
    return archive[:at] + size.to_bytes(4, "little") + archive[at + 4 :]


def workbook(rows=b"", text=b""):
    """A workbook with the XML of these rows, and one shared text."""
    buffer = io.BytesIO()
    book = openpyxl.Workbook()
    book.active.append(["x"])
    book.save(buffer)
    with zipfile.ZipFile(buffer) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    space = b' xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    sheet = b"<worksheet%s><sheetData>%s</sheetData></worksheet>" % (space, rows)
    members["xl/worksheets/sheet1.xml"] = sheet
    members["xl/sharedStrings.xml"] = b"<sst%s><si><t>%s</t></si></sst>" % (space, text)
    kind = b"application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    part = b'<Override PartName="/xl/sharedStrings.xml" ContentType="%s"/></Types>' % kind
    members["[Content_Types].xml"] = members["[Content_Types].xml"].replace(b"</Types>", part)
    return zip_of(members)


def parquet(column, **options):
    buffer = io.BytesIO()
    pq.write_table(pa.table({"a": column}), buffer, compression="zstd", **options)
    return buffer.getvalue()


def tar_header(size, kind=tarfile.REGTYPE):
    entry = tarfile.TarInfo("a.csv")
    entry.size, entry.type = size, kind
    return gzip.compress(entry.tobuf(tarfile.GNU_FORMAT))


def bombs():
    gibibyte = gzip.compress(bytes(16 * MIB), 1) * 65
    rows = b"1\n" * 10_000_200
    one_text = pa.DictionaryArray.from_arrays(np.zeros(2_000, np.int32), ["x" * MIB])
    return [
        ("gzip", gibibyte, "1 GiB"),
        ("tar", tar_header(2**30 + 1) + gibibyte, "1 GiB"),
        ("tar-name", tar_header(2**30, tarfile.GNUTYPE_LONGNAME) + gibibyte, "damaged"),
        ("zip", claiming(zip_of({"a.csv": "1"}), "a.csv", 2**31), "1 GiB"),
        ("zip-lying", claiming(zip_of({"a.csv": rows}), "a.csv", 10), "damaged"),
        ("zip-members", zip_of({f"{k}.csv": "1" for k in range(1_001)}), "1,000 members"),
        ("zip-rows", zip_of({"a.csv": rows}), "10,000,000 rows"),
        ("rows", rows, "10,000,000 rows"),
        ("old-mac-rows", rows.replace(b"\n", b"\r"), "10,000,000 rows"),
        ("columns", b"1," * 30_000 + b"\n", "20,000 columns"),
        ("long-line", zip_of({"a.csv": b"1,2\n" * 99 + b"," * 60 * MIB}), "20,000 columns"),
        ("json-rows", b"[" + b"1," * 10_000_001 + b"1]", "10,000,000 rows"),
        ("json-deep", b"[" * 1_000_000, "64 levels"),
        ("json-deep-cell", b'[{"a":' + b"[" * 70 + b"]" * 70 + b"}]", "64 levels"),
        ("json-keys", b"".join(b'{"k%d":1}\n' % k for k in range(15_000)), "cells"),
        ("xlsx", claiming(workbook(), "xl/sharedStrings.xml", 2**31), "1 GiB"),
        ("xlsx-row", workbook(b'<row r="2000000000"><c><v>1</v></c></row>'), "rows in a sheet"),
        ("xlsx-cells", workbook(b"<row>" + b"<c/>" * 5_000_000 + b"</row>"), "XML tags"),
        ("xlsx-text", workbook(b'<row><c t="s"><v>0</v></c></row>' * 2_000, b"x" * MIB), "1 GiB"),
        ("parquet-rows", parquet(pa.nulls(10_000_001)), "10,000,000 rows"),
        ("parquet-text", parquet(one_text, store_schema=False), "1 GiB"),
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory from /proc")
def test_oversized_files_are_refused_in_little_memory(tmp_path):
    expected = {}
    for name, content, message in bombs():
        (tmp_path / name).write_bytes(content)
        expected[tmp_path / name] = message
    with (tmp_path / "sparse").open("wb") as file:
        file.truncate(2**30 + 1)
    expected[tmp_path / "sparse"] = "1 GiB"

    done = subprocess.run(
        [sys.executable, "-c", READER, *expected], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    *answers, peak_kib = done.stdout.splitlines()
    for (path, message), answer in zip(expected.items(), answers, strict=True):
        assert message in answer, path.name
    assert int(peak_kib) < 500 * 1024


def test_a_thousand_members_are_within_the_limit():
    members = {f"code/{k}.py": "" for k in range(999)} | {"run.csv": "a1,x\na2,x\n"}
    assert len(read_table(zip_of(members))) == 2
