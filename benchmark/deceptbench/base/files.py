"""Writing files so that a reader, or a kill, never sees half of one."""

import os
import uuid
from pathlib import Path

from filelock import FileLock


def write_atomic(path: Path, content: str | bytes, *, durable: bool = True) -> None:
    """Replace `path` in one step. Caches, which can be rebuilt, pass `durable=False`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def holds(path: Path, text: str) -> bool:
    """Whether `path` exists with exactly this text."""
    return path.is_file() and path.read_bytes() == text.encode()


def self_ignoring(folder: Path) -> Path:
    """Create `folder` so that git ignores it in any repository."""
    if not (folder / ".gitignore").exists():
        write_atomic(folder / ".gitignore", "*\n", durable=False)
    return folder


def lock(path: Path) -> FileLock:
    """A lock between processes, which the system releases if its holder dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path)
