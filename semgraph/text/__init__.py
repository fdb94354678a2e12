"""Texts to vectors."""

from semgraph.text._cache import clear_cache
from semgraph.text._keyword import KeywordEmbedder
from semgraph.text._question import QuestionEmbedder
from semgraph.text._sentence import SentenceEmbedder

__all__ = ["KeywordEmbedder", "QuestionEmbedder", "SentenceEmbedder", "clear_cache"]
