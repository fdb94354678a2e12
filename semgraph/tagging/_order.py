"""Whether the order of a file tells of its labels, and how a workbook remembers that."""

from enum import Enum

from semgraph.community import LeidenClassifier

#: The order is worth proposing, and one label for a section is enough, from this weight on.
_HELPFUL_WEIGHT = 0.5


class Order(Enum):
    """What is known of the order. A workbook remembers it by these words, so they are format."""

    UNKNOWN = ""
    PROPOSED = (
        "Neighbouring questions seem to share topics. If the file is in order, add --in-order to "
        "get better suggestions from fewer labels."
    )
    USED = "The questions are taken to be in order of topic."
    CONTRADICTED = (
        "The questions were said to be in order of topic, but their texts or labels do not bear "
        "that out, so the order counts for little."
    )

    @property
    def is_stated(self) -> bool:
        return self in (Order.USED, Order.CONTRADICTED)


def remembered_order(read_me: list[str]) -> Order:
    return next((order for order in Order if order.value and order.value in read_me), Order.UNKNOWN)


def order_helps(clf: LeidenClassifier) -> bool:
    return clf.order_weight_ >= _HELPFUL_WEIGHT


def judge_order(clf: LeidenClassifier, may_propose: bool) -> Order:
    if clf.in_order:
        return Order.USED if order_helps(clf) else Order.CONTRADICTED
    return Order.PROPOSED if may_propose and order_helps(clf) else Order.UNKNOWN
