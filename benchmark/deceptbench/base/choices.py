"""The values that options take. They stand apart so that `--help` loads no library."""

from typing import Literal

Metric = Literal["accuracy", "macro_f1", "weighted_f1"]
Invalid = Literal["refuse", "wrong"]
"""What becomes of a prediction that is no label."""
Splits = Literal["five-folds", "authors-folds", "holdout"]
ExportFormat = Literal["jsonl", "csv", "arff", "hf"]
Counted = Literal["last", "first", "best", "best-public"]
"""Which of a team's runs counts."""
Missing = Literal["zero", "exclude"]
"""What a subtask without a run does to a team's overall score."""
