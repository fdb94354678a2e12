"""A map's key: which label each row is drawn as, and which labels share a colour."""

from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from semgraph._core.labels import is_blank_label
from semgraph._core.parameters import check_count
from semgraph.plot._words import sort_naturally

UNLABELLED = "(no label)"


@dataclass(frozen=True)
class Key:
    """The ``labels`` in natural order, and the ``groups`` of them that each have one colour.

    ``tags`` has the code of every label of every row, indexed by row. A row is drawn as its rarest
    label, ``label_of_row``, which is -1 if it has none. The ``title`` is the start that all paths
    share, and the ``short_names`` are their ends.
    """

    labels: list[Any]
    short_names: list[str]
    tags: pd.Series
    label_of_row: np.ndarray
    groups: list[str]
    group_of_label: np.ndarray
    title: str

    @property
    def group_of_row(self) -> np.ndarray:
        """Each row's group, or -1."""
        return np.append(self.group_of_label, -1)[self.label_of_row]


def make_key(cells: pd.Series, separator: str | None, level: int | None) -> Key:
    """The key for one label, or one collection of tags, per row.

    Paths are grouped at ``level``, or else at the first level where they differ.
    """
    given = cells.explode()
    given = given[~is_blank_label(given.to_numpy())]
    labels = sort_naturally(given.unique())
    tags = pd.Series(pd.Index(labels, dtype=object).get_indexer(given), given.index)
    paths = [name.split(separator) if separator else [name] for name in map(str, labels)]
    levels = zip(*(path[:-1] for path in paths), strict=False)
    n_shared = len(list(takewhile(lambda parts: len(set(parts)) == 1, levels)))
    if level is not None:
        check_count("level", level)
        if separator is None:
            raise ValueError(f"level={level} needs labels that are paths, and a path_separator.")
        n_shared = min(n_shared, level - 1)
    join = (separator or "").join
    depth = level or _first_fork(paths)
    uppers = [join(path[n_shared:depth]) for path in paths]
    group_of_label, groups = pd.factorize(np.array(uppers, object))
    is_ambiguous = pd.Index([path[-1] for path in paths]).duplicated(keep=False)
    return Key(
        labels=labels,
        short_names=[
            join(path[n_shared:]) if is_repeated else path[-1]
            for path, is_repeated in zip(paths, is_ambiguous, strict=True)
        ],
        tags=tags,
        label_of_row=_rarest(tags, len(cells)),
        groups=groups.tolist(),
        group_of_label=group_of_label,
        title=join(paths[0][:n_shared]) if paths else "",
    )


def _first_fork(paths: list[list[str]]) -> int:
    """The first level with two names, or else the last.

    A path that has ended has no say, as a few questions often lie in a bank's top category.
    """
    deepest = max(map(len, paths), default=1)
    for level in range(1, deepest):
        if len({path[level - 1] for path in paths if len(path) >= level}) > 1:
            return level
    return deepest


def _rarest(tags: pd.Series, n_rows: int) -> np.ndarray:
    """Of a row's tags, the rarest says most about it."""
    codes = tags.to_numpy()
    ranked = tags.iloc[np.lexsort([codes, np.bincount(codes)[codes]])]
    return ranked[~ranked.index.duplicated()].reindex(range(n_rows), fill_value=-1).to_numpy()
