"""The audit of a dataset, and of systems on it."""
