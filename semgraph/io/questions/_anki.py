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
#: Anki's marks for TeX, with the usual ones. What ``[latex]`` holds has marks of its own.
_TEX_MARKS = {"$": (r"\(", r"\)"), "$$": (r"\[", r"\]"), "latex": ("", "")}
_TEX = re.compile(r"\[(\$\$?|latex)\]((?:(?!\[/?(?:\$\$?|latex)\]).)*+)\[/\1\]", re.DOTALL)
_ANSWER_BOX = re.compile(r"\[\[type:[^\[\]]++\]\]")
#: The first field of an image occlusion note has its masks, or in the add-on's notes their id.
_OCCLUSION = re.compile(r"\{\{c\d++::image-occlusion:|^[0-9a-f]{8,}+-(?:ao|oa|aa)-\d++$")
#: The deck that every collection starts with, in many languages, and that of a custom study.
_OWN_DECKS = {
    *("Default", "Standard", "Par défaut", "Predeterminado", "Predefinito", "Padrão", "Domyślna"),
    *("Per defecte", "Výchozí", "Predvolený", "Privzeto", "По умолчанию", "Типовий"),
    *("Προεπιλογή", "デフォルト", "系统预置", "Custom Study Session", "Benutzerdefinierte Sitzung"),
}
_OWN_TAGS = ("leech", "marked")  # Anki's notes on how a student is doing


def is_anki(text: str) -> bool:
    return not _SETTINGS.isdisjoint(_settings(text))


def read_anki(text: str) -> Iterator[Question]:
    """The first field is the question and the second its answer, unless the first has deletions."""
    settings = _settings(text)
    is_html = settings.get("html", "").lower() != "false"
    separator = _separator(text, settings)
    columns = _columns(settings, separator)
    body = _without_comments(text, separator)
    if any(columns.values()) and body.strip() and separator not in body:
        raise ValueError(
            f"The notes have no {separator!r} between their columns, as the first lines say. If a "
            "spreadsheet saved them with another mark, name that one after '#separator:'."
        )
    for _, row in read_rows(body, separator) if body.strip() else ():
        given = {role: row[i] for role, i in columns.items() if i < len(row)}
        front, answers = _sides([c for i, c in enumerate(row) if i not in columns.values()])
        deck = given.get("deck") or settings.get("deck", "")
        tags = f"{settings.get('tags', '')} {given.get('tags', '')}".split()
        yield Question(
            id=given.get("guid", ""),
            text=_text(front, is_html),
            label=_path(deck) if deck not in _OWN_DECKS else "",
            answers=[_text(answer, is_html) for answer in answers],
            type=given.get("notetype") or settings.get("notetype", ""),
            tags=[_path(tag) for tag in tags if tag.lower() not in _OWN_TAGS],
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


def _columns(settings: dict[str, str], separator: str) -> dict[str, int]:
    """The position of each column that is no field, by its stated number or else by its name."""
    names = settings.get("columns", "").lower().split(separator)
    named = {name.strip(): i for i, name in enumerate(names) if name.strip() in _ROLES}
    return named | {
        role: _column(role, settings) for role in _ROLES if f"{role} column" in settings
    }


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


def _sides(fields: list[str]) -> tuple[str, list[str]]:
    """A note's question and its answers."""
    front, back, third, *_ = [*fields, "", "", ""]
    if _OCCLUSION.search(front):  # a picture and its heading follow
        return f"{back} {third}", []
    front, deleted = _open_deletions(front)
    return front, deleted or [back]


def _open_deletions(field: str) -> tuple[str, list[str]]:
    """A field with a blank for each ``{{c1::answer::hint}}``, and those answers."""
    answers: list[str] = []
    answered = field
    for _ in range(_CLOZE_DEPTH):
        answers += map(_deleted, _CLOZE.finditer(answered))
        field, answered = _CLOZE.sub(BLANK, field), _CLOZE.sub(_deleted, answered)
    return field, answers


def _deleted(deletion: re.Match[str]) -> str:
    return deletion[1].partition("::")[0]


def _text(field: str, is_html: bool) -> str:
    markup = field if is_html else escape(field).replace("\n", "<br>")
    markup = _TEX.sub(lambda tex: tex[2].join(_TEX_MARKS[tex[1]]), _ANSWER_BOX.sub("", markup))
    return from_html(_SOUND.sub(r'<audio src="\1"></audio>', markup))


def _path(name: str) -> str:
    return join_path(name.split("::"))
