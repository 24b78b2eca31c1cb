"""Guessing the group: an identifier whose values repeat, as a patient's does over their visits."""

import re
from collections.abc import Mapping

import polars as pl

from vizinho.tables.infer.column_types import is_identifier_name, name_words
from vizinho.tables.infer.profile import Profile

# Those of whom a table has repeated measurements: patient, subject#, CustomerNo, id_cliente.
_INDIVIDUAL = re.compile(
    r"(id)?(subject|subj|patient|participant|respondent|customer|user|employee|speaker|paciente"
    r"|cliente|usu[aá]rio)(id|uuid|guid|no|nr|nbr|num|number|code|key)?"
    # Alone, these words head categories and counts as often.
    r"|(client|person|individual|student|member|household|animal)?(id|uuid|guid)"
)
# With these, an id is the code of an ordinary category, which new rows will share.
_CATEGORY_WORD = re.compile(
    r"category|type|kind|class|label|status|level|segment|zip|zipcode|postcode|postal|country"
    r"|state|region|city|district|zone"
)
# Judgements. With fewer individuals, leaving one out takes too many of the rows. Any other id with
# up to 20 values is taken for a small code, such as a store's, as a target with so few is classes.
_FEWEST_INDIVIDUALS, _FEWEST_OTHERS = 5, 21


def may_be_group(name: str) -> bool:
    """Tell it by the header alone."""
    is_id = is_identifier_name(name) and not any(map(_CATEGORY_WORD.fullmatch, name_words(name)))
    return is_id or _names_individuals(name)


def guess_group(candidates: Mapping[Profile, pl.Series], classes: int) -> str | None:
    """Choose among columns, each with its distinct cells: individuals first, then the coarsest.

    With no more groups than `classes`, a group may be a whole class, which no other could judge.
    """
    ranked = []
    for profile, cells in candidates.items():
        name, count = profile.name, cells.count()
        is_individual = _names_individuals(name)
        fewest = max(_FEWEST_INDIVIDUALS if is_individual else _FEWEST_OTHERS, classes + 1)
        if fewest <= count < profile.filled and _holds_identifiers(profile, cells):
            ranked.append((not is_individual, count, name))
    return min(ranked)[-1] if ranked else None


def _names_individuals(name: str) -> bool:
    return bool(_INDIVIDUAL.fullmatch("".join(name_words(name))))


def _holds_identifiers(profile: Profile, cells: pl.Series) -> bool:
    if profile.numbers.fractional or profile.counts["date"] or profile.counts["vector"]:
        return False
    # A subject may also be a lesson's or a message's.
    if name_words(profile.name) == ["subject"] and cells.dtype == pl.String:
        return cells.str.contains(r"^\s*\S*\s?\d\S*\s*$").sum() > len(cells) / 2
    return True
