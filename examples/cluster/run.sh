#!/bin/sh
# Export the folds, train elsewhere, and submit three seeds. Run it in an empty folder.
set -eu
deceptbench datasets export sample --out folds
python "$(dirname "$0")/train.py" folds runs 0 1 2
deceptbench submit runs -d sample --name sgd-on-cluster --model none --extra-data none \
    --description "TF-IDF and a linear model, with its penalty chosen on dev"
