"""Python names that errors say are missing: which they are, and whether a release or damage explains that."""
