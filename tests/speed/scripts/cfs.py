"""CFS on a corpus's binary words: ours, or WEKA's if its jar is given."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

from arff import write_arff
from sklearn.feature_extraction.text import CountVectorizer

from deceptbench.features.selection import CorrelationSelection

corpus = json.loads(Path(sys.argv[1]).read_text())
matrix = CountVectorizer(binary=True, token_pattern=r"\w+").fit_transform(corpus["texts"])
if jar := sys.argv[2:]:
    arff = write_arff(Path("words.arff"), matrix, corpus["labels"])
    cfs = ["java", "-cp", *jar, "weka.attributeSelection.CfsSubsetEval", "-i", arff]
    started = time.perf_counter()
    output = subprocess.check_output([*cfs, "-s", "weka.attributeSelection.BestFirst"], text=True)
    chosen = re.search(r"Selected attributes: ([\d,]+)", output)[1]
    columns = [int(number) - 1 for number in chosen.split(",")]
else:
    started = time.perf_counter()
    columns = CorrelationSelection().fit(matrix, corpus["labels"]).get_support(True).tolist()
print(json.dumps({"seconds": time.perf_counter() - started, "columns": columns}))
