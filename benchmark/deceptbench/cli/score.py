"""`deceptbench score`."""

import os
from typing import TYPE_CHECKING, Annotated

import typer

from deceptbench.base.escaping import one_line
from deceptbench.cli.options import (
    Column,
    Delimiter,
    Encoding,
    Invalid,
    Json,
    Meanings,
    pairs,
    print_json,
    workspace,
)

if TYPE_CHECKING:
    from deceptbench.api.score import ScoredRun

_WIDEST_MATRIX = 20


def score(
    context: typer.Context,
    predictions: Annotated[
        str, typer.Argument(help="CSV, TSV, text, JSON, Parquet or xlsx, or a zip of one.")
    ],
    gold: Annotated[
        str | None, typer.Option("--gold", "-g", metavar="FILE", help="The right labels.")
    ] = None,
    dataset: Annotated[
        str | None, typer.Option("--dataset", "-d", metavar="NAME", help="Or a dataset's.")
    ] = None,
    invalid: Annotated[
        Invalid, typer.Option(help="What to do with predictions that are no label.")
    ] = Invalid.refuse,
    meanings: Meanings = None,
    labels: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="All labels, if the gold lacks some.")
    ] = None,
    by_position: Annotated[
        bool, typer.Option("--by-position", help="Match rows by their order, not by id.")
    ] = False,
    positive: Annotated[
        str | None, typer.Option(metavar="LABEL", help="For ROC AUC: what a high score stands for.")
    ] = None,
    score_column: Column = None,
    id_column: Column = None,
    label_column: Column = None,
    delimiter: Delimiter = None,
    encoding: Encoding = None,
    gold_id_column: Column = None,
    gold_label_column: Column = None,
    gold_delimiter: Delimiter = None,
    gold_encoding: Encoding = None,
    json: Json = False,
) -> None:
    """Score one file of predictions, and keep nothing.

    Example: deceptbench score run.csv --gold gold.csv
    """
    # With one allocator, Arrow reuses the memory that NumPy has freed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    from deceptbench.api import score as api
    from deceptbench.scoring.columns import FileOptions

    result = api.score(
        predictions,
        gold,
        dataset=dataset,
        invalid=invalid.value,
        mapping=pairs(meanings, "--map"),
        by_position=by_position,
        labels=labels.split(",") if labels else None,
        score_column=score_column,
        positive=positive,
        predictions_file=FileOptions(id_column, label_column, delimiter, encoding),
        gold_file=FileOptions(gold_id_column, gold_label_column, gold_delimiter, gold_encoding),
        workspace=workspace(context),
    )
    if json:
        print_json(result.to_json())
    else:
        parts = (_headline, _by_class, _confusion, _provenance)
        print("\n\n".join(part(result) for part in parts))


def _percent(fraction: float) -> str:
    return f"{100 * fraction:.2f}"


def _table(rows: list[list[str]], titles: list[str]) -> str:
    from tabulate import tabulate

    cells = [[one_line(cell) for cell in row] for row in [titles, *rows]]
    aligned = ["left", *["right"] * (len(titles) - 1)]
    table = tabulate(cells[1:], cells[0], colalign=aligned, disable_numparse=True)
    return "\n".join(line.rstrip() for line in table.splitlines())


def _headline(result: "ScoredRun") -> str:
    from deceptbench.scoring.metrics import METRIC_NAMES

    rows = [
        [name, _percent(getattr(result, metric)), "–".join(map(_percent, interval or ()))]
        for metric, name in METRIC_NAMES.items()
        for interval in [result.intervals[metric]]
    ]
    if result.roc_auc is not None:
        rows.append(["ROC AUC", _percent(result.roc_auc), ""])
    lines = [one_line(f"{result.system} against {result.dataset}: {result.n:,} items")]
    if result.demo:
        from deceptbench.reports.cells import DEMO

        lines.append(DEMO)
    lines += ["", _table(rows, ["", "%", "95% interval"])]
    if result.intervals[result.metric] is None:
        lines.append("There are too few independent items or groups for an interval.")
    if result.invalid:
        share = _percent(result.invalid / result.n)
        lines.append(f"Unusable predictions, counted as wrong: {result.invalid:,} ({share}%).")
    return "\n".join(lines)


def _by_class(result: "ScoredRun") -> str:
    rows = [
        [label, *map(_percent, (own.precision, own.recall, own.f1)), f"{own.support:,}"]
        for label, own in result.per_class.items()
    ]
    for mean in ("macro", "weighted"):
        scores = (getattr(result, f"{mean}_{name}") for name in ("precision", "recall", "f1"))
        rows.append([f"{mean} average", *map(_percent, scores), ""])
    return _table(rows, ["class", "precision", "recall", "F1", "items"])


def _confusion(result: "ScoredRun") -> str:
    if len(result.confusion) > _WIDEST_MATRIX:
        return "The confusion matrix is too wide to show; --json has it."
    rows = []
    for label, predicted in result.confusion.items():
        counts = list(predicted.values())
        if result.invalid:
            counts.append(result.per_class[label].support - sum(counts))
        rows.append([label, *(f"{count:,}" for count in counts)])
    unusable = ["(unusable)"] if result.invalid else []
    return _table(rows, ["gold \\ predicted", *result.confusion, *unusable])


def _provenance(result: "ScoredRun") -> str:
    matching = "id" if result.read["predictions"].id_column else "position"
    lines = [*(f"Read {how}" for how in result.read.values()), f"Matched by {matching}."]
    return "\n".join(map(one_line, [*lines, f"Signature: {result.signature}"]))
