"""A system in a package. An estimator needs only `fit` and `predict`."""

from collections import Counter


class ShortTexts:
    """One label for texts below a length, and one for the rest"""

    def __init__(self, characters=140):
        self.characters = characters

    def fit(self, texts, labels):
        self.labels_ = {}
        for short in (True, False):
            own = [y for x, y in zip(texts, labels, strict=True) if self._is_short(x) == short]
            self.labels_[short] = Counter(own or labels).most_common(1)[0][0]
        return self

    def predict(self, texts):
        return [self.labels_[self._is_short(text)] for text in texts]

    def _is_short(self, text):
        return len(text) < self.characters
