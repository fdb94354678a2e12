"""Texts to vectors."""

from semgraph.text._sentence import SentenceEmbedder

__all__ = ["SentenceEmbedder"]
