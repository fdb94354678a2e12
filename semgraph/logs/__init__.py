"""What a student, a score, a stamp, a duration and a copy of an attempt are.

Every model and the report read a log through this package, so a cell means the same to all.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
