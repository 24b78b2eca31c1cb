"""`class_weight`, beside row weights and under another task."""

import pytest


def test_row_and_class_weights_multiply(api):
    table = "x,w,y\n0,1,common\n1,1,common\n2,2,common\n3,1,rare\n"
    api.upload(table, target="y", row_weight="w", k=4)
    assert api.predict([[0]])["probabilities"] == [pytest.approx({"common": 0.8, "rare": 0.2})]
    api.configure(class_weight="balanced")
    assert api.predict([[0]])["probabilities"] == [pytest.approx({"common": 4 / 7, "rare": 3 / 7})]


def test_class_weights_stay_out_of_a_regression(api):
    rows = [{"x": x, "y": int(x == 3)} for x in range(4)]
    api.upload(rows, target="y", task="classification", class_weight="balanced")
    assert api.predict([[1]], k=4, task="regression")["predictions"] == [0.25]
    assert api.predict([[1]], k=4, probabilities=True)["probabilities"] == [{"0": 0.5, "1": 0.5}]

    rows = [{"x": x, "y": int(x % 7 == 3)} for x in range(50)]
    intervals = []
    for options in {}, {"class_weight": "balanced"}:
        api.upload(rows, target="y", task="classification", **options)
        intervals.append(api.predict([[9]], k=4, task="regression", coverage=0.8)["intervals"])
    assert intervals[0] == intervals[1]
