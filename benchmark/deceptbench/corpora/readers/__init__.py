"""One reader per layout of files. A further locale or language is only a card."""
