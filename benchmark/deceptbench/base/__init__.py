"""What every layer shares: errors, the workspace, atomic files, hashes, words."""
