import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vizinho.cells.durations import parse_duration
from vizinho.cells.quantities import quick_quantities, read_quantity

BEFORE = st.sampled_from(["", "", "$", "-$", "(", "Rs. ", "km ", "A", ".", "−", " "])
AFTER = st.sampled_from(
    ["", "", " kg", "m2", "m3", "%", ")", "-", "e3", "h 5m", ":30", "pm", "平米"]
)


@given(
    st.lists(st.text("0123456789.,' ", min_size=1, max_size=7), min_size=1, max_size=3),
    BEFORE,
    AFTER,
    st.sampled_from([None, None, "", "'", " ", "]", "."]),
)
def test_a_column_at_once_reads_as_its_cells_do(bodies, before, after, thousands):
    texts = [before + body + after for body in bodies]
    values, marks, codes, units = quick_quantities(pl.Series(texts * 100), thousands)
    for row, text in enumerate(texts):
        if not np.isnan(values[row]):
            alone = read_quantity(text.strip(), thousands)
            assert (values[row], marks[row]) == (float(alone.digits), alone.marks)
            assert units[codes[row]] == alone.unit


@pytest.mark.parametrize("text", ["1,5", "$1,200.50", "-3.25 kg", "80m²", "06:30", "30:00:00"])
def test_common_ways_of_writing_are_read_at_once(text):
    values = quick_quantities(pl.Series([text] * 100)).values
    assert values.tolist() == [float(read_quantity(text).digits)] * 100


@pytest.mark.parametrize(
    ("texts", "seconds"),
    [
        (["21:30", "21:30:00", "9:30 pm", "9.30PM", "9:30 p.m.", "21h30", "2130 UTC"], 77400),
        (["12 am", "0:00", "PT0S"], 0),
        (["1h 25m", "1 hr 25 mins", "1 hour and 25 minutes", "PT1H25M", "1時間25分"], 5100),
        (["30:00:00", "1 day, 6:00:00", "1 days 06:00:00", "1d 6h", "P1DT6H"], 108000),
        (["-1:00", "-1 day, 23:00:00", "-PT1H"], -3600),
        (["3:45.5", "0:03:45,5", "3m 45.5s"], 225.5),
        (["P", "PT", "P1M", "9:75", "13 pm", "25m 1h", "5 ft 10 in", "16:9"], None),
    ],
)
def test_times_are_seconds(texts, seconds):
    assert [parse_duration(text) for text in texts] == [seconds] * len(texts)
