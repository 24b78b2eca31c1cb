"""Which rows may vote: from `where`, `match`, `radius` and `min_k` to a `Filter`."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import blake2b
from typing import Any, get_args

import polars as pl

from vizinho.catalog.memory.columns import column_reference
from vizinho.catalog.memory.matching import narrowest_first
from vizinho.catalog.model import FittedModel
from vizinho.catalog.neighbours import Filter, Match, OwnValues, Where
from vizinho.encoding.spellings import caseless, has_word, is_numeral
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.models.predictions import FilterOptions
from vizinho.tables.schema import find_column
from vizinho.vocabulary import MAX_NUMBER, Comparison

ORDERINGS: dict[str, Callable[[pl.Expr, pl.Expr], pl.Expr]] = {
    "gt": pl.Expr.gt,
    "gte": pl.Expr.ge,
    "lt": pl.Expr.lt,
    "lte": pl.Expr.le,
}
OPERATORS = ("eq", "ne", "in", *ORDERINGS)
MATCH_OPERATORS = get_args(Comparison)
# Each rule costs a key for every row.
MAX_MATCHES = 16
MICROSECONDS_A_DAY = 86_400 * 10**6


def filter_of(options: FilterOptions, model: FittedModel) -> Filter:
    where = None
    if options.where:
        where = Where(
            condition(options.where, model), blake2b(ascii(options.where).encode()).digest()
        )
    match = narrowest_first(dict.fromkeys(_matches(options.match or {}, model)))
    if len(match) > MAX_MATCHES:
        problem = f"`match` has {len(match)} rules, past the limit of {MAX_MATCHES}."
        raise InvalidInputError(problem, json_pointer("match"))
    radius = math.inf if options.radius is None else options.radius
    return Filter(where, match, radius, options.min_k or int(bool(match) or radius < math.inf))


def _matches(match: dict[str, Any], model: FittedModel) -> Iterator[Match]:
    for name, rules in match.items():
        with blaming("match", name):
            column = find_column(name, model.table.names)
            for rule in rules if isinstance(rules, list) and rules else [rules]:
                yield _match(model, column, rule)


def _match(model: FittedModel, name: str, rule: object) -> Match:
    dtype = _comparable_type(model, name)
    match rule:
        case "eq" | "ne":
            if name == model.table.id and dtype == pl.String:
                return Match(name, rule, equality="numerals")
            return Match(name, rule, equality="words" if _is_free_text(model, name) else "exact")
        case "lt" | "lte" | "gt" | "gte":
            _check_order(model, name)
            return Match(name, rule)
        case {"within": int(reach) | float(reach), **others} if not others:
            if type(reach) is bool or not 0 <= reach <= MAX_NUMBER:
                raise InvalidInputError(f"`within` on '{name}' takes a number, zero or more.")
            if not (dtype.is_numeric() or dtype.is_temporal()):
                raise InvalidInputError(f"`within` needs numbers or dates, and '{name}' has none.")
            return Match(name, "within", reach * (MICROSECONDS_A_DAY if dtype.is_temporal() else 1))
    raise InvalidInputError(
        f"'{name}' needs one of {', '.join(MATCH_OPERATORS)} or {{\"within\": NUMBER}}, or a list "
        "of those. To compare it with a fixed value, use `where`."
    )


def check_own_values(matches: tuple[Match, ...], own: OwnValues, model: FittedModel) -> None:
    """Refuse an instance's 10 where it would be put before a category's stored 9."""
    for name, operator, _, _ in matches:
        if operator in ORDERINGS and (spellings := model.spellings.get(name)):
            cells = filter(is_numeral, map(spellings.nearest, set(own[name])))
            if unseen := [cell for cell in cells if cell not in spellings.places]:
                with blaming("match", name):
                    _check_order(model, name, *unseen)


@contextmanager
def blaming(option: str, *path: str) -> Iterator[None]:
    """Say in which option a refusal arose, and point to it."""
    try:
        yield
    except InvalidInputError as error:
        raise InvalidInputError(f"In `{option}`: {error}", json_pointer(option, *path)) from None


def _check_order(model: FittedModel, name: str, *bounds: object) -> None:
    """Refuse a category of numerals whose order as texts is not that of their numbers."""
    if name not in model.spellings:
        return
    texts = pl.Series([*model.spellings[name].values, *bounds], dtype=pl.String, strict=False)
    numbers = texts.drop_nulls().sort().cast(float, strict=False)
    if not (numbers.has_nulls() or numbers.is_sorted()):
        raise InvalidInputError(
            f"'{name}' is a category, in which 10 comes before 9. Make it a number, or use `eq` "
            "or `ne`."
        )


def _is_free_text(model: FittedModel, name: str) -> bool:
    """Tell whether a column, other than the id, holds text whose spellings nothing lists."""
    is_text = model.table.by_name[name].dtype == pl.String
    return is_text and name not in model.spellings and name != model.table.id


def _comparable_type(model: FittedModel, name: str) -> pl.DataType:
    dtype = model.table.by_name[name].dtype
    if dtype.is_nested():
        raise InvalidInputError(f"'{name}' holds lists, which cannot be compared.")
    return dtype


def condition(where: dict[str, Any], model: FittedModel) -> pl.Expr:
    """Return what a row must satisfy: every test on every column named."""
    tests = []
    for name, wanted in where.items():
        with blaming("where", name):
            column = find_column(name, model.table.names)
            tests += [_test(model, column, *pair) for pair in _by_operator(wanted).items()]
    return pl.all_horizontal(tests).fill_null(False)


def _by_operator(wanted: object) -> dict[str, Any]:
    if not isinstance(wanted, dict):
        return {"in" if isinstance(wanted, list) else "eq": wanted}
    if not wanted or not wanted.keys() <= set(OPERATORS):
        raise InvalidInputError(
            f"{list(wanted)} are not all operators. Use {', '.join(OPERATORS)}, or a plain value."
        )
    return wanted


def _test(model: FittedModel, name: str, operator: str, operand: Any) -> pl.Expr:
    table, dtype = model.table, _comparable_type(model, name)
    if operator == "in" and not isinstance(operand, list):
        raise InvalidInputError(f"`in` on '{name}' takes a list of values.")
    column = column_reference(table, name)
    values = [table.cell(name, value) for value in (operand if operator == "in" else [operand])]
    if operator in ORDERINGS:
        if values[0] is None:
            raise InvalidInputError(f"`{operator}` on '{name}' needs a value to compare with.")
        # A bound that comes as text may be meant as one, such as the start of a postcode.
        _check_order(model, name, *([] if isinstance(operand, str) else values))
        return ORDERINGS[operator](column, pl.lit(values[0], dtype))
    if name in model.spellings:
        values = model.spellings[name].every_spelling(values)
    if len(values) == 1:  # Comparing is quicker than looking up.
        found = column.eq_missing(pl.lit(values[0], dtype))
    else:
        found = column.is_in(pl.Series(values, dtype=dtype).implode(), nulls_equal=True)
    texts = filter(None, values) if _is_free_text(model, name) else ()
    if words := [text for text in map(str, texts) if has_word(text)]:
        capitals = caseless(pl.Series(words)).implode()
        found |= column.str.to_uppercase().is_in(capitals, nulls_equal=True)
    return ~found if operator == "ne" else found
