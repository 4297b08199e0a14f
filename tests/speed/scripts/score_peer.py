"""Each run's point scores: a merge with the gold, and scikit-learn's report."""

import json
import sys
from pathlib import Path

import pandas as pd
from sklearn.metrics import classification_report

gold, reports = pd.read_csv(sys.argv[1]), {}
for path in map(Path, sys.argv[2:]):
    both = gold.merge(pd.read_csv(path), on="id", suffixes=("", "_run"), validate="one_to_one")
    assert len(both) == len(gold)
    reports[path.stem] = classification_report(both["label"], both["label_run"], output_dict=True)
print(json.dumps(reports))
