import numpy as np
import pytest

from tests.calls import ok, refusal
from tests.catalog.in_process import catalog_in, upload
from vizinho.catalog.write.operations import change_dataset
from vizinho.models.datasets import DatasetChange

VISITS = [
    {"user_id": n % 30, "site": "abc"[n % 3], "day": n // 4, "x": x, "z": z, "y": x * x}
    for n, (x, z) in enumerate(np.random.default_rng(0).random((240, 2)).tolist())
]


def test_a_group_or_time_that_changes_no_feature_rewrites_and_refits_nothing(tmp_path):
    catalog = catalog_in(tmp_path)
    before = upload(catalog, "data", VISITS, target="y").manifest
    for change in {"group": None}, {"time": "day"}, {"group": "user_id", "time": None}:
        shown = change_dataset(catalog, "data", DatasetChange(**change))
        assert shown.model_dump(include=set(change)) == change
        after = catalog_in(tmp_path).current("data")
        assert (after.table.group, after.table.time) == (shown.group, shown.time)
        assert (after.manifest.upload, after.manifest.fitted_at) == (
            before.upload,
            before.fitted_at,
        )


def test_a_tuning_outlives_a_looser_split_but_not_a_stricter_one(api):
    assert api.upload(VISITS, target="y", time="day", tune=True)["tuned"]
    assert api.configure(group="user_id", time="day")["tuned"]
    assert api.configure(group=None)["tuned"]
    stricter = api.configure(group="user_id")
    assert not stricter["tuned"]
    assert "another group or time" in stricter["notes"][-1]


@pytest.mark.parametrize(
    ("start", "change", "end"),
    [
        ({}, {"group": "site"}, {"group": "site"}),
        ({"group": "site"}, {"group": None}, {"group": ""}),
        ({"group": "site"}, {"categorical": ["site"]}, {"group": "", "categorical": "site"}),
        ({"group": "site"}, {"features": ["*"]}, {"group": "site", "features": "*"}),
        ({"features": "site,x"}, {"group": "site"}, {"group": "site", "features": "x"}),
        ({"time": "day"}, {"ignore": ["d*"]}, {"time": "day", "ignore": "day"}),
        ({"time": "z"}, {"target": "z"}, {"target": "z", "ignore": "y"}),
    ],
)
def test_a_patch_gives_what_an_upload_would(api, start, change, end):
    api.upload(VISITS, target="y", **start)
    patched, fresh = api.configure(**change), api.upload(VISITS, "fresh", **{"target": "y"} | end)
    for field in "group", "time", "columns", "options":
        assert patched.get(field) == fresh.get(field)
    answers = [api.predict(VISITS[:9], name)["predictions"] for name in ("data", "fresh")]
    assert answers[0] == answers[1]


def test_ignored_dates_that_were_in_doubt_can_become_the_time(api):
    api.upload("day,x,y\n01/02/2020,1,a\n03/02/2020,2,b\n", target="y", ignore="day")
    assert api.configure(time="day", date_format="%d/%m/%Y")["time"] == "day"
    assert ok(api.get("/datasets/data/rows"))["rows"][0]["day"].startswith("2020-02-01")


def test_instances_files_and_appends_may_lack_the_group_and_the_time(api):
    api.upload(VISITS, target="y", group="site", time="day")
    whole = api.predict([{"site": "a", "day": None, "x": 0.5, "z": 0.5, "y": 1}])
    assert api.predict([{"x": 0.5, "z": 0.5}]) == whole
    scored = ok(api.post("/datasets/data/predict?answer=json", content="x,z\n0.5,0.5\n"))
    assert scored["predictions"] == whole["predictions"]
    notes = api.append("day,x,z,y\n99,0.5,0.5,1\n")["notes"]
    assert notes == ["The file has no column 'site', so its rows have no group"]


def test_an_emptied_dataset_takes_a_group_and_a_time_but_no_new_kind(api):
    api.upload(VISITS, target="y")
    ok(api.delete("/datasets/data/rows", params={"id": list(range(len(VISITS)))}))
    for change, words in [
        ({"categorical": ["day"]}, "no cells"),
        ({"time": "site"}, "dates or numbers"),
        ({"group": "y"}, "both"),
    ]:
        assert words in refusal(api.change(**change), 422)
    assert api.configure(group="site", time="day")["group"] == "site"
    api.append(VISITS)
    api.upload(VISITS, "fresh", target="y", group="site", time="day")
    scores = [ok(api.post(f"/datasets/{name}/evaluate", json={})) for name in ("data", "fresh")]
    assert scores[0]["results"] == scores[1]["results"]
