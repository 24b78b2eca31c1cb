import pytest
from hypothesis import given
from hypothesis import strategies as st

from vizinho.cells.figures import is_figure
from vizinho.cells.numbers import NOTATIONS, parse_number

AROUND = st.sampled_from(["", "", "-", "–", "(", ")", "%", "R$", "₩", " kr", "USD "])


@given(AROUND, st.sampled_from(["7", "1.5", ",5", "1’234", "1.234,5", "1e-3"]), AROUND)
def test_a_cell_with_signs_or_currency_is_a_figure_just_when_it_is_a_number(before, digits, after):
    text = (before + digits + after).strip()
    assert is_figure(text) == any(parse_number(text, one) is not None for one in NOTATIONS)


@pytest.mark.parametrize("text", ["2024-03-13 10:00", "13-Mar-99", "0000-00-00", "9:30", "1.2.3.4"])
def test_dates_times_and_dotted_codes_are_figures(text):
    assert is_figure(text)


@pytest.mark.parametrize("text", ["", "x1", "Jan 2024", "2024-03", "18-24", "65+", "inf"])
def test_what_may_head_a_column_is_no_figure(text):
    assert not is_figure(text)
