"""Parquet, Arrow and .npy."""
