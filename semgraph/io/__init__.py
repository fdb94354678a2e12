"""Read the files that learning platforms export as plain DataFrames, and write files safely."""

from semgraph.io._labels import merge_spellings, split_tags
from semgraph.io._writing import write_file
from semgraph.io.attempts._read import read_attempts
from semgraph.io.attempts._reading import Reading
from semgraph.io.questions._blueprint import read_blueprint
from semgraph.io.questions._label_names import read_label_names
from semgraph.io.questions._read import read_questions
from semgraph.io.questions._tag_sheet import encode_tag_sheet, guard_cell, read_tag_notes
from semgraph.io.questions.writing._copies import find_copies
from semgraph.io.questions.writing._write import write_questions

__all__ = [
    "Reading",
    "encode_tag_sheet",
    "find_copies",
    "guard_cell",
    "merge_spellings",
    "read_attempts",
    "read_blueprint",
    "read_label_names",
    "read_questions",
    "read_tag_notes",
    "split_tags",
    "write_file",
    "write_questions",
]
