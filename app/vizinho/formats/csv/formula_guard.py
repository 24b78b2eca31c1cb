"""The apostrophe that keeps a spreadsheet from taking text for a formula, put in and taken out.

A spreadsheet that splits a file at another delimiter also ignores most of its quotes, so a formula
could begin after any such delimiter or line end inside a cell. Text that already has apostrophes
there gets one more, which makes the guard reversible.
"""

import re

import polars as pl

_AT_THE_START = r"""(?:['"\s]*[-+=@＝＋－＠]|'*[\t\r])"""
# Inside a text, a sign that starts a list item or a smiley is let be.
_INSIDE = r"""['" ]*(?:[=＝]|[-+@＋－＠]+(?:[\w$("']| +[^\s,;]*[\d(|!]))"""
# Letters need a space after their currency sign: A$1 is a reference to a cell.
_CURRENCY = r"(\p{Sc}\s?|[A-Z]{1,2}\p{Sc} )?"
# What has signs and yet computes nothing: a number as people write it, a list of them, or a dash.
# Apart from the grammar that reads numbers, so that widening that one never lets a formula through.
_HARMLESS = (
    rf"^\s*(-*|\+|[-+]?\s?{_CURRENCY}[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?\s?[%\p{{Sc}}]?"
    r"|[-+](?i:inf|infinity|nan)|\[(\s*-?[\d.]+([eE][-+]?\d+)?\s*,?)*\])\s*$"
)


def guarded(text: pl.Series, delimiter: str) -> pl.Series:
    found = text.filter(text.str.contains(f"^{_AT_THE_START}|{_others(delimiter)}{_INSIDE}"))
    if found.is_empty():
        return text
    cells = found.filter(~found.str.contains(_HARMLESS)).unique()
    places = re.compile(f"^(?={_AT_THE_START})|(?<={_others(delimiter)})(?={_INSIDE})")
    return text.replace(cells, [places.sub("'", cell) for cell in cells]) if len(cells) else text


def unguarded(text: pl.Series, delimiter: str) -> pl.Series:
    found = text.str.contains(f"^'{_AT_THE_START}|{_others(delimiter)}'{_INSIDE}")
    cells = text.filter(found).unique()
    plain = [unguarded_cell(cell, delimiter) for cell in cells]
    return text.replace(cells, plain) if plain else text


def unguarded_cell(cell: str, delimiter: str) -> str:
    return re.sub(f"^'(?={_AT_THE_START})|(?<={_others(delimiter)})'(?={_INSIDE})", "", cell)


def has_inner_guard(text: pl.Series, delimiter: str) -> bool:
    return bool(text.str.contains(f"{_others(delimiter)}'{_INSIDE}").any())


def _others(delimiter: str) -> str:
    return "[" + ",;|\t\r\n".replace(delimiter, "") + "]"
