"""Which cells must be kept beside their values."""

import polars as pl
import pytest

from vizinho.tables.written import differing_text


@pytest.mark.parametrize("odd", ["00", "07", "+7", "-0.0", "7.", "7.0", "1e2", "0e0", ".5"])
def test_only_a_cell_that_its_value_does_not_spell_is_kept(odd):
    plain = pl.Series(["0", "7", "10", "100", None])
    assert differing_text(plain, plain.cast(pl.Float64)) is None
    cells = pl.concat([plain, pl.Series([odd])])
    assert differing_text(cells, cells.cast(pl.Float64)).to_list() == [None] * 5 + [odd]
