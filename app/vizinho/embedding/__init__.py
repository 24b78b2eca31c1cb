"""Texts to vectors of their meaning, by a sentence model. Its libraries load on first use."""

from vizinho.embedding.embedder import Embedder

__all__ = ["Embedder"]
