"""`where`: only the rows that match vote."""

import pytest

from tests.calls import ok, refusal

TABLE = """code,x,city,year,sold,note,price
a,0,Recife,2019,2024-01-15,first,1.5
b,1,Natal,2020,2024-02-15,,2.5
c,2,Recife,2021,2024-03-15,third,3.5
d,3,,,,fourth,4.5
"""
INSTANCE = {"x": 0}


@pytest.fixture(autouse=True)
def dataset(api):
    api.upload(TABLE, target="price", id="code", features="x")


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ({"city": "Recife"}, "ac"),
        ({"city": "Recife", "year": {"gte": 2020}}, "c"),
        ({"CITY ": ["Natal", None]}, "bd"),
        ({"city": {"ne": "Recife"}}, "bd"),
        ({"city": None}, "d"),
        ({"year": {"gt": 2019, "lte": "2021"}}, "bc"),
        ({"year": {"lt": 10000}}, "abc"),
        ({"year": 2020.0}, "b"),
        ({"x": {"gt": 0.5}}, "bcd"),
        ({"sold": {"lt": "2024-03-01"}}, "ab"),
        ({"note": "third"}, "c"),
        ({"price": {"in": [2.5, 4.5]}}, "bd"),
        ({"code": {"ne": "a"}}, "bcd"),
    ],
)
def test_matching_rows_vote(api, where, ids):
    answer = api.predict([INSTANCE], k=len(ids), where=where, neighbors=True)
    assert "".join(found["id"] for found in answer["neighbors"][0]) == ids
    too_many = api.ask([INSTANCE], k=len(ids) + 1, where=where)
    assert f"{len(ids)} row" in refusal(too_many, 422)


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ({"cty": "Recife"}, "city"),
        ({"x": {"near": 1}}, "gte"),
        ({"x": {}}, "gte"),
        ({"x": {"in": 1}}, "list"),
        ({"x": {"gt": None}}, "needs a value"),
        ({"x": "many"}, "many"),
        ({"x": {"eq": [1]}}, "x"),
        ({"city": []}, "0 rows"),
    ],
)
def test_a_bad_filter_is_explained(api, where, words):
    assert words in refusal(api.ask([INSTANCE], k=1, where=where), 422)


@pytest.mark.parametrize("kind", ["categorical", "ignore", "text", "group"])
@pytest.mark.parametrize(
    ("brand", "ids"), [("shell", [0, 1]), ("sHELL", [0, 1]), ("mA", [3]), ("MA", [4]), ("Shel", [])]
)
def test_case_counts_in_codes_and_not_in_words_whatever_the_column(api, kind, brand, ids):
    brands = ["Shell", "SHELL", "Shells", "mA", "MA", None]
    rows = [{"x": x, "brand": one, "y": x + 0.5} for x, one in enumerate(brands)]
    api.upload(rows, target="y", **{kind: "brand"})
    for rule, wanted in ("eq", ids), ("ne", [row for row in range(6) if row not in ids]):
        for options in {"match": {"brand": rule}}, {"where": {"brand": {rule: brand}}}:
            answer = api.predict(
                [{"x": 0, "brand": brand}], k=6, min_k=1, neighbors=True, **options
            )
            assert sorted(found["id"] for found in answer["neighbors"][0]) == wanted


def test_ids_that_differ_in_case_are_two_rows(api):
    api.upload("code,x,y\nalpha,0,1.5\nALPHA,1,2.5\n", target="y", id="code")
    assert api.predict([{"code": "alpha", "x": 0}], match={"code": "ne"})["predictions"] == [2.5]
    assert api.predict([[0]], where={"code": "ALPHA"}, k=1)["predictions"] == [2.5]


def test_match_takes_an_instance_s_category_as_the_distance_does(api):
    api.upload("postcode,x,y\n02134,0,1.5\n90210,1,2.5\n", target="y")
    answer = api.predict([{"postcode": 2134, "x": 1}], match={"postcode": "eq"})
    assert answer["predictions"] == [1.5]
    assert "counted as '02134'" in answer["notes"][0]


@pytest.mark.parametrize("role", ["id", "ignore", "group"])
@pytest.mark.parametrize(("code", "others"), [(732, [1, 2]), ("0732", [1, 2]), ("073", [0, 1, 2])])
def test_a_code_that_lost_its_zeros_still_leaves_its_row_out(api, role, code, others):
    api.upload("code,x,y\n0732,0,0\n7320,1,1\n0073,2,2\n", target="y", **{role: "code"})
    answer = api.predict([{"code": code, "x": 0}], k=3, match={"code": "ne"}, neighbors=True)
    assert [found["target"] for found in answer["neighbors"][0]] == others


def test_a_k_that_nobody_set_does_not_make_a_filter_fail(api):
    api.upload([{"x": x, "y": x + 0.5} for x in range(100)], target="y", weights="kriging")
    answer = api.predict([[2]], where={"x": {"lt": 5}}, neighbors=True)
    assert (answer["k"], len(answer["neighbors"][0])) == (64, 5)
    assert answer["predictions"] == pytest.approx([2.5])
    assert "k is 5, but 4 rows match" in refusal(api.ask([[2]], where={"x": {"lt": 4}}), 422)
    assert "k is 6, but 5 rows match" in refusal(api.ask([[2]], where={"x": {"lt": 5}}, k=6), 422)


def test_numerals_in_a_category_are_ordered_only_where_their_texts_agree(api):
    def ask(test):
        return api.ask([[1]], k=2, min_k=1, where={"floor": test})

    api.upload("floor,y\n1,1.5\n9,2.5\n", target="y", categorical="floor")
    assert ok(ask({"gt": 5}))["predictions"] == [2.5]
    assert "10 comes before 9" in refusal(ask({"lt": 10}), 422)
    api.append("floor,y\n10,3.5\n")
    assert "10 comes before 9" in refusal(ask({"gte": "9"}), 422)
