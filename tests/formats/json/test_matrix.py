import io
import json
import math
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from vizinho.formats.json.matrix import read_matrix

PIECES = st.sampled_from([1, 2, 5, 1 << 15])
ENDS = st.sampled_from(["}", ' , "ids": [[1]]}', "\n}"])
ODD = [*"[],-.e0 \n\f", "", "[]", "]]", "{}", '"1"', "true", "false", "null", "NaN", "1e999", "+1"]


def read(text, piece=1 << 15, end="}"):
    file = io.BytesIO((text + end).encode())
    file.seek(1)
    with patch("vizinho.formats.json.matrix._PIECE", piece):
        matrix = read_matrix(file)
    stopped_at_its_end = file.read().decode() == end
    return matrix.tolist() if matrix is not None and stopped_at_its_end else None


def by_the_standard_library(text):
    try:
        rows = json.loads(text)
    except ValueError:
        return None
    if not rows or not all(type(row) is list and 0 < len(row) == len(rows[0]) for row in rows):
        return None
    if all(type(cell) in (int, float) and math.isfinite(cell) for row in rows for cell in row):
        return [[float(cell) for cell in row] for row in rows]
    return None


@pytest.mark.parametrize(
    "number",
    [
        "9007199254740993",
        "9007199254740993.0000000000000000000001",
        "18446744073709551615",
        "123456789012345678901234567890",
        "2.2250738585072011e-308",
        "2.4703282292062328e-324",
        "1.7976931348623157E+308",
    ],
)
def test_numbers_are_correctly_rounded(number):
    assert read(f"[[{number}]]") == [[float(number)]]


@given(st.lists(st.tuples(st.floats(-1e308, 1e308), st.integers()), min_size=1), PIECES, ENDS)
def test_a_matrix_is_read_in_pieces_of_any_size(rows, piece, end):
    assert read(json.dumps(rows, indent=1), piece, end) == [[x, float(n)] for x, n in rows]


@given(st.integers(1, 22), st.integers(0, 5), st.sampled_from(ODD), PIECES)
@example(1, 0, "[],", 1)
@example(4, 4, "]2", 1)
@settings(max_examples=1000)
def test_only_what_is_valid_json_and_a_matrix_is_read(at, removed, inserted, piece):
    text = "[[1,2.5],[-3,4],[5,6e1]]"
    text = text[:at] + inserted + text[at:-1][removed:] + "]"
    assert read(text, piece) == by_the_standard_library(text)
