"""Finding a known platform's columns in a table."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from itertools import count

import numpy as np

from semgraph._core.exceptions import warn
from semgraph.io._labels import number_repeats
from semgraph.io.attempts._cells import NUMBER, OUT_OF, Cells, Choices, header_number, is_filled
from semgraph.io.attempts._names import USUAL
from semgraph.io.attempts.layout._layout import Finder, Layout, Platform, Slot, named_columns
from semgraph.io.attempts.layout._rows import Rows, are_summary_names, check_one_table, sort_rows
from semgraph.io.attempts.platforms._known import PLATFORMS
from semgraph.io.tables._table import Table, plain_name

_FIELDS = {"n": r"\d{1,9}[a-z]?", "id": r".*?\S", "text": ".*", "max": NUMBER}
#: Headers that every platform's file may have been given since it was exported.
_ADDED = {"version": "Version|Key Version|Quiz", "group": "Group|Class|Cohort"}

#: A question's columns by role, each with what its header says: "n", "id", "text" or "max".
_Found = dict[str, tuple[int, dict[str, str]]]


def header_names() -> set[str]:
    """The plain names by which platforms' header rows are told from titles."""
    choices = (choice for p in PLATFORMS for role in p.columns for choice in _choices(p, role))
    return {plain_name(n) for names in choices if isinstance(names, str) for n in names.split("|")}


def _choices(platform: Platform, role: str) -> tuple[str | Finder, ...]:
    choices = platform.columns.get(role) or _ADDED[role]
    return (choices,) if isinstance(choices, str) else choices


def match_platform(table: Table, choices: Choices) -> Layout | None:
    """The layout of the first platform whose needs the table meets."""
    for platform in PLATFORMS:
        slots = find_slots(platform, table)
        roles = {role for slot in slots for role in slot.at}
        if not slots or not all(
            role in roles or _may_have(platform, role, table) for role in platform.needs
        ):
            continue
        cells = Cells(table, table.texts, choices)
        worthy = [slot for slot in slots if not _is_worthless(cells, slot)]
        at = _find_columns(platform, cells, slots, worthy)
        if not at.keys() >= set(platform.needs) - set(platform.family):
            continue
        if not worthy:
            raise ValueError(
                f"No question of {platform.name} is worth points, so none has a score."
            )
        choices.allow_only(("student", "time", "total", "version", "group"), platform.name)
        return _lay_out(platform, cells, worthy, at)
    return None


def _may_have(platform: Platform, role: str, table: Table) -> bool:
    """As far as the header shows, which spares reading the cells of most other tables."""
    names = platform.columns.get(role, "")
    return not isinstance(names, str) or bool(
        table.matching({*map(plain_name, names.split("|"))} - {""})
    )


def find_slots(platform: Platform, table: Table) -> list[Slot]:
    """The questions that a table has, if it is this platform's."""
    header = [" ".join(name.split()) for name in table.header]
    found = _in_runs(platform, header) if platform.in_runs else _by_name(platform, header, table)
    needed = "mark" if "mark" in platform.family else "response"
    slots = [_slot(platform, columns) for columns in found if needed in columns]
    unmarked = [columns for columns in found if needed not in columns and len(columns) > 2]
    if slots and unmarked and "total" not in platform.columns:  # so no checksum would notice
        column = table.header[min(i for i, _ in unmarked[0].values())]
        raise ValueError(f"In {platform.name}, the question of {column!r} has lost its marks.")
    slots.sort(key=lambda slot: slot.at[needed])
    names = number_repeats([slot.name for slot in slots])
    return [replace(slot, name=name) for slot, name in zip(slots, names, strict=True)]


@cache
def _compile(pattern: str) -> re.Pattern[str]:
    """Fields become groups, numbered since one may stand in several alternatives."""
    numbers = count()
    pattern = re.sub(
        r"\{(n|id|text|max)\}",
        lambda field: f"(?P<{field[1]}_{next(numbers)}>{_FIELDS[field[1]]})",
        pattern.replace(" ", "[ _]?"),
    )
    return re.compile(pattern, re.IGNORECASE)


def _fields(pattern: str, name: str) -> dict[str, str] | None:
    if not (match := _compile(pattern).fullmatch(name)):
        return None
    return {group.partition("_")[0]: text for group, text in match.groupdict().items() if text}


def _by_name(platform: Platform, header: list[str], table: Table) -> list[_Found]:
    """Columns that share a question's number or name. Namesakes pair off in their order."""
    found: dict[tuple[str, int], _Found] = defaultdict(dict)
    seen = Counter[str]()
    for i, name in enumerate(header):
        for role, pattern in platform.family.items():
            if (fields := _fields(pattern, name)) is not None:
                needs_maxima = role == "mark" and platform.marks_state_maxima
                if needs_maxima and not any(OUT_OF.fullmatch(row[i]) for row in table.head):
                    continue
                key = fields.get("n", fields.get("id", "")).casefold()
                found[key, seen[name]].setdefault(role, (i, fields))
                seen[name] += 1
                break
    return list(found.values())


def _in_runs(platform: Platform, header: list[str]) -> list[_Found]:
    """Columns that stand together in the family's order, from left to right or the other way."""
    restored = _without_counters(header)
    fields = {
        role: {i: f for i, name in enumerate(restored) if (f := _fields(pattern, name)) is not None}
        for role, pattern in platform.family.items()
    }
    first, *_ = platform.family
    attempts = []
    for step in (1, -1):
        runs = [dict(zip(platform.family, count(start, step))) for start in fields[first]]
        attempts.append([run for run in runs if all(i in fields[role] for role, i in run.items())])
    runs = max(attempts, key=len)
    alone = {*fields[first], *fields["mark"]} - {i for run in runs for i in run.values()}
    if runs and alone:
        broken = min(alone)
        raise ValueError(
            f"In {platform.name}, each question's columns must stand together, but those of "
            f"{header[broken][:40]!r} in column {broken + 1} do not. Export it again."
        )
    if changed := [i for run in runs for i in run.values() if header[i] != restored[i]]:
        warn(
            f"Headers such as {header[changed[0]]!r} were read as {restored[changed[0]]!r}, since "
            "pandas numbers repeated headers in this way. If that is wrong, export the file again."
        )
    return [{role: (i, fields[role][i]) for role, i in run.items()} for run in runs]


def _without_counters(header: list[str]) -> list[str]:
    """Undo pandas' renaming of repeated headers, which turns 1, 1, 1 into 1, 1.1, 1.2."""
    seen: Counter[str] = Counter()
    names = []
    for name in header:
        first, _, counter = name.rpartition(".")
        names.append(first if first and seen[first] and counter == str(seen[first]) else name)
        seen[names[-1]] += 1
    return names


def _slot(platform: Platform, columns: _Found) -> Slot:
    said = {field: text for _, fields in columns.values() for field, text in fields.items()}
    name = said.get("id") or platform.numbered.format(said.get("n", ""))
    maximum = header_number(said["max"]) if "max" in said else np.nan
    return Slot(name, {role: i for role, (i, _) in columns.items()}, maximum, said.get("text"))


def _is_worthless(cells: Cells, slot: Slot) -> bool:
    """Whether it earns nothing, as a student's name or a text to read does."""
    if "mark" not in slot.at or slot.maximum > 0 or "maximum" in slot.at:
        return False
    marks, maxima = cells.numbers(slot.at["mark"]), cells.out_of(slot.at["mark"])
    if np.nan_to_num(marks).any() or (maxima > 0).any():
        return False
    return bool(slot.maximum == 0 or np.isnan(marks).all() or (maxima == 0).any())


def _find_columns(
    platform: Platform, cells: Cells, slots: list[Slot], worthy: list[Slot]
) -> dict[str, list[int]]:
    """A question that is worth nothing may ask for the student's name, so its answers are free."""
    taken = {i for slot in slots for role, i in slot.at.items() if role != "response"}
    taken.update(*(slot.at.values() for slot in worthy))
    free = [i for i in cells.frame if i not in taken]
    at = {}
    for role in [*platform.columns, *_ADDED]:
        for choice in _choices(platform, role):
            if isinstance(choice, str):
                names = map(plain_name, choice.split("|"))
                found = [i for name in names for i in cells.table.matching({name}, taken)[:1]]
            else:
                found = choice(cells, free)
            if found:
                at[role] = found
                break
    if not {"student", "name"} & at.keys():  # someone has renamed them
        at["student"] = cells.table.matching(" ".join(USUAL["student"]).split(), taken)[:1]
    return at


def _lay_out(
    platform: Platform, cells: Cells, slots: list[Slot], at: dict[str, list[int]]
) -> Layout:
    check_one_table(cells)
    none = cells.rows(slice(0))
    layout = Layout(platform, slots, named_columns(at, cells), Rows(cells, none, none, []))
    if layout.is_long:
        who = [i for role in ("student", "name", "time") for i in layout.at.get(role, [])]
        if not {"student", "name"} & layout.at.keys():
            raise ValueError(
                f"As {platform.name}, the file lacks its column of students. Pass student= with "
                f"one of the columns {cells.table.listing}."
            )
        cells = platform.prepare(cells, who) if platform.prepare else cells
        is_attempt = is_filled(cells[slots[0].at["id"]])
        for i in layout.at.get("student", []):
            is_attempt &= ~are_summary_names(cells[i])
        rows = Rows(cells.rows(is_attempt), none, none, [])
    else:
        is_attempt = _are_attempts(cells, at)
        if platform.test_student and "name" in at:
            is_attempt &= (cells.joined(at["name"], " ") != platform.test_student).to_numpy()
        who = [*at.get("student", []), *at.get("name", [])]
        marks = [slot.at["mark"] for slot in slots if "mark" in slot.at]
        rows = sort_rows(cells.rows(is_attempt), who, marks)
    left = sorted([*rows.left, *cells.frame.index[~is_attempt].tolist()])
    return replace(layout, rows=replace(rows, left=left))


def _are_attempts(cells: Cells, at: dict[str, list[int]]) -> np.ndarray:
    """Averages, and students who made no attempt, have no stamp. They lack an id or a total too."""
    has_stamp, has_id, has_total = (
        is_filled(cells[at[role][0]]) if at.get(role) else np.zeros(len(cells.frame), bool)
        for role in ("time", "student", "total")
    )
    return has_stamp | (has_id & has_total) | (not has_stamp.any())
