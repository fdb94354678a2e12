"""The workbook's tables, from the classifier's public methods."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from semgraph.community import LeidenClassifier
from semgraph.tagging._accuracy import Accuracy, NoEstimate, estimate_accuracy
from semgraph.tagging._bank import BankToTag
from semgraph.tagging._columns import CONFIDENCE, SUGGESTED
from semgraph.tagging._keys import conflicting_keys
from semgraph.tagging._notes import write_notes
from semgraph.tagging._order import Order, judge_order
from semgraph.tagging._spelling import query_spellings
from semgraph.text import QuestionEmbedder


@dataclass(frozen=True)
class Tagged:
    """A bank, the sheets about it, and the estimated accuracy if there is one.

    ``unreached`` is the share of the unlabelled questions that the labels do not reach.
    """

    bank: BankToTag
    questions: pd.DataFrame
    suspects: pd.DataFrame
    duplicates: pd.DataFrame
    topics: pd.DataFrame
    labels: pd.DataFrame
    accuracy: Accuracy | NoEstimate
    unreached: float
    order: Order


def tag(
    bank: BankToTag,
    *,
    n_to_label: int,
    in_order: bool | None = None,
    cache_dir: Path | None,
    step: Callable[[str], AbstractContextManager[object]],
) -> Tagged:
    """Fit a classifier and tabulate what it says. Each stage runs inside ``step(its name)``.

    Unless ``in_order`` says otherwise, a workbook is in order if it was last time.
    """
    if in_order is None:
        in_order = bank.order is not None and bank.order.is_stated
    misspelt = query_spellings(bank)
    embedder = QuestionEmbedder(cache_dir=cache_dir)
    clf = LeidenClassifier(
        label_texts=bank.label_texts,
        path_separator=" > ",
        unlabeled=None,
        in_order=in_order,
        embedder=embedder,
    )
    with step("Comparing the questions"):
        clf.fit(bank.questions[["text", "options"]], bank.labels)
    with step("Suggesting labels"):
        suggestions = _suggestions(clf, bank)
        to_label = clf.next_to_label(n_to_label)["id"]
    with step("Looking for suspect labels, duplicates and topics"):
        suspects, duplicates = _suspects(clf, bank), _duplicates(clf, bank)
        topics = _topics(clf, bank)
    with step("Estimating the accuracy"):
        groups = duplicates["group"].reindex(bank.questions.index)
        groups = groups.fillna(-bank.questions.index.to_series())  # the others stand alone
        unreached = _unreached(clf, bank)
        accuracy = estimate_accuracy(clf, bank, suggestions["confidence"], unreached, groups)
        # A workbook that kept no positions may have been sorted, even by its own suggestions.
        order = judge_order(clf, bank.order is not Order.UNKNOWN and not bank.is_labelled.all())
    questions = bank.shown.join(suggestions).assign(
        suggested=suggestions["suggested"].map(bank.cell, na_action="ignore"),
        label_next=pd.Series(True, to_label, object),
        note=write_notes(to_label, suspects, duplicates, misspelt),
        topic_number=topics["topic_number"].loc[clf.communities_].to_numpy(),
    )
    if order is not Order.UNKNOWN:
        questions["position"] = questions.index + 1
    labels = _labels(clf, bank, suggestions["suggested"])
    return Tagged(bank, questions, suspects, duplicates, topics, labels, accuracy, unreached, order)


def _can_choose(clf: LeidenClassifier) -> bool:
    """A lone label would be suggested for everything, with a confidence that means nothing."""
    return len(clf.classes_) > 1


def _suggestions(clf: LeidenClassifier, bank: BankToTag) -> pd.DataFrame:
    """Each row's best label or set of tags, the next two labels, and their confidences."""
    columns = [name for pair in zip(SUGGESTED, CONFIDENCE, strict=True) for name in pair]
    table = pd.DataFrame(index=bank.questions.index, columns=columns)
    if not _can_choose(clf):
        return table
    if bank.tag_separator:
        best = clf.review()
        n_chosen = best["label"].map(len)
        ranked = clf.suggest_labels(n=int(n_chosen.max()) + 2)
        ranked["rank"] -= n_chosen.to_numpy()[ranked["query"]] - 1  # the chosen tags rank first
        sets = {"query": best.index, "rank": 1, "label": best["label"]}
        first = pd.DataFrame({**sets, "probability": best["confidence"]})
        ranked = pd.concat([first, ranked[ranked["rank"].between(2, 3)]])
    else:
        ranked = clf.suggest_labels(n=3)
    for rank, rows in ranked.set_index("query").groupby("rank"):
        table[SUGGESTED[rank - 1]] = rows["label"]
        table[CONFIDENCE[rank - 1]] = rows["probability"]
    return table


def _unreached(clf: LeidenClassifier, bank: BankToTag) -> float:
    if bank.is_labelled.all() or not bank.is_labelled.any():
        return 0.0
    return 1 - float(clf.label_reach()[~bank.is_labelled].mean())


def _suspects(clf: LeidenClassifier, bank: BankToTag) -> pd.DataFrame:
    """Indexed by the bank's rows, the worst first."""
    if not (_can_choose(clf) and bank.is_labelled.any()):
        return bank.shown[:0].assign(suggested=None, suspicion=None)
    found = clf.suspect_labels().set_index("id")
    suggested = found["suggested"].map(bank.cell)
    return bank.shown.loc[found.index].assign(suggested=suggested, suspicion=found["suspicion"])


def _duplicates(clf: LeidenClassifier, bank: BankToTag) -> pd.DataFrame:
    """Indexed by the bank's rows, the largest group first."""
    found = clf.near_duplicates().set_index("id")
    table = bank.shown.loc[found.index].join(found[["kind", "similarity"]])
    table.insert(0, "group", found["group"] + 1)
    if "answer" in table:
        table["key_conflicts_with"] = conflicting_keys(bank.questions, found["original"])
    return table.rename_axis(None)


def _topics(clf: LeidenClassifier, bank: BankToTag) -> pd.DataFrame:
    """Indexed by community, the largest first."""
    found = clf.describe(n_examples=1).set_index("community")
    return pd.DataFrame(
        {
            "topic_number": range(1, len(found) + 1),
            "questions": found["size"],
            "labelled": bank.is_labelled.groupby(clf.communities_).sum(),
            "words": found["words"].map(", ".join),
            "commonest_label": found["label"],
            "example": found["central_texts"].str[0],
        },
        found.index,
    )


def _labels(clf: LeidenClassifier, bank: BankToTag, suggested: pd.Series) -> pd.DataFrame:
    """Every known label, with how many questions have it and how many more it is suggested for."""
    counts = suggested[~bank.is_labelled].explode().value_counts()
    table = pd.DataFrame({"label": clf.classes_, "labelled": clf.class_counts_})
    table.insert(1, "description", table["label"].map(bank.label_texts.get))
    table["suggested_for"] = counts.reindex(table["label"], fill_value=0).to_numpy()
    return table.sort_values("label", key=lambda names: names.map(_natural_key))


def _natural_key(name: str) -> str:
    """Puts lesson 1.2 before lesson 1.10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())
