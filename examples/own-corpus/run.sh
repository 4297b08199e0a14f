#!/bin/sh
# Four ways to add a corpus, and a board for each. Run it in an empty folder.
set -eu
python "$(dirname "$0")/make_sources.py"

# One table, divided into five folds that keep each café's reviews together.
deceptbench datasets add my-table train.csv --text opinion --label fake --group cafe \
    --map 0=truthful,1=deceptive --language en

# An official split: the files' names tell the parts.
deceptbench datasets add my-split train.csv test.csv --text opinion --label fake --group cafe \
    --map 0=truthful,1=deceptive --language en

# A folder for each label.
deceptbench datasets add my-folders folders --language en

# A saved Hugging Face dataset. One on the Hub is written hf:OWNER/NAME.
deceptbench datasets add my-hf saved --language en

deceptbench run -d 'my-*' -s svm-tfidf-word --jobs 1
