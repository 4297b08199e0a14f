"""deceptbench."""
