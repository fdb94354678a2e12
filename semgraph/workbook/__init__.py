"""What ``semgraph tag`` does: read a bank, tag it, and write a workbook that it can read again."""

from semgraph.workbook._bank import count_lost_labels, read_bank
from semgraph.workbook._summary import summarise
from semgraph.workbook._tables import tag
from semgraph.workbook._writing import SUFFIXES, is_own_file, write_tags

__all__ = [
    "SUFFIXES",
    "count_lost_labels",
    "is_own_file",
    "read_bank",
    "summarise",
    "tag",
    "write_tags",
]
