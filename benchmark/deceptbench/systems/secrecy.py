"""Keeping keys out of records, logs and caches."""

import os
import re
from collections.abc import Mapping

from deceptbench.base.errors import InputError

_SECRET_VARIABLE = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)S?(_|$)", re.IGNORECASE)
_SECRET_PARAMETER = re.compile(
    r"(api_?key|(access|api|auth|hf)_?token|secret(_key)?|password)$", re.IGNORECASE
)
_PASSWORD_IN_ADDRESS = re.compile(r"://[^/\s:]*:[^/\s]*@")
_SHORTEST = 8


def redacted(text: str) -> str:
    """With the value of each environment variable named like a key replaced by its name."""
    for name, value in os.environ.items():
        if _SECRET_VARIABLE.search(name) and len(value.strip()) >= _SHORTEST:
            text = text.replace(value.strip(), f"${name}")
    return text


def refuse_secrets(parameters: Mapping[str, object]) -> None:
    for name, value in parameters.items():
        if not isinstance(value, str) or not value:
            continue
        if _SECRET_PARAMETER.search(name) or _PASSWORD_IN_ADDRESS.search(value):
            raise InputError(
                f"`{name}` looks like a secret, and parameters are published in records. "
                "Read it from an environment variable."
            )
