"""The code that the scoring program imports, for a server that has Python and nothing else."""

import re
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

from deceptbench.base.errors import InputError

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"

_LIBRARIES = (
    *("numpy", "pyarrow", "chardet", "clevercsv", "regex", "packaging", "openpyxl", "et-xmlfile"),
)
_OWN = (
    *("base/*.py", "tables/*.py", "scoring/*.py"),
    *("tasks/__init__.py", "tasks/form.py", "tasks/intake.py", "tasks/scoring_program.py"),
)
# Tests, sources for compilers, and Arrow's network library are half of the bytes.
_UNUSED = re.compile(
    r"^\.\./|(^|/)(tests|include|includes|__pycache__|bin)/|\.(pyi|pyx|pxd|pxi|a|h|cc)$|flight"
)


def program_files(libraries: Path | None) -> dict[str, Path]:
    """By their names beside the program. Each library comes with its licence files."""
    package = Path(__file__).parents[1]
    files = {
        f"deceptbench/{path.relative_to(package).as_posix()}": path
        for pattern in _OWN
        for path in package.glob(pattern)
    }
    for library in _distributions(libraries):
        for file in library.files or ():
            if not _UNUSED.search(file.as_posix()):
                files[file.as_posix()] = Path(str(file.locate()))
    return files


def _distributions(folder: Path | None) -> list[metadata.Distribution]:
    places = [str(folder)] if folder else sys.path
    found = [
        next(iter(metadata.distributions(name=name, path=places)), None) for name in _LIBRARIES
    ]
    portable = [library for library in found if library and _runs_on_server(library)]
    if len(portable) < len(found):
        pins = " ".join(f"{name}=={metadata.version(name)}" for name in _LIBRARIES)
        raise InputError(
            f"Codabench needs libraries built for any x86-64 Linux, and those in "
            f"{folder or sysconfig.get_platform()} are not all so. Get them with\n"
            f"  pip install --target libraries --only-binary :all: --python-version {PYTHON} "
            f"--platform manylinux_2_28_x86_64 --platform manylinux2014_x86_64 {pins}\n"
            "and give --libraries libraries."
        )
    return portable


def _runs_on_server(library: metadata.Distribution) -> bool:
    built_for = rf"(cp{PYTHON.replace('.', '')}-\w+|\w+-abi3)-manylinux\w+_x86_64"
    return bool(re.search(rf"Tag: (py3-none-any|{built_for})", library.read_text("WHEEL") or ""))
