"""An XML document or a zip package of them, recognised by each root element."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from semgraph._core.exceptions import warn
from semgraph.io._files import Archive, check_limit, decode
from semgraph.io._xml import MAX_TAGS, parse_xml
from semgraph.io.questions._question import Question
from semgraph.io.questions.moodle._xml import read_moodle_xml
from semgraph.io.questions.qti._copies import Copy, Holder, without_copies
from semgraph.io.questions.qti._qti1 import read_qti1
from semgraph.io.questions.qti._qti2 import item_sections, read_qti2_item
from semgraph.io.questions.qti._qti3 import as_qti2

_XML_START = re.compile(
    r"\s*+<(?:\?xml|!|html\b|qti-|POOL\b"
    r"|(?:\w++:)?(?:quiz|questestinterop|assessmentItem|assessmentTest|manifest)\b)"
)
_WEB_PAGE = re.compile(r"\s*+<(?:!doctype )?html", re.IGNORECASE)
_ROOTS = ("quiz", "questestinterop", "assessmentItem")
XML_SUFFIXES = (".xml", ".qti", ".dat")
_ARCHIVE_SUFFIXES = (".zip", ".imscc")
_MOST_NAMED = 5  # files in one message

_MOODLE_BACKUP = "a Moodle backup", "In Moodle, export the question bank as Moodle XML."
#: The root element or the member that each format is known by, with its name and the way out.
_NOT_READ = {
    "POOL": (
        "a pool in the format of Blackboard 5",
        "Import it into Blackboard or Moodle, and export it from there.",
    ),
    "question_categories": _MOODLE_BACKUP,
    "moodle_backup.xml": _MOODLE_BACKUP,
    "collection.anki2": ("an Anki package", "In Anki, export 'Notes in Plain Text'."),
    "h5p.json": ("an H5P package", "Put its questions in a table, under the heading 'text'."),
}


def is_xml(text: str) -> bool:
    return bool(_XML_START.match(text))


def read_document(text: str) -> list[Question]:
    if _WEB_PAGE.match(text):
        raise ValueError("The file is a web page. Export the questions as a table, XML or GIFT.")
    root = as_qti2(parse_xml(text))
    _refuse_if_not_read([root.tag])
    if root.tag not in _ROOTS:
        raise ValueError(
            f"The XML starts with <{root.tag}>, so it holds no questions in Moodle XML or QTI. If "
            "it is part of a package, read the package's zip file."
        )
    return without_copies(_holders(root))


def read_package(archive: Archive, encoding: str | None) -> list[Question]:
    """The questions in the order of the package's tests, or else of its manifest or its files.

    A file that cannot be read is left out with a warning, unless no other has questions.
    """
    _refuse_if_not_read(archive.names)
    left: dict[str, str] = {}  # the reason for each file that is left out
    roots = _parse_members(archive, encoding, left)
    labels: dict[str, str] = {}
    for name, root in roots.items():
        if root.tag == "assessmentTest":
            labels |= {resolve_link(name, href): label for href, label in item_sections(root)}
    manifests = {name: root for name, root in roots.items() if root.tag == "manifest"}
    listed = [
        resolve_link(name, href) for name, root in manifests.items() for href in _listed(root)
    ]
    holders = []
    for name in dict.fromkeys([*labels, *listed, *roots]):
        if name in roots:
            with _leaving_out(name, left):
                holders += _holders(roots[name], labels.get(name, ""), name)
        else:
            left.setdefault(name, "The package lists it, but it is missing or empty.")
    # A manifest accounts for a course's pages and attachments. Without one, any file may be a bank.
    for name in archive.names:
        if name.lower().endswith(_ARCHIVE_SUFFIXES):
            left[name] = "Archives inside a package are not opened. Unpack it, and read it alone."
        elif not manifests and not name.lower().endswith(XML_SUFFIXES):
            left[name] = "It is not XML. If it holds questions, unpack it and read it alone."
    questions = without_copies(holders)
    reasons = " ".join(f"{name!r}: {reason}" for name, reason in [*left.items()][:_MOST_NAMED])
    if not questions:
        _refuse_if_not_read([root.tag for root in roots.values()])
        advice = reasons or "Export it again, with its quizzes or banks."
        raise ValueError(f"The package holds no questions in Moodle XML or QTI. {advice}")
    if left:
        warn(f"Files of the package were left out ({len(left)} in all). {reasons}")
    return questions


def _holders(root: Element, label: str = "", member: str = "") -> list[list[Copy]]:
    """The questions of each bank or quiz in a document. Only QTI 1.2 has copies."""
    if root.tag == "questestinterop":
        return read_qti1(root, member)
    questions: list[Question] = []
    if root.tag == "quiz":
        questions += read_moodle_xml(root)
    elif root.tag == "assessmentItem":
        questions.append(read_qti2_item(root, label))
    return [[Copy(replace(q, member=member) if member else q, "", Holder.BANK) for q in questions]]


def _refuse_if_not_read(marks: list[str]) -> None:
    if mark := next(filter(_NOT_READ.__contains__, marks), None):
        name, advice = _NOT_READ[mark]
        raise ValueError(f"The file is {name}, which semgraph does not read. {advice}")


@contextmanager
def _leaving_out(name: str, left: dict[str, str]) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        left[name] = str(error)


def _parse_members(
    archive: Archive, encoding: str | None, left: dict[str, str]
) -> dict[str, Element]:
    roots, n_tags = {}, 0
    for member in archive.names:
        name, data = member.replace("\\", "/"), b""
        if name.lower().endswith(XML_SUFFIXES):
            with _leaving_out(name, left):
                data = archive.read(member)
        n_tags += data.count(b"<")
        check_limit("XML tags", n_tags, MAX_TAGS)
        if b"<" in data:
            with _leaving_out(name, left):
                roots[name] = as_qti2(parse_xml(decode(data, encoding)))
    return roots


def _listed(manifest: Element) -> Iterator[str]:
    """The address of each file of questions."""
    for resource in manifest.iter("resource"):
        if resource.get("type", "").startswith(("imsqti_item", "imsqti_xml")):
            hrefs = (element.get("href") for element in resource.iter())
            yield from [href for href in hrefs if href and href.lower().endswith(".xml")][:1]


def resolve_link(name: str, href: str) -> str:
    """The member that a link in the member ``name`` points to."""
    link = unquote(href).replace("\\", "/")
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), link))
