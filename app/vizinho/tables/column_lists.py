"""The options that list columns: by name, with commas between names, or by a pattern."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase

from vizinho.errors import InvalidInputError
from vizinho.formats import match_column
from vizinho.formats.names import listed, quoted
from vizinho.tables.schema import find_column

CLASHES = {
    "features": ("ignore",),
    "ignore": ("features", "categorical", "text", "embed"),
    "categorical": ("ignore", "text", "embed"),
    "text": ("ignore", "categorical", "embed"),
    "embed": ("ignore", "categorical", "text"),
}
"""For each list of columns, the others that cannot name the same column."""


def resolve_lists(
    lists: Mapping[str, list[str]], columns: list[str], taken: Collection[str | None]
) -> dict[str, frozenset[str]]:
    """Return each list's columns. A pattern yields to a role, to a name, and to `ignore`."""
    free = [name for name in columns if name not in taken]
    named: dict[str, set[str]] = {option: set() for option in CLASHES}
    matched: dict[str, set[str]] = {option: set() for option in CLASHES}
    for option, entries in lists.items():
        for entry in _split(entries, columns):
            if is_pattern(entry, columns):
                matched[option].update(matching(entry, free))
            else:
                named[option].add(find_column(entry, columns))
    resolved = {}
    for option in lists:
        stronger = [named[other] for other in CLASHES[option]]
        stronger += [matched["ignore"]] if option != "ignore" else []
        # An empty `features` would mean all, so a list with nothing left is left to clash.
        kept = named[option] | matched[option].difference(*stronger)
        resolved[option] = frozenset(kept or matched[option])
    return resolved


def resolve_targets(entries: list[str], columns: list[str]) -> list[str]:
    """Return the columns in the order given, each once. -1 is the last."""
    found = []
    for entry in _split(filter(None, entries), columns):
        if entry == "-1" and entry not in columns:
            found.append(columns[-1])
        elif is_pattern(entry, columns):
            found += matching(entry, columns)
        else:
            found.append(find_column(entry, columns))
    return list(dict.fromkeys(found))


def is_pattern(entry: str, columns: list[str]) -> bool:
    return ("*" in entry or "?" in entry) and not match_column(entry, columns)


def matching(pattern: str, columns: list[str]) -> list[str]:
    """Return the columns that fit a pattern; in any letter case, if none fits as it is written."""
    # Brackets stand for themselves, as headers have them around units: `*[mm]`.
    glob = pattern.strip().replace("[", "[[]")
    found = [name for name in columns if fnmatchcase(name, glob)] or [
        name for name in columns if fnmatchcase(name.casefold(), glob.casefold())
    ]
    if not found:
        raise InvalidInputError(
            f"The pattern {quoted(pattern)} matches none of {listed(columns, most=30)}. "
            "In it, * stands for any characters and ? for one."
        )
    return found


def _split(entries: Iterable[str], columns: list[str]) -> Iterator[str]:
    """An entry with no column of its own may be a list: ignore=a,b."""
    for entry in entries:
        yield from [entry] if match_column(entry, columns) else entry.split(",")
