#!/bin/sh
# Usage: weka_bayes.sh JAR WORDS TRAIN TEST LABEL...   Prints a label for each test text.
set -eu
jar=$1 words=$2 train=$3 test=$4
shift 4

java -Dfile.encoding=UTF-8 -cp "$jar" weka.classifiers.meta.FilteredClassifier \
    -t "$train" -T "$test" -p 0 \
    -F "weka.filters.unsupervised.attribute.StringToWordVector -L -W $words" \
    -W weka.classifiers.bayes.NaiveBayesMultinomial >weka.out

# WEKA cuts labels short, as in "1:deceptiv", so take the number before the colon.
awk '$1 ~ /^[0-9]+$/ { split($3, part, ":"); print part[1] }' weka.out | while read -r number; do
    (shift $((number - 1)) && printf '%s\n' "$1")
done
