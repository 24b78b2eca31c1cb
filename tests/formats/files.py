import contextlib
import csv
import io
import random
import re
import zipfile

import numpy as np
import openpyxl
import pytest
import xlwt

from vizinho.errors import InvalidInputError, VizinhoError


def saved(write, *arguments, **options):
    """The bytes that `write` puts in the file it is given."""
    file = io.BytesIO()
    write(file, *arguments, **options)
    return file.getvalue()


def npy(rows):
    return saved(np.save, np.asarray(rows))


def zipped(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book.save)


def as_workbook(text):
    """The cells of comma-separated text, with numbers as numbers."""

    def value(cell):
        return float(cell) if re.fullmatch(r"-?[\d.]+", cell) else cell or None

    return workbook(Sheet=[list(map(value, row)) for row in csv.reader(io.StringIO(text))])


def xlsx(cells, merges=()):
    """A cell is a value, or a value and its number format. A merge is top, bottom, left, right."""
    book = openpyxl.Workbook()
    for (row, column), cell in cells.items():
        value, code = cell if isinstance(cell, tuple) else (cell, "General")
        book.active.cell(row + 1, column + 1, value).number_format = code
    for top, bottom, left, right in merges:
        book.active.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    return saved(book.save)


def xls(cells, merges=()):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet")
    for place, cell in cells.items():
        if isinstance(cell, tuple):
            sheet.write(*place, cell[0], xlwt.easyxf(num_format_str=cell[1]))
        else:
            sheet.write(*place, cell)
    for merge in merges:
        sheet.merge(*merge)
    return saved(book.save)


def ods(rows):
    """A spreadsheet with this XML for its rows."""
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="Sheet">{rows}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    return zipped({"META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def check_damage_is_refused(read, body):
    """Cut the file short, then change single bytes: nothing but a refusal may be raised."""
    with pytest.raises(InvalidInputError, match="cut short"):
        read(body[:-50])
    chance = random.Random(0)
    for _ in range(60):
        damaged = bytearray(body)
        damaged[chance.randrange(len(body))] = chance.randrange(256)
        with contextlib.suppress(VizinhoError):
            read(bytes(damaged))
