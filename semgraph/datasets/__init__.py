"""Sample data, simulators, and the papers' data sets."""

from semgraph.datasets._fetch import fetch_eduqg, fetch_peerwise
from semgraph.datasets._questions import load_questions
from semgraph.datasets._simulators import make_answers, make_student_log

__all__ = ["fetch_eduqg", "fetch_peerwise", "load_questions", "make_answers", "make_student_log"]
