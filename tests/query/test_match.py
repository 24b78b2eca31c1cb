"""`match`, `radius` and `min_k`: each instance has its own voters."""

import math
import operator
from datetime import date, timedelta

import numpy as np
import pytest

from tests.calls import ok, refusal

OPERATORS = {
    "eq": operator.eq, "ne": operator.ne,
    "lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge,
}  # fmt: skip
# Two features, an ignored column of each type, the id and the target.
RULES = {
    "x": [*OPERATORS, {"within": 0}, {"within": 1.5}],
    "kind": ["eq", "ne", "lt"],
    "rooms": [*OPERATORS, {"within": 1}, ["ne", {"within": 2}]],
    "sold": [*OPERATORS, {"within": 3}, ["lt", {"within": 10.5}]],
    "town": list(OPERATORS),
    "lift": ["eq", "ne"],
    "sale": ["eq", "ne", "lt", {"within": 50}],
    "price": ["lte", {"within": 2}],
}
# Neighbouring ids this large are one float64.
FIRST_ID = 2**60
SALES = """sale,area,type,sold,price
a,50,flat,2024-01-10,100
b,52,flat,2024-02-10,110
c,51,house,2024-03-10,300
d,90,flat,2024-04-10,200
e,91,,,400
"""


def sales(random, numbers):
    """Rows on a lattice, so that distances tie, with gaps in the ignored columns."""

    def often(value):
        return value if random.random() > 0.15 else None

    return [
        {
            "sale": FIRST_ID + int(number),
            "x": int(random.integers(6)),
            "kind": str(random.choice(["flat", "house"])),
            "rooms": often(int(random.integers(1, 6))),
            "sold": often(str(date(2024, 1, 1) + timedelta(int(random.integers(40))))),
            "town": often(str(random.choice(["Natal", "Recife", "Olinda", "Évora"]))),
            "lift": often(bool(random.integers(2))),
            "price": int(random.integers(30)) + 0.5,
        }
        for number in numbers
    ]


def passes(row, instance, column, rule):
    if isinstance(rule, list):
        return all(passes(row, instance, column, one) for one in rule)
    theirs, own = row[column], instance[column]
    if theirs is None or own is None:
        return rule == "ne"
    if isinstance(rule, str):
        return OPERATORS[rule](theirs, own)
    if column == "sold":
        theirs, own = (date.fromisoformat(day).toordinal() for day in (theirs, own))
    return abs(theirs - own) <= rule["within"]


def brute_force(rows, instance, k, match=None, where=None, radius=math.inf, **_):
    found = [
        (math.sqrt((row["x"] - instance["x"]) ** 2 + 2 * (row["kind"] != instance["kind"])), row)
        for row in rows
        if all(passes(row, instance, *pair) for pair in (match or {}).items())
        and all(row[column] == value for column, value in (where or {}).items())
    ]
    return sorted((pair for pair in found if pair[0] <= radius), key=lambda pair: pair[0])[:k]


def some_options(random):
    columns = random.choice(list(RULES), random.integers(1, 4), replace=False).tolist()
    match = {column: RULES[column][random.integers(len(RULES[column]))] for column in columns}
    optional = {"where": {"town": "Natal"}, "radius": int(random.integers(3)), "min_k": 3}
    chosen = {name: value for name, value in optional.items() if random.random() < 0.3}
    return {"match": match, "k": int(random.choice([3, 8, 60])), **chosen}


def check(api, rows, instances, options):
    answer = api.predict(instances, neighbors=["sold"], **options)
    for at, instance in enumerate(instances):
        expected = brute_force(rows, instance, **options)
        listed = [(n["distance"], n["id"], n["row"]["sold"]) for n in answer["neighbors"][at]]
        assert [(d, row, day and day[:10]) for d, row, day in listed] == [
            (distance, row["sale"], row["sold"]) for distance, row in expected
        ], (options, instance)
        assert answer["voters"][at] == len(expected)
        is_enough = len(expected) >= options.get("min_k", 1)
        mean = pytest.approx(np.mean([row["price"] for _, row in expected])) if is_enough else None
        assert answer["predictions"][at] == mean
        assert sum(n["weight"] for n in answer["neighbors"][at]) == pytest.approx(int(is_enough))


def upload(api, rows):
    api.upload(rows, target="price", id="sale", features=["x", "kind"], scaling="none")


def test_every_rule_alone_agrees_with_the_brute_force(api):
    random = np.random.default_rng(0)
    upload(api, rows := sales(random, range(300)))
    instances = [*sales(random, range(295, 305)), *rows[:5]]
    for column, rules in RULES.items():
        for rule in rules:
            check(api, rows, instances, {"match": {column: rule}, "k": 6})


@pytest.mark.parametrize(("seed", "count"), [(1, 30), (2, 400), (3, 3000)])
def test_combinations_agree_with_the_brute_force_through_edits(api, seed, count):
    random = np.random.default_rng(seed)
    upload(api, rows := sales(random, range(count)))
    for _ in range(3):
        for _ in range(6):
            instances = sales(random, random.integers(count + 5, size=6))
            check(api, rows, instances, some_options(random))
        written = sales(random, random.choice(count + 20, 12, replace=False))
        api.append(written)
        replaced = {row["sale"] for row in written}
        rows = [*(row for row in rows if row["sale"] not in replaced), *written]
        gone = [rows.pop(random.integers(len(rows)))["sale"] for _ in range(4)]
        ok(api.delete("/datasets/data/rows", params={"id": gone}))


def test_stored_rows_find_their_neighbours_without_themselves(api):
    random = np.random.default_rng(4)
    upload(api, rows := sales(random, range(200)))
    for options in [{"k": 5}, {"k": 199}, *(some_options(random) for _ in range(10))]:
        asked = [rows[at] for at in (150, 3, 150, 0)]
        body = {"ids": [row["sale"] for row in asked], "columns": ["town"], **options}
        answer = ok(api.post("/datasets/data/neighbors", json=body))
        for row, listed in zip(asked, answer["neighbors"], strict=True):
            expected = brute_force([other for other in rows if other is not row], row, **options)
            assert [tuple(one.values()) for one in listed] == [
                (one["sale"], distance, one["price"], {"town": one["town"]})
                for distance, one in expected * (len(expected) >= options.get("min_k", 1))
            ]


@pytest.fixture
def five(api):
    api.upload(SALES, target="price", id="sale", features="area", task="regression", scaling="none")


@pytest.mark.parametrize(
    ("options", "own", "voters", "prediction"),
    [
        ({"match": {"sale": "ne"}, "k": 1}, {"sale": "a"}, 1, 300),
        ({"match": {"sale": "ne"}, "k": 1}, {"sale": None}, 1, 100),
        ({"match": {"TYPE": "eq"}}, {"Type": "flat"}, 3, 410 / 3),
        ({"match": {"type": "eq"}}, {"type": "castle"}, 0, None),
        ({"match": {"type": "eq"}}, {"type": None}, 0, None),
        ({"match": {"sold": "lt"}}, {"sold": "10 March 2024"}, 2, 105),
        ({"match": {"sold": "lt"}, "min_k": 3}, {"sold": "2024-03-10"}, 2, None),
        ({"match": {"area": {"within": 0.7}}}, {"area": 50.3}, 2, 200),
        ({"radius": 0}, {}, 1, 100),
        ({"radius": 2, "k": 10**9}, {}, 3, 170),
        ({"where": {"type": "house"}, "min_k": 1}, {}, 1, 300),
        ({"where": {"type": "castle"}, "min_k": 1}, {}, 0, None),
        ({"k": 9, "min_k": 5}, {}, 5, 222),
    ],
)
def test_a_thin_market_is_an_answer(api, five, options, own, voters, prediction):
    answer = api.predict([{"area": 50} | own], **{"k": 5} | options)
    assert (answer["voters"], answer["predictions"]) == ([voters], [pytest.approx(prediction)])


def test_a_category_matches_in_any_of_its_spellings(api):
    api.upload("x,brand,y\n1,Shell,1.5\n2,SHELL,2.5\n3,Shell,3.5\n4,Esso,9.5\n", target="y")
    instances = [[0, "shell"], {"x": 0, "brand": "SHELL"}]
    assert api.predict(instances, k=4, match={"brand": "eq"})["predictions"] == [2.5, 2.5]


def test_a_large_matrix_is_matched_by_position(api, five):
    answer = api.predict([[51.25], [90.5]] * 4000, match={"area": "gt"}, k=1)
    assert answer["predictions"] == [110, 400] * 4000


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"match": {"typ": "eq"}}, "type"),
        ({"match": {"type": "flat"}}, "use `where`"),
        ({"match": {"type": []}}, "within"),
        ({"match": {"type": {"within": 1}}}, "numbers or dates"),
        ({"match": {"area": {"within": -1}}}, "zero or more"),
        ({"match": {"area": {"within": True}}}, "zero or more"),
        ({"match": {"area": [{"within": n} for n in range(17)]}}, "limit of 16"),
        ({"match": {"sale": "ne"}}, "needs its 'sale'"),
        ({"match": {"sold": "lt"}}, "soon"),
        ({"k": 2, "min_k": 3}, "Raise k"),
        ({"k": 6}, "has 5 rows"),
        ({"k": 2, "where": {"type": "house"}}, "`min_k`"),
        ({"radius": -1}, "radius"),
    ],
)
def test_a_bad_rule_is_explained(api, five, options, words):
    assert words in refusal(api.ask([{"area": 50, "type": "flat", "sold": "soon"}], **options), 422)


def test_numerals_in_a_category_are_ordered_only_where_their_texts_agree(api):
    api.upload("floor,y\n1,1.5\n9,2.5\n", target="y", categorical="floor")
    assert api.predict([[5], [None]], k=2, match={"floor": "lt"})["predictions"] == [1.5, None]
    assert "10 comes before 9" in refusal(
        api.ask([["roof"], [10]], k=2, match={"floor": "lt"}), 422
    )
    scored = api.post('/datasets/data/predict?k=2&match={"floor":"lt"}', content="floor\n10\n")
    assert "10 comes before 9" in refusal(scored, 422)
    api.append("floor,y\n10,3.5\n")
    assert "10 comes before 9" in refusal(api.ask([[9]], k=2, match={"floor": "gt"}), 422)


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({}, 422, "either"),
        ({"ids": ["a"], "instances": [[1]]}, 422, "either"),
        ({"ids": ["z"]}, 404, "no row with id z"),
        ({"ids": ["a"], "k": 5}, 422, "`min_k`"),
        ({"ids": ["a"], "columns": ["tipe"]}, 422, "type"),
    ],
)
def test_a_bad_request_for_neighbours_is_explained(api, five, body, status, words):
    assert words in refusal(api.post("/datasets/data/neighbors", json=body), status)


@pytest.mark.parametrize(
    ("options", "towns"),
    [
        ({"where": {"town": 0}}, 1),
        ({"match": {"town": "eq"}}, 3),
        ({"match": {"town": "eq"}, "radius": 0.2, "min_k": 3}, 3),
    ],
)
def test_intervals_and_novelty_are_calibrated_under_the_filter(api, options, towns):
    """Across towns, rows lie three times as densely and prices differ widely."""
    random = np.random.default_rng(5)

    def draw(count, towns):
        points, town = random.uniform(0, 100, count), random.integers(towns, size=count)
        prices = points + 50 * town + random.normal(size=count)
        rows = zip(points.tolist(), town.tolist(), prices.tolist(), strict=True)
        return [dict(zip(("x", "town", "y"), row, strict=True)) for row in rows]

    api.upload(draw(3600, 3), target="y", features="x", scaling="none")
    asked = draw(2000, towns)
    answer = api.predict(asked, k=10, coverage=0.9, novelty=True, **options)
    pairs = zip(answer["intervals"], asked, strict=True)
    covered = [ends[0] <= row["y"] <= ends[1] for ends, row in pairs if ends]
    assert len(covered) > 1500
    assert np.mean(covered) == pytest.approx(0.9, abs=0.035)
    novelty = [value for value in answer["novelty"] if value is not None]
    assert np.mean(novelty) == pytest.approx(0.5, abs=0.07)
