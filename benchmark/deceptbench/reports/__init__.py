"""One board model and its renderers."""
