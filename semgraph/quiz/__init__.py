"""Item analysis: how hard each question is, how well it works, and which make a fair exam."""

from semgraph.quiz._item_response import ItemResponseModel
from semgraph.quiz._item_statistics import cronbach_alpha
from semgraph.quiz.forms._build import build_forms
from semgraph.quiz.forms._measures import measure_questions

__all__ = ["ItemResponseModel", "build_forms", "cronbach_alpha", "measure_questions"]
