"""Measuring and comparing estimators."""

from semgraph.evaluation._compare import compare
from semgraph.evaluation._growth import simulate_growth
from semgraph.evaluation._label_scorer import label_scorer
from semgraph.evaluation._metrics import smape, target_scorer
from semgraph.sequence import PerTargetRegressor

__all__ = [
    "PerTargetRegressor",
    "compare",
    "label_scorer",
    "simulate_growth",
    "smape",
    "target_scorer",
]
