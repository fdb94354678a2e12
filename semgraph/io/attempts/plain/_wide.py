"""A wide table that no known platform wrote, with one row per student."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from semgraph._core.exceptions import warn
from semgraph.io.attempts._cells import Cells, Choices, is_filled, share
from semgraph.io.attempts._families import (
    Family,
    numbered_series,
    parallel_families,
    select,
    shared_name,
)
from semgraph.io.attempts._keys import NO_RESPONSE, keyed_questions, unmatched_key
from semgraph.io.attempts._reading import listing
from semgraph.io.attempts.layout._layout import Layout, Platform, Slot, named_columns
from semgraph.io.attempts.layout._rows import Rows, check_one_table, sort_rows
from semgraph.io.attempts.plain._columns import ROW_NUMBERS, usual_columns
from semgraph.io.attempts.plain._doubts import (
    check_is_wide,
    check_last_rows,
    check_not_marks,
    check_not_options,
    no_marks,
)
from semgraph.io.attempts.plain._headers import bare_maximum, kind_of, split_maximum
from semgraph.io.attempts.plain._questions import Candidates, Choice, choose_questions
from semgraph.io.tables._table import Table, plain_name

WIDE = Platform(
    "a table with one row per student",
    skips="blank",
    numbers_slots=False,
    advice=(
        "If the cells are students' answers, pass key= with the right ones. If some columns are "
        "no questions, pass questions= with those that are."
    ),
)
#: Such as "Q1 time" beside "Q1". These are outcomes, but no marks.
_ABOUT_A_QUESTION = re.compile(
    r"(.+?)(?:time|seconds|secs|duration|rt|hints|attempts|tries|comments?|feedback)"
)


def lay_out_wide(table: Table, choices: Choices) -> Layout:
    choices.allow_only(("student", "time", "total", "version", "group"), WIDE.name)
    cells = Cells(table, table.texts, choices)
    check_one_table(cells)
    names = {i: split_maximum(name)[0] for i, name in enumerate(table.header)}
    asked, keyed = _asked_columns(table, choices), keyed_questions(choices.key or {}, names)
    at = named_columns(usual_columns(cells, {*asked, *keyed}), cells)
    who = [*at.get("student", []), *at.get("name", [])]
    settled = {i for role in at if choices.names.get(role) for i in at[role]}
    settled.update(at.get("student", []), at.get("time", []))
    free = [i for i in names if i not in settled and cells[i].notna().any()]
    rows = sort_rows(cells, who, asked or [i for i in free if i not in who])
    own = _without_times(free, names)
    families = parallel_families(own)

    candidates = {i: names[i] for i in asked} or own
    if slots := _answer_sheet(rows, candidates, keyed, at, families):
        totals = [i for i in own if kind_of(names[i]) == "total"]
    elif choices.key and not families:
        raise unmatched_key(choices.key, list(candidates.values()))
    else:
        questions, totals = (asked, []) if asked else _choose(rows, own, at, families)
        slots = _with_siblings(questions, "mark", table, families, keeps_headers=bool(asked))
    if (repeated := pd.Index([slot.name for slot in slots]).duplicated()).any():
        name = slots[repeated.argmax()].name
        problem = f"hold the question {name!r}" if name else "have no header, as if there were two"
        raise ValueError(f"Several columns {problem}. Give each its own name, in one row.")
    slots = _with_bare_maxima(slots, rows.students)

    used = {i for slot in slots for i in slot.at.values()}
    at = {
        role: [i for i in found if i not in used]
        for role, found in (at | {"total": totals}).items()
    }
    layout = Layout(WIDE, slots, named_columns(at, cells), rows)
    if not asked:
        _warn_of_left(layout, {i: names[i] for i in free if i not in used})
    return layout


def _asked_columns(table: Table, choices: Choices) -> list[int]:
    """The columns that ``questions`` names, each by its header or else by a pattern."""
    asked = []
    for name in map(str, choices.questions or ()):
        is_pattern = name not in table.header and re.search("[#*]", name)
        asked += (is_pattern and select(name, table.header)) or [table.find("questions", name)]
    return list(dict.fromkeys(asked))


def _without_times(columns: list[int], names: dict[int, str]) -> dict[int, str]:
    known = {plain_name(names[i]) for i in columns}
    about = {i: _ABOUT_A_QUESTION.fullmatch(plain_name(names[i])) for i in columns}
    return {i: names[i] for i, found in about.items() if not (found and found[1] in known)}


def _answer_sheet(
    rows: Rows,
    names: dict[int, str],
    keyed: Iterable[int],
    at: dict[str, list[int]],
    families: list[Family],
) -> list[Slot]:
    """The questions, if the cells are responses that a family, a row or the user has a key for."""
    cells = rows.students
    by_role = {
        family.role or "response": list(family.columns.values()) for family in families[::-1]
    }
    if any(map(cells.is_numeric, by_role.get("mark", []))):
        return []
    columns = [i for i in keyed if i in names]
    if "response" in by_role and ("key" in by_role or (cells.choices.key and not columns)):
        responses = [i for i in by_role["response"] if i in names]
        return _with_siblings(responses, "response", cells.table, families)
    series = set(numbered_series(names))
    if not rows.keys.frame.empty:
        roles = {i for found in at.values() for i in found}
        columns += _keyed_in_row(rows, {i: names[i] for i in names if i not in roles}, series)
        if not cells.choices.questions:
            check_not_marks(rows, columns)
    if series.intersection(columns) and (rest := sorted(series.difference(columns))):
        raise ValueError(
            f"The key has no answer for {listing([names[i] for i in rest], 5)}. Add them, or pass "
            "questions= with the questions to read."
        )
    return _with_siblings(sorted(set(columns)), "response", cells.table, [])


def _keyed_in_row(rows: Rows, names: dict[int, str], series: set[int]) -> list[int]:
    """The columns that have a key. A scanner also gives its row an id, a date and a total."""
    cells = rows.students
    keyed = [i for i in names if not rows.keys[i].dropna().isin(NO_RESPONSE).all()]
    has_series = len(series) >= len(keyed) / 2
    likely = [i for i in keyed if (i in series if has_series else not kind_of(names[i]))]
    options = set().union(*(cells[i].dropna().unique() for i in likely))

    def is_question(i: int) -> bool:
        is_alike = options.issuperset(cells[i].dropna().unique())
        if kind_of(names[i]):
            return is_alike and not cells.is_numeric(i)
        return is_alike or cells[i].nunique() > 1

    return [i for i in keyed if i in likely or is_question(i)]


def _choose(
    rows: Rows, names: dict[int, str], at: dict[str, list[int]], families: list[Family]
) -> Choice:
    cells, table = rows.students, rows.students.table
    numeric = [i for i in names if cells.is_numeric(i)]
    for i in names.keys() - numeric:
        if share(cells[i], lambda cell: cell.startswith("=")) > 0.5:
            raise ValueError(
                f"Column {table.header[i]!r} has formulas without their results. Open the workbook "
                "in a spreadsheet, and save it again."
            )
    series = numbered_series(names)
    if not numeric or (not families and len(set(series) - set(numeric)) > len(series) / 2):
        has_total = any(kind_of(name) in ("total", "grade") for name in names.values())
        raise no_marks(table, is_wide=bool(series) or has_total)
    stated = {i for i in numeric if names[i] != table.header[i] or is_filled(rows.maxima[i]).any()}
    stated |= {i for i in numeric if np.ptp(cells.out_of(i)) == 0}
    is_numeric = set(numeric).__contains__
    candidates = Candidates(
        numbers=pd.DataFrame(cells.matrix(numeric), columns=numeric),
        header=table.header,
        names={i: names[i] for i in numeric},
        stated=stated,
        roles={i for found in at.values() for i in found},
        families=[kept for family in families if (kept := family.where(is_numeric)).columns],
    )
    check_is_wide(cells, [*at.get("student", []), *at.get("name", [])], candidates)
    total = cells.numbers(at["total"][0]) if "total" in at else None
    choice, is_confirmed = choose_questions(candidates, total)
    if not choice.questions:
        raise no_marks(table, is_wide=bool(choice.totals))
    if choice.totals:
        check_last_rows(cells, choice.totals[0])
    if not (is_confirmed or stated & set(choice.questions) or cells.choices.full_marks):
        check_not_options(candidates.numbers[choice.questions], table.header)
    return choice


def _with_siblings(
    columns: list[int], role: str, table: Table, families: list[Family], keeps_headers: bool = False
) -> list[Slot]:
    """A question for each column, with the columns that other families have for it."""
    own = {i: question for family in families for question, i in family.columns.items()}
    others = [family for family in families if set(columns).isdisjoint(family.columns.values())]
    slots = []
    for i in columns:
        name, maximum = split_maximum(table.header[i])
        siblings = {f.columns[own[i]]: f.role for f in others if own.get(i) in f.columns}
        headers = {j: split_maximum(table.header[j])[0] for j in siblings}
        # Beside "Points - X", the bare "X" holds the response.
        at = {
            said or "response" * (headers[j] in name): j for j, said in reversed(siblings.items())
        }
        at = {said: j for said, j in at.items() if said in ("response", "key", "maximum")}
        if siblings and not keeps_headers:
            name = shared_name(own[i], [name, *headers.values()])
        slots.append(Slot(name, at | {role: i}, maximum))
    return slots


def _with_bare_maxima(slots: list[Slot], cells: Cells) -> list[Slot]:
    """Headers such as "Q1 (5)" state maxima if no mark is higher, and most questions have it."""
    maxima = np.array([bare_maximum(slot.name) for slot in slots])
    if np.isnan(maxima).any() or "mark" not in slots[0].at:
        return slots
    best = np.nan_to_num(cells.matrix([slot.at["mark"] for slot in slots])).max(axis=0)
    if (best > maxima).any() or (best == maxima).mean() <= 0.5:
        return slots
    return [replace(slot, maximum=top) for slot, top in zip(slots, maxima.tolist(), strict=True)]


def _warn_of_left(layout: Layout, unused: dict[int, str]) -> None:
    """Name the columns that were left, unless a usual name and the total account for them."""
    cells, is_unchecked = layout.rows.students, "total" not in layout.at
    taken = {i for role, found in layout.at.items() if role != "total" for i in found}
    left = [
        i
        for i, name in unused.items()
        if i not in taken and plain_name(name) not in (*ROW_NUMBERS, "attempt")
        if not (kind := kind_of(name)) or (kind != "total" and is_unchecked and cells.is_numeric(i))
    ]
    if left:
        warn(
            f"The columns {cells.headers(left)[:10]} do not hold scores of questions, and were "
            "left out. If they do, pass questions= with all the columns of scores."
        )
