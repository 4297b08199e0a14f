"""The n-gram systems in plain scikit-learn."""

import numpy as np
from grid import ORDERS
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC


def svm(features):
    classifier = LinearSVC(class_weight="balanced", max_iter=10_000, random_state=0)
    return make_pipeline(features, classifier)


def commonest(corpus, order, top):
    stop_words = [word for word in corpus["stop_words"] if word.isalpha()]
    return CountVectorizer(
        token_pattern=r"[^\W\d]+",
        stop_words=stop_words,
        ngram_range=ORDERS[order],
        max_features=top,
    )


def cross_validated(pipeline, corpus):
    """Predictions in the corpus's order."""
    folds = [(np.array(train), np.array(test)) for train, test in corpus["folds"]]
    return cross_val_predict(pipeline, corpus["texts"], corpus["labels"], cv=folds, n_jobs=2)


def fold_after_fold(predictions, corpus):
    return [str(predictions[row]) for _, test in corpus["folds"] for row in test]
