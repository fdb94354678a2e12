"""QTI 1.2, where an item has a presentation and rules that mark its responses."""

import re
from collections.abc import Iterator
from dataclasses import replace
from html import escape
from xml.etree.ElementTree import Element

from semgraph.io._xml import inner_html, outermost
from semgraph.io.questions._html import from_html
from semgraph.io.questions._question import Question, best_answers, join_path, with_blanks
from semgraph.io.questions.qti._copies import Copy, Holder

_RESPONSES = ("response_lid", "response_str", "response_num", "response_grp", "response_xy")
_TEXTS = ("mattext", "matemtext", "mat_formattedtext")
_BOUNDS = ("vargt", "vargte", "varlt", "varlte")
_TYPE_FIELDS = ("question_type", "qmd_questiontype", "qmd_itemtype", "cc_profile")
#: The banks in which Canvas puts questions when nobody has chosen one.
_DEFAULT_BANKS = ("Unfiled Questions", "Imported Questions")
#: Blackboard's slots in a test, which draw their questions from a pool.
_DRAWS = ("Random Block", "Question Set")
_ORIGIN = "assessment_question_identifierref"  # the id in its bank of a Canvas quiz's question
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def read_qti1(root: Element, member: str) -> list[list[Copy]]:
    """The questions of each bank or quiz in a document."""
    holders = list(root) if any(e.tag in ("assessment", "objectbank") for e in root) else [root]
    places = {item: place for place, item in enumerate(outermost(root, ["item"]))}
    return [_copies(holder, member, places) for holder in holders]


def _copies(element: Element, member: str, places: dict[Element, int]) -> list[Copy]:
    kind = _blackboard_kind(element)
    is_bank = element.tag == "objectbank" or kind == "Pool"
    holder = Holder.BANK if is_bank else Holder.UNLINKED_QUIZ if kind else Holder.QUIZ
    copies = (
        _copy(item, label, holder, member, places[item]) for item, label in _labelled_items(element)
    )
    return [copy for copy in copies if copy.question.type not in _DRAWS]


def _blackboard_kind(assessment: Element) -> str:
    """Such as "Pool" or "Test", and empty if Blackboard did not write it."""
    return assessment.findtext(".//bbmd_assessmenttype", "").strip()


def _labelled_items(
    element: Element, path: tuple[str, ...] = (), has_topics: bool = True
) -> Iterator[tuple[Element, str]]:
    """Banks, pools and sections are categories, but for a whole quiz and Canvas's groups."""
    if element.tag == "item":
        yield element, join_path(path)
        return
    children = list(element)
    if element.tag == "objectbank":
        title = bank_title(element.find("qtimetadata"))
        path += (title,) if title not in _DEFAULT_BANKS else ()
    elif element.tag == "assessment":
        path += (element.get("title", ""),) if _blackboard_kind(element) == "Pool" else ()
        has_topics = not _is_canvas_quiz(element)
        if len(sections := element.findall("section")) == 1:
            children = [e for child in children for e in (child if child in sections else [child])]
    elif element.tag == "section" and has_topics:
        path += (element.get("title", ""),)
    for child in children:
        yield from _labelled_items(child, path, has_topics)


def bank_title(metadata: Element | None) -> str:
    return _fields(metadata).get("bank_title", "")


def _is_canvas_quiz(quiz: Element) -> bool:
    """Its sections are groups, which only say how many questions to draw and for what points."""
    marks = (
        "section[@ident='root_section']",
        ".//selection_extension/points_per_item",
        f".//fieldlabel[.='{_ORIGIN}']",
    )
    return any(quiz.find(mark) is not None for mark in marks)


def _copy(item: Element, label: str, holder: Holder, member: str, place: int) -> Copy:
    fields = _fields(item.find("itemmetadata"))
    question = replace(_question(item, fields, label), member=member, place=place)
    if holder != Holder.QUIZ:
        return Copy(question, question.id, holder)
    origin = fields.get(_ORIGIN) or question.id
    return Copy(question, origin, Holder.SIMPLIFIED_QUIZ if "cc_profile" in fields else Holder.QUIZ)


def _fields(metadata: Element | None) -> dict[str, str]:
    fields = [] if metadata is None else metadata.iter()
    return {
        field.findtext("fieldlabel", "").strip(): field.findtext("fieldentry", "").strip()
        for field in fields
        if field.tag in ("qtimetadatafield", "qti_metadatafield")
    }


def _question(item: Element, fields: dict[str, str], label: str) -> Question:
    presentation = item.find("presentation")
    presentation = Element("presentation") if presentation is None else presentation
    responses = {e.get("ident", ""): e for e in presentation.iter() if e.tag in _RESPONSES}
    kinds = [*map(fields.get, _TYPE_FIELDS), item.findtext("itemmetadata/bbmd_questiontype")]
    kind = next(filter(None, [*kinds, *(e.tag for e in responses.values())]), "")
    choices = {
        (key, choice.get("ident", "")): _text(choice) or (choice.text or "").strip()
        for key, response in responses.items()
        for choice in response.iter("response_label")
    }
    right = [(key, choices.get((key, value), value)) for key, value in _right_values(item)]
    options = list(choices.values())
    if kind == "fill_in_multiple_blanks_question":  # its choices are typed, unless they say not
        labels = presentation.iter("response_label")
        options = [_text(e) for e in labels if e.get("answer_type") in ("dropdown", "wordbank")]
    answers = [text for _, text in right]
    # In Canvas, the text inside a response is the name of a blank, or one side of a match.
    is_canvas, is_matching = "question_type" in fields, kind == "matching_question"
    text = _text(presentation, skipped=_RESPONSES if is_canvas else ())
    if is_canvas:
        names = {key.removeprefix("response_") for key in responses if key.startswith("response_")}
        # The responses of a matching question are numbered, and name no blanks.
        text = with_blanks(text, {*_UUID.findall(text), *(() if is_matching else names)})
    if is_matching:
        sides = {key: _text(response) for key, response in responses.items()}
        options = [*sides.values(), *options]
        answers = [f"{sides.get(key, '')} -> {text}".strip() for key, text in right if text]
    return Question(
        id=item.get("ident") or item.findtext("itemmetadata/bbmd_asi_object_id", ""),
        text=text,
        label=label,
        options=list(dict.fromkeys(options)),
        answers=answers,
        type=kind,
        title=item.get("title", ""),
    )


def _text(element: Element, skipped: tuple[str, ...] = ()) -> str:
    """The material in an element, without that of the choices inside it."""
    materials = outermost(element, _TEXTS, (*skipped, "response_label"))
    return from_html(" ".join(map(_as_html, materials)))


def _as_html(material: Element) -> str:
    if len(material):
        return inner_html(material)
    is_html = "html" in material.get("texttype", "") or material.tag == "mat_formattedtext"
    return (material.text or "") if is_html else escape(material.text or "")


def _right_values(item: Element) -> Iterator[tuple[str, str]]:
    """Each response and value that earns marks. Of marks that are set, only the highest count."""
    added, assigned = [], []
    for rule in item.iter("respcondition"):
        for mark in rule.iterfind("setvar"):
            action, amount = mark.get("action", "Set"), _amount(mark)
            counts_errors = "incorrect" in mark.get("varname", "").lower()
            if action == "Add" and amount > 0 and not counts_errors:
                added.append(rule)
            elif action == "Set":
                assigned.append((rule, amount))
    for rule in dict.fromkeys([*best_answers(assigned, is_multiple=False), *added]):
        yield from _required(rule)


def _amount(mark: Element) -> float:
    text = (mark.text or "").strip()
    try:
        return float(text)
    except ValueError:
        return 100.0 * (text == "SCORE.max")  # Blackboard's name for full marks


def _required(condition: Element) -> Iterator[tuple[str, str]]:
    """The values that a condition asks for, or its range if it asks for none."""
    if equal := list(outermost(condition, ["varequal"], ["not"])):
        yield from ((test.get("respident", ""), (test.text or "").strip()) for test in equal)
    elif len(bounds := list(outermost(condition, _BOUNDS, ["not"]))) == 2:
        low, high = ((bound.text or "").strip() for bound in sorted(bounds, key=lambda e: e.tag))
        yield bounds[0].get("respident", ""), f"{low}..{high}"
