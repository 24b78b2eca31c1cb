"""Telling an upload's schema from its cells."""
