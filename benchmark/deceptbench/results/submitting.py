"""Filing predictions that were made elsewhere. A row changes only when the user asks for it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from deceptbench.base.errors import InputError
from deceptbench.base.escaping import file_name
from deceptbench.base.hashing import fingerprint
from deceptbench.corpora.dataset import Dataset
from deceptbench.results import provenance
from deceptbench.results.filing import Filed
from deceptbench.results.record import Binding, Provenance, Record, SystemInfo
from deceptbench.results.store import RecordStore, Stored
from deceptbench.scoring.metrics import Codes

DESCRIPTION = "description"
_LONGEST_NAME = 100
_LONGEST_DECLARATION = 100_000


@dataclass(frozen=True)
class Submission:
    name: str
    declared: Mapping[str, str]
    """What the user says now of the model, prompt, extra data and so on. "" withdraws an entry."""
    predictions: Mapping[int, Codes]
    """For each seed, in the order of `dataset.tested`."""

    def __post_init__(self) -> None:
        if not 0 < len(self.name) <= _LONGEST_NAME or set("@†") & set(self.name):
            raise InputError(
                f"--name takes 1 to {_LONGEST_NAME} characters, without the @ and † that boards "
                "use as marks."
            )
        for field, value in self.declared.items():
            if len(value) > _LONGEST_DECLARATION:
                raise InputError(
                    f"The {field} has more than {_LONGEST_DECLARATION:,} characters. Give its "
                    "template, or say where it is published."
                )


def file_submission(
    store: RecordStore,
    dataset: Dataset,
    submission: Submission,
    *,
    reserved: Collection[str] = (),
    supersede: bool = False,
) -> list[Filed]:
    """Store all of the seeds or none, and return the record of each seed that the row then has.

    `reserved` has the names of systems that the harness could run.
    """
    with store.writing(dataset.name):
        standing = store.standing(dataset)
        ran = (s.record.system.name for s in standing if s.record.origin == "run")
        _refuse_namesake(submission.name, [*reserved, *ran])
        own = [
            stored
            for stored in standing
            if stored.record.origin == "submitted"
            and stored.record.system.name.casefold() == submission.name.casefold()
        ]
        system = _system(submission, own)
        changes = _changes(dataset, submission, system, own)
        if changes and not supersede:
            raise InputError(
                f"{system.name} is on the board of {dataset.name} already, and {changes[0]}. "
                "Nothing was stored. Choose another --name, or replace the row with --supersede."
            )
        # Seeds of the earlier row must not be averaged with those of its replacement.
        replaced, kept = (own, []) if changes else ([], own)
        filed = {stored.record.seed: Filed(stored, "unchanged") for stored in kept}
        _refuse_gaps({*filed, *submission.predictions}, replacing=bool(replaced))
        if not kept:
            first = submission.predictions[0].tolist()
            revision = fingerprint(system.description, system.parameters, first)
            system = system.model_copy(update={"revision": revision})
        for seed in sorted(set(submission.predictions) - set(filed)):
            record = _record(store, dataset, system, seed, submission.predictions[seed], replaced)
            filed[seed] = Filed(store.add(record), "superseded" if replaced else "new")
        return [filed[seed] for seed in sorted(filed)]


def _refuse_namesake(name: str, taken: Iterable[str]) -> None:
    def key(own: str) -> str:
        return "".join(filter(str.isalnum, own.casefold())) or own

    if twin := next((own for own in taken if key(own) == key(name)), None):
        raise InputError(
            f"{twin} is a system that the harness runs, so a submission cannot take its name. "
            f"Choose another --name, such as my-{file_name(twin)}."
        )


def _system(submission: Submission, own: list[Stored]) -> SystemInfo:
    """What was declared under this name before holds unless it is said otherwise."""
    earlier = own[0].record.system if own else SystemInfo(name=submission.name, revision="")
    said = {DESCRIPTION: earlier.description, **earlier.parameters, **submission.declared}
    return SystemInfo(
        name=earlier.name,
        revision=earlier.revision,
        description=str(said.pop(DESCRIPTION)),
        parameters={field: value for field, value in said.items() if value != ""},
    )


def _changes(
    dataset: Dataset, submission: Submission, system: SystemInfo, own: list[Stored]
) -> list[str]:
    """How a submission contradicts the records on the board."""
    changes = []
    for stored in own:
        given = submission.predictions.get(stored.record.seed)
        if given is not None and (differing := int((stored.codes(dataset) != given).sum())):
            changes.append(f"{differing:,} of its predictions for seed {stored.record.seed} differ")
    if any(stored.record.system != system for stored in own):
        changes.append("it declares another model, prompt, extra data or description")
    return changes


def _refuse_gaps(seeds: set[int], *, replacing: bool) -> None:
    if seeds != set(range(len(seeds))):
        missing = min(set(range(len(seeds))) - seeds)
        if len(seeds) > 1 and max(seeds) > len(seeds):
            remedy = f"Number these from seed0 to seed{len(seeds) - 1}, whatever seeded them."
        elif replacing:
            remedy = "--supersede replaces the whole row: give all its seeds."
        else:
            remedy = f"Submit it too, or give `--seed {missing}` for one run's files."
        raise InputError(
            f"Seed {missing} is missing. Seeds are 0 to N-1, so that no lucky one can be picked. "
            + remedy
        )


def _record(
    store: RecordStore,
    dataset: Dataset,
    system: SystemInfo,
    seed: int,
    codes: Codes,
    replaced: list[Stored],
) -> Record:
    """No package versions or cost: this machine did not make the predictions."""
    now, place = datetime.now(UTC), store.workspace
    return Record(
        dataset=Binding.of(dataset),
        system=system,
        seed=seed,
        origin="submitted",
        provenance=Provenance(
            author=provenance.author(place),
            commit=provenance.commit(place),
            started=now,
            finished=now,
        ),
        supersedes=tuple(stored.id for stored in replaced),
        labels=dataset.card.labels,
        predictions={name: tuple(part.tolist()) for name, part in dataset.by_split(codes).items()},
    )
