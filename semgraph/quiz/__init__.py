"""Item analysis: how hard each question is, and how well it works."""

from semgraph.quiz._item_response import ItemResponseModel
from semgraph.quiz._item_statistics import cronbach_alpha

__all__ = ["ItemResponseModel", "cronbach_alpha"]
