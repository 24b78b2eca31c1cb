"""The rows that a tuning never learns from, so that they can score and calibrate it."""

import zlib
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel

from vizinho.arrays import Floats, Mask
from vizinho.encoding.spellings import caseless

# Judgements. A held-out row still votes, but the distance does not learn from it. So their share
# falls as rows grow in number, from a quarter at 400 to a tenth at 2,500.
MAX_SHARE, MIN_SHARE, ROWS_PER_ROOT = 1 / 4, 1 / 10, 5
# Rows of one period share their luck, so a score from the latest takes more of them.
MIN_SHARE_IN_TIME = 1 / 6


class HoldOut(BaseModel):
    """A rule that follows from a row's own cells, and so holds through appends and replacements.

    The defaults are the rule of tunings that were stored without one.
    """

    share: float = MAX_SHARE
    """A row is held out if the hash of its group, or else of its id, is under this share."""
    group: str | None = None
    time: str | None = None
    since: float | None = None
    """With `time`, it must also be this late."""

    @classmethod
    def choose(
        cls, ids: NDArray[Any], cells: pl.DataFrame | None, group: str | None, time: str | None,
        earlier: "HoldOut | None",
    ) -> Self:  # fmt: skip
        """Fit the rule to these rows. It holds out none that an `earlier` tuning learned from."""
        rule = cls(share=1, group=group, time=time)
        hashes = rule._hashes(ids, cells)
        if not time:
            rule.share = _lowest(np.unique(hashes), _share_of(len(np.unique(hashes))))
        else:
            times = rule._times(cells)
            share = max(_share_of(len(ids)), MIN_SHARE_IN_TIME)
            rule.since = _latest(times, share)
            # Where most groups last into the latest period, only some of them can be held out.
            if rule.split(ids, cells)[0].mean() < 0.5 and group:
                rule.share, rule.since = _lowest(np.unique(hashes), 1 / 3), _latest(times, 1 / 3)
        if earlier and (earlier.group, earlier.time) == (group, time):
            rule.share = min(rule.share, earlier.share)
            if rule.since is not None and earlier.since is not None:
                rule.since = max(rule.since, earlier.since)
        return rule

    def holds(self, ids: NDArray[Any], cells: pl.DataFrame | None) -> Mask:
        """Tell which rows are held out. `cells` has the rule's columns."""
        held = self._hashes(ids, cells) < self.share
        return held if self.since is None else held & (self._times(cells) >= self.since)

    def split(self, ids: NDArray[Any], cells: pl.DataFrame | None) -> tuple[Mask, Mask]:
        """Return the rows to learn from, which share no group or period with the others."""
        held = self.holds(ids, cells)
        free = ~held if self.since is None else self._times(cells) < self.since
        if self.group:
            hashes = self._hashes(ids, cells)
            free &= ~np.isin(hashes, hashes[held])
        return free, held

    def _hashes(self, ids: NDArray[Any], cells: pl.DataFrame | None) -> Floats:
        keys = ids.tolist()
        if self.group and cells is not None:
            pairs = zip(caseless(cells[self.group]).to_list(), keys, strict=True)
            keys = [key if group is None else group for group, key in pairs]
        return np.array([zlib.crc32(str(key).encode()) / 2**32 for key in keys])

    def _times(self, cells: pl.DataFrame | None) -> Floats:
        assert self.time and cells is not None
        return cells[self.time].alias("").to_physical().cast(pl.Float64).to_numpy()


def _share_of(count: int) -> float:
    return float(np.clip(ROWS_PER_ROOT / max(count, 1) ** 0.5, MIN_SHARE, MAX_SHARE))


def _lowest(hashes: Floats, share: float) -> float:
    """Return the bound that has this share of the sorted hashes under it."""
    return float(np.append(hashes, 1)[round(share * len(hashes))])


def _latest(times: Floats, share: float) -> float:
    """Return the time from which on about this share of the rows lie, leaving two before it."""
    known = times[~np.isnan(times)] if not np.isnan(times).all() else np.zeros(1)
    return float(max(np.quantile(known, 1 - share, method="higher"), np.unique(known)[:3][-1]))
