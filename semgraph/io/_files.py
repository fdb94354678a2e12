"""Files as bytes, text and archives, within limits that bound time and memory."""

import codecs
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from io import BytesIO
from os import PathLike
from pathlib import Path, PurePosixPath
from shutil import copyfileobj
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

Source = str | PathLike[str] | BinaryIO

MAX_FILE_BYTES = 512 * 2**20  # about ten million attempts as CSV
MAX_UNPACKED_BYTES = 256 * 2**20
MAX_COPIED_BYTES = 2**30  # with the media, which are only copied
MAX_MEMBERS = 200_000  # a QTI 2 package has one file per question, and its pictures

ZIP = (b"PK\x03\x04", b"PK\x05\x06")
#: How some other kinds of file start, and what to say of each.
_OTHER_KINDS = {
    ZIP: "The archive holds another archive or a workbook. Unpack it first.",
    (b"\xd0\xcf\x11\xe0",): (
        "This is an .xls workbook, a .doc document, or a file with a password. Save the table as "
        ".xlsx or as CSV, without a password."
    ),
    (b"%PDF-",): "This is a PDF document, which semgraph does not read. Export a table instead.",
    (b"{\\rtf",): "This is an RTF document, which semgraph does not read. Save it as plain text.",
    (b"\x1f\x8b",): (
        "This is a gzip archive or a Moodle backup, which semgraph does not read. Unpack an "
        "archive first. From Moodle, export the question bank or the quiz's report instead."
    ),
}
#: A course's export holds the teacher's own files, of any size.
_MEDIA = {
    *(".bmp", ".gif", ".jpeg", ".jpg", ".png", ".svg", ".tif", ".tiff", ".webp"),
    *(".avi", ".m4a", ".m4v", ".mov", ".mp3", ".mp4", ".ogg", ".wav", ".webm", ".wmv"),
    *(".doc", ".docx", ".pdf", ".ppt", ".pptx"),
}
_SYSTEM_FILES = ("._", ".DS_Store", "Thumbs.db", "desktop.ini")
#: UTF-32's mark starts with UTF-16's, so it comes first.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
#: A declaration that reads as ASCII is not in UTF-16, although .NET writes that it is.
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["'](?!utf)([\w.-]+)""", re.I)


def check_limit(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise ValueError(
            f"The file has {size:,} {what} or more, and the limit is {limit:,}. "
            "Export it in smaller parts."
        )


class Archive:
    """A zip file in memory, without its folders, its media and what macOS and Windows add."""

    def __init__(self, data: bytes) -> None:
        # Counted in the bytes, since ZipFile makes an object of each entry as it opens.
        check_limit("files inside it", data.count(b"PK\x01\x02"), MAX_MEMBERS)
        with _unpacking():
            self._zip = ZipFile(BytesIO(data))
        members = list(filter(_may_hold_data, self._zip.infolist()))
        check_limit("bytes when unpacked", sum(m.file_size for m in members), MAX_UNPACKED_BYTES)
        self.names = list(dict.fromkeys(member.filename for member in members))
        self.is_workbook = "[Content_Types].xml" in self.names

    def read(self, name: str) -> bytes:
        member = self._zip.getinfo(name)
        # zipfile unpacks the other methods whole, whatever size the member declares.
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or member.flag_bits & 1:
            raise ValueError(
                f"In the archive, {name!r} has a password or an unusual compression. "
                "Unpack the archive and zip it again with the default settings."
            )
        with _unpacking(), self._zip.open(member) as file:
            return file.read(member.file_size + 1)

    def rewritten(self, changed: Mapping[str, bytes | None]) -> bytes:
        """With these members replaced, added or, for ``None``, removed. Its media stay too."""
        members, data = {member.filename: member for member in self._zip.infolist()}, BytesIO()
        size = sum(member.file_size for member in members.values())
        check_limit("bytes when unpacked", size, MAX_COPIED_BYTES)
        with _unpacking(), ZipFile(data, "w") as new:
            for name in {**members, **changed}:
                info = copy(members[name]) if name in members else ZipInfo(name)
                if name not in changed:
                    with self._zip.open(members[name]) as old, new.open(info, "w") as file:
                        copyfileobj(old, file)
                elif (content := changed[name]) is not None:
                    new.writestr(info, content, ZIP_DEFLATED)
        return data.getvalue()


def pack(texts: Mapping[str, str]) -> bytes:
    empty = Archive(ZIP[1].ljust(22, b"\0"))  # an archive's last record, and nothing else
    return empty.rewritten({name: text.encode() for name, text in texts.items()})


def load(source: Source, encoding: str | None) -> str | Archive:
    return unpack(read_bytes(source), encoding)


def unpack(data: bytes, encoding: str | None) -> str | Archive:
    """A file's text, or its archive. An archive of one file stands for that file's text."""
    if not data.startswith(ZIP):
        return decode(data, encoding)
    archive = Archive(data)
    if "mimetype" in archive.names and "content.xml" in archive.names:
        raise ValueError("This is an OpenDocument file. Save it as .xlsx or as CSV.")
    if "word/document.xml" in archive.names:
        raise ValueError(
            "This is a Word document, not a workbook, and semgraph does not read it. Copy a table "
            "into a spreadsheet, or save questions in the Aiken format as plain text."
        )
    if len(archive.names) == 1:
        return decode(archive.read(archive.names[0]), encoding)
    return archive


def decode(data: bytes, encoding: str | None) -> str:
    for starts, message in _OTHER_KINDS.items():
        if data.startswith(starts):
            raise ValueError(message)
    if not data or data.isspace():
        raise ValueError("The file is empty. Export it again.")
    name = encoding_of(data, encoding)
    try:
        text = data.decode(name)
    except LookupError as error:
        raise ValueError(f"encoding={name!r} is unknown. Try 'utf-8' or 'cp1252'.") from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"The file is not text, or its line {line} is not in {name}. Save it as UTF-8. For "
            "the main file, you may instead name its encoding: Excel writes Western European "
            "languages in encoding='cp1252'."
        ) from error
    if "\0" in text:
        raise ValueError(
            "The file has zero bytes in it, so it is damaged or is not text. If it is UTF-16 "
            "without a byte-order mark, pass encoding='utf-16-le'."
        )
    may_be_stale = _XML_ENCODING.match(data) and not encoding and not data.isascii()
    if may_be_stale and "\ufffd" not in data.decode(errors="replace"):
        raise ValueError(
            f"The XML declares {name}, but may have been saved again as UTF-8. Pass "
            f"encoding='utf-8' if it was, and otherwise encoding={name!r}."
        )
    return text.removeprefix("\ufeff")


def encoding_of(data: bytes, given: str | None) -> str:
    """A byte-order mark decides, then the user, then an XML declaration. The rest is UTF-8."""
    marked = next((name for mark, name in _BYTE_ORDER_MARKS.items() if data.startswith(mark)), None)
    declared = _XML_ENCODING.match(data)
    return marked or given or (declared[1].decode() if declared else "utf-8")


def read_bytes(source: Source) -> bytes:
    if isinstance(source, str | PathLike):
        path = Path(source).expanduser()
        check_limit("bytes", path.stat().st_size, MAX_FILE_BYTES)
        if path.is_file():
            return path.read_bytes()
        with path.open("rb") as file:  # such as a pipe
            return read_bytes(file)
    if not hasattr(source, "read") or not isinstance(source.read(0), bytes):
        raise TypeError(f"path must be a path or a file opened with 'rb'; got {source!r:.60}.")
    data = BytesIO()
    while block := source.read(2**20):  # a stream does not say how long it is
        check_limit("bytes", data.tell() + len(block), MAX_FILE_BYTES)
        data.write(block)
    return data.getvalue()


def _may_hold_data(member: ZipInfo) -> bool:
    path = PurePosixPath(member.filename)
    is_added = "__MACOSX" in path.parts or path.name.startswith(_SYSTEM_FILES)
    return not (member.filename.endswith("/") or is_added or path.suffix.lower() in _MEDIA)


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except (BadZipFile, EOFError, NotImplementedError, ValueError, zlib.error) as error:
        raise ValueError(f"The archive is damaged ({error}). Download it again.") from error
