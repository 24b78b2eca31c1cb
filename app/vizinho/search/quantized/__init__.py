"""The finder for wide data."""
