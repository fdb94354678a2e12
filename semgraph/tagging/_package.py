"""Opening a workbook with openpyxl, and finding what that leaves out."""

import re
import warnings
from io import BytesIO
from zipfile import ZipFile

from openpyxl import Workbook, load_workbook

#: What openpyxl does not write again, by the part that holds it and its mark there.
_NOT_WRITTEN = {
    "shapes and text boxes": ("xl/drawings/drawing", rb"<(?:xdr:)?(?:sp|cxnSp|grpSp)[ >]"),
    "charts of the newer kinds": ("xl/charts/chartEx", rb""),
    "buttons and controls": ("xl/ctrlProps/", rb""),
    "macros": ("xl/vbaProject", rb""),
    "slicers": ("xl/slicers/", rb""),
    "embedded files": ("xl/embeddings/", rb""),
    "connections to other data": ("xl/connections", rb""),
    "pictures inside cells": ("xl/richData/", rb""),
}
_LOST_EXTENSION = re.compile(r"(?!Unknown)(.+) extension is not supported")


def open_workbook(content: bytes) -> tuple[Workbook, list[str]]:
    """The workbook, and the kinds of thing in it that will not be saved."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            book = load_workbook(BytesIO(content), rich_text=True)
        except MemoryError:
            raise
        except Exception as error:  # openpyxl has no error of its own for a bad file
            raise ValueError(
                f"The workbook cannot be copied with your own work in it ({error!r:.100}). Save it "
                "again as .xlsx."
            ) from error
    for sheet in book.worksheets:
        for cell in sheet._cells.values():  # LibreOffice saves a typed TRUE as a formula
            if cell.data_type == "f" and cell.value in ("=TRUE()", "=FALSE()"):
                cell.value = cell.value == "=TRUE()"
    return book, _not_written(content, book, [str(warning.message) for warning in caught or []])


def _not_written(content: bytes, book: Workbook, messages: list[str]) -> list[str]:
    lost = [f"some {found[1].lower()}" for found in map(_LOST_EXTENSION.match, messages) if found]
    lost += ["some charts" for message in messages if message.startswith("Unable to read chart")]
    with ZipFile(BytesIO(content)) as archive:
        names = archive.namelist()
        for kind, (start, mark) in _NOT_WRITTEN.items():
            parts = (name for name in names if name.startswith(start))
            if any(not mark or re.search(mark, archive.read(name)) for name in parts):
                lost.append(kind)
    n_pictures = sum(len(sheet._images) for sheet in book.worksheets)
    if n_pictures < sum(name.startswith("xl/media/") for name in names):
        lost.append("some pictures")
    return list(dict.fromkeys(lost))
