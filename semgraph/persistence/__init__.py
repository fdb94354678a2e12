"""Saving fitted models to files that hold no code."""

from semgraph.persistence._files import load, save

__all__ = ["load", "save"]
