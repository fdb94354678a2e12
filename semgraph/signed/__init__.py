"""Right and wrong answers, on the signed graph of students and questions."""

import lazy_loader

from semgraph._core.extras import needing

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = needing()(_load)
