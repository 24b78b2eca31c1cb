"""Choosing the delimiter: the one under which the first lines make the most regular table."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from vizinho.cells.figures import is_figure
from vizinho.errors import InvalidInputError
from vizinho.formats.csv.splitting import GAPS, SPACES, split_rows
from vizinho.formats.names import fold, quoted
from vizinho.formats.sniff.row import Row, usual_width

# In order of preference. Commas come last because they are the likeliest to stand inside a cell.
DELIMITERS = "\t;|,"

_ANY_DELIMITER = re.compile(f"[{DELIMITERS}]")
_QUOTED_LINE = re.compile(r'^"(?:[^"]|"")*+("|\Z)', re.MULTILINE)
_BY_NAME = {"tab": "\t", "\\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";", "pipe": "|"}
# Every candidate is tried, so only a sample is scored: enough rows to outnumber any titles.
_SCORED_ROWS = 60
_SCORED_CELLS = 40


def named_delimiter(name: str) -> str:
    delimiter = _BY_NAME.get(name.lower(), name)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise InvalidInputError(
            f"{quoted(name)} cannot be the `delimiter`. Give one ASCII character, `tab` or `space`."
        )
    return delimiter


def detect_delimiter(lines: Sequence[str], expected: Sequence[str]) -> str:
    """Prefer a delimiter that reveals an expected name, and then the most regular rows."""
    text = "".join(lines)
    names = {fold(name) for name in expected if not is_figure(name)}
    present = [mark for mark in DELIMITERS if mark in text]
    if present and not text.strip(DELIMITERS + " \r\n"):
        return present[0]
    scores = {mark: _score(lines, mark, names) for mark in present}
    # Spaces would also split what tabs do, but lose the empty cells.
    if scores.get("\t", (False, 0))[1] < 0.3 and not any(known for known, _ in scores.values()):
        scores |= {gap: _score(lines, gap, names) for gap in (SPACES, GAPS) if gap in text}
    best = max(scores, key=scores.__getitem__, default=",")
    known, regularity = scores.get(best, (False, 0))
    one_column = not regularity or (not known and fold(lines[0].strip().strip('"')) in names)
    if not one_column:
        return best
    unquoted = _QUOTED_LINE.sub("", text)
    return next((mark for mark in ",;\t|" if mark not in unquoted), best)


def _score(lines: Sequence[str], delimiter: str, names: set[str]) -> tuple[bool, float]:
    """Return whether the header has a name that we know, and a regularity from 0 to 1.

    The weights and thresholds are judgements. Rows of one width count most, then cells that hold
    no other delimiter, then cells that are figures; spaces lose a tie.
    """
    rows: list[Row] = []
    with suppress(InvalidInputError):  # The wrong delimiter can unbalance the quotes.
        for row in islice(
            filter(Row.has_text, split_rows(lines, len(lines), delimiter)), _SCORED_ROWS
        ):
            rows.append(row)
    width = usual_width(rows)
    if width < 2:
        return False, 0
    fitting = [row for row in rows if len(row.cells) == width]
    cells = [cell for row in fitting[-8:] for cell in row.cells[:_SCORED_CELLS]]
    others = [cell for cell in cells if not is_figure(cell)]
    figures = 1 - len(others) / len(cells)
    clean = 1 - sum(bool(_ANY_DELIMITER.search(cell)) for cell in others) / len(cells)
    known = bool(names) and any(fold(cell) in names for cell in fitting[0].cells)
    regularity = len(fitting) / len(rows) * (0.4 + 0.4 * clean + 0.2 * figures)
    if delimiter not in (SPACES, GAPS):
        return known, regularity
    # Spaces also part the words of a sentence, or a date from its time, so the bar is higher.
    steady = len(fitting) >= 0.8 * sum(row.line >= fitting[0].line for row in rows)
    whole = all(is_figure(" ".join(row.cells)) for row in fitting)
    proven = steady and not whole and clean > 0.9 and (known or figures > 0)
    return (known, 0.95 * regularity) if proven else (False, 0)
