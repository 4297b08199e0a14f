"""Sweeps: the official protocol for each value of one parameter."""

from collections.abc import Sequence

from deceptbench.base.errors import InputError, check_positive
from deceptbench.corpora.dataset import Corpus
from deceptbench.studies.output import Study
from deceptbench.studies.points import Point, points_plots, points_table, problems
from deceptbench.studies.trials import Lab, Trial
from deceptbench.systems.system import Parameter, System
from deceptbench.systems.variation import vary_all

NO_RESULT = (
    "The best value here is chosen on the test folds, so its score is optimistic and is no result. "
    "To report a tuned system, tune it inside each training side."
)


def sweep_points(
    lab: Lab,
    corpora: Sequence[Corpus],
    systems: Sequence[System],
    parameter: str,
    values: Sequence[Parameter],
    seeds: int = 1,
) -> list[Point]:
    """Values may be given as text, and are then read as the kind that the parameter has."""
    if not values:
        raise InputError(f"Give the values of `{parameter}` to try.")
    check_positive(seeds=seeds)
    cells = {
        (corpus.dataset.name, system.name, variant.parameters[parameter]): [
            Trial(variant, corpus, corpus.dataset.splits, seed) for seed in range(seeds)
        ]
        for corpus in corpora
        for system in systems
        for variant in _variants(system, parameter, values)
    }
    return [
        Point(dataset, system, {f"parameter {parameter}": value}, outcome)
        for (dataset, system, value), outcome in lab.measure(cells).items()
    ]


def sweep_study(points: Sequence[Point], parameter: str) -> Study:
    title = f"Scores by the value of {parameter}"
    return Study(
        name=f"sweep-{parameter}",
        title=f"A sweep over {parameter}",
        tables=[points_table("sweep", title, points)],
        plots=points_plots("sweep", f"{title} (the best is no result)", points),
        notes=[NO_RESULT, *problems(points, applicable=False)],
        failures=problems(points, applicable=True),
    )


def _variants(system: System, parameter: str, values: Sequence[Parameter]) -> list[System]:
    """Numbers in ascending order, and other values as given."""
    variants = [vary_all([system], {parameter: value})[0] for value in values]
    if all(isinstance(variant.parameters[parameter], int | float) for variant in variants):
        variants.sort(key=lambda variant: float(variant.parameters[parameter] or 0))
    return variants
