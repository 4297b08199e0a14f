"""The strict, versioned form of everything that a task stores."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from deceptbench.base.errors import InputError


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


S = TypeVar("S", bound=Stored)


def read_stored(model: type[S], path: Path) -> S:
    try:
        return model.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        raise lost(path, "is missing") from None
    except ValidationError as error:
        if any(fault["loc"] == ("format",) for fault in error.errors()):
            raise InputError(f"{path} has another format. Upgrade deceptbench.") from None
        # The validator's own message would quote the content, which may be gold.
        raise lost(path, "is damaged") from None


def lost(path: Path, fault: str) -> InputError:
    return InputError(
        f"{path} {fault}. The private folder is not in version control: restore it from a backup."
    )
