import pytest

from vizinho.errors import InvalidInputError


def test_the_label_comes_first_and_absent_values_are_zero(read):
    table = read("# made by hand\n+1 1:0.7 3:-1e-2 \n-1 2:1 # why\n-1\n")
    assert table.columns == ["column_1", "feature_1", "feature_2", "feature_3"]
    assert table.rows == [("1", "0.7", "0", "-1e-2"), ("-1", "0", "1", "0"), ("-1", "0", "0", "0")]
    assert "libsvm" in table.notes


def test_a_later_file_has_all_the_features_of_the_dataset(read):
    names = read("1 0:1 2:1\n").columns
    assert read("0 1:5", names).frame.to_dicts() == [dict(zip(names, "0050", strict=True))]


@pytest.mark.parametrize("body", ["3 qid:1 1:0.5\n", "1,2 1:0.5\n", "1 1:2\n" * 50 + "1 a:2\n"])
def test_another_dialect_is_refused_by_the_name_of_the_format(read, body):
    with pytest.raises(InvalidInputError, match="libsvm"):
        read(body)


def test_times_of_day_are_not_pairs(read):
    assert read("1 10:30 11:45\n2 06:00 7:15\n").rows[0] == ("1", "10:30", "11:45")
