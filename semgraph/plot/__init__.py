"""Pictures of banks, streams, students and filters. They need the ``plot`` extra.

Each function draws on the ``ax`` that it is given, or on a new figure, returns a
:class:`Display`, and never calls ``show``.
"""

from semgraph._core.extras import require

require("matplotlib", "plot")

from semgraph.plot._curves import framelet_filters, growth, level_sweep  # noqa: E402
from semgraph.plot._interactive import interactive_map  # noqa: E402
from semgraph.plot._layout import layout  # noqa: E402
from semgraph.plot._maps import explanation, semantic_map  # noqa: E402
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
    "layout",
    "level_sweep",
    "semantic_map",
    "student",
]
