"""The finder for data of few dimensions."""
