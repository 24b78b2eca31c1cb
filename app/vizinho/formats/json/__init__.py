"""JSON records, JSON Lines and raw vectors."""
