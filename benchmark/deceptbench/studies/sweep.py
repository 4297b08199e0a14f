"""Sweeps: the official protocol for each value of one parameter."""

import math
from collections.abc import Sequence
from dataclasses import replace

from deceptbench.base.errors import InputError
from deceptbench.corpora.dataset import Corpus
from deceptbench.studies.output import Study
from deceptbench.studies.points import Point, points_plots, points_table, problems, shown
from deceptbench.studies.trials import Lab, Trial
from deceptbench.systems.system import Parameter, System

NO_RESULT = (
    "The best value here is chosen on the test folds, so its score is optimistic and is no result. "
    "To report a tuned system, tune it inside each training side."
)
_WORDS: dict[str, Parameter] = {"true": True, "false": False, "none": None}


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
    if seeds < 1:
        raise InputError(f"`seeds` must be above 0, and is {seeds}.")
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
    if parameter not in system.parameters:
        known = ", ".join(system.parameters) or "none"
        raise InputError(f"{system.name} has no parameter `{parameter}`. It has: {known}.")
    read = [_like(system.parameters[parameter], value, parameter) for value in values]
    if all(isinstance(value, int | float) for value in read):
        read.sort(key=lambda value: float(value or 0))
    return [replace(system, parameters={**system.parameters, parameter: value}) for value in read]


def _like(default: Parameter, given: Parameter, parameter: str) -> Parameter:
    """`given` as a value of the same kind as `default`: "no" must not pass for true."""
    if isinstance(default, str):
        return given if given is None else str(given)
    value = _read(given.strip()) if isinstance(given, str) else given
    if default is None:
        return value
    if isinstance(default, bool):
        if not isinstance(value, bool):
            raise InputError(f"`{parameter}` cannot be {shown(given)!r}. Use true or false.")
    elif isinstance(value, bool | str):
        raise InputError(f"`{parameter}` cannot be {shown(given)!r}. Use a number, like {default}.")
    return float(value) if isinstance(default, float) and value is not None else value


def _read(text: str) -> Parameter:
    for kind in (int, float):
        try:
            number: float = kind(text)
        except ValueError:
            continue
        if kind is int or math.isfinite(number):
            return number
    return _WORDS.get(text.lower(), text)
