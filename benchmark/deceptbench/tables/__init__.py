"""Users' files, turned into columns of text."""
