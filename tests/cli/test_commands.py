"""The commands that call a server."""

import json
import re

import pytest

from bench.servers import free_port
from tests.calls import ok
from vizinho.cli import main
from vizinho.cli.reports import report
from vizinho.cli.terminal import tabulate
from vizinho.models.predictions import PredictResponse

FLAT = {"area": 80, "bedrooms": 2, "district": "Pinheiros"}
HOSTILE = "[red]\x1b]0;title\x07\x9b2J:smile:\u202e"


def failure(vizinho, *words):
    with pytest.raises(SystemExit) as caught:
        vizinho(*words)
    assert caught.value.code.startswith("vizinho: ")
    return caught.value.code


def test_json_is_the_servers_answer(vizinho, api, houses):
    def printed(*words):
        return json.loads(vizinho(*words, "--json"))

    assert printed("list") == ok(api.get("/datasets"))
    assert printed("show", "houses") == ok(api.get("/datasets/houses"))
    grid = ok(api.post("/datasets/houses/evaluate", json={"k_max": 4}))
    assert printed("evaluate", "houses", "--k-max", 4) == grid
    tested = ok(api.post("/datasets/houses/test?k=3&coverage=0.8", content=houses.read_bytes()))
    assert printed("test", "houses", houses, "-k", 3, "--coverage", 0.8) == tested
    expected = api.predict([FLAT], "houses", k=3, neighbors=True, where={"bedrooms": 2})
    flags = ["-k", 3, "--neighbors", "--where", '{"bedrooms": 2}']
    for instances in (
        ["area=80", "bedrooms=2", "district=Pinheiros"],
        [json.dumps(FLAT)],
        [json.dumps([FLAT])],
        ['[80, 2, "Pinheiros"]'],
    ):
        assert printed("predict", "houses", *instances, *flags) == expected
    assert len(printed("predict", "houses", houses)["predictions"]) == 240
    assert printed("append", "houses", houses)["added"] == 240
    assert printed("delete", "houses", "--id", 0, "--id", 1)["deleted"] == 2
    tuned = printed("tune", "houses", "--seconds", 0.2)
    assert tuned["settings"] == ok(api.get("/datasets/houses"))["settings"]
    assert printed("configure", "houses", "--untune", "-k", 9)["settings"]["k"] == 9
    assert printed("delete", "houses") == {"deleted": "houses"}


def test_tables_are_aligned_and_labels_whole(vizinho, api):
    api.upload("x,y\n0,0.123456789\n9,1\n", target="y", task="classification")
    assert vizinho("predict", "data", "[[1], [8]]", "-k", 1).splitlines() == [
        " prediction  probabilities",
        "-----------  ------------------",
        "0.123456789  0.123456789 100.0%",
        "        1.0  1.0 100.0%",
    ]


def test_a_description_shows_units(vizinho, api):
    api.upload("load,y\n12 kg,a\n15 kg,b\n", target="y")
    assert "in kg" in vizinho("show", "data")


def test_wide_and_combining_characters_line_up():
    lines = tabulate([{"a": "東京", "b": 1}, {"a": "e\u0301", "b": 2}])
    assert lines == ["a     b", "----  -", "東京  1", "e\u0301     2"]


def test_a_new_plain_output_is_shown_under_its_own_name():
    class Extended(PredictResponse):
        margin: list[float]

    common = {"dataset": "data", "version": 1, "task": "classification", "k": 1}
    answer = Extended(**common, weights="uniform", predictions=["a"], margin=[1 / 3], notes=["x"])
    assert [*report(answer)] == [
        "prediction    margin",
        "----------  --------",
        "a           0.333333",
    ]


def test_scores_are_reported_for_each_target(vizinho, api, tmp_path):
    (path := tmp_path / "both.csv").write_text(
        "x,n,big\n1,1.5,no\n2,2.5,no\n3,3.5,no\n8,9,yes\n9,9,yes\n"
    )
    api.upload(path.read_text(), target=["n", "big"], k=2)
    for words in (["evaluate", "data"], ["test", "data", path]):
        numbers, classes = vizinho(*words).split("Target big")
        assert "rmse" in numbers
        assert "Predicting yes from each probability, with k 2 and weights uniform" in classes
        assert ("Present: k 2" if "evaluate" in words else "predicted no  predicted yes") in classes
    assert "Target big" in vizinho("audit", "data")


def test_users_text_stays_text(vizinho, api):
    rows = [
        {HOSTILE: HOSTILE + "ab"[n % 2], "n": n, "y" + HOSTILE: HOSTILE * (n % 3 + 1)}
        for n in range(30)
    ]
    api.upload(rows, target=-1)
    instance = json.dumps({HOSTILE: HOSTILE + "new", "n": 1})
    printed = [
        vizinho("list"),
        vizinho("show", "data"),
        vizinho("predict", "data", instance, "--neighbors", "--coverage", 0.5, "--novelty"),
        vizinho("evaluate", "data"),
        vizinho("audit", "data"),
        vizinho("show", "data", "--json"),
        failure(vizinho, "upload", "data", HOSTILE),
    ]
    assert not re.search("[\x1b\x07\x9b\u202e]", "".join(printed))
    assert all(r"[red]\x1b]0;title\x07\x9b2J:smile:\u202e" in text for text in printed[:5])


def test_a_file_comes_back_with_its_predictions(vizinho, api, houses, tmp_path):
    (path := tmp_path / "year=2024.csv").write_text("area;bedrooms;district\n80;2;Pinheiros\n")
    expected = api.post("/datasets/houses/predict", content=path.read_bytes()).text
    assert vizinho("predict", "houses", path) == expected
    assert vizinho("predict", "houses", path, "-o", path) == ""
    assert path.read_text() == expected


def test_an_export_uploads_again(vizinho, houses, tmp_path):
    vizinho("export", "houses", "-o", tmp_path / "rows.parquet")
    vizinho("upload", "again", tmp_path / "rows.parquet")
    assert vizinho("export", "again") == vizinho("export", "houses")
    assert len(vizinho("export", "again").splitlines()) == 241


def test_an_error_leaves_the_output_as_it_was(vizinho, houses, tmp_path):
    (output := tmp_path / "out.csv").write_text("old")
    assert "nothing" in failure(vizinho, "export", "nothing", "-o", output)
    assert "999" in failure(vizinho, "predict", "houses", houses, "-k", 999, "-o", output)
    assert "999" in failure(vizinho, "predict", "houses", houses, "-k", 999, "-o", tmp_path / "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["upload", "data", "absent.csv"], "absent.csv: No such file"),
        (["predict", "houses", "."], "Is a directory"),
        (["predict", "houses", "{area"], "not valid JSON"),
        (["predict", "houses", "area=1", "area=2"], "given twice"),
        (["predict", "houses", "a.csv", "b.csv"], "one file"),
        (["export", "houses", "-o", "absent/rows.csv"], "absent/rows.csv: No such file"),
        (["list", "--url", "ftp://127.0.0.1"], "URL should be like"),
    ],
)
def test_a_mistake_is_one_plain_line(vizinho, houses, words, message):
    assert message in failure(vizinho, *words)


def test_no_server_is_told_plainly(vizinho):
    url = f"http://127.0.0.1:{free_port()}"
    assert f"No server answers at {url}" in failure(vizinho, "list", "--url", url)


def test_a_scored_files_notes_go_to_standard_error(houses, tmp_path, capsys):
    (file := tmp_path / "new.csv").write_text("area,bedrooms,district\n80,2,Atlantis\n")
    main(["predict", "houses", str(file)])
    printed = capsys.readouterr()
    assert printed.out.startswith("area,bedrooms,district,prediction\n80,2,Atlantis,")
    assert printed.err.startswith("Note: ") and "'Atlantis'" in printed.err


def test_columns_are_corrected_and_a_list_is_cleared(vizinho, houses):
    assert "categorical bedrooms" in vizinho("configure", "houses", "--categorical", "bedrooms")
    shown = json.loads(vizinho("configure", "houses", "--clear", "categorical", "--json"))
    assert [column["kind"] for column in shown["columns"]] == ["number", "number", "category"]


def test_a_dataset_is_promoted_only_over_the_version_expected(vizinho, houses):
    version = json.loads(vizinho("copy-dataset", "houses", "live", "--json"))["version"]
    shown = vizinho("configure", "live", "--public-column", "district", "--if-match", version)
    assert "public district" in shown
    with pytest.raises(SystemExit, match="If-Match"):
        vizinho("copy-dataset", "houses", "live", "--replace", "--if-match", version)
    printed = vizinho("predict", "live", '[80, 2, "Mooca"]', "--neighbor-column", "district")
    assert "row.district" in printed


def test_comparables_and_further_targets_are_tables(vizinho, api):
    table = (
        "code,x,town,price,size\nA,0,Natal,1.5,small\nB,1,Natal,2.5,large\nC,2,Recife,9.5,large\n"
    )
    api.upload(table, target=["price", "size"], id="code", features="x", scaling="none")
    instances = '[{"x": 0, "town": "Recife"}, {"x": 0, "town": "Olinda"}]'
    flags = ["--match", '{"town": "eq"}', "--no-probabilities"]
    assert [
        line.split() for line in vizinho("predict", "data", instances, *flags).splitlines()
    ] == [
        ["prediction", "voters", "size_prediction"],
        ["-" * 10, "-" * 6, "-" * 15],
        ["9.5", "1", "large"],
        ["(none)", "0", "(none)"],
    ]
    listed = vizinho("neighbors", "data", "--id", "C", "-k", 1, "--column", "town").splitlines()
    assert [listed[1].split(), listed[3].split()] == [
        ["id", "distance", "target", "row.town"],
        ["B", "1", "2.5", "Natal"],
    ]
    assert "There are none." in vizinho("neighbors", "data", "x=9", "--radius", 1)
