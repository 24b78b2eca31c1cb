import csv
import gzip
import io
from functools import partial
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from vizinho.errors import InvalidInputError
from vizinho.formats.csv import blocks

HEADER = "city,área,kind\n"
BODY = "São Paulo,80.5,flat\nRecife,120,house\nBelém,45,flat\nNatal,200,house\n"
CLEAN = HEADER + BODY
ROWS = [tuple(line.split(",")) for line in BODY.splitlines()]

SAME_TABLE = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace(",", "    "),
    "spaces": CLEAN.replace(",", " ").replace("São Paulo", '"São Paulo"'),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr cr lf": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "latin-1": CLEAN.encode("latin-1"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "gzip": gzip.compress(CLEAN.encode("utf-16")),
    "sep line": "sep=^\n" + CLEAN.replace(",", "^"),
    "title": "Homes for sale\n\n" + CLEAN,
    "title with a comma": "Homes, 2024\n" + CLEAN,
    "year as title": "2024\n" + CLEAN,
    "padded title": "Homes,,\nMade on:,2024-01-01,\n,,\n" + CLEAN,
    "many titles": "".join(f"key {i}:;value\n" for i in range(9)) + CLEAN.replace(",", ";"),
    "comments": "# one, two, three\n#more\n" + HEADER + BODY.replace("Belém", "# aside\nBelém"),
    "commented header": "# " + CLEAN,
    "totals": CLEAN + "Total,445.5,\n",
    "short totals": CLEAN + "Total,445.5\n",
    "units": HEADER + ",m²,\n" + BODY,
    "source line": CLEAN + "\nSource: a survey, 2024\n",
    "padded source line": CLEAN + ",,\nSource: a survey,,\n",
    "row count": CLEAN + "(4 rows)\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "end-of-file mark": CLEAN + "\x1a",
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n\n"),
    "empty rows": CLEAN + ",,\n , ,\n" * 300,
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "extra header cell": HEADER.replace("\n", ",\n") + BODY,
    "extra row cell": HEADER + BODY.replace("\n", ",\n"),
    "padded names": " city , área,kind \n" + BODY,
    "padded quotes": CLEAN.replace(",flat", ', "flat"'),
    "repeated header": HEADER + BODY.replace("Belém", "\ufeff" + HEADER + "Belém"),
}


@pytest.mark.parametrize("expected", [(), ["kind"]])
@pytest.mark.parametrize("kind", SAME_TABLE)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, kind, expected):
    table = read(SAME_TABLE[kind], expected)
    assert table.columns == ["city", "área", "kind"]
    assert table.rows == ROWS


@pytest.mark.parametrize(
    ("kind", "said"),
    [("title", "line 3"), ("totals", "left out (line 6)"), ("repeated header", "again"),
     ("comments", "Comment"), ("latin-1", "cp1252"), ("units", "'m²'")],
)  # fmt: skip
def test_what_is_left_out_or_guessed_is_noted(read, kind, said):
    assert said in read(SAME_TABLE[kind]).notes
    assert not read(CLEAN).notes


def test_an_unnamed_column_with_one_late_value_is_kept(read):
    table = read("x,y,,\n" + "1,2,,\n" * 5000 + "1,2,,late\n")
    assert table.rows[-1] == ("1", "2", "late")


def test_an_accent_far_into_the_file_decides_the_encoding(read):
    table = read(("x,y\n" + "1,a\n" * 40_000 + "2,ç\n").encode("cp1252"))
    assert table.rows[-1] == ("2", "ç")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("word", ["©", "½", "±", "€5", "°C", "Zoë", "“x”"])
def test_one_odd_character_is_enough_to_tell_the_encoding(read, word, encoding):
    assert read(f"a,b\n{word},0\n".encode(encoding)).rows == [(word, "0")]


def test_options_settle_a_file(read):
    assert read("1:2\n3:4\n", delimiter=":", header=True).columns == ["1", "2"]
    assert read("a\tb\n1\t2\n", delimiter="tab", header=False).rows == [("a", "b"), ("1", "2")]
    assert read("город,x\nа,1\n".encode("cp1251"), encoding="cp1251").columns == ["город", "x"]


@pytest.mark.parametrize(
    ("body", "options", "message"),
    [
        ("", {}, "empty"),
        (" \n,,\n", {}, "empty"),
        (CLEAN.replace("\n", ""), {}, "curl -T"),
        ("x,y1,2", {"expected": ["x", "y", "z"]}, "curl -T"),
        ("x,y" + "1,2" * 50_000, {}, "curl -T"),
        (CLEAN.replace("120,", ""), {}, "Line 3 has 2 cells where the table has 3"),
        (CLEAN.replace("120", "1,20"), {}, "Line 3 has 4 cells"),
        (CLEAN.replace("80.5", "80,5"), {}, "Line 2 has 4 cells"),
        (CLEAN.replace("Recife,120", "#1 town"), {}, "Line 3 has 2 cells"),
        (CLEAN + "Manaus,3", {}, "Line 6 has 2 cells"),
        (CLEAN + "Manaus", {}, "Line 6 has 1 cell "),
        ("x,y,z\n1,2\n3,4\n", {}, "Line 2 has 2 cells"),
        ("x,y\n1,5,a\n1,6,b\n", {}, "Line 2 has 3 cells"),
        ("1,2\n3,4,5\n6,7,8\n", {}, "Line 1 has 2 cells"),
        ("x,y\n" + "1,2\n" * 30_000 + "3\n" + "1,\n" * 30_000, {}, "Line 30002 has 1 cell "),
        (CLEAN.replace("120,house", '120,"house'), {}, "Line 3 opens a quote"),
        ("unknown,a\n1,b\n2,a\n", {}, "header=true"),
        ("1.5,2O,3,4\n1,2,3,4\n5,6,7,8\n", {}, "header=true"),
        (b"x,y\n\xc3\xa9,1\n" + b"a,1\n" * 30_000 + b"\xe9,1\n", {}, "Line 30003 is not valid"),
        (CLEAN, {"encoding": "klingon"}, "not an `encoding`"),
        (CLEAN, {"encoding": "zlib"}, "not an `encoding`"),
        (CLEAN, {"encoding": "ascii"}, "not valid ascii"),
        (CLEAN, {"delimiter": "::"}, "cannot be the `delimiter`"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", {}, "not a table"),
        ('// export\n[{"a": 1, "b": 2}]\n', {}, "JSON under a comment"),
        ("<!DOCTYPE html>\n<html>\n", {}, "web page"),
        (gzip.compress(CLEAN.encode())[:-9], {}, "cut short"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_faulty_file_is_refused_with_its_cause(read, body, options, message):
    with pytest.raises(InvalidInputError, match=message):
        read(body, **options)


def test_a_long_file_streams_in_batches_with_its_line_numbers(read):
    rows = [f'{i},"a\nb",' if i == 7 else f"{i},a," for i in range(60_000)]
    rows.insert(30_000, "x,y,z")
    with patch.multiple(blocks, LARGEST_BLOCK=1 << 16, BATCH_CELLS=50_000):
        table = read("x,y,z\n" + "\n".join(rows) + "\n\nSource: none\n")
    assert max(batch.height for batch in table.batches) < 20_000
    assert table.frame["x"].to_list() == list(map(str, range(60_000)))
    assert [table.lines[i] for i in (0, 7, 8, 30_000)] == [2, 9, 11, 30_004]


def outcome(read, body, scored_numbers, **sizes):
    with patch.multiple(blocks, **sizes):
        try:
            table = read(body, ["x"], scored_numbers=scored_numbers, delimiter=",")
        except InvalidInputError as error:
            return error.detail
    return table.rows, table.batches and table.lines


@given(
    st.sampled_from(["x,y\n1,2\n3,4\n5,6\n", "x\n1\n3\n5\n"]),
    st.lists(st.sampled_from([*'a1 ,,"\n', "\r\n", '""', "'=", "1,2\n", '"a,\nb",c\n', "x,y\n"])),
    st.sampled_from([None, ["x"]]),
)
@example("x,y\n1,2\n3,4\n5,6\n", ["1\n", "1,2,"], None)
@settings(max_examples=250)
def test_polars_and_python_read_any_text_alike(read, start, pieces, scored_numbers):
    read_with = partial(outcome, read, start + "".join(pieces), scored_numbers)
    by_python = read_with(POLARS_FROM=1 << 30)
    assert read_with(POLARS_FROM=0) == by_python
    assert read_with(POLARS_FROM=0, LARGEST_BLOCK=16, SMALLEST_BLOCK=4) == by_python


@given(
    st.lists(st.lists(st.text('aé1 ,;\t"\n', max_size=6), min_size=2, max_size=2), min_size=1),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\n", "\r\n"]),
)
@settings(max_examples=100)
def test_what_the_csv_module_writes_is_read_back(read, cells, delimiter, quoting, line_end):
    rows = [(str(number), *row) for number, row in enumerate(cells)]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=line_end)
    writer.writerows([("n", "x", "y"), *rows])
    table = read(text.getvalue(), ["y"])
    assert table.rows == [tuple(cell or None for cell in row) for row in rows]
