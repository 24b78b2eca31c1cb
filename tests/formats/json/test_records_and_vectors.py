import json
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest

from vizinho.errors import InvalidInputError
from vizinho.formats.json import raw_vectors
from vizinho.formats.json import records as json_records
from vizinho.formats.json import scanner as json_scanner

RECORDS = [
    {"n": 1, "x": 1, "label": "7", "ok": True, "mixed": 1, "v": [1, 2.5], "long": 2**64},
    {"x": 2.5, "n": 2**63 - 1, "label": None, "mixed": "NA", "v": [3, 4], "late": {"a": 1}},
]
LINES = "\n".join(map(json.dumps, RECORDS))


@pytest.mark.parametrize("piece", [1 << 20, 3])
@pytest.mark.parametrize(
    "body",
    [
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2).encode("utf-8-sig"),
        json.dumps(RECORDS).encode("utf-16"),
        json.dumps({"count": 2, "data": RECORDS}),
        LINES,
        LINES.replace("\n", "\r\n\r\n") + "\n",
    ],
    ids=range(6),
)
def test_records_keep_their_types(read, body, piece):
    with (
        patch.object(json_records, "BATCH_CELLS", piece),
        patch.object(json_scanner, "_CHUNK", piece),
    ):
        table = read(body)
    assert table.source.typed
    assert table.lines == [1, 2]
    assert table.frame.to_dict(as_series=False) == {
        "n": [1, 2**63 - 1],
        "x": [1.0, 2.5],
        "label": ["7", None],
        "ok": [True, None],
        "mixed": ["1", "NA"],
        "v": [[1.0, 2.5], [3.0, 4.0]],
        "long": [str(2**64), None],
        "late": [None, '{"a": 1}'],
    }


@pytest.mark.parametrize("count", [1, 2])
def test_json_lines_may_have_a_column_called_features(read, count):
    table = read('{"features": [1, 2], "label": "a"}\n' * count)
    assert not table.source.raw_vectors
    assert table.rows == [([1.0, 2.0], "a")] * count


@pytest.mark.parametrize("first_id", [5, 10**30])
def test_raw_vectors_become_three_columns(read, first_id):
    body = {"ids": [first_id, "b"], "features": [[1, 0.1], [-3e5, 4]], "targets": [7, 8]}
    table = read(json.dumps(body))
    assert table.source.raw_vectors
    assert table.frame.schema["features"] == pl.Array(pl.Float64, 2)
    assert table.columns == ["features", "target", "id"]
    assert table.rows == [([1.0, 0.1], 7, str(first_id)), ([-3e5, 4.0], 8, "b")]


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("chunk", [1, 7, 64, 1 << 20])
def test_a_matrix_is_read_exactly_in_chunks_of_any_size(read, chunk, indent):
    matrix = np.random.default_rng(chunk).normal(size=(20, 3)).tolist()
    body = json.dumps({"targets": ["]]"] * 20, "features": matrix, "ids": None}, indent=indent)
    with (
        patch("vizinho.formats.json.matrix._PIECE", chunk),
        patch.object(raw_vectors, "_parse_any", None),
    ):
        assert read(body).rows == [(row, "]]") for row in matrix]


@pytest.mark.parametrize("number", ["NaN", "Infinity", "-Infinity", "1e999"])
@pytest.mark.parametrize(
    ("body", "pointer"),
    [
        ('[{"x": 1}, {"x": @}]', "#/1/x"),
        ('[{"x": "a"}, {"x": @}]', "#/1/x"),
        ('[{"x": [1]}, {"x": [@]}]', "#/1/x"),
        ('{"x": 1}\n{"x": @}', None),
        ('{"features": [[1], [@]], "targets": [1, 2]}', "#/features/1/0"),
        ('{"features": [[1], [2]], "targets": [1, @]}', "#/targets/1"),
    ],
)
def test_numbers_that_are_not_finite_are_refused(read, body, pointer, number):
    with pytest.raises(InvalidInputError, match="finite") as refusal:
        read(body.replace("@", number))
    assert refusal.value.pointer == pointer


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("[]", "no values"),
        ("{}", "no values"),
        ("[[1, 2]]", "Record 1 is not an object"),
        ('{"x": 1}\nnull\n{"x": 2}', "Record 2 is not an object"),
        ('[{"x": 1},\n{"x": }]', "line 2"),
        ('[{"x": 1}', "where it ends"),
        ('[{"x": 1}] 2', "Extra data"),
        ('[{"x": "\\ud800"}]', "Unicode"),
        ("[" * 100_000, "nested"),
        ('{"x": {"0": 1}, "y": {"0": 2}}', "one object"),
        ('{"features": [[1, 2], [3]], "targets": [1, 2]}', r"features\[1\]` has 1 numbers"),
        ('{"features": [[[1, 2]], [[3, 4]]], "targets": [1, 2]}', r"features\[0\]\[0\]"),
        ('{"features": [[1], [true]], "targets": [1, 2]}', r"features\[1\]\[0\]"),
        ('{"features": [[1], ["3"]], "targets": [1, 2]}', r"features\[1\]\[0\]"),
        ('{"features": [1, 2], "targets": [1, 2]}', "array of numbers"),
        ('{"features": [], "targets": []}', "for each row"),
        ('{"features": [[1], [2]], "targets": [1]}', "1 values for 2 rows"),
        ('{"features": [[1]], "targets": []}', "0 values for 1 rows"),
        ('{"features": [[1]], "labels": [1]}', "not 'labels'"),
    ],
    ids=lambda value: value[:30],
)
def test_faulty_json_is_refused_with_its_cause(read, body, message):
    with pytest.raises(InvalidInputError, match=message):
        read(body)
