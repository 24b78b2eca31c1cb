"""The program that loads an .xls workbook, under caps on its memory and time.

Its arguments are the file and the cap in bytes, and it writes one pickle. It imports nothing of
vizinho, to start quickly.
"""

import os
import pickle
import sys
from pathlib import Path

import xlrd

_OUT_OF_MEMORY = 3
# Python and malloc take memory a MiB at a time, which must not fail a small file.
_SLACK = 4 << 20


def _cap(nbytes: int, seconds: int) -> None:
    if sys.platform == "linux":
        import resource

        in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        caps = {resource.RLIMIT_AS: in_use + nbytes + _SLACK, resource.RLIMIT_CPU: seconds}
        for kind, cap in caps.items():
            if not 0 <= resource.getrlimit(kind)[0] <= cap:
                resource.setrlimit(kind, (cap, cap))


def _dump(path: Path) -> None:
    book = xlrd.open_workbook(path, sys.stderr, formatting_info=True, ragged_rows=True)
    formats = {key: one.format_str or "" for key, one in book.format_map.items()}
    styles = [formats.get(style.format_key, "") for style in book.xf_list]
    sheets = {}
    for sheet in sorted(book.sheets(), key=lambda sheet: bool(sheet.visibility)):
        rows = [
            [(cell.ctype, cell.value, cell.xf_index) if cell.value != "" else None for cell in row]
            for row in sheet.get_rows()
        ]
        sheets[sheet.name] = rows, sheet.merged_cells
    pickle.dump((sheets, styles, book.datemode), sys.stdout.buffer)


if __name__ == "__main__":
    file = Path(sys.argv[1])
    # A judgement: a sound file takes about a second for each MiB.
    _cap(int(sys.argv[2]), seconds=10 + 10 * (file.stat().st_size >> 20))
    try:
        _dump(file)
    except MemoryError:
        os._exit(_OUT_OF_MEMORY)  # An orderly exit would itself need memory.
