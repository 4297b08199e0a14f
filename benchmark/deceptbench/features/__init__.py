"""Transformers from texts to feature matrices."""
