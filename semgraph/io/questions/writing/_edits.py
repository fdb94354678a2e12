"""Editing a file in place: a writer that parsed it and wrote it anew would lose what it ignores."""

import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from xml.parsers import expat

from semgraph.io._files import ZIP, Archive, decode, encoding_of
from semgraph.io._xml import scan_xml
from semgraph.io.questions._package import XML_SUFFIXES

#: The start and the stop of a part of a text, and what takes its place.
Edit = tuple[int, int, str]
#: The new text of each member of a package, or ``None`` to remove it. A lone file is called "".
Texts = Mapping[str, str | None]

_START_TAG = re.compile(r"""<(?:"[^"]*+"|'[^']*+'|[^'">])*+>""")
_FIRST_TAG = re.compile(r"(?s)(?:<!--.*?-->|<[?!]|[^<]++)*+<(?:[\w.-]++:)?([\w.-]++)")
_BEYOND_ASCII = re.compile(r"[^\0-\x7f]++")
_LINE_END = re.compile(r"\r\n?|\n")


@dataclass(frozen=True)
class Original:
    """A file as it was given, with the ``encoding`` that its owner stated."""

    data: bytes
    encoding: str | None

    @cached_property
    def archive(self) -> Archive | None:
        return Archive(self.data) if self.data.startswith(ZIP) else None

    @cached_property
    def members(self) -> dict[str, str]:
        """Each member's name in the archive, by the name that the reader gives it."""
        names = self.archive.names if self.archive else [""]
        return {"": names[0]} if len(names) == 1 else {n.replace("\\", "/"): n for n in names}

    @cached_property
    def documents(self) -> dict[str, str]:
        """The members that are sound XML. The reader has warned of any other that matters."""
        if "" in self.members:  # which the reader has checked
            return {"": self.text()}
        found = {}
        for name in self.members:
            with suppress(ValueError, expat.ExpatError):
                if name.lower().endswith(XML_SUFFIXES):
                    scan_xml((text := self.text(name)).lstrip())
                    found[name] = text
        return found

    def text(self, member: str = "") -> str:
        return decode(self._bytes(member), self.encoding)

    def with_texts(self, texts: Texts) -> bytes:
        changed = {
            self.members.get(member, member): None if text is None else self._encoded(member, text)
            for member, text in texts.items()
        }
        return self.archive.rewritten(changed) if self.archive else changed[""] or b""

    def _bytes(self, member: str) -> bytes:
        return self.archive.read(self.members[member]) if self.archive else self.data

    def _encoded(self, member: str, text: str) -> bytes:
        """In the encoding that it had, and with its byte-order mark."""
        if member not in self.members:
            return text.encode()
        old = self._bytes(member)
        name = encoding_of(old, self.encoding)
        mark = "\ufeff" * old[:4].decode(name, "ignore").startswith("\ufeff")
        is_xml = text.lstrip().startswith("<")
        try:
            return (mark + text).encode(name, "xmlcharrefreplace" if is_xml else "strict")
        except UnicodeEncodeError as error:
            raise ValueError(
                f"A label has the character {error.object[error.start]!r}, which the file's "
                f"encoding, {name}, lacks. Save the file as UTF-8 first."
            ) from error


def edited(text: str, edits: Iterable[Edit]) -> str:
    """Edits must not overlap. Those at one place are made in the order given."""
    parts, done = [], 0
    for start, stop, new in sorted(edits, key=lambda edit: edit[:2]):
        parts += [text[done:start], new]
        done = stop
    return "".join([*parts, text[done:]])


def line_end(text: str) -> str:
    return found[0] if (found := _LINE_END.search(text)) else "\n"


def line_starts(text: str) -> list[int]:
    """Where each line starts, counting from 1, and then where the text ends."""
    return [0, 0, *(end.end() for end in _LINE_END.finditer(text)), len(text), len(text)]


class Span(NamedTuple):
    """An element's place in a text. Its content ends where its end tag starts, if it has one."""

    tag: str
    attributes: dict[str, str]
    start: int
    content_start: int
    content_stop: int
    stop: int

    def of(self, text: str) -> str:
        return text[self.start : self.stop]

    def removal(self, text: str) -> Edit:
        """With the line break and the indent before it."""
        return self.start - len(self.indent(text)), self.stop, ""

    def indent(self, text: str) -> str:
        before = text[max(self.start - 200, 0) : self.start]
        return before[len(before.rstrip()) :]

    def addition(self, text: str, children: str) -> Edit:
        """The edit that puts these children last."""
        if self.content_start < self.stop:
            return self.content_stop, self.content_stop, children
        name = re.split(r"[\s/]", self.of(text)[1:], maxsplit=1)[0]
        return self.stop - len("/>"), self.stop, f">{children}</{name}>"


def root_tag(text: str) -> str:
    found = _FIRST_TAG.match(text)
    return found[1] if found else ""


def find_spans(text: str, tags: Collection[str], depth: int | None = None) -> list[Span]:
    """The outermost elements with these tags, in XML that the reader has checked.

    With a ``depth``, they are only those that lie inside so many others.
    """
    # The parser counts bytes. With one for each character, it gives places in the text.
    skipped = len(text) - len(text.lstrip())
    parser, spans, level = expat.ParserCreate("utf-8"), [], 0
    opened: tuple[int, int, dict[str, str]] | None = None

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal level, opened
        if not opened and tag.rpartition(":")[2] in tags and depth in (None, level):
            opened = level, skipped + parser.CurrentByteIndex, attributes
        level += 1

    def end(tag: str) -> None:
        nonlocal level, opened
        level -= 1
        if opened and opened[0] == level and (head := _START_TAG.match(text, opened[1])):
            is_empty = head[0].endswith("/>")
            close = head.end() if is_empty else skipped + parser.CurrentByteIndex
            stop = close if is_empty else text.index(">", close) + 1
            own = opened[2] if head[0].isascii() else _attributes(head[0])
            spans.append(Span(tag.rpartition(":")[2], own, head.start(), head.end(), close, stop))
            opened = None

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.Parse(_BEYOND_ASCII.sub(lambda run: "_" * len(run[0]), text[skipped:]).encode(), True)
    return spans


def _attributes(start_tag: str) -> dict[str, str]:
    found: dict[str, str] = {}
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda _, attributes: found.update(attributes)
    parser.Parse(start_tag, False)
    return found
