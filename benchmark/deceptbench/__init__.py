"""A benchmark and leaderboard harness for deception detection in text.

The public interface is listed in `__init__.pyi`. Each name is imported when it is first used, so
that `import deceptbench` and the command line start at once.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
