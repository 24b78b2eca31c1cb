"""Correcting columns by PATCH gives what an upload with those options would have."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.calls import Api, ok, refusal
from tests.catalog.in_process import catalog_in, upload
from vizinho.catalog.write.operations import change_dataset
from vizinho.errors import TooLargeError
from vizinho.models.datasets import DatasetChange

SHOPS = "code,area,town,rent\n007,30,Natal,500.5\n012,45,Recife,700.5\n007,60,Natal,900.25\n"


def refused(api, name="data", **change):
    """Return why a change is refused, having checked that it left no trace."""
    before = ok(api.get(f"/datasets/{name}")), ok(api.get(f"/datasets/{name}/rows"))
    detail = refusal(api.change(name, **change), 422)
    assert (ok(api.get(f"/datasets/{name}")), ok(api.get(f"/datasets/{name}/rows"))) == before
    return detail


def cells(api, column, name="data", **query):
    return [row[column] for row in ok(api.get(f"/datasets/{name}/rows", params=query))["rows"]]


def kinds(description):
    return {column["name"]: column["kind"] for column in description["columns"]}


def table_of(codes):
    return "code,y\n" + "".join(f'"{code}",{at}.5\n' for at, code in enumerate(codes))


@pytest.mark.parametrize(
    "codes",
    [
        ["007", "012", "7"],
        ["1.10", "1.1", "2.00"],
        ["+44", "44", "1e3"],
        ["100", "1e2", "25"],
        ["85 kg", "90 kg", "72.5 kg"],
        ["12%", "7%", "7.50%"],
        ["1,5", "1,50", "1.200,5"],
        ["25/01/2020", "2020-01-25", "13/02/2021"],
    ],
)
def test_codes_come_back_as_they_were_written(api, codes):
    assert kinds(api.upload(table_of(codes), target="y"))["code"] != "category"
    values = cells(api, "code")
    api.append(table_of(codes[:1]))
    assert api.configure(categorical=["code"])["columns"][0]["values"] == sorted(codes)
    api.append(table_of(codes[:1]))
    assert cells(api, "code") == [*codes, codes[0], codes[0]]
    assert codes[0] in api.get("/datasets/data/rows", params={"format": "csv"}).text
    answer = api.predict([[codes[0]]], k=3, neighbors=True, where={"code": codes[0]})
    assert [(n["id"], n["distance"]) for n in answer["neighbors"][0]] == [(0, 0), (3, 0), (4, 0)]
    api.configure(categorical=[])
    assert cells(api, "code") == [*values, values[0], values[0]]


def test_codes_become_classes_and_the_old_target_is_no_feature(api):
    api.upload(SHOPS, target="rent", aggregator="median")
    changed = api.configure(target="code")
    assert (changed["task"], changed["options"]["ignore"]) == ("classification", ["rent"])
    assert "'rent' is now ignored" in str(changed["notes"])
    assert "aggregator=median was dropped" in str(changed["notes"])
    assert api.predict([{"area": 45, "town": "Recife"}], k=1)["predictions"] == ["012"]
    assert kinds(api.configure(ignore=None))["rent"] == "number"


def test_a_file_that_is_read_in_bulk_keeps_its_codes(api):
    rows = 120_000
    lines = (f"{at % 9},1.{at % 12},{at / 7:.6f},{at % 5}.5\n" for at in range(rows))
    api.upload("floor,part,size,y\n" + "".join(lines) + "007,1.10,2.50,1.5\n", target="y")
    changed = api.configure(categorical=["floor", "part", "size"])
    floor, part, _ = (column["values"] for column in changed["columns"])
    assert (set(floor), len(part)) == ({*"012345678", "007"}, 12)
    assert "'size' was stored without its spelling" in str(changed["notes"])
    api.append("floor,part,size,y\n007,1.10,2.500,1.5\n")
    assert cells(api, "size", offset=rows) == ["2.5", "2.5"]
    assert cells(api, "floor", offset=rows) == ["007", "007"]


def test_a_list_replaces_its_own_and_takes_columns_from_those_that_clash(api):
    api.upload(SHOPS, target="rent", ignore="code", categorical="area")
    changed = api.configure(categorical=["Code"])
    assert kinds(changed) == {"code": "category", "area": "number", "town": "category"}
    assert (changed["options"]["ignore"], changed["options"]["categorical"]) == ([], ["code"])
    assert kinds(api.configure(features=["area"], k=1))["town"] == "ignored"
    assert "no column in `features`" in refused(api, ignore=["area"])
    assert "both" in refused(api, ignore=["town"], text=["town"])
    assert "no default" in refused(api, target=None)
    assert "applies only" in refused(api, decimal=",")
    assert "nope" in refused(api, ignore=["nope"])
    assert "aggregator" in refused(api, target="town", aggregator="median")


def test_rows_keep_their_ids_and_order_and_numbers_are_not_reused(api):
    api.upload(SHOPS, target="rent")
    api.append("id,code,area,town,rent\n0,03,31,Natal,510.5\n")
    ok(api.delete("/datasets/data/rows", params={"id": 2}))
    assert (
        api.patch(
            "/datasets/data", json={"text": ["town"]}, headers={"If-Match": '"0"'}
        ).status_code
        == 412
    )
    api.configure(categorical=["code"])
    assert api.append(SHOPS)["first_id"] == 3
    assert ok(api.get("/datasets/data/rows"))["ids"] == [1, 0, 3, 4, 5]
    assert cells(api, "code")[:2] == ["012", "03"]


def test_no_concurrent_append_is_lost(api, server):
    api.upload(SHOPS, target="rent")

    def append():
        with Api(server.url) as other:
            for _ in range(20):
                other.append("code,area,town,rent\n007,1,Natal,2.5\n")

    with ThreadPoolExecutor(1) as pool:
        appended = pool.submit(append)
        for turn in range(9):
            api.configure(categorical=[] if turn % 2 else ["code"])
        appended.result()
    assert cells(api, "code") == ["007", "012"] + ["007"] * 21


def test_a_target_with_gaps_is_refused_with_their_count(api):
    api.upload(SHOPS + "1,,Natal,1.5\n2,NA,Natal,1.5\n", target="rent")
    assert "2 of the 5 rows" in refused(api, target="area", task="regression")


def test_strays_are_located_by_row_id_and_an_option_settles_them(api):
    rows = "".join(f"r{at},{'soon' if at == 7 else at * 3},{at}.5\n" for at in range(40))
    api.upload("key,x,y\n" + rows, target="y", id="key", categorical="x")
    assert "Row id r7, column 'x'" in refused(api, categorical=[])
    assert kinds(api.configure(categorical=[], strays="missing")) == {"x": "number"}
    assert cells(api, "x")[6:8] == [18, None]
    api.configure(categorical=["x"])
    assert cells(api, "x")[6:8] == ["18", "soon"]


def test_an_ambiguous_date_asks_for_its_format(api):
    api.upload(table_of(["01/02/2024", "03/04/2024"]), target="y", categorical="code")
    assert "date_format=" in refused(api, categorical=[])
    api.configure(categorical=[], date_format="%d/%m/%Y")
    assert cells(api, "code")[0] == "2024-02-01T00:00:00"


def test_numbers_that_stay_numbers_keep_their_values_and_unit(api):
    api.upload("x;z;y\n1,5 kg;1;a\n2,25 kg;2;b\n", target="y")
    api.append("x,z,y\n1.234,3,a\n", decimal=".")
    api.configure(ignore=["x"])
    api.configure(ignore=[], missing=["2.25"])
    api.append("x;z;y\n3,5 kg;1;a\n")
    assert cells(api, "x") == [1.5, None, 1.234, 3.5]


def test_percentages_that_were_appended_bare_can_be_ignored_and_brought_back(api):
    api.upload("^a$,x,y\n12%,1,a\n15%,2,b\n", target="y")
    api.append([{"^a$": 0.5, "x": 1, "y": "a"}])
    api.configure(ignore=["^a$"])
    assert kinds(api.configure(ignore=[]))["^a$"] == "number"
    assert cells(api, "^a$") == [12, 15, 0.5]


def test_text_that_outgrows_the_memory_budget_is_refused(tmp_path):
    catalog = catalog_in(tmp_path, memory_budget=2**24)
    rows = [{"x": at, "memo": f"note {at}", "y": at / 7} for at in range(2000)]
    before = upload(catalog, "data", rows, target="y")
    with pytest.raises(TooLargeError):
        change_dataset(catalog, "data", DatasetChange(text=["memo"]))
    assert catalog.current("data") is before


def test_a_marker_comes_and_goes_where_its_cells_were_kept(api):
    api.upload("x,town,y\n-200,none,a\n2,Natal,b\n3,Natal,a\n", target="y", missing="-200")
    api.configure(missing=["none"])
    assert (cells(api, "x"), cells(api, "town")) == ([-200, 2, 3], [None, "Natal", "Natal"])


def test_options_that_are_in_force_keep_the_tuning_and_others_drop_it(api):
    draw = random.Random(0).random
    rows = [{"x": (x := draw()), "noise": draw(), "z": draw(), "y": x * x} for _ in range(100)]
    shown = api.upload(rows, target="y", ignore="z", tune=True)
    same = api.configure(target="y", task="regression", **shown["options"], **shown["settings"])
    assert same["tuned"]
    assert same | {"version": 0} == shown | {"version": 0}
    assert api.configure(missing=["absent"])["tuned"]
    changed = api.configure(ignore=["noise"])
    assert not changed["tuned"]
    assert "tuning was dropped" in changed["notes"][-1]


def test_another_process_corrects_from_the_stored_text_and_this_one_follows(api, server):
    api.upload(SHOPS, target="rent")
    other = catalog_in(server.data_dir)
    with closing(other.store):
        change_dataset(other, "data", DatasetChange(categorical=["code"]))
    answer = api.predict([["012", 30, "Natal"]], where={"code": "012"}, k=1)
    assert answer["predictions"] == [700.5]


POOLS = {
    "padded": ["007", "012", "7", "3"],
    "part": ["1.1", "1.10", "2.5", "3.25"],
    "mass": ["85 kg", "90 kg", "72.5 kg", "-1"],
    "share": ["12%", "7.5%", "50%"],
    "day": ["25/01/2020", "13/02/2021", "01/02/2021"],
    "town": ["Natal", "Recife", "NA", "none"],
    "sold": ["TRUE", "false"],
    "stars": ["1", "2", "3"],
    "size": ["1.5", "20", "33.25", "-1", ""],
    "user_id": ["10", "11", "12", "013"],
}


def drawn_options(draw):
    target = draw.choice(["padded", "part", "sold", "stars", "town", "share"])
    lists = {"ignore": [], "categorical": [], "text": [], "features": []}
    for name in POOLS:
        if name != target and (option := draw.choice([*lists, *[None] * 4])):
            lists[option].append(name)
    lists["features"] *= draw.random() < 0.3
    return {"target": target, "missing": draw.choice([[], [], ["-1"], ["90 kg"]]), **lists}


def contents(api, name):
    shown = ok(api.get(f"/datasets/{name}"))
    rows = ok(api.get(f"/datasets/{name}/rows"))["rows"]
    names = [name for name, kind in kinds(shown).items() if kind != "ignored"]
    answer = api.predict([{n: POOLS[n][0] for n in names}], name, neighbors=True)
    return shown["task"], shown["columns"], shown["options"], rows, answer["neighbors"]


@pytest.mark.parametrize("seed", range(8))
def test_a_correction_equals_a_fresh_upload(api, seed):
    draw = random.Random(seed)
    rows = [[draw.choice(pool) for pool in POOLS.values()] for _ in range(draw.choice([30, 90]))]
    table = "".join(",".join(row) + "\n" for row in [list(POOLS), *rows])
    api.upload(table, target="stars")
    for _ in range(4):
        options = api.configure(**(sent := drawn_options(draw)), task=None)["options"]
        api.upload(table, "fresh", target=sent["target"], **options)
        assert contents(api, "data") == contents(api, "fresh"), sent
