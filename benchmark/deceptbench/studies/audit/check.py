"""What one check of an audit found."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Verdict = Literal["ok", "finding", "fault", "untested"]
"""A fault makes scores untrustworthy. A finding is something to know when reading them."""


@dataclass(frozen=True)
class Check:
    name: str
    verdict: Verdict
    statement: str
    """Whole sentences, which can stand in a card."""
    figures: Mapping[str, Any] = field(default_factory=dict)
    system: str | None = None
    examples: tuple[str, ...] = ()
    """Starts of texts, for a person to look at. They are never stored."""

    def to_json(self) -> dict[str, Any]:
        about = {"check": self.name, "system": self.system, "verdict": self.verdict}
        return about | {"statement": self.statement, **self.figures}
