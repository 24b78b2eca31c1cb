"""A long column of words is read as its cells would be one by one."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

from vizinho.cells.missing import Missing
from vizinho.tables import Column
from vizinho.tables.convert.cell_error import CellError
from vizinho.tables.convert.cell_reader import CellReader
from vizinho.tables.convert.series import distinct, read_series

WORDS = ["oak", " oak", "two  words", "NA", "7.0", "TRUE", "e\u0301", "", None]
CELLS = pl.Series(WORDS).sample(5000, with_replacement=True, seed=0)


def reader_of(holds):
    return CellReader(Column.unused("x", "a test", holds), Missing())


@pytest.mark.parametrize("holds", ["category", "flag", "label", "text"])
def test_words(holds):
    reader = reader_of(holds)
    assert read_series(CELLS, reader).to_list() == list(map(reader.read, CELLS))


def test_a_refusal_names_the_first_row_at_fault():
    with pytest.raises(CellError) as refusal:
        read_series(CELLS.clone().scatter([4000, 4500], '["a", "b"]'), reader_of("label"))
    assert refusal.value.row == 4000


def test_distinct_texts_come_in_order_with_their_counts():
    texts = [None, *CELLS[1:]]
    counts = Counter(text for text in texts if text is not None)
    expected = [(text.strip(), count, texts.index(text)) for text, count in counts.items()]
    assert list(distinct(CELLS, np.arange(len(CELLS)) > 0)) == expected
