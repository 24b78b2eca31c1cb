"""Whether a column holds numbers or dates with some strays, or is text after all."""

from vizinho.cells.units import is_currency
from vizinho.formats.names import SHOWN
from vizinho.tables.infer.decimal_mark import are_odd
from vizinho.tables.infer.number_tally import MOST_CODED_LEVELS
from vizinho.tables.infer.profile import Profile

# A word that fills more of a column than this is one of its levels, as "more" is beside 2 and 4.
_STRAY_WORD_SHARE = 0.2


def main_type(profile: Profile) -> str | None:
    """Return `number`, `date` or `vector`, if the column holds that but for some strays."""
    main = max(("number", "date", "vector"), key=profile.counts.__getitem__)
    if main == "number":
        return main if _holds_numbers(profile) else None
    fitting = profile.counts[main]
    varied = len(profile.dates.years) > 1 or 2 * fitting > profile.filled
    worded = main == "date" and _are_remarks(profile, fitting, varied)
    return main if worded or are_odd(profile.filled - fitting, fitting) else None


def _holds_numbers(profile: Profile) -> bool:
    numbers = profile.numbers
    unit, fitting, others = numbers.column_unit
    if not fitting or not profile.strays:
        return fitting > 0
    if not unit.known and not numbers.is_varied:
        return False  # 1 stop, 2 stops, non-stop
    if numbers.is_varied or is_currency(unit.text):
        fitting += others
    rest = profile.filled - fitting
    # Beside codes such as G or 3+, it takes more different numbers to rule out a scale.
    many = len(numbers.sample) > MOST_CODED_LEVELS or numbers.fractional
    varied = numbers.is_varied and (many or rest <= profile.plain_words)
    return are_odd(rest, fitting) or _are_remarks(profile, fitting, varied)


def _are_remarks(profile: Profile, fitting: int, varied: bool) -> bool:
    """Tell whether the cells that do not fit are like "pending", and no values of their own."""
    rest, words = profile.filled - fitting, profile.stray_words
    if are_odd(rest - profile.plain_words, fitting) and rest <= _STRAY_WORD_SHARE * profile.filled:
        return True
    are_few = len(words) <= SHOWN and are_odd(rest - sum(words.values()), fitting)
    return varied and are_few and fitting > 2 * len(words)
