"""A prediction request on a snapshot: its plan, its filters and its outputs."""
