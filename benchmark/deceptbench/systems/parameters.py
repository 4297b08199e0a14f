"""Checking the parameters that users can set on a system."""

from collections.abc import Mapping
from typing import TypeVar

from deceptbench.base.errors import InputError, check_choice

T = TypeVar("T")
Parameter = str | int | float | bool | None

GIVEN = ("language", "seed")
"""The arguments of a factory that the harness sets."""


def choice(parameter: str, value: str, options: Mapping[str, T]) -> T:
    """What `value` stands for among `options`."""
    check_choice(parameter, value, options)
    return options[value]


def count(parameter: str, value: object, most: int | None = None) -> int:
    """`value`, if it is a whole number from 1 to `most`."""
    if isinstance(value, int) and value >= 1 and (most is None or value <= most):
        return value
    limits = "of at least 1" if most is None else f"from 1 to {most:,}"
    raise InputError(f"`{parameter}` cannot be {value!r}. Use a whole number {limits}.")
