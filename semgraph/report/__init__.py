"""A page that tells a teacher what to act on after a quiz."""

from semgraph.report._page import write_report

__all__ = ["write_report"]
