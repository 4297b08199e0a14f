"""What a system is, and the one way in which it is fitted and asked."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from deceptbench.base.errors import InputError
from deceptbench.base.hashing import digest, fingerprint

Parameter = str | int | float | bool | None


@dataclass(frozen=True)
class System:
    """A named recipe for a scikit-learn estimator on raw texts.

    `factory(language=..., seed=..., **parameters)` returns a new, unfitted estimator, or raises
    `NotApplicableError`. It imports its libraries when called, so listing systems loads none.
    `file_parameters` are those that name a file: its content, not its path, enters the revision.
    """

    name: str
    factory: Callable[..., Any]
    description: str = ""
    version: str = "1"
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    suites: tuple[str, ...] = ()
    file_parameters: tuple[str, ...] = ()

    @property
    def revision(self) -> str:
        parameters = dict(self.parameters)
        for name in self.file_parameters:
            if (path := parameters.get(name)) is not None:
                parameters[name] = _file_digest(name, Path(str(path)).expanduser())
        return fingerprint(self.name, self.version, parameters, length=12)

    def fit(
        self,
        texts: Sequence[str],
        labels: Sequence[str],
        groups: Sequence[str],
        *,
        language: str,
        seed: int,
    ) -> Any:
        """A fitted estimator. It is given `groups` if its `fit` has that parameter."""
        estimator = self.factory(language=language, seed=seed, **self.parameters)
        wants_groups = "groups" in inspect.signature(estimator.fit).parameters
        extra = {"groups": list(groups)} if wants_groups else {}
        estimator.fit(list(texts), list(labels), **extra)
        return estimator


def _file_digest(parameter: str, path: Path) -> str:
    try:
        return digest(path.read_bytes())
    except OSError as error:
        raise InputError(
            f"`{parameter}` names {path}, which cannot be read: {error.strerror}. Check the path."
        ) from error
