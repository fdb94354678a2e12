"""A page that tells a teacher what to act on after a quiz, and the students' marks and pages."""

from semgraph.report._handouts import write_feedback, write_grades
from semgraph.report._page import write_report

__all__ = ["write_feedback", "write_grades", "write_report"]
