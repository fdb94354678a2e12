"""Item analysis: how hard each question is, and how well it works."""

from semgraph.quiz._item_response import ItemResponseModel

__all__ = ["ItemResponseModel"]
