"""Studies, audits and reproductions. None of them writes a record or is ranked."""
