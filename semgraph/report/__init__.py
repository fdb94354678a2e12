"""Pages for a teacher: what to act on after a quiz, the students' marks, and an exam's forms."""

from semgraph.report._forms import describe_forms, fit_bank, write_comparison
from semgraph.report._handouts import write_feedback, write_grades
from semgraph.report._page import write_report

__all__ = [
    "describe_forms",
    "fit_bank",
    "write_comparison",
    "write_feedback",
    "write_grades",
    "write_report",
]
