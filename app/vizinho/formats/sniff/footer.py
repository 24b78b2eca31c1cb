"""The rows under a table that are not part of it: sources, remarks and row counts."""

import re
from collections.abc import Sequence

from vizinho.cells.figures import is_figure
from vizinho.formats.names import quoted
from vizinho.formats.sniff.row import Row
from vizinho.formats.sniff.shape import TableShape
from vizinho.formats.sniff.totals import TOTAL

# The rows held back while streaming, and so the longest footer that can be found.
TAIL_ROWS = 40
_SOURCE_NOTE = re.compile(
    r"(sources?|notes?|fontes?|notas?|fuente|quelle|obs)\s?[:.]|```|\x1a", re.I
)
_REMARK = re.compile(r"[#*©]|//|[^\W\d][\w ]{1,30}:(\s|$)|\(?\d+ rows?\b")


def line_before_footer(tail: Sequence[Row], shape: TableShape) -> int | None:
    """Given a file's last rows that are not blank, return the table's last, if a footer follows."""
    end = len(tail)
    while end > 1 and shape.width > 1 and _is_remark(tail[end - 1], tail[: end - 1], shape):
        end -= 1
    if end == len(tail):
        return None
    shape.note(
        f"The table ends before {shape.unit} {tail[end].line}; the footer from there on was left "
        f"out ({quoted(' '.join(tail[end].filled()))})"
    )
    return tail[end - 1].line


def _is_remark(row: Row, above: Sequence[Row], shape: TableShape) -> bool:
    """Whether it is words alone, where the rows of the table have more than that."""
    text, *rest = row.filled()
    fits = len(row.cells) == shape.width
    if is_figure(text) or not row.cells[0].strip():
        return False
    firsts = [other.cells[0].strip() for other in above if len(other.filled()) > 1]
    if not firsts or (fits and (rest or shape.must_answer(row.cells))):
        return False
    apart = row.line > above[-1].line + above[-1].span and not any(map(is_figure, rest))
    if apart or _SOURCE_NOTE.match(text) or (not fits and TOTAL.fullmatch(text)):
        return True
    # Under a column of such text, it is more likely a row whose other cells are empty.
    if fits and any(" " in first and not is_figure(first) for first in firsts):
        return False
    # Two words under figures are a remark, unless they may be a stray in a row to answer.
    is_short = all(map(is_figure, firsts[-3:])) and not (fits and shape.scoring)
    is_sentence = text.count(" ") >= (1 if is_short else 3)
    return bool(_REMARK.match(text)) or (is_sentence and not rest)
