"""The tags by which we know our runs again."""

RECORD_TAG = "deceptbench.record"
HOLDS_TAG = "deceptbench.holds"
"""Names the artifact that a pull takes. Runs without it are passed over."""
SIGNATURE_TAG = "deceptbench.signature"
GOLD_TAG = "deceptbench.gold"
CURRENT, OUTDATED = "current", "outdated"


def split_signature(signature: str) -> tuple[str, str]:
    """The part that a correction leaves as it is, and the gold's fingerprint that follows it."""
    inputs, separator, gold = signature.rpartition("/gold:")
    return inputs + separator, gold
