"""“Deceptive text detection using continuous semantic space models”: which part is which."""

from functools import partial

from deceptbench.studies.papers import semantic_corpora as corpora
from deceptbench.studies.papers import semantic_features as features
from deceptbench.studies.papers import semantic_scores as scores
from deceptbench.studies.papers.paper import Paper
from deceptbench.studies.papers.semantic_variants import variants

PAPER = Paper(
    name="semantic-space",
    datasets=tuple(scores.METHOD_TABLES),
    protocol=(
        "The paper's protocol, as we read it: vocabulary, topics and feature selection fitted once "
        "on the whole corpus, then Naive Bayes in five stratified folds without groups. The paper "
        "does not say where selection sat. That it saw the test folds is our inference: Table 6 "
        "has one feature set per corpus, and the published scores are consistent with that reading."
    ),
    parts={
        "table-1": corpora.sizes,
        "table-2": corpora.shared_types,
        "table-3": scores.ablation,
        "table-4": scores.topic_sweep,
        "table-5": partial(scores.methods, 5),
        "table-6": features.counts,
        **{f"table-{number}": partial(scores.methods, number) for number in (7, 8, 9, 10)},
        "table-11": partial(features.strongest, 11, "opspam"),
        "table-12": partial(features.strongest, 12, "abortion"),
        "figure-4": features.topic_words,
        "figure-5": features.topic_shares,
        "figure-6": scores.learning_curves,
        "variants": variants,
    },
)
