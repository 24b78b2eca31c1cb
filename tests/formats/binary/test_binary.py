import datetime as dt

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.formats.files import check_damage_is_refused, npy, saved
from vizinho.errors import InvalidInputError

FRAME = pl.DataFrame(
    {
        "x": [1.5, None],
        "^n$": [1, 2],
        "label": ["7", "a"],
        "day": [dt.date(2024, 1, 2), None],
        "v": [[1.0, 2.0], [3.0, 4.0]],
    }
)
WRITERS = ["write_parquet", "write_ipc", "write_ipc_stream"]


@pytest.mark.parametrize("compression", ["uncompressed", "zstd", "lz4"])
@pytest.mark.parametrize("writer", WRITERS)
def test_columnar_files_keep_their_types_both_ways(read, writer, compression):
    frame = FRAME.cast({pl.String: pl.Categorical})
    table = read(saved(getattr(frame, writer), compression=compression))
    assert_frame_equal(table.frame, FRAME)
    table.batches *= 2
    again = read(table.written_back())
    assert again.source.dialect == table.source.dialect
    assert_frame_equal(again.frame, pl.concat([FRAME, FRAME]))


def test_a_long_parquet_file_streams_in_order(read):
    frame = pl.DataFrame({name: np.arange(600_000) for name in "abcd"})
    table = read(saved(frame.write_parquet, metadata={"made by": "a test"}))
    assert len(table.batches) > 1
    assert table.source.metadata == {"made by": "a test"}
    assert table.frame["a"].to_list() == [line - 1 for line in table.lines] == list(range(600_000))


@pytest.mark.parametrize("dtype", ["<f8", ">f8", "f4", "f2", "u1"])
def test_a_matrix_is_raw_vectors(read, dtype):
    matrix = np.asfortranarray(np.arange(6).reshape(2, 3).astype(dtype))
    table = read(npy(matrix))
    assert table.source.raw_vectors
    assert table.rows == [([0.0, 1.0, 2.0],), ([3.0, 4.0, 5.0],)]


@pytest.mark.parametrize(
    ("array", "message"),
    [(np.array([[{}]]), "Python objects"), (np.ones(3), "shaped"), (np.array([["a"]]), "numbers")],
)
def test_other_arrays_are_refused(read, array, message):
    with pytest.raises(InvalidInputError, match=message):
        read(npy(array))


@pytest.mark.parametrize("kind", [*WRITERS, "npy"])
def test_a_damaged_file_is_refused_and_never_crashes(read, kind):
    body = npy(np.ones((9, 9))) if kind == "npy" else saved(getattr(FRAME, kind))
    check_damage_is_refused(read, body)
