"""What ``semgraph tag`` and ``apply`` do: tag a bank in a workbook, and take the tags back."""

from semgraph.tagging._apply import choose_copies, choose_labels, describe_copies, describe_labels
from semgraph.tagging._bank import BankToTag, confident_suggestions, read_bank
from semgraph.tagging._own_work import OwnWork, read_own_work
from semgraph.tagging._summary import summarise
from semgraph.tagging._tables import tag
from semgraph.tagging._writing import SUFFIXES, write_tags

__all__ = [
    "SUFFIXES",
    "BankToTag",
    "OwnWork",
    "choose_copies",
    "choose_labels",
    "confident_suggestions",
    "describe_copies",
    "describe_labels",
    "read_bank",
    "read_own_work",
    "summarise",
    "tag",
    "write_tags",
]
