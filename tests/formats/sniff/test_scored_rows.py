"""A scored file keeps every row that could be data, so that answers line up with rows."""

from unittest.mock import patch

import pytest

from tests.formats.files import as_workbook
from vizinho.formats.csv import blocks


@pytest.fixture
def lines(read):
    """The lines that are answered, where `n` and `m` are numbers, and `k` and `t` are not."""
    return lambda body, names="nk": read(body, list(names), scored_numbers=["n", "m"]).lines


@pytest.mark.parametrize("save", [str, as_workbook])
@pytest.mark.parametrize(
    "body",
    [
        "n,m\n1,1\n2,1\n3,2\n4,1\n10,5\n",
        "k,n\nPoor,1\nGood,5\nAverage,3\n",
        "k,n\na,25\nb,30\nSoMa,55\n",
        "k,n\n1,10\n2,20\nTotal,30\n",
        "n,m\n1,1\n,\n39,1\n",
        "n,m\n,\n,\n39,1\n",
        "n\n1\n\n3\n",
        "t,n\nhi,1\nNote: call me back later,\n",
        "t,n\nhi,1\n,\n# so,\n",
        "n,k\n1,a\nnot known,\n",
        "k,t\na,b\nk,t\nc,d\n",
        "n,m\ntbd,ask\n1,2\n3,4\n",
        "k,n\nm,\n1,2\n3,4\n",
    ],
)
def test_every_row_is_kept(lines, save, body):
    names = body.partition("\n")[0].split(",")
    assert lines(save(body), names) == list(range(2, body.count("\n") + 1))


@pytest.mark.parametrize(
    ("body", "kept"),
    [
        ("n,k\n1,a\n\n2,b\n\n", [2, 4]),
        ("n,k\n1,a\n,\n,\n", [2, 3, 4]),
        ("n,k\n1,a\n" + ",\n" * 500, [2]),
        ("n\tk\n\t\n1\ta\n\t\n", [2, 3, 4]),
        ('n\n1\n""\n\n\n', [2, 3]),
        ("n,k\n,\n", [2]),
        (",\n,b\n1,b\n2,b\n", [1, 2, 3, 4]),
        ("n,k\ncm,\n1,a\nn,k\n2,b\n,\nSource: us,\n", [3, 5]),
        ("n,m\n1,2\n3,4\nTotal,6\n", [2, 3]),
        ("Title\nn,k\n1,a\n# aside\n2,b\n(2 rows)\n", [3, 5]),
    ],
)
def test_only_what_cannot_be_a_row_is_left_out(lines, body, kept):
    assert lines(body, "n" if body.startswith("n\n") else "nk") == kept


@pytest.mark.parametrize(("names", "row", "blank"), [("nk", "1,a", ","), ("n", "1", "")])
def test_blank_rows_keep_their_places_in_a_streamed_file(lines, names, row, blank):
    rows = [blank if at % 7 == 3 or 9000 < at < 30_000 else row for at in range(40_000)]
    body = "\n".join([",".join(names), *rows, *[blank] * 30_000])
    with patch.multiple(blocks, LARGEST_BLOCK=1 << 13, SMALLEST_BLOCK=1 << 12, BATCH_CELLS=5000):
        assert lines(body, names) == list(range(2, 40_002))
