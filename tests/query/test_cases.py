"""Answers that other nearest-neighbour tools have got wrong."""

import math

import pytest

from tests.calls import ok, refusal


def line(rows):
    """Raw vectors of one number, from {position: target} or pairs."""
    pairs = list(rows.items()) if isinstance(rows, dict) else rows
    return {"features": [[x] for x, _ in pairs], "targets": [target for _, target in pairs]}


def voters(answer, field):
    return [neighbour[field] for neighbour in answer["neighbors"][0]]


def test_a_tied_vote_goes_to_the_nearest_and_not_by_spelling(api):
    api.upload(line({1: "pear", 2: "apple", 3: "apple", 4: "pear"}))
    answer = api.predict([[0]], k=4)
    assert answer["predictions"] == ["pear"]
    assert answer["probabilities"] == [{"pear": 0.5, "apple": 0.5}]


@pytest.mark.parametrize("aggregator", ["mean", "median"])
def test_neighbours_at_zero_share_all_the_weight(api, aggregator):
    api.upload(line([(2, 10), (2, 30), (3, 500), (7, 900)]), task="regression")
    answer = api.predict([[2]], k=3, weights="distance", aggregator=aggregator, neighbors=True)
    assert answer["predictions"] == [20]
    assert voters(answer, "weight") == [0.5, 0.5, 0]


@pytest.mark.parametrize(
    ("rows", "query", "k", "weights", "aggregator", "expected"),
    [
        ({0: 1, 1: 2, 5: 9}, 0.25, 2, "uniform", "mean", 1.5),
        ({0: 1, 1: 2, 5: 9}, 0.25, 2, "distance", "mean", 1.25),
        ({0: 1, 1: 2, 5: 9}, 0.25, 2, "distance", "median", 1),
        ({1: 40, 2: 10, 3: 80, 4: 20}, 0, 4, "uniform", "median", 30),
        ({1: 40, 2: 10, 3: 80, 4: 20}, 0, 4, "distance", "median", 40),
        ({1: 40, 2: 10, 3: 80, 4: 20}, 0, 4, "distance", "mean", 36.8),
    ],
)
def test_means_and_medians_of_whole_numbers(api, rows, query, k, weights, aggregator, expected):
    api.upload(line(rows), task="regression")
    answer = api.predict([[query]], k=k, weights=weights, aggregator=aggregator)
    assert answer["predictions"] == [pytest.approx(expected)]


@pytest.mark.parametrize(
    ("metric", "label", "distance"), [("manhattan", "elm", 3), ("euclidean", "oak", math.sqrt(8))]
)
def test_every_metric_takes_text_labels(api, metric, label, distance):
    trees = {"features": [[2, 2], [0, 3], [9, 9]], "targets": ["oak", "elm", "ash"]}
    api.upload(trees, metric=metric)
    answer = api.predict([[0, 0]], k=1, neighbors=True)
    assert (answer["predictions"], voters(answer, "distance")) == ([label], [distance])


def test_cosine_refuses_a_zero_vector_asked_or_stored(api):
    compass = {"features": [[1, 0], [0, 2]], "targets": ["east", "north"]}
    api.upload(compass, metric="cosine")
    assert "zero" in refusal(api.ask([[0, 0]], k=1), 422)
    nowhere = {"features": [[0, 0]], "targets": ["here"]}
    assert "zero" in refusal(api.post("/datasets/data/rows", json=nowhere), 422)
    assert ok(api.get("/datasets/data/rows"))["total"] == 2
    answer = api.predict([[3, 4]], k=1, neighbors=True)
    assert (answer["predictions"], voters(answer, "distance")) == (["north"], [pytest.approx(0.2)])


@pytest.mark.parametrize("copies", [1, 1000])
def test_a_batch_answers_as_one_query_does(api, copies):
    rows = [[100_000 + extra] + [100_000] * 127 for extra in (9, 4, 1)]
    api.upload({"features": rows, "targets": ["far", "mid", "near"]})
    answer = api.predict([[100_000] * 128] * copies, k=1, neighbors=True)
    assert answer["predictions"] == ["near"] * copies
    assert {row[0]["distance"] for row in answer["neighbors"]} == {1}


def test_weights_come_from_true_distances(api):
    api.upload({"features": [[3, 4], [6, 8]], "targets": [0, 30]}, task="regression")
    answer = api.predict([[0, 0]], k=2, weights="distance", neighbors=True)
    assert voters(answer, "distance") == [5, 10]
    assert answer["predictions"] == [pytest.approx(10)]


def test_k_past_the_rows_names_both_numbers(api):
    api.upload(line({0: "a", 1: "a", 9: "b"}))
    assert "k is 5, but the dataset has 3 rows" in refusal(api.ask([[8]], k=5), 422)


def test_columns_are_matched_by_name(api):
    api.upload("width,height,shape\n1,9,narrow\n9,1,broad\n", target="shape")
    assert api.predict([{"height": 8, "width": 2}], k=1)["predictions"] == ["narrow"]


def test_labels_are_never_taken_for_missing(api):
    api.upload("x,region\n0,NA\n1,None\n2,null\n3,EU\n", target="region")
    assert api.predict([[0], [1], [2], [3]], k=1)["predictions"] == ["NA", "None", "null", "EU"]


@pytest.mark.parametrize("labels", [[7, 8], ["007", "7"], [True, False], [2**63 - 1, 2**63 - 2]])
def test_labels_come_back_as_they_went_in(api, labels):
    api.upload(line(dict(enumerate(labels))), task="classification")
    predictions = api.predict([[0], [1]], k=1)["predictions"]
    assert [(type(label), label) for label in predictions] == [(type(x), x) for x in labels]


def test_codes_that_are_one_number_stay_two_classes(api):
    api.upload("x,code\n1,1.10\n2,1.1\n3,2\n", target="code", task="classification")
    assert api.predict([[1], [2], [3]], k=1)["predictions"] == ["1.10", "1.1", "2"]


def test_a_byte_order_mark_is_no_part_of_a_name(api):
    api.upload(b'\xef\xbb\xbf"label",x\r\nlow,1\r\nhigh,9\r\n', target="label")
    assert api.predict([[2]], k=1)["predictions"] == ["low"]


@pytest.mark.parametrize("number", ["NaN", "Infinity", "1e999"])
def test_numbers_that_are_not_finite_are_refused_everywhere(api, number):
    api.upload(line({0: 1.5, 1: 2.5}))
    before = api.predict([[0]], k=1)
    for rows in (f'[[{number}]], "targets": [1.5]', f'[[1]], "targets": [{number}]'):
        refusal(api.put("/datasets/data", content=f'{{"features": {rows}}}'), 422)
        refusal(api.post("/datasets/data/rows", content=f'{{"features": {rows}}}'), 422)
    refusal(api.post("/predict", content=f'{{"dataset": "data", "instances": [[{number}]]}}'), 422)
    assert api.predict([[0]], k=1) == before
