"""The strict form of all that is stored, and what a user is told when a file does not fit it."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from deceptbench.base.names import NAME

Name = Annotated[str, Field(pattern=f"^{NAME}$")]


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


def faults(error: ValidationError) -> list[str]:
    """A line for each, after the name of its field if it has one."""
    found = (
        (".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, "))
        for fault in error.errors()
    )
    return [f"{place}: {message}" if place else message for place, message in found]
