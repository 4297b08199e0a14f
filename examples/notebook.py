"""Estimators from a notebook or a script, beside the baselines: python notebook.py [DATASET]"""

import sys

from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import ComplementNB
from sklearn.pipeline import make_pipeline

import deceptbench

systems = {
    "my-bayes": make_pipeline(CountVectorizer(), ComplementNB()),
    "my-forest": make_pipeline(CountVectorizer(), RandomForestClassifier(30)),
}
report = deceptbench.run([systems, "majority"], sys.argv[1:] or "sample", seeds=2)
for board in report.boards:
    print(board)
