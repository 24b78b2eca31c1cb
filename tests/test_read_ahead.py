"""Items are made one ahead, and no further."""

import pytest

from vizinho.read_ahead import read_ahead


def test_a_failure_comes_after_the_items_before_it():
    items = read_ahead(6 // n for n in (3, 7, 0, 1))
    assert [next(items), next(items)] == [2, 0]
    with pytest.raises(ZeroDivisionError):
        next(items)


def test_a_reader_that_stops_leaves_the_rest_unmade():
    source = iter(range(9))
    items = read_ahead(source)
    assert next(items) == 0
    items.close()
    assert next(source) == 2
