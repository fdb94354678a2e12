"""Which rows of a table are students, and which hold the key, the maxima or a summary.

A name alone makes no row a summary, since Max and Suma are students too. Its numbers must be a
statistic of the other rows, or unlike any student's.
"""

import re
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from semgraph._core.exceptions import warn
from semgraph.io.attempts._cells import Cells, Choices
from semgraph.io.tables._table import map_distinct, plain_name

_KEY = re.compile(
    r"(?:answer|master|scoring)?key[a-z\d]?|(?:correct|right|model)(?:answers?|options?)|answers"
    r"|solutions?|lösung|clave|gabarito|corrigé"
)
#: Such as "Full marks", "Points possible" or "Max. Punkte".
_MAXIMA = re.compile(
    r"(?:max|maximum|full|perfect|total|possible|available|scores?|marks|points?|pts|per|question"
    r"|punkte?|puntos|pontos|máxim[ao]s?){2,4}|fullmark|maxmark|maximum|possible|available|outof"
    r"|weights?|values?|points|marks|punkte|puntos|pontos|barème"
)
_WRITTEN_MAXIMUM = re.compile(r"(?:/ ?|out of )\d|\(\d\d?\)$", re.IGNORECASE)
_SUMMARY = re.compile(
    r"(?:overall|class|group|grand|item|question)?"
    r"(?:totals?|sum|averages?|avg|mean|median|mode|min|max|minimum|maximum|highest|lowest|count"
    r"|sd|std|stdev|stddev|(?:std|standard)deviation|variance|difficulty|facility|discrimination"
    r"|(?:point)?biserial|correlation|pvalue|passmark|target|topics?|skills?"
    r"|(?:percent|percentage|pct|proportion|number|total|n)?(?:correct|right|wrong)"
    r"|summe|somme|suma|soma|gesamt|totaal|totale|mittelwert|durchschnitt|moyenne|promedio|m[eé]dia"
    r"|gemiddelde)(?:scores?|marks?|points|index)?"
)
#: These are also people's names or initials.
_ALSO_NAMES = {"count", "key", "marks", "max", "mean", "media", "min", "sd", "soma", "sum", "suma"}
_ALSO_NAMES |= {f"{first}{last}" for first in ("min", "suma", "soma") for last in ("mark", "marks")}
#: Rows of maxima, topics and the like stand among the first few, and summaries among the last.
_LONGEST_HEAD, _LONGEST_FOOTER = 3, 10
#: An answer sheet may have this share of zeros, in its totals.
_FEW_ZEROS = 0.05
#: With fewer rows or columns, a student's marks pass for a statistic too often by chance.
_ENOUGH_ROWS, _ENOUGH_COLUMNS = 8, 3
#: A statistic matches in this share of its cells. It may leave out a column or two.
_MOST = 0.75
#: A number is odd if it is no half mark and the table has it this seldom. A row of odd numbers
#: stands out if the usual row has under this share of them.
_SELDOM, _USUAL_ODDS = 3, 0.2
#: A number is odd too at this many times its column's ninth decile, which a sample shows.
_FAR, _HIGH, _SAMPLE = 3, 0.9, 1000


@dataclass(frozen=True)
class Rows:
    """A table's rows by kind. Those that are ``left`` have their numbers in the file."""

    students: Cells
    keys: Cells
    maxima: Cells
    left: list[int]


def is_summary(word: str) -> bool:
    return bool(_SUMMARY.fullmatch(plain_name(word)))


def are_summary_names(students: pd.Series) -> np.ndarray:
    """Which cells have a word such as "Average", which is nobody's name."""
    words = (word for word in students.cat.categories.tolist() if not word[-1].isdigit())
    summaries = [word for word in filter(is_summary, words) if plain_name(word) not in _ALSO_NAMES]
    return students.isin(summaries).to_numpy() if summaries else np.zeros(len(students), bool)


def check_one_table(cells: Cells) -> None:
    """Refuse exports that were pasted under each other, since each may have its own Q1."""
    repeats = np.zeros(len(cells.frame), int)
    for i, name in enumerate(cells.table.header):
        if not re.fullmatch(r"[\d.,]*|\w", name):  # a mark or an answer may equal such a header
            repeats += (cells.frame[i] == name).to_numpy()
    if (is_header := repeats > max(1, len(cells.table.header) // 4)).any():
        raise ValueError(
            f"Row {cells.frame.index[is_header.argmax()]} repeats the header, so the file may hold "
            "several quizzes. Save each as a file of its own, and give them all. If it is one "
            "quiz, delete that row."
        )


def sort_rows(cells: Cells, who: list[int], answers: list[int]) -> Rows:
    """``who`` are the columns that name a student, and ``answers`` those that may hold answers."""
    numbers, codes = cells.matrix(answers), [str(code) for code in cells.choices.missing]
    is_filled = cells.frame[answers].notna().to_numpy(bool)
    if codes:
        is_filled = is_filled & ~cells.frame[answers].isin(codes).to_numpy(bool)
    labels, has_id = _labels(cells, who)
    labels = labels.mask(has_id & labels.isin(_ALSO_NAMES), "")
    is_left = labels.index.isin(cells.choices.summary_rows or ())
    is_key = _are_keys(cells, labels, numbers, answers) & is_filled.any(axis=1) & ~is_left
    is_maximum = _are_maxima(cells, labels, answers) & ~is_left
    if (rest := ~is_key & ~is_maximum & ~is_left).any():
        is_unnamed = (labels == "max").to_numpy(copy=True)
        if who:
            first = cells.rows(slice(_LONGEST_HEAD)).joined(who, "").fillna("")
            is_unnamed[: len(first)] |= (first.map(plain_name) == "").to_numpy()
        arrays = numbers[rest], is_filled[rest]
        is_left[rest], is_open = _are_summaries(labels[rest], *arrays)
        is_open |= _may_be_headings(is_unnamed[rest], *arrays) & ~is_left[rest]
        ask_about_rows(labels.index[rest][is_open & ~has_id[rest]].tolist(), cells.choices)
    # A row of maxima that many marks pass is more likely a student called Max Marks.
    for row in np.flatnonzero(is_maximum)[:1]:
        if (numbers[rest & ~is_left] > numbers[row]).any(axis=0).sum() > numbers.shape[1] / 2:
            ask_about_rows([labels.index[row]], cells.choices)
            is_maximum[row], rest[row] = False, True
    if not (rest & ~is_left).any():
        raise ValueError("The table has only totals or a key under its header, and no students.")
    left = labels.index[is_left].tolist()
    return Rows(cells.rows(rest & ~is_left), cells.rows(is_key), cells.rows(is_maximum), left)


def _named(labels: pd.Series, pattern: re.Pattern[str]) -> np.ndarray:
    return map_distinct(labels, pattern.fullmatch).to_numpy(bool)


def _are_maxima(cells: Cells, labels: pd.Series, answers: list[int]) -> np.ndarray:
    """Rows that are named so, or first rows with cells such as "/5"."""
    is_maximum = _named(labels, _MAXIMA)
    for row in np.flatnonzero(is_maximum)[:_LONGEST_FOOTER]:
        if row >= min(_LONGEST_HEAD, len(labels) - 1):
            # In a footer, "Maximum" is the best mark, "Total marks" a sum, and Marks a student.
            is_maximum[row] = not is_summary(labels.iloc[row]) and labels.iloc[row] != "marks"
    for row in range(min(_LONGEST_HEAD, len(labels) - 1)):
        written = cells.frame[answers].iloc[row].dropna()
        is_maximum[row] |= sum(map(bool, map(_WRITTEN_MAXIMUM.match, written))) > _MOST * len(
            written
        )
    return is_maximum


def _labels(cells: Cells, who: list[int]) -> tuple[pd.Series, np.ndarray]:
    """Each row's plain name, and whether it has a number as its id too."""
    labels, has_id = np.full(len(cells.frame), "", object), np.zeros(len(cells.frame), bool)
    for i in dict.fromkeys(who):
        has_id |= map_distinct(cells[i], _is_number_id).to_numpy(bool)
        labels += _as_labels(cells[i])
    for i in cells.frame:
        if not (is_open := (labels == "") & ~has_id).any():
            break
        labels[is_open] = _as_labels(cells[i][is_open])
    return pd.Series(labels, cells.frame.index, object), has_id


def _is_number_id(cell: str) -> bool:
    """A scanner gives its key an id of zeros or nines."""
    return cell.isdigit() and bool(cell.strip("09"))


def _as_labels(column: pd.Series) -> np.ndarray:
    def label(cell: str) -> str:
        if cell[-2:].isdigit() or "@" in cell:  # as most ids do, and no name of a summary
            return "" if re.fullmatch(r"[-+\d.,%\s]+", cell) else cell
        return plain_name(cell) if re.search(r"[^\W\d_]", cell) and cell != "NA" else ""

    return map_distinct(column, label).to_numpy(object, na_value="")


def _are_keys(
    cells: Cells, labels: pd.Series, numbers: np.ndarray, answers: list[int]
) -> np.ndarray:
    """Among marks, which have zeros where answers have none, Key may be a student, but not KEY."""
    is_key = _named(labels, _KEY) & (cells.choices.key is not False)
    for row in np.flatnonzero(is_key & (labels == "key"))[:1]:
        has_digits = cells.frame[answers].iloc[row].dropna().map(str.isdigit).mean() > 0.5
        has_zeros = (numbers == 0).sum() > _FEW_ZEROS * numbers.size
        if has_digits and has_zeros and "KEY" not in cells.frame.iloc[row].tolist():
            raise ValueError(
                f"Row {labels.index[row]} may hold the key, or a student called Key. Name a key's "
                "row 'KEY' or 'Answer key', or pass key=False if there is none."
            )
    return is_key


def _are_summaries(
    labels: pd.Series, numbers: np.ndarray, is_filled: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Which rows are summaries, and which may be."""
    is_odd, may_be_name = _are_odd(numbers, is_filled), labels.isin(_ALSO_NAMES).to_numpy()
    is_suspect = (is_named := _named(labels, _SUMMARY)) | is_odd
    is_at_an_end = np.minimum.accumulate(is_suspect) | np.minimum.accumulate(is_suspect[::-1])[::-1]
    is_at_an_end[_LONGEST_FOOTER:-_LONGEST_FOOTER] = False
    is_suspect &= is_odd | is_at_an_end | ~may_be_name
    is_suspect |= (is_footer := _footer(numbers, ~is_suspect, is_filled))
    is_left, is_open, is_extreme = np.zeros((3, len(labels)), bool)
    students, statistics = numbers[~is_suspect], None
    for row in np.flatnonzero(is_suspect & is_filled.any(axis=1)):
        sums, extremes = statistics = statistics or _statistics(students)
        is_foreign = _is_foreign(numbers[row], students)
        is_sum = _matches(numbers[row], sums, is_named[row] and not may_be_name[row])
        is_extreme[row] = _matches(numbers[row], extremes)
        if is_named[row] and not may_be_name[row]:
            # In a small class, anybody's marks may be unlike the others'.
            is_unlike = is_foreign and (is_odd[row] or is_at_an_end[row])
            is_left[row] = is_unlike or is_sum or is_extreme[row]
            is_open[row] = True
        else:
            is_left[row] = is_foreign and is_sum
            is_above = len(students) >= _ENOUGH_ROWS and (numbers[row] > extremes[0]).mean() > 0.5
            is_open[row] = is_odd[row] or is_footer[row] or is_above
        may_be_bound = is_extreme[row] and _are_bounds(labels, is_suspect, is_left)[row]
        if not (is_left[row] or is_open[row] or may_be_bound):  # a student after all
            students, statistics = np.vstack([students, numbers[row]]), None
    is_left |= _are_bounds(labels, is_extreme, is_left)
    for row in labels.index[is_left & ~is_named]:
        warn(f"Row {row} holds the totals, means or spreads of the others, and was left out.")
    return is_left, is_open & ~is_left


def _may_be_headings(
    is_unnamed: np.ndarray, numbers: np.ndarray, is_filled: np.ndarray
) -> np.ndarray:
    """First rows that may hold the maxima without saying so, or words such as topics."""
    is_open = np.zeros(len(numbers), bool)
    if len(numbers) < _ENOUGH_ROWS:
        return is_open
    is_number = ~np.isnan(numbers)
    of_numbers = is_number.sum(axis=0) > is_filled.sum(axis=0) / 2
    for row in range(_LONGEST_HEAD):
        is_best = np.nanmax(numbers[row], initial=0) > 1 and not (numbers > numbers[row]).any()
        is_open[row] = is_unnamed[row] and is_best
    n_words = (is_filled[0] & ~is_number[0] & of_numbers).sum()
    is_open[0] |= n_words > max(1, of_numbers.sum() / 2)
    return is_open


def _are_odd(numbers: np.ndarray, is_filled: np.ndarray) -> np.ndarray:
    """Rows of numbers that nobody else has, such as 0.62 among whole marks, or among letters."""
    is_number = ~np.isnan(numbers)
    if len(numbers) < _ENOUGH_ROWS or not is_number.any():
        return np.zeros(len(numbers), bool)
    codes, values = pd.factorize(numbers.ravel())
    counts = np.bincount(codes + 1)[1:]
    is_unlike = np.append((counts <= _SELDOM) & (values % 0.5 != 0), False)
    among_words = is_number.sum(axis=0) <= np.fmin(_SELDOM, is_filled.sum(axis=0) / 4)
    sample = np.nan_to_num(numbers[:: 1 + len(numbers) // _SAMPLE])
    is_far = numbers > _FAR * np.quantile(sample, _HIGH, axis=0, method="lower").clip(min=1)
    n_odd = (is_unlike[codes].reshape(numbers.shape) | is_far | is_number & among_words).sum(axis=1)
    shares = n_odd / is_filled.sum(axis=1).clip(min=1)
    return (shares > 0.5) & (n_odd >= _ENOUGH_COLUMNS) & (np.median(shares) < _USUAL_ODDS)


def _footer(numbers: np.ndarray, is_student: np.ndarray, is_filled: np.ndarray) -> np.ndarray:
    """The last rows, from one that holds the sums or the means of the students above it."""
    rows = np.flatnonzero(is_student)
    first = max(len(rows) - _LONGEST_FOOTER, _ENOUGH_ROWS)
    above = numbers[rows[:first]]
    sums, counts = np.nansum(above, axis=0), np.count_nonzero(~np.isnan(above), axis=0)
    for row in rows[first:]:
        is_numbers = np.isfinite(numbers[row]).sum() > max(1, is_filled[row].sum() / 2)
        is_sum = is_numbers and _matches(numbers[row], [sums, sums / counts.clip(min=1)])
        if is_sum and _is_foreign(numbers[row], numbers[rows[rows < row]]):
            return np.arange(len(numbers)) >= row
        sums, counts = sums + np.nan_to_num(numbers[row]), counts + ~np.isnan(numbers[row])
    return np.zeros(len(numbers), bool)


def _statistics(students: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The statistics of each column that no student would have, and those that one might."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # empty columns
        marks = np.vstack([students, np.full(students.shape[1], np.nan)])
        total, best = np.nansum(marks, axis=0), np.nanmax(marks, axis=0)
        count = np.count_nonzero(~np.isnan(marks), axis=0)
        means = [total / count, total / len(students)]
        shares = [scale * mean / top for mean in means for top in (1, best) for scale in (1, 100)]
        spreads = [np.nanstd(marks, axis=0, ddof=ddof) for ddof in (0, 1)]
        extremes = [best, np.nanmin(marks, axis=0), np.nanmedian(marks, axis=0)]
    return [total, count, *shares, *spreads, *(spread**2 for spread in spreads)], extremes


def _matches(row: np.ndarray, statistics: list[np.ndarray], is_named: bool = False) -> bool:
    """Whether the row's numbers are one of the statistics, as far as their decimals go.

    Whole numbers count as rounded only in a row that ``is_named`` as a summary. Otherwise the most
    average student would pass for the average.
    """
    if not (is_number := ~np.isnan(row)).any():
        return False
    digits = next((n for n in range(3) if np.allclose(row, row.round(n), equal_nan=True)), 3)
    digits = digits if digits or is_named else 2
    errors = np.abs(np.array(statistics) - row)[:, is_number]
    return bool(((errors <= 0.501 / 10**digits).mean(axis=1) >= _MOST).any())


def _is_foreign(row: np.ndarray, students: np.ndarray) -> bool:
    """Whether half of the row's numbers are ones that no student has in that column."""
    is_new = ~(students == row).any(axis=0)[~np.isnan(row)]
    return bool(len(is_new) and is_new.mean() >= 0.5)


def _are_bounds(labels: pd.Series, is_extreme: np.ndarray, is_left: np.ndarray) -> np.ndarray:
    """Min and Max as a pair, or in a footer under another summary."""
    is_bound = labels.isin(["min", "max"]).to_numpy() & is_extreme
    beside = np.append(False, (is_left | is_bound)[:-1]) | np.append(is_bound[1:], False)
    return is_bound & beside


def ask_about_rows(open_rows: list[int], choices: Choices) -> None:
    """Ask about rows that may be no students, unless the user has said that they are."""
    if not open_rows or choices.summary_rows == []:
        return
    given = choices.summary_rows or []
    raise ValueError(
        f"Row {open_rows[0]} is unlike a student's ({len(open_rows)} such in all). If it holds the "
        "maxima, name it 'Full marks'. If it is a second header, keep only one. If it has a word "
        "for 'no score', list that in missing=. Otherwise pass "
        f"summary_rows={sorted([*given, *open_rows])} if these rows are no students, or "
        "summary_rows=False if they are."
    )
