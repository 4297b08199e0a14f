"""Short, stable names for content."""

import hashlib
import json


def digest(content: str | bytes, length: int = 16) -> str:
    """The first `length` hex digits of the SHA-256 of `content`."""
    data = content.encode("utf-8", "surrogatepass") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:length]


def fingerprint(*values: object, length: int = 16) -> str:
    """A digest of JSON values that does not depend on the order of mapping keys."""
    return digest(json.dumps(values, sort_keys=True, separators=(",", ":")), length)
