"""XML without entities, fetching or unbounded nesting."""

from collections.abc import Collection, Iterator
from html import escape
from html.entities import html5
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from semgraph.io._files import check_limit

MAX_DEPTH = 200  # real banks stay under 40, and the readers recurse once or twice per level
MAX_TAGS = 10_000_000  # about 80,000 Moodle questions, or 2.5 million cells of a workbook


def parse_xml(text: str) -> Element:
    """The document's tree, with no namespace prefixes on its tags."""
    check_limit("XML tags", text.count("<"), MAX_TAGS)
    builder = TreeBuilder()
    try:
        scan_xml(text.lstrip(), builder)
    except expat.ExpatError as error:
        raise ValueError(f"The XML is damaged ({error}). Mend it or export it again.") from error
    return builder.close()


def scan_xml(document: str | bytes, builder: TreeBuilder | None = None) -> None:
    """Pass over a document and refuse what is unsafe. expat itself opens no file or address."""
    depth = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > MAX_DEPTH:
            raise ValueError(f"The XML is nested more than {MAX_DEPTH} deep, which is the limit.")
        if builder:
            builder.start(tag.rpartition(":")[2], attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        if builder:
            builder.end(tag.rpartition(":")[2])

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.EntityDeclHandler = parser.AttlistDeclHandler = _refuse_declaration
    if builder:
        parser.CharacterDataHandler = builder.data
        # A file that names a DTD, which is never read, may use HTML's names for characters.
        parser.SkippedEntityHandler = lambda name, _: builder.data(
            html5.get(f"{name};", f"&{name};")
        )
    parser.Parse(document, True)


def _refuse_declaration(name: str, *_: Any) -> None:
    raise ValueError(
        f"The XML declares an entity or a default of its own ({name!r:.40}), and these are never "
        "expanded. Remove the declarations from its DOCTYPE."
    )


def outermost(
    parent: Element, tags: Collection[str], skipped: Collection[str] = ()
) -> Iterator[Element]:
    """The elements with these tags that are inside no other such, and no ``skipped`` one."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in skipped:
            yield from outermost(child, tags, skipped)


def inner_html(element: Element) -> str:
    """What is inside an element, as HTML."""
    parts = [escape(element.text or "", quote=False)]
    for child in element:
        attributes = "".join(f' {name}="{escape(value)}"' for name, value in child.items())
        closing = "" if child.tag == "br" else f"</{child.tag}>"  # HTML reads </br> as a break
        parts += [f"<{child.tag}{attributes}>", inner_html(child), closing]
        parts.append(escape(child.tail or "", quote=False))
    return "".join(parts)
