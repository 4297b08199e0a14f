"""A record: one system revision's predictions under one protocol and seed."""

import json
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AwareDatetime, Field, ValidationError, model_validator

from deceptbench.base.errors import InputError
from deceptbench.base.models import Model, Name, faults
from deceptbench.corpora.dataset import Dataset
from deceptbench.scoring.metrics import INVALID, Codes

FORMAT = 1


class Binding(Model):
    """What the predictions are about. The gold is no part of it: a correction only rescores."""

    name: Name
    version: int
    texts: str
    protocol: str

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        return cls(
            name=dataset.name,
            version=dataset.card.version,
            texts=dataset.manifest.inputs,
            protocol=dataset.protocol,
        )


class SystemInfo(Model):
    name: Annotated[str, Field(min_length=1, max_length=200)]
    revision: str
    description: str = ""
    parameters: dict[str, str | int | float | bool | None] = Field(default_factory=dict)


class Provenance(Model):
    author: str
    commit: str | None = None
    """Of the workspace; it ends in `-dirty` if tracked files had been changed."""
    environment: dict[str, str] = Field(default_factory=dict)
    """Package versions and the platform."""
    started: AwareDatetime
    finished: AwareDatetime
    seconds: float | None = None
    """CPU time for fitting and predicting all splits, that of cached steps included."""


class Record(Model):
    format: Literal[1] = 1
    dataset: Binding
    system: SystemInfo
    seed: Annotated[int, Field(ge=0)]
    origin: Literal["run", "submitted"]
    provenance: Provenance
    supersedes: tuple[str, ...] = ()
    """The ids of the records that this one replaces on the board."""
    rerun_of: str | None = None
    """The id of the record that this one repeats. A re-run is kept, and is on no board."""
    labels: tuple[str, ...]
    predictions: dict[str, tuple[int, ...]]
    """Per split, a place in `labels` for each test item in order of id; -1 for no usable label."""

    @model_validator(mode="after")
    def _predictions_are_labels(self) -> Self:
        for codes in self.predictions.values():
            if codes and not INVALID <= min(codes) <= max(codes) < len(self.labels):
                raise ValueError("a prediction is not a place in `labels`")
        return self

    def codes(self, dataset: Dataset) -> Codes:
        """The predictions as places in the card's labels, in the order of `dataset.tested`."""
        sizes = {name: len(codes) for name, codes in self.predictions.items()}
        if sizes != {split.name: len(split.test) for split in dataset.splits}:
            raise ValueError(f"its predictions do not cover the test items of {dataset.name}")
        if set(self.labels) - set(dataset.card.labels):
            raise ValueError(f"its labels are not those of {dataset.name}")
        places = np.array([*map(dataset.card.labels.index, self.labels), INVALID])
        own = [np.array(self.predictions[split.name], np.intp) for split in dataset.splits]
        return np.asarray(places[np.concatenate(own)])

    def text(self) -> str:
        """JSON with a line for each field and each split, so that a diff can be read."""
        fields = self.model_dump(mode="json", exclude={"predictions"})
        lines = [f" {_json(name)}: {_json(value)}" for name, value in fields.items()]
        splits = [
            f"  {_json(name)}: [{','.join(map(str, codes))}]"
            for name, codes in self.predictions.items()
        ]
        lines.append(' "predictions": {\n' + ",\n".join(splits) + "\n }")
        return "{\n" + ",\n".join(lines) + "\n}\n"


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def parse_record(content: bytes, name: str) -> Record:
    try:
        return Record.model_validate_json(content)
    except ValidationError as error:
        for fault in error.errors():
            if fault["loc"] == ("format",):
                raise InputError(
                    f"{name} is a record of format {fault['input']!r}, and this deceptbench reads "
                    f"format {FORMAT}. Upgrade deceptbench."
                ) from None
        raise damaged(name, faults(error)[0]) from None


def damaged(name: str, cause: object) -> InputError:
    return InputError(
        f"The record {name} is damaged ({cause}). Restore it from version control, or delete it."
    )
