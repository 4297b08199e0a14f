"""Three orders by six vocabulary sizes: a pipeline each, on two cores."""

import json
import sys
import time
from itertools import product
from pathlib import Path

from grid import ORDERS, TOPS
from pipelines import commonest, cross_validated, fold_after_fold, svm

corpus = json.loads(Path(sys.argv[1]).read_text())
cross_validated(svm(commonest(corpus, "unigram", 10)), corpus)  # Its workers start and import.
started, predictions = time.perf_counter(), {}
for order, top in product(ORDERS, TOPS):
    predicted = cross_validated(svm(commonest(corpus, order, top)), corpus)
    predictions[f"{order} {top}"] = fold_after_fold(predicted, corpus)
print(json.dumps({"seconds": time.perf_counter() - started, "predictions": predictions}))
