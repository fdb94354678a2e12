"""What was found, in sentences for the screen and for the workbook."""

from collections.abc import Iterator

from semgraph.tagging._accuracy import MIN_LABELLED, Accuracy, NoEstimate
from semgraph.tagging._order import Order
from semgraph.tagging._separators import describe_separator
from semgraph.tagging._tables import Tagged

#: Where more of the labels than this have one question, further ones are probably still unseen.
_MANY_LONE_LABELS = 0.25
_WORTH_SAYING = 0.05
#: A few labels leave up to this share in doubt just by being few, which is said in other words.
_WORTH_SAYING_OF_FEW = 0.4
_WHY_NOT = {
    NoEstimate.FEW_LABELS: [
        "There are too few labels to estimate the accuracy, so check every suggestion.",
        f"An estimate needs {MIN_LABELLED} distinct labelled questions, and recurring labels.",
    ],
    NoEstimate.UNSEEN_LABELS: [
        "There are too few labels to estimate the accuracy, so check every suggestion.",
        "Many labels have one question so far, and others are probably still missing.",
    ],
    NoEstimate.UNREACHED: ["So there is no estimate of the accuracy. Label the marked rows first."],
    NoEstimate.BUNCHED: [
        "There is no estimate of the accuracy, because many of the labels are bunched in one part "
        "of the bank. The confidences may be too high until more of the marked rows have labels."
    ],
}


def summarise(tagged: Tagged) -> Iterator[str]:
    """The bank's size, the estimated accuracy, and what needs checking."""
    bank, labels = tagged.bank, tagged.labels
    n_rows, n_labelled = len(bank.questions), int(bank.is_labelled.sum())
    yield (
        f"{_counted(n_rows, 'question')}, {_counted(len(labels), 'label')}: "
        f"{n_labelled:,} labelled and {n_rows - n_labelled:,} unlabelled."
    )
    if bank.tag_separator is not None:
        yield describe_separator(bank.tag_separator)
    if tagged.order.value:
        yield tagged.order.value
    yield from _about_accuracy(tagged)
    yield (
        f"Found {_counted(len(tagged.suspects), 'suspect label')}, "
        f"{_counted(tagged.duplicates['group'].nunique(), 'group')} of duplicates and "
        f"{_counted(len(tagged.topics), 'topic')}."
    )
    if n_conflicts := tagged.duplicates.filter(["key_conflicts_with"]).count().sum():
        yield f"{n_conflicts:,} copies disagree on the right answer. See the column 'note'."


def _about_accuracy(tagged: Tagged) -> Iterator[str]:
    accuracy, counts = tagged.accuracy, tagged.labels["labelled"]
    are_few = accuracy is NoEstimate.FEW_LABELS
    if tagged.unreached >= (_WORTH_SAYING_OF_FEW if are_few else _WORTH_SAYING):
        yield (
            f"The labels do not reach about {min(tagged.unreached, 0.99):.0%} of the unlabelled "
            "questions, which may well have other topics."
        )
    if len(counts) < 2:
        yield "There are too few labels to suggest any, or to estimate accuracy. Two are needed."
        return
    if isinstance(accuracy, NoEstimate):
        yield from _WHY_NOT[accuracy]
        return
    strictly = " in every tag" * bool(tagged.bank.tag_separator)
    if accuracy.were_hidden:
        basis = f"give or take {_margin(accuracy)} points, from hiding {accuracy.n_rows:,} labels"
    else:
        basis = f"judged by the confidence for {_counted(accuracy.n_rows, 'unlabelled question')}"
    yield f"Estimated accuracy{strictly}: {accuracy.share:.0%}, {basis}."
    is_rough = not accuracy.were_hidden and tagged.order is not Order.USED
    if is_rough and (counts == 1).mean() > _MANY_LONE_LABELS:
        yield "That is rough: many labels have one question so far, and others may be missing."


def _margin(accuracy: Accuracy) -> int:
    """Two standard errors in points, with two more right and two more wrong (Agresti and Coull)."""
    n = accuracy.n_rows + 4
    share = (accuracy.share * accuracy.n_rows + 2) / n
    return max(1, round(200 * (share * (1 - share) / n) ** 0.5))


def _counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"
