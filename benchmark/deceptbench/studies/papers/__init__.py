"""The papers' tables: as published, under each paper's protocol, and leak-free."""
