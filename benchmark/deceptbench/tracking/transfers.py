"""What a push or a pull has done. It never imports MLflow."""

from dataclasses import dataclass, field


@dataclass
class Pushed:
    uri: str
    sent: int
    already_there: int
    datasets: list[str]
    """Those whose card and manifest were sent."""


@dataclass
class Pulled:
    uri: str
    received: int = 0
    reruns: int = 0
    """Those of the received records that are re-runs, and so on no board."""
    already_here: int = 0
    datasets: list[str] = field(default_factory=list)
    """Those whose card or manifest was received."""
    lacking: list[str] = field(default_factory=list)
    """Those with records and no board, since neither side has their manifest."""
    differing: list[str] = field(default_factory=list)
    """Those whose card or manifest here is not the server's. Ours was kept."""
    refused: dict[str, str] = field(default_factory=dict)
    """The reason for each run that could not be taken."""
