"""Evaluation: one job per system, seed and split."""
