"""Finding a better distance, k, weighting and aggregator."""
