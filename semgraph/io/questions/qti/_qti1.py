"""QTI 1.2, where an item has a presentation and rules that mark its responses."""

from collections.abc import Iterator
from html import escape
from xml.etree.ElementTree import Element

from semgraph.io._xml import inner_html, outermost
from semgraph.io.questions._question import Question, best_answers, from_html, join_path

_RESPONSES = ("response_lid", "response_str", "response_num", "response_grp", "response_xy")
_TEXTS = ("mattext", "matemtext", "mat_formattedtext")
_BOUNDS = ("vargt", "vargte", "varlt", "varlte")
_TYPE_FIELDS = ("question_type", "qmd_questiontype", "qmd_itemtype", "cc_profile")


def read_qti1(parent: Element, path: tuple[str, ...] = ()) -> Iterator[Question]:
    """Banks and sections are categories, but for a section that holds a whole quiz."""
    is_whole_quiz = parent.tag == "assessment" and len(parent.findall("section")) == 1
    for child in parent:
        if child.tag == "item":
            yield _question(child, join_path(path))
        elif child.tag == "objectbank":
            title = _fields(child.find("qtimetadata")).get("bank_title", "")
            yield from read_qti1(child, (*path, title))
        elif child.tag == "section" and not is_whole_quiz:
            yield from read_qti1(child, (*path, child.get("title", "")))
        else:
            yield from read_qti1(child, path)


def _fields(metadata: Element | None) -> dict[str, str]:
    fields = [] if metadata is None else metadata.iter()
    return {
        field.findtext("fieldlabel", "").strip(): field.findtext("fieldentry", "").strip()
        for field in fields
        if field.tag in ("qtimetadatafield", "qti_metadatafield")
    }


def _question(item: Element, label: str) -> Question:
    presentation = item.find("presentation")
    presentation = Element("presentation") if presentation is None else presentation
    responses = {e.get("ident", ""): e for e in presentation.iter() if e.tag in _RESPONSES}
    fields = _fields(item.find("itemmetadata"))
    kinds = [*map(fields.get, _TYPE_FIELDS), item.findtext("itemmetadata/bbmd_questiontype")]
    kind = next(filter(None, [*kinds, *(e.tag for e in responses.values())]), "")
    choices = {
        (key, choice.get("ident", "")): _text(choice) or (choice.text or "").strip()
        for key, response in responses.items()
        for choice in response.iter("response_label")
    }
    right = [(key, choices.get((key, value), value)) for key, value in _right_values(item)]
    options = [] if kind == "fill_in_multiple_blanks_question" else list(choices.values())
    answers = [text for _, text in right]
    # In Canvas, the text inside a response is the name of a blank, or one side of a match.
    is_canvas = "question_type" in fields
    if kind == "matching_question":
        sides = {key: _text(response) for key, response in responses.items()}
        options = [*sides.values(), *options]
        answers = [f"{sides.get(key, '')} -> {text}".strip() for key, text in right if text]
    return Question(
        id=item.get("ident") or item.findtext("itemmetadata/bbmd_asi_object_id", ""),
        text=_text(presentation, skipped=_RESPONSES if is_canvas else ()),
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
