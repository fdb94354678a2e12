"""How many questions a form takes from each label, and which questions can serve."""

from collections.abc import Mapping
from difflib import get_close_matches
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

_LEVEL, _TAGS = " > ", " | "


def read_blueprint(blueprint: Any) -> pd.Series:
    """The count of each label, without those that the blueprint takes from labels under it."""
    if isinstance(blueprint, pd.DataFrame) and {"label", "n"} <= set(blueprint):
        blueprint = blueprint.set_index("label")["n"]
    if not isinstance(blueprint, Mapping | pd.Series):
        raise TypeError(
            "blueprint must give the number of questions for each label, as in {'Algebra': 4}, or "
            f"be a frame with the columns 'label' and 'n'; got {blueprint!r:.60}."
        )
    counts: dict[str, int] = {}
    for label, n in blueprint.items():
        if isinstance(n, bool) or not (isinstance(n, Real) and float(n).is_integer() and n >= 0):  # type: ignore[operator]
            raise ValueError(f"The blueprint has {n!r} for {label!r}. Give a whole number.")
        if _path(label) in map(_path, counts):
            raise ValueError(f"The blueprint has {label!r} twice. Give each label one count.")
        counts[_written(label)] = int(float(n))
    own, by_path = dict(counts), {_path(label): label for label in counts}
    for label, n in counts.items():
        if upper := _nearest(_path(label)[:-1], by_path):
            own[upper] -= n
    if over := [label for label in own if own[label] < 0]:
        raise ValueError(
            f"The blueprint takes {counts[over[0]]} from {over[0]!r}, but {-own[over[0]]} more "
            "than that from the labels under it. An upper level's count includes theirs."
        )
    if not sum(own.values()):
        raise ValueError("The blueprint asks for no question. Give some label a count.")
    return pd.Series(own)


def find_candidates(labels: pd.Series, counts: pd.Series) -> pd.DataFrame:
    """A row for each ``question`` and ``cell``, which is a label's place in the blueprint.

    A question serves the lowest label that its path is under, and may do so for each of its tags.
    """
    by_path = {_path(label): label for label in counts.index}
    tags = labels.reset_index(drop=True).map(lambda cell: _tags(cell, by_path)).explode().dropna()
    paths = {tag: _path(tag) for tag in tags.unique()}
    known = {path[:depth] for path in paths.values() for depth in range(1, len(path) + 1)}
    if absent := [label for path, label in by_path.items() if counts[label] and path not in known]:
        close = get_close_matches(absent[0], list(map(_written, paths)), n=1)
        hint = (
            f"Did you mean {close[0]!r}?"
            if close
            else f"Its labels are like {[*paths][:3]}."
            if paths
            else "It has no labels yet."
        )
        raise ValueError(
            f"{absent[0]!r} is short by {counts[absent[0]]} in each form, since the bank has no "
            f"question under it. {hint}"
        )
    cell = counts.index.get_indexer(
        tags.map({tag: _nearest(path, by_path) for tag, path in paths.items()})
    )
    pairs = pd.DataFrame({"question": tags.index.to_numpy(), "cell": cell}).drop_duplicates()
    return pairs[np.append(counts, 0)[pairs["cell"]] > 0]


def _tags(cell: Any, by_path: dict[tuple[str, ...], str]) -> list[Any]:
    """A text with " | " is several tags, unless the blueprint names it whole."""
    if pd.api.types.is_list_like(cell):
        return list(cell)
    is_joined = isinstance(cell, str) and _TAGS in cell and not _nearest(_path(cell), by_path)
    return cell.split(_TAGS) if is_joined else [cell]


def _written(label: Any) -> str:
    return f"{label:.15g}" if isinstance(label, float) else str(label)


def _path(label: Any) -> tuple[str, ...]:
    """Its levels, in which case and spaces do not count."""
    return tuple("".join(level.casefold().split()) for level in _written(label).split(_LEVEL))


def _nearest(path: tuple[str, ...], by_path: dict[tuple[str, ...], str]) -> str | None:
    starts = (path[:depth] for depth in range(len(path), 0, -1))
    return next((by_path[start] for start in starts if start in by_path), None)
