"""A user's own corpus: from their files to a card, a manifest and stored texts."""
