"""Files for the readers. None has a telling name, since formats are recognised by content."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from openpyxl import Workbook


class Files:
    @staticmethod
    def text(content, encoding="utf-8"):
        return BytesIO(content.encode(encoding))

    @staticmethod
    def zip(members, compression=ZIP_DEFLATED):
        data = BytesIO()
        with ZipFile(data, "w", compression) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return BytesIO(data.getvalue())

    @staticmethod
    def workbook(**sheets):
        book, data = Workbook(), BytesIO()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(data)
        return BytesIO(data.getvalue())

    @classmethod
    def edited(cls, workbook, edit):
        """A workbook with the XML of its first sheet changed."""
        with ZipFile(workbook) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        name = "xl/worksheets/sheet1.xml"
        return cls.zip({**members, name: edit(members[name].decode())})


@pytest.fixture(scope="session")
def file():
    return Files
