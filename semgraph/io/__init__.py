"""Read the files that learning platforms export, as plain DataFrames."""

from semgraph.io._writing import write_file
from semgraph.io.attempts._read import read_attempts
from semgraph.io.questions._read import read_questions

__all__ = ["read_attempts", "read_questions", "write_file"]
