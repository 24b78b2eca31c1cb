"""A long file takes shortcuts, which must change nothing."""

from unittest.mock import patch

from hypothesis import example, given, settings
from hypothesis import strategies as st

from vizinho.errors import InvalidInputError
from vizinho.formats.csv import blocks
from vizinho.formats.csv import read_csv as delimited
from vizinho.tables.infer.infer_schema import infer_schema

CELLS = ["", " ", "NA", "nan", "7", " 7", "7 ", "+7", "007", "1.5", "1.234", "1e3", "$2", "12O"]
CELLS += ['"3"', '""', '"1,5"', "1.5x", "0x1f", "1_0", "true", "-", ".", "1.", "9" * 30]
ROWS = st.lists(st.tuples(st.sampled_from(CELLS), st.sampled_from(CELLS)), max_size=4)


def outcome(upload, body):
    try:
        table = upload(body)
    except InvalidInputError as error:
        return error.detail
    schema = table.schema.model_dump()
    # The one thing that the shortcut gives up, and says so: the spelling of fractions.
    del schema["stored"][0]["keeps_text"]
    return schema, table.rows.rows(), table.notes


@given(ROWS, st.sampled_from(["", ",,\n", "Total,,\n", "x,n,y\n"]), st.sampled_from([0, 1 << 20]))
@example([("word", "word")] * 60, "", 0)
@settings(max_examples=120)
def test_numbers_parsed_by_the_reader_equal_those_parsed_later(upload, odd, line, room):
    plain = "".join(f"{at}.25,{at % 9},a\n" for at in range(20))
    body = "x,n,y\n" + plain + "".join(f"{x},{n},b\n" for x, n in odd) + line + plain
    expected = outcome(upload, body)
    with (
        patch.multiple(delimited, _CACHED_BYTES=0, SAMPLE_ROWS=10),
        patch.multiple(blocks, POLARS_FROM=0, LARGEST_BLOCK=100, BATCH_CELLS=100),
        patch.dict(infer_schema.__kwdefaults__, room=room),
    ):
        assert outcome(upload, body) == expected


def test_a_postcode_far_into_the_file_keeps_its_zero(upload):
    body = "zip,x,y\n" + "94105,1.5,a\n" * 200_000 + "02134,2.5,b\n"
    table = upload(body)
    assert table.kinds == {"zip": "category", "x": "number"}
    assert table.rows[-1].rows() == [("02134", 2.5, "b")]
