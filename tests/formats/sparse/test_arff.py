import datetime as dt

import pytest

from vizinho.errors import InvalidInputError

HEAD = """% A comment
@RELATION 'two words'

@attribute 'floor area'\tREAL % in m2
@attribute grade{3, 1, 2}
@ATTRIBUTE note string
@attribute sold date "dd/MM/yyyy 'at' HH:mm"
@data
"""


def test_dense_and_sparse_rows_are_read_by_their_attributes(read):
    table = read(
        HEAD
        + r"""80.5, 1, 'it\'s 5%, {ok}', "01/02/2024 at 06:30" % why
% between
?,2,50%,?
{0 7, 2 "a b"}
{1 ?}
"""
    )
    assert table.columns == ["floor area", "grade", "note", "sold"]
    assert table.rows == [
        ("80.5", "1", "it's 5%, {ok}", dt.datetime(2024, 2, 1, 6, 30)),
        (None, "2", "50%", None),
        ("7", "3", "a b", None),
        ("0", None, None, None),
    ]
    assert (table.lines, table.source.nominal) == ([9, 11, 12, 13], {"grade"})
    assert table.written_back().startswith(b"floor area,grade,note,sold\n80.5,1,")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (HEAD, "then @data and its rows"),
        (HEAD + "1,2,a\n", "Line 9 .* 3 values for 4"),
        (HEAD + "1,2,a,?,{5}\n", "weight"),
        (HEAD + "{4 1}\n", "indexes from 0"),
        (HEAD + "{0 1\n", "indexes from 0"),
        (HEAD + "1,2,a,2024-01-01\n", "date format of 'sold'"),
        (HEAD.replace("string", "relational") + "1,2,a,?\n", "Line 6"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_faulty_file_is_refused_with_its_line(read, body, message):
    with pytest.raises(InvalidInputError, match=message):
        read(body)
