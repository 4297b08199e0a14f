"""The core suite's SVMs and baselines as a script that logs to MLflow and writes a table each."""

import json
import re
import sys
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
from grid import ORDERS
from pipelines import commonest, cross_validated, fold_after_fold, svm
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import classification_report
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler


def log_length(texts):
    return np.log1p([[len(re.findall(r"\w+", text))] for text in texts])


def surface(texts):
    patterns = r"\w+", r"#\w+", r"@\w+", "[\U0001f300-\U0001faff]"
    return np.array([[len(re.findall(pattern, text)) for pattern in patterns] for text in texts])


def systems(corpus):
    counts = make_pipeline(FunctionTransformer(surface), MaxAbsScaler())
    words = TfidfVectorizer(token_pattern=r"\w+", ngram_range=(1, 2), sublinear_tf=True)
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    return {
        "majority": DummyClassifier(strategy="most_frequent"),
        "random": DummyClassifier(strategy="uniform", random_state=0),
        "length": make_pipeline(
            FunctionTransformer(log_length), LogisticRegression(class_weight="balanced")
        ),
        **{f"svm-{order}": svm(commonest(corpus, order, 500)) for order in ORDERS},
        "svm-bow-surface": svm(make_union(commonest(corpus, "unigram", 1000), counts)),
        "svm-tfidf-word": svm(words),
        "svm-tfidf-char": svm(letters),
    }


def evaluate(corpus, name, pipeline):
    with mlflow.start_run(run_name=name):
        predicted = cross_validated(pipeline, corpus)
        report = classification_report(
            corpus["labels"], predicted, output_dict=True, zero_division=0
        )
        scores = {"accuracy": report["accuracy"], "macro_f1": report["macro avg"]["f1-score"]}
        for label in set(corpus["labels"]):
            scores |= {f"{key}_{label}": value for key, value in report[label].items()}
        mlflow.log_params({"system": name, "dataset": corpus["name"], "seed": 0})
        mlflow.log_metrics(scores)
        mlflow.log_dict({"predictions": predicted.tolist()}, "predictions.json")
    return scores, fold_after_fold(predicted, corpus)


folder = Path(sys.argv[1])
folder.mkdir()
mlflow.set_tracking_uri(f"sqlite:///{folder}/mlflow.db")
predictions = {}
for path in sys.argv[2:]:
    corpus = json.loads(Path(path).read_text())
    mlflow.set_experiment(corpus["name"])
    found = {name: evaluate(corpus, name, pipeline) for name, pipeline in systems(corpus).items()}
    board = pd.DataFrame({name: scores for name, (scores, _) in found.items()}).T
    board.sort_values("accuracy", ascending=False).to_markdown(folder / f"{corpus['name']}.md")
    predictions[corpus["name"]] = {name: labels for name, (_, labels) in found.items()}
print(json.dumps(predictions))
