import re
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from vizinho.formats.csv import characters

CELLS = ["7", "0", "100", "007", "-07", '"07"', "+44", "1.05", "1e+05", "2024-01-05", "", "-0.5"]


@given(st.lists(st.sampled_from(CELLS), min_size=1, max_size=6), st.integers(2, 9))
def test_a_padded_integer_is_found_wherever_the_pieces_are_cut(cells, piece):
    expected = any(re.match(r'"?-?[0+][0-9]', cell) for cell in cells)
    with patch.object(characters, "_PIECE_BYTES", piece):
        assert characters.has_padded_integer(f"{','.join(cells)}\n".encode(), ",") == expected
