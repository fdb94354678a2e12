"""Moodle XML, and the formats of text that GIFT shares."""

import re
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from semgraph.io._xml import inner_html, outermost
from semgraph.io.questions._html import from_html, from_plain
from semgraph.io.questions._question import BLANK, Question, best_answers, matching
from semgraph.io.questions.moodle._categories import Category, described_default, shown_tag
from semgraph.io.questions.moodle._languages import first_language, one_language
from semgraph.io.questions.moodle._plugins import PLUGINS

# An embedded answer, such as {1:MULTICHOICE:=right#feedback~wrong}. A backslash escapes.
_EMBEDDED = re.compile(r"\{\d*:([A-Z_]+):((?:\\.|[^\\}])*+)\}?", re.DOTALL)
_EMBEDDED_ANSWER = re.compile(
    r"(?:^|~)(?:(=)|%(-?\d+(?:[.,]\d+)?)%)?((?:\\.|[^\\~#]|(?<=[&§])#)*+)(?:\\.|[^\\~])*+",
    re.DOTALL,
)
_PLACEHOLDER = re.compile(r"\[\[(\d{1,6})\]\]")


def read_moodle_xml(quiz: Element) -> Iterator[Question]:
    for place, (entry, category) in enumerate(categorised_entries(quiz.iterfind("question"))):
        # A random entry is a quiz's slot, which draws from a category.
        if entry.get("type") not in ("category", "random"):
            _keep_one_language(entry)
            yield _question(entry, category.label, place)


def categorised_entries(entries: Iterable[Element]) -> Iterator[tuple[Element, Category]]:
    """A category applies to its own entry, and to the questions after it."""
    category, defaults = Category.at(""), set()
    for entry in entries:
        if entry.get("type") == "category":
            path = _markup(entry.find("category"))
            if default := described_default(path, _text(entry.find("info"))):
                defaults.add(default)
            category = Category.at(path, defaults)
        yield entry, category


def formatted(text: str, text_format: str) -> str:
    """Plain text and Markdown stay as they are. Moodle's other formats are HTML."""
    is_plain = text_format in ("plain", "plain_text", "markdown")
    return from_plain(text) if is_plain else from_html(text)


def _keep_one_language(entry: Element) -> None:
    """Edit every text of a question into the language that the question itself starts with."""
    language = first_language(_markup(entry.find("questiontext")))
    for text in list(outermost(entry, ["text"])):
        text.text = one_language(_content(text), language)
        del text[:]


def _question(entry: Element, label: str, place: int) -> Question:
    kind = entry.get("type", "")
    stem = entry.find("questiontext")
    markup = _markup(stem)
    answers = entry.findall("answer")
    if kind in ("cloze", "multianswer"):
        markup, options, right = _open_embedded(markup)
    elif kind in ("gapselect", "ddwtos"):
        options = [_text(e) for e in entry if e.tag in ("selectoption", "dragbox")]
        gaps = [int(number) for number in _PLACEHOLDER.findall(markup)]
        right = [options[gap - 1] for gap in gaps if 1 <= gap <= len(options)]
        markup = _PLACEHOLDER.sub(BLANK, markup)
    elif parts := entry.findall("subquestion"):
        pairs = [(_text(part), _text(part.find("answer"))) for part in parts]
        options, right = matching(pairs)
    else:
        has_choices = "multi" in kind or kind in ("truefalse", "ordering")
        texts = [_text(answer, "html" if has_choices else "plain_text") for answer in answers]
        options = texts if has_choices else [_text(drag) for drag in entry.iterfind("drag")]
        credits = [_credit(answer.get("fraction", "0")) for answer in answers]
        is_multiple = entry.findtext("single", "").strip() in ("false", "0") or kind == "ordering"
        right = best_answers(zip(texts, credits, strict=True), is_multiple)
    if kind in PLUGINS:
        markup, marked = PLUGINS[kind](markup, entry)
        right = list(map(from_html, marked)) or right
    title = entry.findtext("name/text", "").strip()
    return Question(
        id=entry.findtext("idnumber", "").strip() or title,
        text=formatted(markup, "html" if stem is None else stem.get("format", "html")),
        label=label,
        options=options,
        answers=right,
        type=kind,
        title=title,
        tags=[
            shown_tag(_markup(tag).strip() or (tag.text or "").strip())
            for tag in entry.iterfind("tags/tag")
        ],
        place=place,
    )


def _markup(element: Element | None) -> str:
    text = None if element is None else element.find("text")
    return "" if text is None else _content(text)


def _content(text: Element) -> str:
    """Files written by hand often have HTML that is neither escaped nor in a CDATA section."""
    return inner_html(text) if len(text) else text.text or ""


def _text(element: Element | None, usual_format: str = "html") -> str:
    if element is None:
        return ""
    # Moodle marks a typed answer such as "a<b" with its automatic format, but never renders it.
    text_format = element.get("format", usual_format) if usual_format == "html" else usual_format
    return formatted(_markup(element), text_format)


def _credit(fraction: str) -> float:
    try:
        return float(fraction.replace(",", ".").strip() or 0)
    except ValueError:
        raise ValueError(f"An answer has fraction={fraction!r}, which is not a number.") from None


def _open_embedded(markup: str) -> tuple[str, list[str], list[str]]:
    """A cloze text with blanks in place of its embedded answers, their options and the right."""
    options: list[str] = []
    right: list[str] = []
    for kind, body in _EMBEDDED.findall(markup):
        credited = [
            (from_html(re.sub(r"\\([}#~/\"\\])", r"\1", text)), 100 if full else _credit(share))
            for full, share, text in _EMBEDDED_ANSWER.findall(body)
        ]
        if kind.startswith(("MULTI", "MC", "MR")):
            options += [text for text, _ in credited]
        right += best_answers(credited, kind.startswith(("MULTIRESPONSE", "MR")))
    return _EMBEDDED.sub(BLANK, markup), options, right
