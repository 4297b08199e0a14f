"""A scikit-learn pipeline as a system. Copy this file into your workspace's systems/."""

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from deceptbench import system


@system
def char_logistic(c=10.0, longest=4):
    """Logistic regression on tf-idf of character n-grams"""
    return make_pipeline(
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, longest), sublinear_tf=True),
        LogisticRegression(C=c, class_weight="balanced", max_iter=1000),
    )
