"""The map of a bank as one HTML file that works offline."""

import json
from importlib.resources import files
from os import PathLike
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from semgraph._core.extras import require
from semgraph._core.files import atomic_write
from semgraph._core.parameters import check_count
from semgraph.plot._bank_map import BankMap, map_bank, name_regions
from semgraph.plot._key import UNLABELLED
from semgraph.plot._words import readable, spell

#: Plotly's names for Matplotlib's markers.
_SYMBOLS = {
    "o": "circle",
    "^": "triangle-up",
    "s": "square",
    "D": "diamond",
    "v": "triangle-down",
    "P": "cross",
    "*": "star",
    "X": "x",
    "<": "triangle-left",
    ">": "triangle-right",
}
#: Points are written as whole numbers up to this, which is short and allows a deep zoom.
_GRID = 100_000
#: Unlabelled rows that are marked need to stand out from the faded rows, which are grey too.
_DARK_GREY = "#666666"
#: The page's scripts become one module, in which each may use what those before it define.
_SCRIPTS = ["bank", "search", "chart", "names", "pointer", "cards", "list", "main"]


def interactive_map(
    model: Any,
    path: str | PathLike[str],
    *,
    labels: Any = None,
    level: int | None = None,
    path_separator: str | None = None,
    n_names: int = 25,
    checks: bool = True,
    coordinates: Any = None,
) -> Path:
    """Write a map to explore, beside a list of the questions that are searched for or clicked.

    The list has whole texts, options and ids, with near-duplicates side by side. A menu picks the
    suspect labels, the near-duplicates or the unlabelled rows. Colours and names are as in
    :func:`semantic_map`. The file needs no network, and **holds the bank's texts and options**.

    Parameters
    ----------
    model : LeidenClassifier or LeidenClustering
        A fitted bank.
    path : str or path
        The HTML file to write.
    labels : array-like of shape (n_samples,), default=None
        What to colour by, in the order of the bank's rows. By default the labels, or the
        communities if there are none.
    level : int, default=None
        The depth at which paths such as ``"course > chapter > lesson"`` are coloured, where 1 is
        the top. By default, the first at which they differ.
    path_separator : str, default=None
        Reads the labels as paths, such as with ``" > "``. The model's own labels have the model's
        ``path_separator`` by default.
    n_names : int, default=25
        The most regions to name at once. Smaller ones are named as the reader zooms in, and every
        row in the list has its own.
    checks : bool, default=True
        Whether to include the model's ``suspect_labels`` and ``near_duplicates``.
    coordinates : array-like of shape (n_samples, 2), default=None
        Where the rows lie. By default, :func:`layout`.

    Returns
    -------
    path : Path
        The file.

    Examples
    --------
    >>> from tempfile import mkdtemp
    >>> from semgraph import LeidenClassifier, datasets, plot
    >>> clf = LeidenClassifier().fit(*datasets.load_questions(return_X_y=True))
    >>> plot.interactive_map(clf, f"{mkdtemp(prefix='semgraph-')}/map.html").name
    'map.html'
    """
    check_count("n_names", n_names, minimum=0)
    plotly = require("plotly.offline", "plot")
    bank = map_bank(model, 2, coordinates, labels, level, path_separator)
    regions = name_regions(model, bank)
    duplicates = model.near_duplicates() if checks else None
    content = {
        "title": bank.key.title,
        "mostNames": int(n_names),
        "noLabel": "" if bank.by_community else UNLABELLED,
        "rows": _rows(bank, regions),
        "groups": _groups(bank, regions),
        "regions": regions.rename_axis("community").reset_index().to_dict("records"),
        "marks": _marks(model, checks, duplicates),
        "duplicates": [] if duplicates is None else _duplicate_groups(bank, duplicates),
    }
    here = files(__package__) / "page"
    page = Template((here / "map.html").read_text("utf-8")).substitute(
        # Without a "<", nothing in a text can end the element that holds it.
        content=json.dumps(content, separators=(",", ":")).replace("<", r"\u003c"),
        plotly=plotly.get_plotlyjs(),
        style=(here / "map.css").read_text("utf-8"),
        script="\n".join((here / f"{name}.js").read_text("utf-8") for name in _SCRIPTS),
    )
    with atomic_write(path) as file:
        file.write(page.encode())
    return Path(path).expanduser()


def _rows(bank: BankMap, regions: pd.DataFrame) -> dict[str, Any]:
    """Columns, from which the page describes each row. Only rows that have options list any."""
    rows, points = bank.rows, bank.points - bank.points.min(axis=0)
    x, y = (_GRID * points / np.ptp(points, axis=0).clip(min=1e-30)).round().astype(int).T
    options = rows.get("options", [])
    label_codes, labels = pd.factorize(np.array(list(map(spell, rows["label"].tolist())), object))
    return {
        "x": x.tolist(),
        "y": y.tolist(),
        "id": list(map(str, rows["id"].tolist())),
        "text": list(map(readable, rows["text"].tolist())),
        "options": {row: list(map(readable, cell)) for row, cell in enumerate(options) if cell},
        "region": regions.index.get_indexer(rows["community"]).tolist(),
        "label": label_codes.tolist(),
        "labels": labels.tolist(),
    }


def _groups(bank: BankMap, regions: pd.DataFrame) -> list[dict[str, Any]]:
    """The legend's entries. The unlabelled rows come first, so that they are drawn beneath."""
    names = bank.group_names(regions)
    return [
        {
            "name": names[group],
            "colour": bank.looks[group]["color"],
            "markedColour": bank.looks[group]["color"] if group >= 0 else _DARK_GREY,
            "symbol": _SYMBOLS[bank.looks[group]["marker"]],
            "rank": int(group % len(names)),
            "rows": rows.tolist(),
        }
        for group, rows in bank.rows.groupby(bank.key.group_of_row).indices.items()
    ]


def _marks(
    model: Any, checks: bool, duplicates: pd.DataFrame | None
) -> dict[str, list[tuple[int, str]]]:
    """For each choice in the menu, its rows in the order to list them in, each with a note."""
    table, marks = model.to_frame(), {}
    ids = pd.Index(table["id"])

    def by_row(found: pd.DataFrame, notes: list[str]) -> list[tuple[int, str]]:
        return list(zip(ids.get_indexer(found["id"]).tolist(), notes, strict=True))

    if checks and is_classifier(model) and table["label"].notna().any():
        found = model.suspect_labels()
        notes = [
            f"Suspect label. Suggested: {spell(label) or 'none'}" for label in found["suggested"]
        ]
        marks["Suspect labels"] = by_row(found, notes)
    if duplicates is not None:
        notes = [f"Near-duplicate: {kind}" for kind in duplicates["kind"].tolist()]
        marks["Near-duplicates"] = by_row(duplicates, notes)
    if is_classifier(model):
        unlabelled = np.flatnonzero(table["label"].isna()).tolist()
        marks["Unlabelled rows"] = [(row, "") for row in unlabelled]
    return marks


def _duplicate_groups(bank: BankMap, duplicates: pd.DataFrame) -> list[list[int]]:
    """The rows of each group of ``near_duplicates``, by its number."""
    rows = pd.Index(bank.rows["id"]).get_indexer(duplicates["id"])
    return [rows[places].tolist() for places in duplicates.groupby("group").indices.values()]
