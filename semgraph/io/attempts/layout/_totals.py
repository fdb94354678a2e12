"""A file's own totals as the checksum of its marks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from semgraph._core.exceptions import warn
from semgraph.io.attempts._cells import NUMBER, header_number
from semgraph.io.attempts.layout._layout import Layout

#: The steps to which people round a total, and platforms a mark.
_TOTAL_STEPS, _MARK_STEPS = (1, 0.5, 0.25, 0.1, 0.01), (0.1, 0.01)
_EXACT = 1e-6
#: Rounded to whole numbers, a sum that lacks a question passes for one rescaled this little. So
#: such a total must say in its header that it is a percentage, or what it is out of.
_NEARLY_ONE = (0.75, 1.33)
_SAYS_ITS_SCALE = re.compile(r"%|p(?:er|our|or|ro)[cz]ent|pct|(?:/|out of)\s?\d", re.IGNORECASE)
#: A total that is coarser than one mark shows something only if it has this many values.
_FEWEST_VALUES = 3


class Agreement(NamedTuple):
    """Which rows' marks do not add up to their total, and by what the sums were multiplied."""

    is_off: np.ndarray
    scale: float


def check_totals(layout: Layout, marks: np.ndarray, maxima: np.ndarray, are_own: bool) -> str:
    """Require that the marks add up to one of the file's totals, and say to which.

    Marks that are not the file's own, but come from the user's key, may rightly differ.
    """
    cells = layout.rows.students
    totals = {i: cells.numbers(i) for i in layout.at.get("total", [])}
    if not (totals := {i: total for i, total in totals.items() if not np.isnan(total).all()}):
        return ""
    # A platform rescales its marks along with its total, whatever the header says.
    said = {i: "" if layout.platform.is_known else cells.table.header[i] for i in totals}
    off = {i: compare(marks, total, said[i], maxima).is_off for i, total in totals.items()}
    position = min(off, key=lambda i: off[i].sum())
    name, is_off = cells.table.header[position], off[position]
    if not is_off.any():
        return f"The marks add up to {name!r}."
    row = int(is_off.argmax())
    problem = (
        f"The marks do not add up to {name!r} in {is_off.sum():,} of {len(is_off):,} rows. In row "
        f"{cells.frame.index[row]} they make {np.nansum(marks[row]):g}, and the total is "
        f"{cells[position].iloc[row]}."
    )
    if not are_own and cells.choices.key:
        warn(f"{problem} The key may not be the one that the file was marked with.")
    elif layout.platform.adjusts_totals and is_off.mean() < 0.5:
        warn(f"{problem} Points that a teacher added to a total belong to no question.")
    else:
        raise ValueError(
            f"{problem} {layout.platform.advice} If the marks are right and the totals were "
            "changed, pass total=False."
        )
    return f"The marks differ from {name!r} in {is_off.sum():,} of {len(is_off):,} rows."


def stated_maximum(layout: Layout) -> float:
    """The full marks of the whole quiz, if they are the same for everyone."""
    cells = layout.rows.students
    stated = [cells.numbers(i) for i in layout.at.get("out_of", [])]
    for i in layout.at.get("total", [])[:1]:
        found = re.search(rf"/\s?({NUMBER})$", cells.table.header[i])
        stated.append(np.array([header_number(found[1])]) if found else cells.out_of(i))
    distinct = np.unique(np.concatenate([[np.nan], *stated]))
    return distinct[0] if len(distinct) == 2 else np.nan


def compare(
    marks: np.ndarray, total: np.ndarray, header: str = "", maxima: np.ndarray | None = None
) -> Agreement:
    """How well a matrix of marks explains a total, which may be rounded and on another scale.

    The total may also stop at zero, or be a mean or a share of what each student was asked. A row
    without a total, or without any mark, is not judged.
    """
    n_marks = np.count_nonzero(~np.isnan(marks), axis=1)
    is_judged = ~np.isnan(total) & (n_marks > 0)
    is_judged &= (total != 0) | (np.nansum(marks, axis=1) != 0)  # which agree on any scale
    is_off = np.zeros(len(total), bool)
    if not is_judged.any():
        return Agreement(is_off, 1.0)
    marks, total = np.nan_to_num(marks[is_judged]), total[is_judged]
    sums = marks.sum(axis=1)
    is_rounded = ~_are_multiples(marks, 0.5)
    slack = is_rounded.sum(axis=1) * _step(marks[is_rounded], _MARK_STEPS) / 2 + _EXACT
    asked = [n_marks, *([] if maxima is None else [np.nansum(maxima, axis=1).clip(min=_EXACT)])]
    divisors = [np.ones(len(sums)), *(a[is_judged] for a in asked if np.ptp(a[is_judged]))]
    says_scale = bool(_SAYS_ITS_SCALE.search(header))
    agreements = (
        found
        for divisor in divisors
        for counted in (sums, sums.clip(min=0))
        for found in _agreements(counted / divisor, slack / divisor, total, says_scale)
    )
    best = next(agreements)
    while best.is_off.any() and (other := next(agreements, None)):
        # A reading that explains most rows settles the scale, and one that does not is no use.
        is_settled = best.is_off.mean() < 0.5 and other.scale != 1 == best.scale
        if other.is_off.mean() < min(best.is_off.mean(), 0.5) and not is_settled:
            best = other
    is_off[is_judged] = best.is_off
    return Agreement(is_off, best.scale)


def _agreements(
    sums: np.ndarray, slack: np.ndarray, total: np.ndarray, says_scale: bool
) -> Iterator[Agreement]:
    """As the sums are, and then rescaled, with the total rounded to the nearest step or down."""
    step = _step(total, _TOTAL_STEPS)
    yield Agreement(np.abs(total - sums) > step / 2 + slack, 1.0)
    if not (earns := sums > slack).any():
        return
    for middle in (total, total + step / 2):
        # Each row allows a range of scales. If there is none in common, most rows decide.
        low = ((middle - step / 2)[earns] / (sums + slack)[earns]).max()
        high = ((middle + step / 2)[earns] / (sums - slack)[earns]).min()
        scale = float((low + high) / 2 if low <= high else np.median(middle[earns] / sums[earns]))
        is_telling = scale > step or len(np.unique(total)) >= _FEWEST_VALUES
        is_doubtful = step == 1 and _NEARLY_ONE[0] < scale < _NEARLY_ONE[1] and not says_scale
        if scale > 0 and is_telling and not is_doubtful:
            yield Agreement(np.abs(middle - scale * sums) > step / 2 + scale * slack, scale)


def _step(values: np.ndarray, steps: tuple[float, ...]) -> float:
    """The coarsest step to which the values may have been rounded."""
    return next((step for step in steps if _are_multiples(values, step).all()), steps[-1] / 10)


def _are_multiples(values: np.ndarray, step: float) -> np.ndarray:
    return np.abs(values / step - np.rint(values / step)) < _EXACT
