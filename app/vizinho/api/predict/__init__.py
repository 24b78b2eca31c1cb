"""The ways through `/predict`."""
