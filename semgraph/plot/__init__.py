"""Pictures of banks, streams, students, questions and filters. They need the ``plot`` extra.

Each function draws on the ``ax`` that it is given, or on a new figure, returns a
:class:`Display`, and never calls ``show``.
"""

from semgraph._core.extras import require

require("matplotlib", "plot")

from semgraph.plot._curves import framelet_filters, growth, level_sweep  # noqa: E402
from semgraph.plot._explanation import explanation  # noqa: E402
from semgraph.plot._interactive import interactive_map  # noqa: E402
from semgraph.plot._items import item_curves  # noqa: E402
from semgraph.plot._layout import layout  # noqa: E402
from semgraph.plot._map import semantic_map  # noqa: E402
from semgraph.plot._mastery import mastery  # noqa: E402
from semgraph.plot._students import ability_difficulty, distributions, student  # noqa: E402
from semgraph.plot._style import Display  # noqa: E402

__all__ = [
    "Display",
    "ability_difficulty",
    "distributions",
    "explanation",
    "framelet_filters",
    "growth",
    "interactive_map",
    "item_curves",
    "layout",
    "level_sweep",
    "mastery",
    "semantic_map",
    "student",
]
