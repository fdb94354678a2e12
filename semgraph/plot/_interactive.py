"""The map of a bank as one HTML file that works offline."""

import re
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

from semgraph._core.extras import require
from semgraph.plot._layout import landmarks, map_table
from semgraph.plot._style import COLOURS, shorten

_SYMBOLS = [
    "circle",
    "triangle-up",
    "square",
    "diamond",
    "triangle-down",
    "cross",
    "star",
    "x",
    "triangle-left",
    "triangle-right",
]

#: Up to 70 characters that end at a space if they can. textwrap would take most of a map's time.
_LINE = re.compile(r".{1,70}$|.{0,69} |.{70}")

# Plotly has no search box, so this marks the matching points as selected.
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Semantic map</title>
<link rel="icon" href="data:,">
<body style="margin:0; height:100vh; display:flex; flex-direction:column; font:14px sans-serif">
<p style="margin:10px"><input id="search" type="search" placeholder="Search" aria-label="Search"
 size="40"> <output id="count"></output></p>
<div style="flex:1; min-height:0">PLOT</div>
<script>
const map = document.getElementById("map"), search = document.getElementById("search");
const texts = map.data.map(trace => trace.hovertext.map(text => text
  .replace(/<[^>]*>/g, "").replaceAll("&lt;", "<").replaceAll("&gt;", ">")
  .replaceAll("&amp;", "&").toLowerCase()));
search.oninput = () => {
  const words = search.value.trim().toLowerCase();
  const hits = texts.map(all => all.flatMap((text, i) => text.includes(words) ? [i] : []));
  document.getElementById("count").textContent = words && `${hits.flat().length} found`;
  Plotly.restyle(map, {selectedpoints: hits.map(found => words ? found : null)});
};
</script></html>
"""


def interactive_map(
    model: Any,
    path: str | PathLike[str],
    *,
    labels: Any = None,
    n_names: int = 25,
    coordinates: Any = None,
) -> Path:
    """Write a map to explore: hover for a row's text, search, zoom, and hide labels.

    The file needs no network, and **holds the bank's texts**. Communities are named by their
    distinctive words.

    Parameters
    ----------
    model : LeidenClassifier or LeidenClustering
        A fitted bank.
    path : str or path
        The HTML file to write.
    labels : array-like of shape (n_samples,), default=None
        What to colour by. By default the labels, or else the communities.
    n_names : int, default=25
        Name the largest communities on the map. Every row's hover text has its own.
    coordinates : array-like of shape (n_samples, 2), default=None
        Where the rows lie. By default, :func:`layout`.

    Returns
    -------
    path : Path
        The file.

    Examples
    --------
    >>> import tempfile
    >>> from semgraph import LeidenClassifier, datasets, plot
    >>> clf = LeidenClassifier().fit(*datasets.load_questions(return_X_y=True))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     plot.interactive_map(clf, f"{folder}/map.html").name
    'map.html'
    """
    plotly = require("plotly.io", "plot")
    points, table = map_table(model, 2, coordinates, labels)
    names = {
        row.community: shorten(", ".join(row.words) or f"community {row.community}", 32)
        for row in model.describe(n_words=2).itertuples()
    }
    hovers = [_hover(row, names[row.community]) for row in table.itertuples()]
    size = 8 if len(points) < 2000 else 5 if len(points) < 20_000 else 3
    traces = [
        {
            "type": "scattergl",
            "mode": "markers",
            "name": _as_text(shorten(label, 40)),
            "x": points[rows, 0].round(3),
            "y": points[rows, 1].round(3),
            "hovertext": [hovers[row] for row in rows],
            "hoverinfo": "text",
            "marker": {
                "size": size,
                "color": COLOURS[number % len(COLOURS)],
                "symbol": _SYMBOLS[number // len(COLOURS) % len(_SYMBOLS)],
            },
            "selected": {"marker": {"size": size + 4}},
            "unselected": {"marker": {"color": "#dddddd", "opacity": 0.3}},
        }
        for number, (label, rows) in enumerate(table.groupby("label").indices.items())
    ]
    captions = [
        {
            "x": x,
            "y": y,
            "text": _as_text(names[i]),
            "showarrow": False,
            "bgcolor": "rgba(255,255,255,0.8)",
        }
        for i, x, y in landmarks(points, table["community"], n_names, room=[0.2, 0.05]).itertuples()
    ]
    layout = {
        "annotations": captions,
        "dragmode": "pan",
        "hovermode": "closest",
        "hoverlabel": {"align": "left", "bgcolor": "white"},
        "legend": {"itemsizing": "constant"},
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "xaxis": {"visible": False},
        "yaxis": {"visible": False},
    }
    # Plotly's default toolbar can offer to upload the chart, so its buttons are listed.
    config = {
        "scrollZoom": True,
        "displaylogo": False,
        "modeBarButtons": [["pan2d", "zoom2d", "resetScale2d", "toImage"]],
    }
    figure = {"data": traces, "layout": layout}
    plot = plotly.to_html(figure, config, full_html=False, div_id="map", validate=False)
    file = Path(path).expanduser()
    file.write_text(_PAGE.replace("PLOT", plot), encoding="utf-8")
    return file


def _hover(row: Any, community: str) -> str:
    """Lines keep their spaces, so that taking the tags out gives back the text to search."""
    text = shorten(row.text, 1000) if isinstance(row.text, str) else ""
    lines = "<br>".join(map(_as_text, _LINE.findall(text)))
    about = f"{row.label} · id {row.id} · community {row.community}: {community}"
    return f"{lines} <br><i>{_as_text(about)}</i>"


def _as_text(words: str) -> str:
    return escape(words, quote=False)
