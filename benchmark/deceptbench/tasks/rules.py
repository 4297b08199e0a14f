"""A task's rules: `task.toml`, which organisers edit and may publish."""

import json
import re
import tomllib
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from deceptbench.base.errors import InputError
from deceptbench.corpora.card import Name
from deceptbench.scoring.metrics import Metric
from deceptbench.scoring.runs import Invalid
from deceptbench.tables.decoding import decode
from deceptbench.tasks.intake import OVERALL
from deceptbench.tasks.stored import Stored
from deceptbench.tasks.times import read_deadline, read_opening, read_zone

Counted = Literal["last", "first", "best", "best-public"]
Missing = Literal["zero", "exclude"]
Limit = Annotated[int, Field(ge=1)]
Typed = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, date) else v)]
"""A time as it was typed, with or without TOML's quotes."""

COUNTED: dict[Counted, str] = {
    "last": "Each team's last run counts.",
    "first": "Each team's first run counts.",
    "best": "Each team's best run counts.",
    "best-public": "Each team's run with the best public score counts.",
}
MISSING: dict[Missing, str] = {
    "zero": "A subtask without a run scores 0.",
    "exclude": "Only teams with a run in every subtask are ranked overall.",
}


class Subtask(Stored):
    name: Name
    aliases: dict[str, str] = Field(default_factory=dict)


class Phase(Stored):
    name: Annotated[str, Field(min_length=1)]
    opens: Typed | None = None
    deadline: Typed | None = None
    max_runs: Limit | None = None
    max_runs_per_day: Limit | None = None
    ranked: bool = True


@dataclass(frozen=True)
class Period:
    """A phase placed in time. It includes its start and not its end; None is without bound."""

    phase: Phase
    start: datetime | None
    end: datetime | None

    @property
    def last_second(self) -> datetime | None:
        return self.end and self.end - timedelta(seconds=1)


class Rules(Stored):
    format: Literal[1] = 1
    title: str
    metric: Metric = "macro_f1"
    timezone: str = "UTC"
    counted: Counted = "last"
    missing_subtask: Missing = "zero"
    invalid: Invalid = "refuse"
    public_share: Annotated[float, Field(ge=0, lt=1)] = 0
    subtasks: Annotated[tuple[Subtask, ...], Field(min_length=1)]
    phases: Annotated[tuple[Phase, ...], Field(min_length=1)]

    @field_validator("metric", "counted", "missing_subtask", "invalid", mode="before")
    @classmethod
    def _in_any_spelling(cls, value: object, field: ValidationInfo) -> str:
        gap = "_" if field.field_name == "metric" else "-"
        return re.sub(r"[ _-]+", gap, str(value).strip().lower())

    @model_validator(mode="after")
    def _agree(self) -> Self:
        subtasks = [OVERALL, *(subtask.name for subtask in self.subtasks)]
        for names in (subtasks, [phase.name for phase in self.phases]):
            if len(set(names)) < len(names):
                raise ValueError(f"the names {', '.join(names)} must differ")
        if self.counted == "best-public" and not self.public_share:
            raise ValueError("counted = best-public needs a public_share")
        if not any(period.phase.ranked for period in self.periods()):
            raise ValueError("at least one phase must be ranked")
        return self

    @property
    def zone(self) -> tzinfo:
        return read_zone(self.timezone)

    def periods(self) -> list[Period]:
        periods: list[Period] = []
        zone = self.zone
        for phase in self.phases:
            start = read_opening(phase.opens, zone) if phase.opens else None
            end = read_deadline(phase.deadline, zone) if phase.deadline else None
            if periods:
                before = periods[-1].end
                # A phase may open in the very minute that is the deadline of the one before.
                if before is None or (start and (before - start).total_seconds() > 60):
                    raise ValueError(f"the phase before {phase.name} must end before that opens")
                start = max(start or before, before)
            if start and end and start >= end:
                raise ValueError(f"the phase {phase.name} must open before its deadline")
            periods.append(Period(phase, start, end))
        return periods


def checked_rules(fields: dict[str, Any], source: str) -> Rules:
    try:
        return Rules.model_validate(fields)
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".removeprefix(": Value error, ")
            for fault in error.errors()
        ]
        raise InputError("\n  ".join([f"Correct {source}:", *faults])) from None


def read_rules(path: Path) -> Rules:
    text = decode(path.read_bytes(), str(path))
    try:
        fields = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not TOML: {error}. Text and times need quotes.") from None
    if fields.get("format") != 1:
        raise InputError(f"{path} does not have `format = 1`. Add it, or upgrade deceptbench.")
    return checked_rules(fields, str(path))


_REMARKS = {
    "metric": "accuracy, macro_f1 or weighted_f1",
    "timezone": "of times that name none: Europe/Madrid, UTC+3, AoE",
    "counted": "which of a team's runs: last, first, best or best-public",
    "missing_subtask": "on the overall board: zero or exclude",
    "invalid": "for predictions that are no label: refuse or wrong",
    "public_share": "of the test set, scored openly; fixed once a run is in",
    "aliases": 'other spellings that runs may use: { "Lie" = "deceptive" }',
    "deadline": "includes the whole minute, or the whole day",
    "max_runs": "per team and subtask",
    "ranked": "whether its runs can count on the final boards",
}
_UNSET = {
    "opens": "2027-02-01",
    "deadline": "2027-03-01 23:59",
    "max_runs": 3,
    "max_runs_per_day": 1,
}


def rules_text(rules: Rules) -> str:
    """TOML that explains itself, with an example in place of each rule that is not set."""
    fields = rules.model_dump(mode="json")
    tables = [(name, table) for name in ("subtasks", "phases") for table in fields.pop(name)]
    blocks = [_lines(fields), *(f"[[{name}]]\n{_lines(table)}" for name, table in tables)]
    return "\n".join(blocks)


def _lines(table: dict[str, Any]) -> str:
    text = ""
    for key, value in table.items():
        line = f"# {key} = {_value(_UNSET[key])}" if value is None else f"{key} = {_value(value)}"
        text += f"{line:<30}  # {_REMARKS[key]}\n" if key in _REMARKS else f"{line}\n"
    return text


def _value(value: object) -> str:
    """JSON's strings, numbers and flat objects are TOML's too, given these separators."""
    return json.dumps(value, ensure_ascii=False, separators=(", ", " = ")).replace("\x7f", " ")
