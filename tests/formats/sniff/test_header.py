import pytest


@pytest.mark.parametrize(
    ("body", "expected", "columns", "rows"),
    [
        ("1,2,a\n3,4,b\n", (), 3, [("1", "2", "a"), ("3", "4", "b")]),
        ("7,4;0,7\n1,9;0,5\n", (), 2, [("7,4", "0,7"), ("1,9", "0,5")]),
        ("1,5 2,5\n3,5 4,5\n", (), 2, [("1,5", "2,5"), ("3,5", "4,5")]),
        ("1,,\n3,4,5\n6,7,8\n", (), 3, [("1", None, None), ("3", "4", "5"), ("6", "7", "8")]),
        ("a,,\nb,4,5\nc,7,8\n", (), 3, [("a", None, None), ("b", "4", "5"), ("c", "7", "8")]),
        ("?,a\n1,b\n2,a\n", (), 2, [("?", "a"), ("1", "b"), ("2", "a")]),
        ("p,x\ne,x\np,y\n", ["-1"], 2, [("p", "x"), ("e", "x"), ("p", "y")]),
        ("1,2,", ["a", "b", "c"], 3, [("1", "2", None)]),
        ("red,big\n", ["colour", "size"], 2, [("red", "big")]),
        ("1\n2\n", (), 1, [("1",), ("2",)]),
        ("x,y\n1,2\n", ["x", "y"], ["x", "y"], [("1", "2")]),
        ("x,y\n", ["x"], ["x", "y"], []),
        ("x\n1,5\n2,5\n", ["x"], ["x"], [("1,5",), ("2,5",)]),
        ("city\nNew York\nSan Jose\n", (), ["city"], [("New York",), ("San Jose",)]),
        ("when\n2024-01-01 10:00\n", (), ["when"], [("2024-01-01 10:00",)]),
        ("name,kind\nAna,cat\nBob,dog\n", (), ["name", "kind"], [("Ana", "cat"), ("Bob", "dog")]),
        ("0,1,2\n.5,7,1\n", (), ["0", "1", "2"], [(".5", "7", "1")]),
        ("0,1,2\n3,4,5\n", (), 3, [("0", "1", "2"), ("3", "4", "5")]),
        ("0,1\n.5,7\n.2,8\n", ["1"], ["0", "1"], [(".5", "7"), (".2", "8")]),
        ("k,2019,2020\na,1,2\n", ["k"], ["k", "2019", "2020"], [("a", "1", "2")]),
        ("k,2019,2020\na,1,2\n", ["2020"], ["k", "2019", "2020"], [("a", "1", "2")]),
        ("k,1990,2000\na,1,2\n", ["-1"], ["k", "1990", "2000"], [("a", "1", "2")]),
        ("1990,2000\n1999,5\n", ["-1"], 2, [("1990", "2000"), ("1999", "5")]),
        ("# a,1\n#b,2\n", (), 2, [("# a", "1"), ("#b", "2")]),
        ("p,x\np,x\ne,y\n", ["-1"], 2, [("p", "x"), ("p", "x"), ("e", "y")]),
        ("x,x,x_2\n1,2,3\n", (), ["x", "x_3", "x_2"], [("1", "2", "3")]),
        ("#,x\n1,2\n", (), ["#", "x"], [("1", "2")]),
        ("c,x\n#f00,1\n#0f0,2\n", (), ["c", "x"], [("#f00", "1"), ("#0f0", "2")]),
        ("[mm],[kg]\n1,2\n", (), ["[mm]", "[kg]"], [("1", "2")]),
        ("PAR1,^a$\n1,2\n", (), ["PAR1", "^a$"], [("1", "2")]),
        ('t,x\n5" nail,1\n"a" b,2\n', (), ["t", "x"], [('5" nail', "1"), ("a b", "2")]),
        ('t,x\n"a \\"b\\", c",1\n', (), ["t", "x"], [('a "b", c', "1")]),
        ('k\tt\na\t"so it\nb\tgoes\n', ["k"], ["k", "t"], [("a", '"so it'), ("b", "goes")]),
        ("t,k\nhi; you,a\nso; so,b\n", (), ["t", "k"], [("hi; you", "a"), ("so; so", "b")]),
        ("t,k\nhi you,a\nWIN: now,\n", ["k"], ["t", "k"], [("hi you", "a"), ("WIN: now", None)]),
    ],
)
def test_headers_and_delimiters_are_told_apart(read, body, expected, columns, rows):
    table = read(body, expected)
    assert table.source.has_header == isinstance(columns, list)
    if isinstance(columns, int):
        columns = [f"column_{number + 1}" for number in range(columns)]
    assert (table.columns, table.rows) == (columns, rows)


@pytest.mark.parametrize("body", [",x,y\n0,5,a\n1,6,b\n", '"x" "y"\n"0" 5 "a"\n"1" 6 "b"\n'])
def test_row_names_from_pandas_and_r_are_an_unnamed_column(read, body):
    table = read(body)
    assert table.columns == ["column_1", "x", "y"]
    assert table.source.unnamed == {"column_1"}
    assert table.rows == [("0", "5", "a"), ("1", "6", "b")]


def test_a_header_that_nothing_proves_is_noted(read):
    assert "header=false" in read("sun,no\nrain,yes\n", ["-1"]).notes
    assert not read("sky,play\nrain,yes\n", ["play"]).notes


@pytest.mark.parametrize("cell", ["{} anos", "{} 公斤", "Rs. {}00", "2014101{}T000000"])
def test_a_first_row_with_the_unit_of_those_below_is_data(read, cell):
    body = "".join(f"{cell.format(n)},{label}\n" for n, label in enumerate("abc", 1))
    assert len(read(body).rows) == len(read("x,y\n" + body).rows) == 3
