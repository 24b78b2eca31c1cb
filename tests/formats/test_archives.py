import zipfile

import pytest

from tests.formats.files import as_workbook, check_damage_is_refused, zipped
from vizinho.errors import InvalidInputError

TABLE = "x,y\n1,a\n2,b\n"
CLUTTER = ["data/", "__MACOSX/data/._t.csv", ".DS_Store", "data/README.txt", "data/t.names"]


@pytest.mark.parametrize("table", [TABLE, TABLE.encode("utf-16"), as_workbook(TABLE)], ids=len)
def test_a_zip_of_one_table_reads_as_that_table(read, table):
    body = zipped(dict.fromkeys(CLUTTER, "") | {"data/t.csv": table})
    assert read(body).rows == read(table).rows
    assert read(body).source.dialect == read(table).source.dialect


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (zipped({"a.csv": TABLE, "b.csv": TABLE}), "several files: 'a.csv', 'b.csv'"),
        (zipped({}), "no file"),
        (zipped({"a.zip": zipped({"a.csv": TABLE})}), "gzip or zip, once"),
        (zipped({"a.csv": TABLE}, zipfile.ZIP_BZIP2), "other than Deflate"),
        (zipped({"[Content_Types].xml": "", "xl/workbook.bin": ""}), "not xlsx"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_any_other_zip_is_refused_with_its_cause(read, body, message):
    with pytest.raises(InvalidInputError, match=message):
        read(body)


def test_a_damaged_zip_is_refused_and_never_crashes(read):
    check_damage_is_refused(read, zipped({"a.csv": TABLE}))
