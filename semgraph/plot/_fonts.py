"""Text that Matplotlib draws as typed, in any script for which the machine has a font."""

from contextlib import suppress
from functools import cache
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib import font_manager


def literal(text: str) -> dict[str, Any]:
    """Text properties under which ``text`` is not read as mathematics, and has all its letters."""
    families = list(plt.rcParams["font.family"])
    if not text.isascii():
        codes = np.array([ord(character) for character in set(text) if character.isprintable()])
        usual = _characters(font_manager.findfont(font_manager.FontProperties()))
        families += _fallbacks(np.setdiff1d(codes, usual))
    return {"parse_math": False, "usetex": False, "fontfamily": families}


def _fallbacks(missing: np.ndarray) -> list[str]:
    """Font families that hold the ``missing`` characters, each chosen for holding most of them."""
    chosen = []
    while missing.size:
        held = {name: np.isin(missing, codes) for name, codes in _installed_families().items()}
        best = max(held, key=lambda name: held[name].sum())
        if not held[best].any():
            break
        chosen.append(best)
        missing = missing[~held[best]]
    return chosen


@cache
def _installed_families() -> dict[str, np.ndarray]:
    """Each family's characters, with sans-serif families first."""
    manager = font_manager.fontManager
    # Matplotlib lists the machine's fonts only once, so it lacks those that were installed since.
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with suppress(OSError, RuntimeError):  # such as a font of coloured bitmaps
            manager.addfont(path)
    families: dict[str, np.ndarray] = {}
    for font in sorted(manager.ttflist, key=lambda font: ("Sans" not in font.name, font.name)):
        # The Last Resort font claims every character, and draws it as a box.
        if font.name not in families and "lastresort" not in font.name.lower().replace(" ", ""):
            with suppress(OSError, RuntimeError):  # it has been removed since
                families[font.name] = _characters(font.fname)
    return families


@cache
def _characters(path: str) -> np.ndarray:
    return np.fromiter(font_manager.get_font(path).get_charmap(), np.int32)
