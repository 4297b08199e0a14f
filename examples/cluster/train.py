"""A cluster job that needs no deceptbench: train.py EXPORT OUT SEED..."""

import sys
from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline


def predict(fold, seed):
    """Only this fold's files are read: the others hold its test labels."""
    train, dev, test = (
        pd.read_json(fold / f"{part}.jsonl", lines=True, dtype=False)
        for part in ("train", "dev", "test")
    )
    models = [
        make_pipeline(TfidfVectorizer(), SGDClassifier(alpha=alpha, random_state=seed))
        for alpha in (1e-4, 1e-2)
    ]
    for model in models:
        model.fit(train.text, train.label)
    best = max(models, key=lambda model: model.score(dev.text, dev.label))
    return pd.DataFrame({"id": test.id, "prediction": best.predict(test.text)})


export, out, *seeds = sys.argv[1:]
for seed in seeds:
    folder = Path(out, f"seed{seed}")
    folder.mkdir(parents=True, exist_ok=True)
    for fold in sorted(Path(export).glob("fold*")):
        predict(fold, int(seed)).to_csv(folder / f"{fold.name}.csv", index=False)
