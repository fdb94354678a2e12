"""Names or descriptions of labels, each of which is learnt as one more example."""

from collections.abc import Mapping, Set, Sized
from typing import Any

import numpy as np
import pandas as pd

from semgraph._core.labels import check_labels
from semgraph._core.state import Record, immutable
from semgraph.community.labels._paths import tidy_paths
from semgraph.text._input import check_texts
from semgraph.text._vectors import Vectors


def read_label_texts(label_texts: Any, separator: str | None) -> tuple[Any, list[str]]:
    """The labels and their texts, in the labels' order. A list of names describes itself."""
    if label_texts is None or (isinstance(label_texts, Sized) and not len(label_texts)):
        return None, []
    is_named = isinstance(label_texts, pd.Series) and not isinstance(
        label_texts.index, pd.RangeIndex
    )
    if isinstance(label_texts, Mapping) or is_named:
        names, texts = (list(part) for part in zip(*label_texts.items(), strict=True))
    else:
        listed = list(label_texts) if isinstance(label_texts, Set) else label_texts
        names = texts = check_texts(listed, "label_texts")
    labels = tidy_paths(check_labels(names, "label_texts"), separator)
    pairs = sorted(set(zip(labels.tolist(), check_texts(texts, "label_texts"), strict=True)))
    return np.array([label for label, _ in pairs], labels.dtype), [text for _, text in pairs]


def check_described(names: np.ndarray | None, labels: np.ndarray) -> None:
    """Require that the described ``names`` and the rows' ``labels`` are of one kind."""
    if names is None or not len(labels) or (names.dtype == object) == (labels.dtype == object):
        return
    remedy = (
        "Give y by name. Voting, stacking and cross_val_predict turn names into numbers, so there "
        "give y as numbers from 0, and label_texts as a dict by those numbers."
        if names.dtype == object
        else "Give label_texts as a dict by label, or as a list of names."
    )
    raise ValueError(
        f"label_texts describes labels such as {names.tolist()[0]!r}, but y has labels such as "
        f"{labels[:1].tolist()[0]!r}. {remedy}"
    )


@immutable
class LabelTexts(Record):
    """The label ``labels[i]`` is described by ``texts[i]``, whose unit vector is ``vectors[i]``."""

    labels: np.ndarray
    texts: list[str]
    vectors: Vectors
