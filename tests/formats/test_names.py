import unicodedata

import pytest

from vizinho.formats import match_column, unknown_column

COLUMNS = ["Preço Médio", "area", "ID", "id"]


@pytest.mark.parametrize(
    "name", ["preço médio", " PreçoMédio", "PREÇO_MÉDIO", unicodedata.normalize("NFD", COLUMNS[0])]
)
def test_a_name_matches_across_case_spacing_and_unicode_form(name):
    assert match_column(name, COLUMNS) == "Preço Médio"


def test_only_an_exact_name_picks_among_columns_that_look_alike():
    assert match_column("id", COLUMNS) == "id"
    assert match_column("Id", COLUMNS) is None
    assert "Did you mean 'ID' or 'id'?" in unknown_column("Id", COLUMNS)


def test_an_unknown_name_gets_the_nearest_one_or_the_list():
    assert "Did you mean 'area'?" in unknown_column("aera", COLUMNS)
    assert "'Preço Médio', 'area', 'ID', 'id'" in unknown_column("zzz", COLUMNS)
