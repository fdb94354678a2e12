"""Read the files that learning platforms export, as plain DataFrames."""

from semgraph.io._attempts import read_attempts
from semgraph.io._questions import read_questions

__all__ = ["read_attempts", "read_questions"]
