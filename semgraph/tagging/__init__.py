"""What ``semgraph tag`` does: read a bank, tag it, and write a workbook that it can read again."""

from semgraph.tagging._bank import BankToTag, confident_suggestions, read_bank
from semgraph.tagging._own_work import OwnWork, read_own_work
from semgraph.tagging._summary import summarise
from semgraph.tagging._tables import tag
from semgraph.tagging._writing import SUFFIXES, write_tags

__all__ = [
    "SUFFIXES",
    "BankToTag",
    "OwnWork",
    "confident_suggestions",
    "read_bank",
    "read_own_work",
    "summarise",
    "tag",
    "write_tags",
]
