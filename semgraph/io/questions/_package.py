"""An XML document or a zip package of them, recognised by each root element."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from semgraph._core.exceptions import warn
from semgraph.io._files import Archive, check_limit, decode
from semgraph.io._xml import MAX_TAGS, parse_xml
from semgraph.io.questions._question import Question
from semgraph.io.questions.moodle._xml import read_moodle_xml
from semgraph.io.questions.qti._qti1 import read_qti1
from semgraph.io.questions.qti._qti2 import item_sections, read_qti2_item

_XML_START = re.compile(
    r"\s*<(?:\?xml|!|(?:\w+:)?(?:quiz|questestinterop|assessmentItem|assessmentTest|manifest)\b)"
)
_WEB_PAGE = re.compile(r"\s*<!doctype html", re.IGNORECASE)
_ROOTS = ("quiz", "questestinterop", "assessmentItem")


def is_xml(text: str) -> bool:
    return bool(_XML_START.match(text))


def read_document(text: str) -> list[Question]:
    if _WEB_PAGE.match(text):
        raise ValueError("The file is a web page. Export the questions as a table, XML or GIFT.")
    root = parse_xml(text)
    if root.tag not in _ROOTS:
        raise ValueError(
            f"The XML starts with <{root.tag}>, so it holds no questions in Moodle XML, QTI 1.2 or "
            "QTI 2. If it is part of a package, read the package's zip file."
        )
    return list(_questions(root))


def read_package(archive: Archive, encoding: str | None) -> list[Question]:
    """The questions in the order of the package's tests, or else of its manifest or its files."""
    roots = _parse_members(archive, encoding)
    labels: dict[str, str] = {}
    for name, root in roots.items():
        if root.tag == "assessmentTest":
            labels |= {_resolve(name, href): label for href, label in item_sections(root)}
    listed = [
        _resolve(name, href)
        for name, root in roots.items()
        if root.tag == "manifest"
        for href in _listed_files(root)
    ]
    names = dict.fromkeys([*labels, *listed, *roots])
    if missing := [name for name in names if name not in roots]:
        raise ValueError(
            f"The package lists {len(missing)} files of questions that it does not hold, such as "
            f"{missing[0]!r}. Export it again."
        )
    if nested := [name for name in archive.names if name.lower().endswith(".zip")]:
        warn(f"Archives inside the package were not opened: {nested[:5]}. Read them one by one.")
    # A course's export writes a question again for each quiz that uses it.
    first_seen: dict[tuple[str, str], str] = {}
    return [
        question
        for name in names
        for question in _questions(roots[name], labels.get(name, ""))
        if first_seen.setdefault((question.id or name, question.text), name) == name
        or roots[name].tag != "questestinterop"
    ]


def _questions(root: Element, label: str = "") -> Iterator[Question]:
    if root.tag == "quiz":
        yield from read_moodle_xml(root)
    elif root.tag == "questestinterop":
        yield from read_qti1(root)
    elif root.tag == "assessmentItem":
        yield read_qti2_item(root, label)


def _parse_members(archive: Archive, encoding: str | None) -> dict[str, Element]:
    roots, n_tags = {}, 0
    for name in archive.names:
        if name.lower().endswith((".xml", ".qti", ".dat")) and b"<" in (data := archive.read(name)):
            n_tags += data.count(b"<")
            check_limit("XML tags", n_tags, MAX_TAGS)
            try:
                roots[name.replace("\\", "/")] = parse_xml(decode(data, encoding))
            except ValueError as error:
                raise ValueError(f"In the package's file {name!r}: {error}") from error
    return roots


def _listed_files(manifest: Element) -> Iterator[str]:
    for resource in manifest.iter("resource"):
        if resource.get("type", "").startswith(("imsqti_item", "imsqti_xml")):
            hrefs = (element.get("href") for element in resource.iter())
            yield from [href for href in hrefs if href and href.lower().endswith(".xml")][:1]


def _resolve(name: str, href: str) -> str:
    """The member that a link in the member ``name`` points to."""
    link = unquote(href).replace("\\", "/")
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), link))
