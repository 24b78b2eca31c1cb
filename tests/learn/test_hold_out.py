import zlib

import numpy as np
import polars as pl
import pytest

from vizinho.learn.hold_out import HoldOut


def rows(count, groups, first=0):
    ids = np.arange(first, first + count)
    group = pl.Series(np.random.default_rng(first).integers(groups, size=count)).scatter(0, None)
    return ids, pl.DataFrame({"g": group, "t": pl.Series(ids // 3).scatter(1, None)})


@pytest.mark.parametrize("groups", [12, 5000])
@pytest.mark.parametrize(("group", "time"), [(None, None), ("g", None), (None, "t"), ("g", "t")])
def test_held_out_rows_share_no_group_or_period_with_the_learned_ones(groups, group, time):
    ids, cells = rows(900, groups)
    rule = HoldOut.choose(ids, cells, group, time, None)
    free, held = rule.split(ids, cells)
    assert not (free & held).any() and free.mean() > 0.4 and 0.08 < held.mean() < 0.3
    if group:
        assert not set(cells.filter(free)["g"].drop_nulls()) & set(cells.filter(held)["g"])
    if time:
        assert cells.filter(free)["t"].max() < cells.filter(held)["t"].min()

    more_ids, more = rows(4000, groups, first=900)
    ids, cells = np.append(ids, more_ids), cells.vstack(more)
    assert (rule.holds(ids, cells)[:900] == held).all()
    assert not (HoldOut.choose(ids, cells, group, time, rule).holds(ids, cells)[:900] & free).any()
    fewer = ids[::20], cells[::20]
    assert not (HoldOut.choose(*fewer, group, time, rule).holds(*fewer)[:45] & free[::20]).any()


def test_a_tuning_stored_without_a_rule_holds_out_the_quarter_that_it_did():
    expected = [zlib.crc32(b"%d" % row) < 2**30 for row in range(500)]
    assert HoldOut().holds(np.arange(500), None).tolist() == expected
