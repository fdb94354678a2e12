"""What ``semgraph tag`` does: read a bank, tag it, and write a workbook that it can read again."""

from semgraph.tagging._bank import count_lost_labels, read_bank
from semgraph.tagging._summary import summarise
from semgraph.tagging._tables import tag
from semgraph.tagging._writing import SUFFIXES, is_own_file, write_tags

__all__ = [
    "SUFFIXES",
    "count_lost_labels",
    "is_own_file",
    "read_bank",
    "summarise",
    "tag",
    "write_tags",
]
