"""Datasets: cards, readers, manifests, folds and the store of texts."""
