"""How a dataset changes: each write drafts the next version in one transaction."""
