"""Anki's notes or cards in plain text: lines such as ``#html:true``, and then a row for each."""

import re
from collections.abc import Iterator
from html import escape

from semgraph.io.questions._html import from_html
from semgraph.io.questions._question import BLANK, Question, join_path, numbered_lines
from semgraph.io.questions._rows import QUOTED, read_rows

_ROLES = ("guid", "notetype", "deck", "tags")
_SETTINGS = {"separator", "html", "columns", *_ROLES, *(f"{role} column" for role in _ROLES)}
_SEPARATORS = {"tab": "\t", "pipe": "|", "semicolon": ";", "colon": ":", "comma": ",", "space": " "}
_CLOZE = re.compile(r"\{\{c[\d,]++::((?:(?!\{\{c\d|\}\}).)*+)\}\}", re.DOTALL)
_CLOZE_DEPTH = 3  # a deletion may hold others
_SOUND = re.compile(r"\[sound:([^\[\]]++)\]")
_DEFAULT_DECK = "Default"
_OWN_TAGS = ("leech", "marked")  # Anki's notes on how a student is doing


def is_anki(text: str) -> bool:
    return not _SETTINGS.isdisjoint(_settings(text))


def read_anki(text: str) -> Iterator[Question]:
    """The first field is the question and the second its answer, unless the first has deletions."""
    settings = _settings(text)
    columns = {role: _column(role, settings) for role in _ROLES if f"{role} column" in settings}
    is_html = settings.get("html", "").lower() != "false"
    separator = _separator(text, settings)
    body = _without_comments(text, separator)
    if any(columns.values()) and body.strip() and separator not in body:
        raise ValueError(
            f"The notes have no {separator!r} between their columns, as the first lines say. If a "
            "spreadsheet saved them with another mark, name that one after '#separator:'."
        )
    for _, row in read_rows(body, separator) if body.strip() else ():
        given = {role: row[i] for role, i in columns.items() if i < len(row)}
        front, back, *_ = [c for i, c in enumerate(row) if i not in columns.values()] + ["", ""]
        front, deleted = _open_deletions(front)
        deck = given.get("deck") or settings.get("deck", "")
        tags = f"{settings.get('tags', '')} {given.get('tags', '')}".split()
        yield Question(
            id=given.get("guid", ""),
            text=_text(front, is_html),
            label=_path(deck) if deck != _DEFAULT_DECK else "",
            answers=[_text(answer, is_html) for answer in deleted or [back]],
            type=given.get("notetype") or settings.get("notetype", ""),
            tags=[_path(tag) for tag in tags if tag not in _OWN_TAGS],
        )


def _settings(text: str) -> dict[str, str]:
    """What the first lines state. A spreadsheet pads them with empty cells, and may quote them."""
    settings = {}
    for _, line in numbered_lines(text):
        if line and not re.match('#|"#[a-z ]+:', line):
            break
        name, colon, value = line.lstrip('"#').partition(":")
        if colon:
            settings[name.rstrip().lower()] = value.rstrip('\t,;"').strip() or value[:1]
    return settings


def _column(role: str, settings: dict[str, str]) -> int:
    number = settings[f"{role} column"]
    if not re.fullmatch(r"[1-9][0-9]{0,5}", number):
        raise ValueError(f"'#{role} column:' must give a column's number, not {number!r:.40}.")
    return int(number) - 1


def _separator(text: str, settings: dict[str, str]) -> str:
    """The stated mark, or else the first of Anki's marks that the first note has."""
    first = next((line for _, line in numbered_lines(text) if line[:1] not in ("", "#")), "")
    stated = settings.get("separator")
    if not stated:  # a tab itself is trimmed away
        return next((mark for mark in "\t|;," if mark in first), "\t")
    mark = _SEPARATORS.get(stated.lower(), stated)
    if mark not in _SEPARATORS.values():
        raise ValueError(f"'#separator:' must be one of {list(_SEPARATORS)}, not {stated!r:.40}.")
    return mark


def _without_comments(text: str, separator: str) -> str:
    """The text with its settings and comments as empty lines. A note's id may start with # too."""
    setting = rf'"?#(?i:{"|".join(_SETTINGS)}):[^\r\n]*+'
    comment = rf"#[^{re.escape(separator)}\r\n]*+(?![^\r\n])|# [^\r\n]*+"
    pattern = rf"(?<![^\r\n])(?:{setting}|{comment})|({QUOTED})"
    return re.sub(pattern, lambda found: found[1] or "", text)


def _open_deletions(field: str) -> tuple[str, list[str]]:
    """A field with a blank for each ``{{c1::answer::hint}}``, and those answers."""
    answers = []
    for _ in range(_CLOZE_DEPTH):
        answers += [deletion.partition("::")[0] for deletion in _CLOZE.findall(field)]
        field = _CLOZE.sub(BLANK, field)
    return field, answers


def _text(field: str, is_html: bool) -> str:
    markup = field if is_html else escape(field).replace("\n", "<br>")
    return from_html(_SOUND.sub(r'<audio src="\1"></audio>', markup))


def _path(name: str) -> str:
    return join_path(name.split("::"))
