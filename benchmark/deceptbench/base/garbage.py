"""The garbage collector's pace, for processes that are our own and not a user's."""

import atexit
import gc


def collect_rarely() -> None:
    """Libraries make many lasting objects, which Python would search often, and at exit."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
