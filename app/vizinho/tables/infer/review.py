"""A last look over the inferred columns, for what to refuse and what to note."""

from collections.abc import Mapping

from vizinho.errors import InvalidInputError
from vizinho.formats.names import SHOWN, listed, quoted
from vizinho.tables.column import Column
from vizinho.tables.infer.profile import Profile
from vizinho.tables.infer.roles import Roles

MOSTLY_DIFFERS = "text in which most values differ"
# Any lower, and most real tables would get a note.
_NOTED_MISSING_SHARE = 0.2


def require_feature(columns: list[Column]) -> None:
    if all(column.kind == "ignored" for column in columns):
        why = "; ".join(f"{quoted(one.name)} is ignored: {one.reason}" for one in columns[:10])
        raise InvalidInputError(
            f"There is no usable feature ({why or 'the target is the only column'}). "
            "Add a column, or name one in features."
        )


def review_features(columns: list[Column], profiles: Mapping[str, Profile], rows: int) -> list[str]:
    """Refuse a table with nothing to go on, and note what a user may not expect."""
    require_feature(columns)
    notes = []
    for column in columns:
        profile, name = profiles[column.name], quoted(column.name)
        if column.reason == MOSTLY_DIFFERS:
            notes.append(ignored_text_note(column.name))
        is_text = column.kind == "category" or column.reason == MOSTLY_DIFFERS
        is_numeric = 2 * profile.numbers.cells("") > profile.filled
        if is_text and is_numeric and 0 < len(profile.stray_words) <= SHOWN:
            notes.append(
                f"{name} holds numbers, but too often {listed(sorted(profile.stray_words))} to "
                "be read as such; name in missing whatever stands for no value"
            )
        words = profile.none_words if column.holds in ("category", "text") else 0
        gaps = rows - profile.filled - words
        if column.kind != "ignored" and not column.keeps_na and gaps / rows > _NOTED_MISSING_SHARE:
            share = min(gaps / rows, 0.99) if profile.filled else 1
            notes.append(f"{name} is missing in {share:.0%} of the rows")
    return notes


def ignored_text_note(name: str) -> str:
    return f"{quoted(name)} is ignored as {MOSTLY_DIFFERS}; text={name} uses it"


def check_split(
    roles: Roles, columns: Mapping[str, Column], profiles: Mapping[str, Profile]
) -> None:
    group, time = roles.group, roles.time
    if group and (columns[group].holds == "vector" or profiles[group].counts["nested"]):
        raise InvalidInputError(f"The group {quoted(group)} must hold one value in each row.")
    if time and columns[time].holds not in ("date", "number", "integer"):
        raise InvalidInputError(
            f"`time` needs a column of dates or numbers, and {quoted(time)} is not read as "
            "one. If it holds dates, say how they are written with date_format."
        )
