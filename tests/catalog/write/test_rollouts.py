"""Conditional writes, and copies to promote, keep and roll back."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.calls import ok, refusal
from tests.learn.quick_tuning import tune_beside

TABLE = "x,y\n" + "".join(f"{x},{x}.5\n" for x in range(40))
WRITES = {
    "upload": ("PUT", "/datasets/data?target=y", {"content": TABLE}),
    "settings": ("PATCH", "/datasets/data", {"json": {"k": 2}}),
    "append": ("POST", "/datasets/data/rows", {"content": "x,y\n1,1.5\n"}),
    "delete rows": ("DELETE", "/datasets/data/rows?id=1", {}),
    "tune": ("POST", "/datasets/data/tune", {"json": {"seconds": 1}}),
    "copy": ("POST", "/datasets/other/copy", {"json": {"to": "data", "replace": True}}),
    "delete": ("DELETE", "/datasets/data", {}),
}


def write(api, name, **headers):
    method, path, body = WRITES[name]
    headers = {header.replace("_", "-"): value for header, value in headers.items()}
    return api.request(method, path, headers=headers, **body)


def copy(api, source, to, **options):
    return api.post(f"/datasets/{source}/copy", json={"to": to, **options})


@pytest.mark.parametrize("name", WRITES)
def test_every_write_honours_both_conditions(api, name):
    api.upload(TABLE, "other", target="y")
    version = api.upload(TABLE, target="y")["version"]
    tag = api.get("/datasets/data").headers["etag"]
    assert tag == f'"{version}"'
    assert f"version {version}" in refusal(write(api, name, if_match=f'"{version - 1}"'), 412)
    refusal(write(api, name, if_match=""), 412)
    refusal(write(api, name, if_none_match="*"), 412)
    refusal(write(api, name, if_none_match=tag), 412)
    assert api.get("/datasets/data").headers["etag"] == tag
    done = write(api, name, if_match=f'"0", {tag}')
    assert done.is_success
    assert done.headers.get("etag") == api.get("/datasets/data").headers.get("etag") != tag


@pytest.mark.parametrize("name", ["upload", "copy"])
def test_a_free_name_matches_nothing(api, name):
    api.upload(TABLE, "other", target="y")
    refusal(write(api, name, if_match="*"), 412)
    assert write(api, name, if_none_match="*").status_code == 201
    assert write(api, name, if_match="*").status_code == 200


@pytest.mark.parametrize("query", ["", "?format=csv", "?format=parquet"])
def test_rows_carry_their_version(api, query):
    version = api.upload(TABLE, target="y")["version"]
    assert api.get(f"/datasets/data/rows{query}").headers["etag"] == f'"{version}"'


def test_of_writers_who_expect_one_version_one_wins(api):
    tag = f'"{api.upload(TABLE, target="y")["version"]}"'
    with ThreadPoolExecutor(8) as pool:
        responses = pool.map(lambda name: write(api, name, if_match=tag), ["append", "upload"] * 4)
    assert sorted(response.status_code for response in responses) == [200] + [412] * 7


@pytest.mark.parametrize("rows", [200, 12_000])
def test_a_copy_answers_as_its_source_and_then_goes_its_own_way(api, server, rows):
    a, b = np.random.default_rng(0).normal(size=(2, rows)).tolist()
    api.upload([{"a": x, "b": z, "y": x * x} for x, z in zip(a, b, strict=True)], target="y")
    tune_beside(server)
    ok(api.delete("/datasets/data/rows?id=0"))
    api.append([{"a": 9, "b": 9, "y": 81}])

    def state(name):
        answer = api.predict([[0.3, 0.1], [8, 8]], name, neighbors=True, coverage=0.8)
        described = ok(api.get(f"/datasets/{name}"))
        page = ok(api.get(f"/datasets/{name}/rows"))
        unnamed = {"name": None, "dataset": None, "version": None}
        return answer | unnamed, described | unnamed, page | unnamed

    before = state("data")
    assert copy(api, "data", "live").status_code == 201
    assert state("live") == before and before[1]["tuned"]
    assert api.append([{"a": 8, "b": 8, "y": 0}], "live")["first_id"] == rows + 1
    assert not api.configure("live", tuned=False)["tuned"]
    assert state("data") == before
    ok(copy(api, "data", "live", replace=True))
    api.delete("/datasets/data")
    assert state("live") == before


def test_a_refused_copy_changes_nothing(api):
    api.upload(TABLE, target="y")
    live = api.upload("x,y\n1,a\n2,b\n", "live", target="y")
    assert "`replace`" in refusal(copy(api, "data", "live"), 409)
    refusal(copy(api, "absent", "live", replace=True), 404)
    refusal(copy(api, "live", "live", replace=True), 422)
    refusal(copy(api, "data", "no/name"), 422)
    assert ok(api.get("/datasets/live")) == live
