"""What every map of a bank shows, whichever library draws it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import minmax_scale

from semgraph.community.labels._paths import check_separator
from semgraph.plot._colours import choose_looks
from semgraph.plot._key import UNLABELLED, Key, make_key
from semgraph.plot._layout import check_coordinates
from semgraph.plot._region_words import name_by_words
from semgraph.plot._style import COLOURS, GREY

#: A label names a community of which it has this share of the rows.
_NAMING_SHARE = 0.3
#: Regions nearer than this share of the map compete for a name, so that islands get theirs too.
_APART = 0.1


@dataclass(frozen=True)
class BankMap:
    """The bank's ``rows`` as in ``to_frame``, their ``points``, and the ``looks`` of each group.

    The last look is that of the unlabelled rows. A bank with no labels is coloured
    ``by_community``.
    """

    rows: pd.DataFrame
    points: np.ndarray
    key: Key
    looks: list[dict[str, Any]]
    by_community: bool

    def group_names(self, regions: pd.DataFrame | None) -> list[str]:
        """What a legend calls each of the ``looks``, given the `name_regions` if there are any."""
        names = self.key.groups
        if self.by_community:
            names = [f"community {number}" for number in self.key.labels]
        if self.by_community and regions is not None:
            words = regions["name"][self.key.labels]
            names = [a if a == b else f"{a}: {b}" for a, b in zip(names, words, strict=True)]
        return [*names, UNLABELLED]


def map_bank(
    model: Any, n_components: int, coordinates: Any, labels: Any, level: int | None, separator: Any
) -> BankMap:
    """Place and colour a bank's rows. Its own labels have its own separator by default."""
    check_separator(separator)
    points, rows = check_coordinates(model, n_components, coordinates), model.to_frame()
    if labels is not None:
        rows["label"] = _check_labels(labels, len(rows))
    elif "label" not in rows:
        rows["label"] = None
    elif separator is None:
        separator = model.path_separator
    by_community = rows["label"].explode().isna().all()
    if by_community:
        key = make_key(rows["community"], None, level)
    else:
        key = make_key(rows["label"], separator, level)
    # A tag that is no row's rarest has no points, but it is placed where its rows are.
    looks = choose_looks(points[key.tags.index], key.group_of_label[key.tags.to_numpy()])
    return BankMap(rows, points, key, [*looks, {"color": GREY, "marker": "o"}], by_community)


def _check_labels(labels: Any, n_rows: int) -> pd.Series:
    if isinstance(labels, str | dict) or getattr(labels, "ndim", 1) != 1 or len(labels) != n_rows:
        raise ValueError(f"labels must have one value for each of the {n_rows} rows.")
    cells = pd.Series(list(labels), dtype=object)
    return cells.map(lambda cell: str(cell) if np.isscalar(cell) else cell, na_action="ignore")


def name_regions(model: Any, bank: BankMap) -> pd.DataFrame:
    """Each community's ``name`` and central ``row``, by id, in the order to name them in.

    The name is its commonest label where the colours cannot tell that, and else its distinctive
    words. A bank of vectors has no words, which leaves the label or the community's number.
    """
    key, communities = bank.key, bank.rows["community"]
    names = name_by_words(model)
    if not bank.by_community:
        pairs = pd.DataFrame({"community": communities[key.tags.index], "label": key.tags})
        commonest = pairs.value_counts().reset_index().drop_duplicates("community")
        commonest = commonest.set_index("community").reindex(names.index).dropna()
        is_common = commonest["count"] / communities.value_counts() >= _NAMING_SHARE
        colours_tell = len(key.labels) == len(key.groups) <= len(COLOURS)
        is_used = (names == "") | (is_common & (not colours_tell))
        chosen = commonest["label"][is_used].astype(int)
        names.update(chosen.map(key.short_names.__getitem__))
    names = names.mask(names == "", "community " + names.index.astype(str))
    central = _central_rows(bank.points, communities)[names.index]
    sizes = communities.value_counts()[names.index].to_numpy()
    order = _spread_out(minmax_scale(bank.points)[central], sizes)
    return pd.DataFrame({"name": names, "row": central}).iloc[order]


def _spread_out(points: np.ndarray, sizes: np.ndarray) -> list[int]:
    """The points' order by size, with a discount for being near an earlier one."""
    distances, order = np.full(len(points), _APART), []
    for _ in points:
        order.append(int(np.argmax(distances * sizes)))
        distances = np.minimum(distances, np.linalg.norm(points - points[order[-1]], axis=1))
        distances[order[-1]] = -1
    return order


def _central_rows(points: np.ndarray, communities: pd.Series) -> pd.Series:
    """The row nearest each community's median, which stays on it when UMAP tears it apart."""
    table = pd.DataFrame(points)
    distances = ((table - table.groupby(communities).transform("median")) ** 2).sum(axis=1)
    return distances.groupby(communities).idxmin()
