"""Sample data for examples and tests."""

from semgraph.datasets._questions import load_questions

__all__ = ["load_questions"]
