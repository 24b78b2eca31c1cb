"""Tuning through a server: groups, time, several targets, and what is stored."""

import numpy as np
import polars as pl
import pytest

from tests.calls import ok, refusal

# So that a tuning ends when it is done, and finds the same on any machine.
AMPLE_SECONDS = 600


def tune(api, columns, **options):
    api.upload(pl.DataFrame(columns).write_csv(), **{"target": "y"} | options)
    return ok(api.post("/datasets/data/tune", json={"seconds": AMPLE_SECONDS}))


def test_under_group_near_copies_do_not_flatter_the_score(api):
    rng = np.random.default_rng(0)
    x, y = np.repeat(rng.normal(size=(2, 60)), 5, axis=1)
    columns = {"x": x + rng.normal(0, 1e-4, 300), "who": np.arange(300) // 5, "y": y}
    answer = tune(api, columns, group="who")
    assert answer["split"] == "group" and answer["after"]["r2"] < 0.2
    assert "75 rows" in answer["notes"][0]


def test_under_time_the_latest_rows_give_the_score(api):
    day = np.arange(300)
    x, noise = np.random.default_rng(0).normal(size=(2, 300))
    answer = tune(
        api, {"x": x, "day": day, "y": x + noise * np.where(day < 220, 0.1, 2)}, time="day"
    )
    assert answer["split"] == "time" and 1.5 < answer["after"]["rmse"] < 3


@pytest.mark.parametrize("option", ["group", "time"])
def test_two_groups_or_times_are_too_few(api, option):
    columns = {"x": np.arange(90), "at": np.arange(90) % 2, "y": np.arange(90) / 7}
    api.upload(pl.DataFrame(columns).write_csv(), target="y", **{option: "at"})
    assert f"their {option}s, are too few" in refusal(api.post("/datasets/data/tune"), 422)


def test_one_distance_serves_every_target_and_a_second_tuning_stores_nothing(api):
    a, b, *idle = np.random.default_rng(0).normal(size=(7, 300))
    columns = {"a": a, "b": b, **{f"idle{n}": one for n, one in enumerate(idle)}}
    answer = tune(
        api, columns | {"y": a, "side": np.where(b > 0, "up", "down")}, target=["y", "side"]
    )
    y, side = answer["targets"].values()
    assert (answer["stored"], answer["after"]) == (True, y["after"])
    assert y["after"]["rmse"] < y["before"]["rmse"] / 2
    assert side["after"]["accuracy"] > max(0.9, side["before"]["accuracy"])
    assert set(list(answer["importance"])[:2]) == {"a", "b"}

    again = ok(api.post("/datasets/data/tune", json={"seconds": AMPLE_SECONDS}))
    assert (again["stored"], again["version"]) == (False, answer["version"])
    assert again["before"] == again["after"] == answer["after"]
    assert "targets" not in tune(api, {"x": a[:30], "y": a[:30]})


def test_a_missing_cell_can_tell_the_class_and_a_weightless_column_cannot(api):
    x, z, coin = np.random.default_rng(0).normal(size=(3, 300))
    gappy = pl.Series(x).scatter(np.flatnonzero(coin > 0), None)
    columns = {"x": gappy, "z": z, "leak": coin, "y": coin > 0}
    answer = tune(api, columns, column_weights='{"leak": 0}')
    assert answer["after"]["accuracy"] == 1 > answer["before"]["accuracy"]
    assert (answer["importance"]["x"], answer["importance"]["leak"]) == (
        pytest.approx(1, abs=0.05),
        0,
    )
