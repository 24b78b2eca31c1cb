from collections import Counter
from itertools import product

import pytest

from vizinho.encoding import Spellings, find_variants

ONE_VALUE = [
    "Shell SHELL shell sHELL",
    "yes Yes YES",
    "no No NO",
    "usa USA",
    "McDonald MCDONALD Mcdonald",
    "São_Paulo SÃO_PAULO",
    "store12 STORE12",
    "Audi-A4 AUDI-a4",
    "Straße STRASSE straße STRAẞE",
    "İzmir İZMİR izmir IZMIR",
    "Diyarbakır DİYARBAKIR",
    "Iğdır ığdır IĞDIR",
    "Οδός ΟΔΌΣ",
    "Москва МОСКВА",
]
APART = [
    "Aa aa AA",
    "m M",
    "AaBb aabb AABB",
    "Aaa AAA",
    "mA MA",
    "5mA 5MA",
    "mPa MPa",
    "Mbps MBps",
    "Co CO",
    "t250 T250",
    "0015000000Gvqrs7J 0015000000GVqrs7j",
    "Maße Masse",
    "sınır sinir",
    "01 1",
]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("line", ONE_VALUE)
def test_a_word_in_any_case_is_one_value(line, step):
    first, *others = line.split()[::step]
    spellings = Spellings([first])
    assert {spellings.main(other) for other in others} == {first}
    assert spellings.extended(others).values == [first]
    assert {*spellings.extended(others).every_spelling(others[:1])} == {first, *others}


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("line", APART)
def test_codes_and_different_words_stay_apart(line, step):
    values = line.split()[::step]
    assert Spellings().extended(values).values == values
    assert find_variants(Counter(values), Spellings()) == {}


def test_thousands_of_genotypes_stay_apart():
    loci = [(a + a, a + a.lower(), 2 * a.lower()) for a in "ABCDEFGH"]
    assert find_variants(Counter(map("".join, product(*loci))), Spellings()) == {}


def test_the_main_spelling_is_the_most_frequent_and_then_stays():
    counts = Counter({"shell": 1, "SHELL": 5, "Shell": 2, None: 9})
    assert find_variants(counts, Spellings()) == {"Shell": "SHELL", "shell": "SHELL"}
    assert find_variants(counts, Spellings(["Shell"])) == {"SHELL": "Shell", "shell": "Shell"}


def test_an_unknown_code_counts_as_the_only_one_like_it():
    spellings = Spellings(["M", "Aa", "AA", "01", "1234567890123456789"])
    asked = ["m", "aa", "1", "1234567890123456790"]
    assert [spellings.nearest(value) for value in asked] == ["M", "aa", "01", asked[-1]]
