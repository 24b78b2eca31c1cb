"""Which of point and comma is the decimal mark of an upload's column."""

from collections import Counter
from collections.abc import Iterable

from vizinho.cells.numbers import OTHER_MARK, DecimalMark
from vizinho.cells.quantities import Marks
from vizinho.tables.evidence import LocatedCell

# Up to this share, cells unlike the others are likelier to be mistakes than to be meant.
_ODD_SHARE = 0.05
_WRITTEN_WITH = {
    ".": (Marks.POINT, Marks.POINT_GROUPED, Marks.POINT_AMBIGUOUS),
    ",": (Marks.COMMA, Marks.COMMA_GROUPED, Marks.COMMA_AMBIGUOUS),
}


def are_odd(count: int, others: int) -> bool:
    """Tell whether some cells are too few to say anything about the others."""
    return count < others and count <= max(1, _ODD_SHARE * (count + others))


class MarkTally:
    """How many of a column's numbers are written each way."""

    def __init__(self) -> None:
        self.counts: Counter[Marks] = Counter()
        self.first: dict[Marks, LocatedCell] = {}
        self.typed: frozenset[Marks] = frozenset()
        """The marks that nobody wrote, and that so tell nothing."""

    def add(self, marks: Marks, count: int, cell: LocatedCell) -> None:
        if marks in self.typed:
            return
        self.counts[marks] += count
        self.first[marks] = min(cell, self.first.get(marks, cell))

    @property
    def ambiguous(self) -> list[Marks]:
        return sorted(
            (marks for marks in self.first if marks.ambiguous), key=self.first.__getitem__
        )

    def proofs(self, decimal: DecimalMark) -> int:
        """Return how many cells can be read only with this mark."""
        plain, grouped, _ = _WRITTEN_WITH[decimal]
        return self.counts[plain] + self.counts[grouped]

    @property
    def likeliest(self) -> DecimalMark | None:
        """Of the marks that some cell proves, the one that most cells have."""
        proved = [marks.decimal for marks in self.first if not marks.ambiguous]
        return max(proved, key=lambda one: self.proofs(one) + self._ambiguous(one), default=None)

    @property
    def proven(self) -> DecimalMark | None:
        """The likeliest mark, if its proofs are enough to settle the cells like 1.234."""
        if (decimal := self.likeliest) is None:
            return None
        proofs, grouped = self.proofs(decimal), self.counts[_WRITTEN_WITH[decimal][1]]
        other = self._ambiguous(OTHER_MARK[decimal])
        # 1,5 says less about 1.234 than 1.234,5 does, which shows what a point is for.
        grouping = proofs > other or not are_odd(grouped, other)
        return decimal if grouping and not are_odd(proofs, self._ambiguous(decimal)) else None

    def _ambiguous(self, mark: DecimalMark) -> int:
        return self.counts[_WRITTEN_WITH[mark][2]]

    def has_thousands(self, decimal: DecimalMark) -> bool:
        """Tell whether some cell, read with this mark, has the other between thousands."""
        return bool(self.counts[_WRITTEN_WITH[decimal][1]] or self._ambiguous(OTHER_MARK[decimal]))


def file_decimal(columns: Iterable[tuple[MarkTally, int]]) -> DecimalMark | None:
    """Return the mark that most columns prove, given how many numbers each has."""
    votes = Counter(
        decimal
        for tally, numbers in columns
        if (decimal := tally.proven) and (tally.proofs(decimal) > 1 or numbers <= 2)
    )
    if not votes:
        return None
    return "." if votes["."] > votes[","] else ","
