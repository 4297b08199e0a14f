"""Columns of text as CSV, JSON Lines or ARFF, with every cell as it is."""

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence

Columns = Mapping[str, Sequence[str]]

# `str.splitlines`, and some editors, end a line at each of these.
_LINE_ENDS = re.compile("[\x85\u2028\u2029]")
_ARFF = str.maketrans({"\\": r"\\", "'": r"\'", "\n": r"\n", "\r": r"\r", "\t": r"\t", "%": r"\%"})


def delimited(
    rows: Iterable[Iterable[object]], delimiter: str = ",", *, quote_all: bool = False
) -> str:
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=delimiter,
        quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL,
        lineterminator="\n",
    ).writerows(rows)
    return text.getvalue()


def csv_text(columns: Columns) -> str:
    return delimited([columns, *zip(*columns.values(), strict=True)], quote_all=True)


def jsonl_text(columns: Columns) -> str:
    rows = zip(*columns.values(), strict=True)
    return json_lines(dict(zip(columns, row, strict=True)) for row in rows)


def json_lines(rows: Iterable[Mapping[str, str]]) -> str:
    """Unlike CSV, it keeps a text that begins with `=` from becoming a formula."""
    text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return _LINE_ENDS.sub(lambda end: f"\\u{ord(end[0]):04x}", text)


def arff_text(columns: Columns, names: Sequence[str], labels: Sequence[str]) -> str:
    """The attributes `names`, then the label. WEKA wants them in every file: absent ones are `?`.

    All but `text` are called `@@NAME@@`, since WEKA goes on to name an attribute after each word.
    """
    unknown = ["?"] * len(columns["text"])
    cells = [map(_quoted, columns[n]) if n in columns else unknown for n in (*names, "label")]
    lines = [
        "@relation texts",
        *(f"@attribute {name if name == 'text' else f'@@{name}@@'} string" for name in names),
        f"@attribute @@label@@ {{{','.join(map(_quoted, labels))}}}",
        "@data",
        *map(",".join, zip(*cells, strict=True)),
    ]
    return "\n".join(lines) + "\n"


def _quoted(cell: str) -> str:
    return f"'{cell.translate(_ARFF)}'"
