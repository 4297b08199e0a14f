"""The registry of systems, and one file per family."""
