"""Labels that are paths, such as ``course > chapter > lesson``."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from semgraph._core.parameters import check_count


class Level(NamedTuple):
    """The sorted ``names`` of the paths cut to one depth, and each class's place among them."""

    names: np.ndarray
    of_class: np.ndarray

    def combine(self, by_class: np.ndarray, function: np.ufunc) -> np.ndarray:
        """Reduce the columns that share a name."""
        order = np.argsort(self.of_class, kind="stable")
        starts = np.searchsorted(self.of_class[order], np.arange(len(self.names)))
        return function.reduceat(by_class[:, order], starts, axis=1)


def check_separator(separator: Any) -> None:
    """Require ``None`` or a string that is not empty."""
    if separator is not None and not (isinstance(separator, str) and separator):
        raise ValueError(f"path_separator must be None or a string like ' > '; got {separator!r}.")


def tidy_paths(labels: np.ndarray, separator: str | None) -> np.ndarray:
    """Paths without stray spaces around their parts, and without empty parts."""
    if separator is None or labels.dtype != object:
        return labels
    codes, paths = pd.factorize(labels)
    parts = (filter(None, map(str.strip, path.split(separator))) for path in paths)
    return np.array(list(map(separator.join, parts)), object)[codes]


def find_levels(classes: np.ndarray, separator: str | None) -> list[Level]:
    """The levels from the top down. A path that ends early stays as it is below its end.

    Numbers have no levels. Voting, stacking and ``cross_val_predict`` turn paths into numbers.
    """
    if separator is None or classes.dtype != object:
        return []
    paths = [path.split(separator) for path in classes]
    depths = range(1, max(map(len, paths), default=0) + 1)
    cuts = (np.array([separator.join(path[:depth]) for path in paths], object) for depth in depths)
    return [Level(*np.unique(cut, return_inverse=True)) for cut in cuts]


def pick_level(levels: list[Level], level: int | None) -> Level | None:
    """The level that a user has asked for, or ``None`` for whole paths."""
    if level is None:
        return None
    check_count("level", level)
    if not levels:
        raise ValueError(
            f"level={level} needs labels that are paths. Fit on strings, with path_separator=' > '."
        )
    if level > len(levels):
        raise ValueError(f"level must be at most {len(levels)}, the longest path's; got {level}.")
    return levels[level - 1]
