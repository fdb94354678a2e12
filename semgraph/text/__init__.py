"""Texts to vectors."""

from semgraph.text._keyword import KeywordEmbedder
from semgraph.text._sentence import SentenceEmbedder

__all__ = ["KeywordEmbedder", "SentenceEmbedder"]
