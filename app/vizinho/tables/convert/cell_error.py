"""Why one cell cannot be read."""

from vizinho.formats.names import quoted


class CellError(Exception):
    """A cell does not fit its column. Whoever knows where it stands adds that."""

    def __init__(self, value: object, problem: str, row: int = 0) -> None:
        super().__init__(f"{quoted(value)} {problem}")
        self.row = row
        self.position: int | None = None
        """Within a vector."""


class StrayCellError(CellError):
    """A cell that is no number or date of its column's sort, and so may be counted as missing."""


class AmbiguousCellError(CellError):
    """A cell with two readings. In a file, an option settles it."""

    def __init__(self, value: object, problem: str, alone: str, in_file: str) -> None:
        super().__init__(value, f"{problem}. {alone}")
        self.in_file = f"{quoted(value)} {problem}. {in_file}"
