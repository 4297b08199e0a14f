"""The kit: all that participants get. It is made of the form and the texts, never of the gold."""

import csv
import io
import json
from collections.abc import Iterable, Mapping
from itertools import cycle

from deceptbench.base.errors import InputError
from deceptbench.base.escaping import markdown, spreadsheet
from deceptbench.scoring.metrics import METRIC_NAMES
from deceptbench.scoring.problems import count
from deceptbench.tasks.intake import FORM_FILE, Form, SubtaskForm
from deceptbench.tasks.items import Texts
from deceptbench.tasks.leaks import ids_reveal_labels
from deceptbench.tasks.rules import COUNTED, MISSING, Period, Rules
from deceptbench.tasks.stored import read_stored
from deceptbench.tasks.task import Task
from deceptbench.tasks.times import shown


def kit_files(task: Task) -> dict[str, str]:
    files = {"README.md": instructions(task.rules, task.form), FORM_FILE: task.form.text()}
    for subtask, items in task.items.items():
        if ids_reveal_labels(items):
            raise InputError(
                f"The ids of {subtask}, by their spelling or their order, give its labels away. "
                "Make the task again without --keep-ids."
            )
        texts = read_stored(Texts, task.folder.texts(subtask))
        if texts.training:
            files[f"{subtask}/train.jsonl"] = json_lines(texts.training)
        files[f"{subtask}/test.jsonl"] = json_lines(texts.test)
        suffix, example = _example_run(task.form.subtasks[subtask])
        files[f"{subtask}/example-{subtask}.{suffix}"] = example
    return files


def json_lines(rows: Iterable[Mapping[str, str]]) -> str:
    """Unlike CSV, it keeps a text that begins with `=` from becoming a formula."""
    text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    # str.splitlines breaks at these three, which JSON leaves as they are.
    return text.translate({code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)})


def _example_run(form: SubtaskForm) -> tuple[str, str]:
    """Its suffix and text: CSV, unless a spreadsheet would take an id or label for a formula."""
    rows = list(zip(form.ids, cycle(form.labels), strict=False))
    if any(spreadsheet(cell) != cell for cell in (*form.ids, *form.labels)):
        return "jsonl", json_lines({"id": name, "prediction": label} for name, label in rows)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([("id", "prediction"), *rows])
    return "csv", text.getvalue()


def instructions(rules: Rules, form: Form) -> str:
    subtasks = [f"- **{markdown(name)}**: {_about(own)}" for name, own in form.subtasks.items()]
    phases = [f"- **{markdown(p.phase.name)}**: {phase_terms(rules, p)}" for p in rules.periods()]
    scoring = [f"Runs are ranked by {METRIC_NAMES[rules.metric]}.", COUNTED[rules.counted]]
    if len(form.subtasks) > 1:
        scoring += [
            "The overall score is the mean of the subtasks.",
            MISSING[rules.missing_subtask],
        ]
    if rules.public_share:
        scoring.append(
            f"About {rules.public_share:.0%} of the test items give the public scores. The others "
            "give the final ones, which are shown after the close."
        )
    if rules.invalid == "wrong":
        scoring.append("A prediction that is no label counts as wrong.")
    blocks = [
        f"# {markdown(rules.title)}",
        "## Subtasks",
        "\n".join(subtasks),
        "Each has a folder with its test items in `test.jsonl`, any training data in "
        "`train.jsonl` (one JSON object a line, in UTF-8), and an example run whose labels merely "
        "take turns.",
        "## Runs",
        "A run is a table with the columns `id` and `prediction`, and a row for each test item of "
        "one subtask. CSV, TSV, JSON, Parquet and xlsx are read, and a zip may hold several runs. "
        "Put the subtask in the file's name, and keep the ids as text. This accepts exactly the "
        "files that the organisers do:",
        "```sh\ndeceptbench validate RUN.csv --kit THIS_FOLDER\n```",
        "## Phases",
        "\n".join(phases),
        "An invalid file, or one that repeats your predictions, uses none of your runs.",
        "## Scoring",
        " ".join(scoring),
    ]
    return "\n\n".join(blocks) + "\n"


def _about(form: SubtaskForm) -> str:
    aliases = "".join(f"; {alias} means {label}" for alias, label in form.aliases.items())
    return markdown(f"{count(len(form.ids), 'item')}; labels {', '.join(form.labels)}{aliases}.")


def phase_terms(rules: Rules, period: Period) -> str:
    phase, end = period.phase, period.last_second
    parts = [
        period.start and f"from {shown(period.start, rules.zone)}",
        f"until {shown(end, rules.zone)}" if end else "until the organisers close the task",
        phase.max_runs and f"at most {count(phase.max_runs, 'run')} per subtask",
        phase.max_runs_per_day and f"at most {phase.max_runs_per_day} a day",
        None if phase.ranked else "not ranked on the final boards",
    ]
    return ", ".join(str(part) for part in parts if part) + "."
