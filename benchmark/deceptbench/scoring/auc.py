"""The area under the ROC curve."""

from collections.abc import Mapping

import numpy as np

from deceptbench.scoring.metrics import Codes, Floats


def roc_auc(gold: Codes, scores: Mapping[int, Floats]) -> float | None:
    """The mean, over the labels that have scores, of each one's area against the rest.

    An area is the chance that an item with the label scores above one without it; a tie counts
    half. It is undefined where the gold has a label everywhere or nowhere.
    """
    areas = []
    for code, values in scores.items():
        positive, negative = np.sort(values[gold == code]), np.sort(values[gold != code])
        if not len(positive) or not len(negative):
            return None
        below = np.searchsorted(negative, positive, "left").sum()
        not_above = np.searchsorted(negative, positive, "right").sum()
        areas.append((below + not_above) / (2 * len(positive) * len(negative)))
    return float(np.mean(areas)) if areas else None
