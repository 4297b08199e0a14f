"""Writing a dataset's folds as files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deceptbench.base.choices import ExportFormat
from deceptbench.base.errors import InputError, check_choice
from deceptbench.base.files import self_ignoring, write_atomic
from deceptbench.base.paths import typed_path
from deceptbench.base.workspace import PathLike, Workspace
from deceptbench.corpora.export.formats import WRITERS
from deceptbench.corpora.export.parts import parts
from deceptbench.corpora.export.readme import readme
from deceptbench.corpora.loading import load


@dataclass(frozen=True)
class Exported:
    dataset: str
    signature: str
    folder: Path
    files: dict[str, int]
    """The number of texts in each file, by its path within the folder."""
    cross_validated: bool

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))


def export_dataset(
    name: str,
    out: PathLike | None = None,
    *,
    format: ExportFormat = "jsonl",
    dev: bool = True,
    workspace: PathLike | None = None,
) -> Exported:
    """Write train, dev and unlabelled test files for each fold, with a dataset card.

    `out` defaults to `exports/NAME-FORMAT` in the workspace. Git ignores a new folder. No file is
    ever replaced by other content. Without `dev`, train is all that the harness trains on.
    """
    check_choice("format", format, WRITERS)
    place = Workspace.at(workspace)
    corpus = load(name, place)
    dataset, (suffix, writer) = corpus.dataset, WRITERS[format]
    written = list(parts(corpus, dev=dev))
    contents = {part.path(suffix): writer(part, dataset.card) for part in written}
    contents["README.md"] = readme(dataset, written, format).encode()
    if out is None:
        out = self_ignoring(place.root / "exports") / f"{dataset.name}-{format}"
    folder = typed_path(out).resolve()
    # A Hub dataset is for uploading, and the upload would follow git's rules too.
    if format != "hf" and not folder.exists():
        self_ignoring(folder)
    _write(folder, contents)
    sizes = {part.path(suffix): len(part) for part in written}
    return Exported(dataset.name, dataset.signature, folder, sizes, dataset.cross_validated)


def _write(folder: Path, contents: dict[str, bytes]) -> None:
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder for the export.")
    for name, content in contents.items():
        if (folder / name).exists() and (folder / name).read_bytes() != content:
            raise InputError(
                f"{folder / name} exists with other content. Name another folder with --out, or "
                "delete this one."
            )
    for name, content in contents.items():
        if not (folder / name).exists():
            write_atomic(folder / name, content)
