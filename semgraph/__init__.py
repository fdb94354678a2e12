"""Semantic graphs of learning activities, as scikit-learn estimators."""

import lazy_loader

__version__ = "0.4.0"

# The names are listed in __init__.pyi. Each loads on first use, with only the libraries it needs.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name != "plot"]  # plot needs an extra
