"""Where runs are logged, and which records are known to be there. It never imports MLflow."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import quote

from deceptbench.base.hashing import digest
from deceptbench.base.workspace import Workspace

_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@|(?<=password=)[^&\s]*", re.IGNORECASE)


def sqlite_uri(path: Path) -> str:
    """Unescaped, a `?` or `%20` in the path would open another database."""
    return f"sqlite:///{quote(path.as_posix(), safe='/:')}"


@dataclass(frozen=True)
class Destination:
    workspace: Workspace
    server: str | None
    """None for the workspace's own database."""

    @classmethod
    def of(cls, workspace: Workspace, uri: str | None = None) -> Self:
        return cls(workspace, uri or os.environ.get("MLFLOW_TRACKING_URI") or None)

    @property
    def folder(self) -> Path:
        return self.workspace.state / "mlflow"

    @property
    def database(self) -> Path:
        return self.folder / "mlflow.db"

    @property
    def uri(self) -> str:
        return self.server or sqlite_uri(self.database)

    @property
    def shown(self) -> str:
        return self.without_secrets(self.uri)

    def without_secrets(self, text: str) -> str:
        """`text` without the user and password of the address."""
        secrets = self.server and self.server.partition("://")[2].rpartition("@")[0]
        return _CREDENTIALS.sub("", text.replace(f"{secrets}@", "") if secrets else text)

    def logged(self) -> set[str]:
        """The ids of the records logged from here, so that an idle run need not ask MLflow."""
        if not self._ledger.exists() or not (self.server or self.database.exists()):
            return set()
        return set(self._ledger.read_text("ascii", "replace").split())

    def note_logged(self, record_id: str) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._ledger.open("a") as ledger:
            ledger.write(f"\n{record_id}")

    def forget(self) -> None:
        self._ledger.unlink(missing_ok=True)

    @property
    def _ledger(self) -> Path:
        return self.folder / f"logged.{digest(self.shown) if self.server else 'local'}.txt"
