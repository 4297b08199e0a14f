"""Topics and words under Naive Bayes after CFS: gensim and WEKA per fold, in two processes."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from arff import write_arff
from gensim.matutils import Sparse2Corpus
from gensim.models import LdaModel
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

TOPICS = 500
CLASSIFIER = [
    "weka.classifiers.meta.AttributeSelectedClassifier",
    *("-E", "weka.attributeSelection.CfsSubsetEval", "-S", "weka.attributeSelection.BestFirst"),
    *("-W", "weka.classifiers.bayes.NaiveBayesMultinomial"),
]


def hits(number, texts, labels, train, test, jar):
    words = CountVectorizer(token_pattern=r"\w+").fit(texts[train])
    counts = words.transform(texts)
    bags = [list(Sparse2Corpus(counts[rows], documents_columns=False)) for rows in (train, test)]
    lda = LdaModel(bags[0], TOPICS, passes=10, eval_every=None, random_state=0)
    files = []
    for part, rows, bag in zip(("train", "test"), (train, test), bags, strict=True):
        weights = lda.inference(bag)[0]
        topics = weights / weights.sum(axis=1, keepdims=True) >= 1 / TOPICS
        matrix = sparse.hstack([sparse.csr_matrix(topics), counts[rows] > 0])
        files.append(write_arff(Path(f"{part}{number}.arff"), matrix, labels[rows]))
    options = "-t", files[0], "-T", files[1], "-p", "0"
    weka = ["java", "-XX:+UseSerialGC", "-cp", jar, CLASSIFIER[0], *options, *CLASSIFIER[1:]]
    rows = [line.split() for line in subprocess.check_output(weka, text=True).splitlines()]
    found = [row[1] == row[2] for row in rows if row and row[0].isdigit()]
    assert len(found) == len(test)
    return found


corpus = json.loads(Path(sys.argv[1]).read_text())
texts, labels = np.array(corpus["texts"], dtype=object), np.array(corpus["labels"])
folds = Parallel(2)(
    delayed(hits)(number, texts, labels, train, test, sys.argv[2])
    for number, (train, test) in enumerate(corpus["folds"])
)
print(json.dumps({"accuracy": np.concatenate(folds).mean()}))
