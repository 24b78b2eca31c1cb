"""Conditional writes: a write goes ahead only on the version that its caller expects."""

from typing import NamedTuple

from vizinho.errors import PreconditionFailedError

ANY_VERSION = "*"


class Precondition(NamedTuple):
    """The versions that `If-Match` and `If-None-Match` list, as they were written."""

    one_of: frozenset[str] | None = None
    none_of: frozenset[str] = frozenset()

    def check(self, name: str, version: int | None) -> None:
        """Refuse the write unless the dataset's version, None if there is no dataset, will do."""
        current = set() if version is None else {str(version), ANY_VERSION}
        found = "does not exist" if version is None else f"is at version {version}"
        if self.one_of is not None and self.one_of.isdisjoint(current):
            raise PreconditionFailedError(
                f"Dataset '{name}' {found}, which is not what `If-Match` names. Nothing was "
                "changed. Read it again, and decide whether the write still stands."
            )
        if not self.none_of.isdisjoint(current):
            raise PreconditionFailedError(
                f"Dataset '{name}' {found}, which `If-None-Match` rules out. Nothing was changed."
            )


UNCONDITIONAL = Precondition()
