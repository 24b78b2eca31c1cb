import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from vizinho.cells.numbers import Notation, parse_number, quick_numbers


@given(
    st.text("0123456789.,-−+eE $%()'", min_size=1, max_size=7),
    st.sampled_from(".,"),
    st.sampled_from([None, "", "'", " ", "]", "_"]),
)
def test_a_column_at_once_reads_as_its_cells_do(text, decimal, thousands):
    notation = Notation(decimal, thousands)
    quick = quick_numbers(pl.Series(["$1", text] * 100), notation)[1]
    assert parse_number(text.strip(), notation) == (None if np.isnan(quick) else quick)
