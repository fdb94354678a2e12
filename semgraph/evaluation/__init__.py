"""Measuring and comparing estimators."""

from semgraph.evaluation._growth import simulate_growth

__all__ = ["simulate_growth"]
