"""The sheets of an old Excel workbook.

xlrd reads them, as calamine shows no number formats. It runs in a child process, because a sheet's
size is not known until it is loaded, and a damaged file can send it round a loop.
"""

import pickle
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

from vizinho.errors import InvalidInputError
from vizinho.formats.memory_limit import MemoryLimit
from vizinho.formats.workbook.sheet import Sheet, Sheets, check_span, formatted_value, shown_as

_CHILD = Path(__file__).with_name("xls_child.py")
_OUT_OF_MEMORY = 3
# xlrd's types of cell.
_TEXT, _DATE, _BOOLEAN, _ERROR = 1, 3, 4, 5


def xls_sheets(path: Path, limit: MemoryLimit) -> Sheets:
    command = [sys.executable, "-P", str(_CHILD), str(path), str(limit.nbytes)]
    child = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    if child.returncode == _OUT_OF_MEMORY:
        limit.check(limit.nbytes + 1, "The workbook")
    if child.returncode:
        raise InvalidInputError(
            "The workbook has a password, is damaged or cut short, or is another kind of Office "
            "document. Save it as xlsx or CSV, with no password."
        )
    sheets, number_formats, from_1904 = pickle.loads(child.stdout)
    styles = list(map(shown_as, number_formats))

    def value(kind: int, held: Any, style: int, place: tuple[int, int]) -> Any:
        if kind in (_TEXT, _BOOLEAN, _ERROR):
            return {_TEXT: held, _BOOLEAN: bool(held), _ERROR: ""}[kind]
        shown = styles[style] or ("date" if kind == _DATE else None)
        return formatted_value(held, shown, from_1904, place) if shown else float(held)

    def load(name: str) -> Sheet:
        cells, merged = sheets[name]
        filled = [(r, c) for r, row in enumerate(cells) for c, cell in enumerate(row) if cell]
        height, width = (1 + max((place[axis] for place in filled), default=-1) for axis in (0, 1))
        text = sum(len(cell[1]) for row in cells for cell in row if cell and cell[0] == _TEXT)
        check_span(height, width, limit, text)
        rows = [[""] * width for _ in range(height)]
        for row, column in filled:
            kind, held, style = cells[row][column]
            rows[row][column] = value(kind, held, style, (row, column))
        return Sheet(
            rows, [((top, left), (end - 1, right - 1)) for top, end, left, right in merged]
        )

    return {name: partial(load, name) for name in sheets}
