"""QTI 2, where an item is a page of XHTML with interactions in it."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from semgraph.io._xml import inner_html, outermost
from semgraph.io.questions._html import from_html
from semgraph.io.questions._question import BLANK, Question, join_path

_CHOICES = ("simpleChoice", "inlineChoice", "simpleAssociableChoice", "gapText", "gapImg")
_BLANKS = ("textEntryInteraction", "inlineChoiceInteraction", "gap")
_UNSEEN = ("feedbackInline", "feedbackBlock", "catalogInfo")
_BLOCKS = ("prompt", "rubricBlock", "contentBody")
_BLACKBOARD_POOL = "question_bank"  # starts the identifier of a test that is really a pool


def read_qti2_item(item: Element, label: str) -> Question:
    """One ``assessmentItem``. Its tree is edited on the way."""
    body = item.find("itemBody")
    body = Element("itemBody") if body is None else body
    kinds = [element.tag for element in body.iter() if element.tag.endswith("Interaction")]
    for element in list(body.iter()):
        is_for_staff = element.tag == "rubricBlock" and "candidate" not in element.get("view", "")
        if element.tag in _UNSEEN or is_for_staff:
            _replace(element, "")
    options: list[str] = []
    answers: list[str] = []
    right = _right_values(item)
    for interaction in outermost(body, set(kinds)):
        choices = {
            choice.get("identifier", ""): from_html(inner_html(choice))
            for choice in outermost(interaction, (*_CHOICES, "hottext"))
        }
        options += choices.values()
        for value in right.get(interaction.get("responseIdentifier", ""), []):
            # A pair is two identifiers, of which a gap's has no text.
            parts = [choices[part] for part in value.split() if part in choices]
            answers.append(" -> ".join(parts) if parts else value)
    for element in list(body.iter()):
        if element.tag in _BLANKS or element.tag in _CHOICES:
            _replace(element, BLANK if element.tag in _BLANKS else "")
        elif element.tag == "printedVariable":
            _replace(element, f"{{{element.get('identifier', '')}}}")
        elif element.tag in _BLOCKS or element.tag.endswith("Interaction"):
            element.tag = "div"
    return Question(
        id=item.get("identifier", ""),
        text=from_html(inner_html(body)),
        label=label,
        options=options,
        answers=answers,
        type=" | ".join(dict.fromkeys(kinds)) or "description",
        title=item.get("title", ""),
    )


def item_sections(parent: Element, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """The address and label of each item of a test. A test's only section is no category."""
    is_whole_test = parent.tag == "testPart" and len(parent.findall("assessmentSection")) == 1
    if parent.tag == "assessmentTest" and parent.get("identifier", "").startswith(_BLACKBOARD_POOL):
        path = (parent.get("title", ""),)
    for child in parent:
        if child.tag == "assessmentItemRef":
            yield child.get("href", ""), join_path(path)
        elif child.tag == "assessmentSection" and not is_whole_test:
            yield from item_sections(child, (*path, child.get("title", "")))
        else:
            yield from item_sections(child, path)


def _right_values(item: Element) -> dict[str, list[str]]:
    """Each response's stated right values, or else those that it maps to marks."""
    right = {}
    for response in item.iterfind("responseDeclaration"):
        stated = [(v.text or "").strip() for v in response.iterfind("correctResponse/value")]
        right[response.get("identifier", "")] = stated or [
            entry.get("mapKey", "")
            for entry in response.iterfind("mapping/mapEntry")
            if entry.get("mappedValue", "").lstrip("+0.")[:1].isdigit()  # above zero
        ]
    return right


def _replace(element: Element, text: str) -> None:
    tail = element.tail
    element.clear()
    element.tag, element.text, element.tail = "span", text, tail
