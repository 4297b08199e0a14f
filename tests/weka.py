"""Debian's WEKA 3.6 as the oracle for feature selection."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy import sparse

JAR = Path("/usr/share/java/weka.jar")
AVAILABLE = JAR.is_file() and shutil.which("java") is not None
MISSING = "needs Java and Debian's weka package"


def select(matrix, labels):
    """The columns, counted from 0, that CfsSubsetEval with best-first search selects."""
    search = ["-s", "weka.attributeSelection.BestFirst -D 1 -N 5"]
    output = _run("weka.attributeSelection.CfsSubsetEval", search, matrix, labels)
    chosen = re.search(r"Selected attributes: ([\d,]*)", output)
    assert chosen, output
    return [int(number) - 1 for number in chosen[1].split(",") if number]


def bins(matrix, labels):
    """Each cell's bin, counted from 0 within its column, as CfsSubsetEval discretises."""
    discretize = "weka.filters.supervised.attribute.Discretize"
    header, rows = _run(discretize, ["-E", "-c", "last"], matrix, labels).split("@data")
    names = [listed.split(",") for listed in re.findall(r"@attribute f\d+ \{(.*)\}", header)]
    cells = [row.split(",")[:-1] for row in rows.split()]
    return np.array([list(map(list.index, names, row)) for row in cells])


def _run(program, options, matrix, labels):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "matrix.arff")
        path.write_text(_arff(matrix, labels))
        command = ["java", "-XX:+UseSerialGC", "-cp", JAR, program, "-i", path, *options]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def _arff(matrix, labels):
    rows = sparse.csr_array(matrix).toarray().astype(float)
    names, classes = np.unique(labels, return_inverse=True)
    lines = [
        "@relation matrix",
        *(f"@attribute f{column} numeric" for column in range(rows.shape[1])),
        "@attribute class {" + ",".join(f"c{number}" for number in range(len(names))) + "}",
        "@data",
        *(
            ",".join([*map(repr, row), f"c{number}"])
            for row, number in zip(rows.tolist(), classes, strict=True)
        ),
    ]
    return "\n".join(lines) + "\n"
