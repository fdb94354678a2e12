"""Sample data for examples and tests."""

from semgraph.datasets._questions import load_questions
from semgraph.datasets._simulators import make_student_log

__all__ = ["load_questions", "make_student_log"]
