import numpy as np

from vizinho.catalog.memory.append_buffer import FEW_VALUES, AppendBuffer


def test_each_version_keeps_its_values_as_their_type_narrows_and_widens():
    pieces = [[-3, 7], np.arange(FEW_VALUES) % 100, [5], [2**20], [1], [-(2**62)]]
    versions = [AppendBuffer()]
    for piece in pieces:
        versions.append(versions[-1].extended(np.array(piece, np.int64)))
    assert [one.values.itemsize for one in versions[1:]] == [8, 1, 1, 4, 4, 8]
    for count, version in enumerate(versions[1:], 1):
        expected = np.concatenate(pieces[:count])
        found = version.take(np.arange(len(expected)))
        assert found.dtype == np.int64
        assert np.array_equal(found, expected)
