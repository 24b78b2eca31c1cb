"""The rows right under a header that say more of its columns: units, or the parts of a group."""

import re
from collections.abc import Collection, Sequence

from vizinho.cells.figures import is_figure
from vizinho.formats.sniff.row import Row, column_values, is_no_value, is_word

# Anything in brackets, with a symbol or as a ratio, then common units and names of types.
_UNIT = re.compile(
    r"[(\[].+[)\]]|.{0,6}[%‰°º℃℉²³µμΩ$€£¥].{0,6}|\w{1,4}/\w{1,4}|(yyyy|dd|mm|hh)[-/.:].+"
    r"|[kcdmnu]?(m[23]?|g|l|s)|[kmgh]?(wh?|v|a|j|hz|pa|b|cal|bar)|[cfkhnt]|ha|in|ft|mi|lbs?|oz|hp"
    r"|rpm|mp[gh]|pp[mb]|psi|db|mmhg|deg ?[cf]?|min|sec|usd|eur|gbp|brl|units?"
    r"|(year|yr|month|day|hour|minute|second|meter|metre|inche|degree)s?|percent"
    r"|(int|float)\d*|integer|numeric|continuous",
    re.IGNORECASE,
)


def is_subheader(
    header: list[str], row: Row, below: Sequence[Row], figures: Collection[int], scoring: bool
) -> bool:
    """Whether a row describes the columns. `figures` are the positions of numbers and dates.

    It must have words in place of figures, and nothing that data has. One such word may still be
    a stray, as `unknown` is, so it must be a unit or tell apart columns of the same name.
    """
    cells = {at: cell.strip() for at, cell in enumerate(row.cells[: len(header)])}
    cells = {at: cell for at, cell in cells.items() if not is_no_value(cell)}
    if not all(map(is_word, cells.values())) or cells.keys().isdisjoint(figures):
        return False
    columns = {at: column_values(below, at) for at in cells}
    if any(cell in columns[at] for at, cell in cells.items()):
        return False
    # A column of `1st` and `2nd` has no words either, but may well have `crew`.
    numeric = {
        at for at in cells if at in figures and (scoring or any(map(is_figure, columns[at])))
    }
    words = {at: cells[at] for at in numeric}
    different = len(set(words.values())) > 1
    # One letter beside other text is as likely a size or a grade.
    is_lone_letter = len(cells) > 1 and re.fullmatch("[A-Za-z]", "".join(words.values()))
    return (
        (any(map(_UNIT.fullmatch, words.values())) and not is_lone_letter)
        or (different and not scoring)
        or (different and any(not header[at] or header.count(header[at]) > 1 for at in words))
    )
