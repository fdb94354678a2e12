"""Pictures of banks, streams, students, questions and filters. They need the ``plot`` extra.

Each function draws on the ``ax`` that it is given, or on a new figure, returns a
:class:`Display`, and never calls ``show``.
"""

import lazy_loader

from semgraph._core.extras import require

require("matplotlib", "plot")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
