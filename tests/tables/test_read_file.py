"""Appends, files to score and exports: the dataset's columns, written another way."""

from datetime import datetime

import numpy as np
import polars as pl
import pytest

from tests.formats.files import npy
from vizinho.errors import InvalidInputError
from vizinho.formats import CSV, PARQUET

ROW = [(2.5, datetime(2024, 2, 1), "a")]
VECTORS = {"features": [[1, 2], [3, 4]], "targets": ["a", "b"]}


@pytest.fixture(scope="module")
def brazilian(upload):
    return upload("Área;Dia;y\n1,5;13/01/2024;a\n7;14/01/2024;b\n")


@pytest.mark.parametrize(
    "body",
    [
        "Área;Dia;y\n2,5;01/02/2024;a\n",
        "Y,dia,ÁREA\na,2024-02-01,2.5\n",
        ",Área,Dia,y\n0,2.5,2024-02-01,a\n",
        "2.5,2024-02-01,a\n",
        [{"y": "a", "Área": 2.5, "Dia": "2024-02-01"}],
        pl.DataFrame(ROW, schema=["Área", "Dia", "y"], orient="row"),
    ],
)
def test_an_append_in_another_dialect(brazilian, body):
    assert brazilian.append(body) == ROW
    assert brazilian.score(body) == [ROW[0][:2]]


def test_a_doubtful_number_follows_its_dataset_and_never_its_file(brazilian, upload):
    head = "Área;Dia;y\n1.234;2024-02-01;a\n"
    for rest in ("", "2.5;2024-02-01;a\n", "2,5;2024-02-01;a\n"):
        with pytest.raises(InvalidInputError, match=r"Line 2.*decimal="):
            brazilian.append(head + rest)
    assert brazilian.append(head, decimal=".")[0][0] == 1.234
    assert brazilian.append(head, decimal=",")[0][0] == 1234
    litres = upload("x;y\n1,5;25.461\n2;28.972\n")
    assert litres.append("x;y\n3;30.814\n") == [(3, 30814)]
    with pytest.raises(InvalidInputError, match=r"'30.814' could have.*'3.5'.*decimal="):
        litres.append("x,y\n3.5,30.814\n")


@pytest.mark.parametrize("copies", [1, 100])
def test_a_later_file_with_the_other_mark_is_read_or_refused(upload, copies):
    table = upload("a,b,y\n1.5,2.5,p\n")
    assert table.score("a;b\n" + "1,5;1.234,5\n" * copies) == [(1.5, 1234.5)] * copies
    assert table.score("a,b\n" + '2.125,"1,200"\n' * copies) == [(2.125, 1200)] * copies
    for rows in ('2.125,1\n"1,5",1\n', '2.125,"1,5"\n', '"2,125",1\n"1,5",1\n'):
        with pytest.raises(InvalidInputError, match=r"Line 2, column 'a'.*'1,5'.*decimal="):
            table.score("a,b\n" + rows * copies)
    with pytest.raises(InvalidInputError, match="'1,5' needs a decimal comma"):
        table.append("a,b,y\n" + '"1,5",1,p\n' * copies, decimal=".")


def test_a_doubtful_date_after_an_iso_upload(upload):
    table = upload("d,y\n2024-01-01,a\n")
    assert table.append("d,y\n02/13/2024,a\n")[0][0] == datetime(2024, 2, 13)
    for rest in ("", "02/13/2024,a\n"):
        with pytest.raises(InvalidInputError, match=r"Line 2.*date_format"):
            table.append("d,y\n01/02/2024,a\n" + rest)
    assert table.append("d,y\n01/02/2024,a\n", date_format="%m/%d/%Y")[0][0] == datetime(2024, 1, 2)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("Área,Dias,y\n1,2024-01-01,a\n", "Did you mean 'Dia'"),
        ("Área,y\n1,a\n", "no column 'Dia'"),
        ("Área,Dia\n1,2024-01-01\n", "no column 'y'"),
        ("Área,Dia,y\nbig,2024-01-01,a\n", "Line 2, column 'Área'"),
        ("Área,Dia,y\n1,45292,a\n", "not a date"),
        ("Área,Dia,y\n1,01/13/2024,a\n", "not a date like %d/%m/%Y"),
        ("1,2,3,4\n5,6,7,8\n", "no header and 4 columns"),
    ],
)
def test_an_append_that_does_not_fit_is_refused(brazilian, body, message):
    with pytest.raises(InvalidInputError, match=message):
        brazilian.append(body)


def test_whole_number_classes_take_no_fraction(upload):
    with pytest.raises(InvalidInputError, match="whole number"):
        upload("x,y\n1,0\n2,1\n").append([{"x": 1, "y": 0.5}])


def test_ignored_columns_may_be_absent_and_skipped_ones_pass(upload):
    table = upload("id,x,y\n1,2,a\n")
    assert table.append("x,row,y\n3,09,b\n4,10,\n", skip=["row"]) == [(None, 3, "b", "09")]


def test_numbers_and_vectors_stand_for_each_other(upload):
    numbers, vectors = upload("a,b,y\n1,2,p\n"), upload(VECTORS, target=None)
    for body in (npy([[5.0, 6.0]]), [{"v": [5, 6]}], "5,6\n", "a,b\n5,6\n", 'v\n"[5, 6]"\n'):
        assert np.ravel(numbers.score(body)).tolist() == [5, 6]
        assert vectors.score(body) == [([5, 6],)]
    assert numbers.append(VECTORS) == [(1, 2, "a"), (3, 4, "b")]
    assert vectors.append("5,6,c\n7,8,d\n")[0] == ([5, 6], "c")
    for table in (numbers, vectors):
        with pytest.raises(InvalidInputError, match="3 numbers, not 2"):
            table.score(npy([[5.0, 6.0, 7.0]]))


def test_a_matrix_may_hold_category_codes(upload):
    table = upload("a,b,y\n1.5,7,p\n2.5,8,q\n", categorical=["b"])
    assert table.score(npy([[5.0, 8.0]])) == [(5, "8")]


def test_a_long_code_in_a_matrix_is_never_rounded(upload):
    code = 2**53 + 1
    table = upload(f"a,b,y\n1.5,{code},p\n2.5,{code - 1},q\n", categorical=["b"])
    for dtype in ("<i8", ">i8", "u8"):
        assert table.score(npy(np.array([[5, code]], dtype))) == [(5, str(code))]
    for among_floats in (npy([[5.5, code]]), {"features": [[5.5, code]]}, f'v\n"[5, {code}]"\n'):
        with pytest.raises(InvalidInputError, match="may be a rounded code"):
            table.score(among_floats)


def test_a_matrix_encodes_as_its_columns_would(upload):
    table = upload("a,b,c,y\n1,7,0,p\n2,9,0,q\n5,4,0,q\n", missing=["-1"])
    scored = table.typed(npy([[5.0, np.nan, 1.0], [-1.0, 3.0, 0.0]]))
    expected, _ = table.encoder().encode_instances([[5, None, 1], [None, 3, 0]])
    assert np.array_equal(table.encoder().encode(scored), expected)


@pytest.fixture(scope="module")
def varied(upload):
    body = (
        "key;w;n;zip;day;v;note;skip;flag;y\n"
        "007;1;1.234,5;01;13/01/2024;[1, 2];=hello there;3;TRUE;100\n"
        "8;0,5;-200;02;14/01/2024 10:30;;;4;;900\n"
    )
    options = {"categorical": ["zip"], "text": ["note"], "ignore": ["skip"], "missing": ["-200"]}
    options |= {"id": "key", "row_weight": "w", "task": "classification"}
    return upload(body, **options), options


def test_a_parquet_export_uploads_again_to_the_same_dataset(upload, varied):
    for table in (varied[0], upload(VECTORS | {"ids": [5, 6]}, target=None)):
        again = upload(table.export(PARQUET), target=None)
        assert again.schema == table.schema
        assert again.rows.equals(table.rows)


def test_options_beat_an_exports_schema(upload, varied):
    again = upload(varied[0].export(PARQUET), task="regression", features=["skip", "w"])
    assert (again.task, again.schema.row_weight) == ("regression", None)
    assert [column.name for column in again.schema.features] == ["w", "skip"]


@pytest.mark.parametrize(
    ("old", "new"),
    [("{", "["), ('"size":1', '"size":9'), ('"size":2', '"size":3'), ('"date"', '"vector"')],
)
def test_an_exports_schema_is_not_trusted(upload, varied, old, new):
    table = varied[0]
    again = upload(table.export(PARQUET, table.schema.model_dump_json().replace(old, new)))
    assert [again[name] for name in ("n", "day", "v")] == [table[n] for n in ("n", "day", "v")]
    assert np.isfinite(again.vectors()).all()


def test_a_csv_export_uploads_again_to_the_same_values(upload, varied):
    table, options = varied
    assert upload(table.export(CSV), **options).rows.equals(table.rows)
