"""Embedded columns, through real servers."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from bench.servers import Server
from tests.calls import Api, ok, refusal
from tests.conftest import ROOT
from tests.watching import eventually, via
from vizinho.client import Client

ROWS = [
    {"note": note, "topic": topic}
    for topic, notes in {
        "animals": ["The dog barked all night", "A kitten sleeps on the sofa", "Horses eat hay"],
        "money": ["My loan was refused", "The bank raised its fees", "I paid off the debt"],
        "weather": ["It will rain tomorrow", "A storm is coming", "Sunny and warm all week"],
    }.items()
    for note in notes
]
PARAPHRASES = [{"note": "puppy"}, {"note": "mortgage interest"}, {"note": "snow, frost, fog"}]
TOPICS = ["animals", "money", "weather"]
OPTIONS = {"target": "topic", "embed": "note", "k": 1}
LINES = {"Accept": "application/x-ndjson"}


def distances(api, name="data", instances=PARAPHRASES):
    answer = api.predict(instances, name, k=4, neighbors=True)
    return [[(one["id"], one["distance"]) for one in found] for found in answer["neighbors"]]


def many(count, words=1):
    return [{"note": f"order {n} " * words, "topic": "ab"[n % 2]} for n in range(count)]


def test_paraphrases_are_found_by_every_way_of_asking(api, server):
    (column,) = (described := api.upload(ROWS, **OPTIONS))["columns"]
    assert (column["kind"], column["embedding_model"]) == ("text", "Xenova/all-MiniLM-L6-v2")
    assert (described["options"]["embed"], described["options"]["text"]) == (["note"], [])
    assert api.predict(PARAPHRASES * 5)["predictions"] == TOPICS * 5
    assert distances(api) == [distances(api, instances=[one])[0] for one in PARAPHRASES]
    scored = api.post("/datasets/data/predict", json=PARAPHRASES)
    assert [row["prediction"] for row in ok(scored)] == TOPICS
    labelled = [one | {"topic": topic} for one, topic in zip(PARAPHRASES, TOPICS, strict=True)]
    assert ok(api.post("/datasets/data/test", json=labelled))["score"]["accuracy"] == 1
    tensor = {"name": "note", "datatype": "BYTES", "shape": [1], "data": ["puppy"]}
    inferred = ok(api.post("/v2/models/data/infer", json={"inputs": [tensor]}))
    assert inferred["outputs"][0]["data"] == ["animals"]
    by_text, by_id = (
        ok(api.post("/datasets/data/neighbors", json=asked | {"columns": ["note"]}))["neighbors"][0]
        for asked in ({"instances": ROWS[:1], "k": 4}, {"ids": [0], "k": 3})
    )
    assert (by_text[0]["row"], by_text[1:]) == ({"note": ROWS[0]["note"]}, by_id)
    api.upload(ROWS, target="topic", text="note", k=1)
    assert api.predict(PARAPHRASES)["predictions"] != TOPICS


def test_the_manual_s_example_runs(api, server, tmp_path):
    commands = (ROOT / "docs/reference/text.md").read_text().split("```")[1].removeprefix("sh")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = os.environ | {"VIZINHO_URL": server.url, "PATH": path}
    shown = subprocess.check_output(["sh", "-ec", commands], cwd=tmp_path, env=env, text=True)
    assert "by meaning" in shown
    assert shown.splitlines()[-1].split()[0] == "animals"


def test_no_text_is_embedded_on_the_event_loop(api, server):
    api.upload(ROWS, **OPTIONS)
    responses = [api.ask(PARAPHRASES[:1]) for _ in range(5)]
    assert all(map(ok, responses))
    assert {via(server, one.headers["x-request-id"]) for one in responses} == {"thread"}


def test_the_distance_is_that_of_the_meaning_with_the_characters(api, model):
    api.upload(ROWS, "plain", target="topic", text="note")
    api.upload(ROWS, **OPTIONS)

    def by_id(name):
        (found,) = api.predict(PARAPHRASES[:1], name, k=len(ROWS), neighbors=True)["neighbors"]
        return np.array([one["distance"] for one in sorted(found, key=lambda one: one["id"])])

    vectors = model.embed(["puppy", *(row["note"] for row in ROWS)])
    meaning = np.linalg.norm(vectors[1:] - vectors[0], axis=1)
    expected = np.hypot(meaning, 0.6 * by_id("plain")) / np.hypot(1, 0.6)
    np.testing.assert_allclose(by_id("data"), expected, rtol=1e-5)


def test_an_upload_an_append_a_patch_and_an_export_give_the_same_dataset(api):
    api.upload(ROWS, **OPTIONS)
    api.upload(ROWS[:4], "appended", **OPTIONS)
    api.append(ROWS[4:], "appended")
    api.upload(ROWS, "patched", target="topic", text="note")
    plain = distances(api, "patched")
    api.configure("patched", embed=["note"])
    api.upload(api.get("/datasets/data/rows?format=parquet").content, "exported")
    for name in ("appended", "patched", "exported"):
        assert distances(api, name) == distances(api) != plain
        assert ok(api.get(f"/datasets/{name}"))["options"]["embed"] == ["note"]
    assert ok(api.get("/datasets/data/rows"))["rows"] == ROWS
    assert "embed" not in api.configure(text=["note"])["options"]
    assert distances(api) == plain


def test_a_correction_of_one_column_leaves_the_others_embedded(api):
    rows = [row | {"title": row["note"][4:], "size": at % 2} for at, row in enumerate(ROWS)]
    asked = [one | {"title": "?", "size": 1} for one in PARAPHRASES]
    changes = {"categorical": ["size"], "embed": ["note", "title"], "missing": ["Horses eat hay"]}
    api.upload(rows, "uploaded", target="topic", **changes)
    api.upload(rows, target="topic", text="note", embed="title")
    for option, value in changes.items():
        api.configure(**{option: value})
    assert distances(api, instances=asked) == distances(api, "uploaded", asked)


def test_a_patch_that_swells_the_rows_keeps_them_in_order(api):
    rows = [{"note": f"order {n % 7}", "topic": "ab"[n % 2]} for n in range(3000)]
    api.upload(rows, target="topic", text="note")
    api.configure(embed=["note"])
    ok(api.delete("/datasets/data/rows?id=1500"))
    api.append(ROWS[:1])
    page = ok(api.get("/datasets/data/rows?limit=4000"))
    assert page["rows"] == [*rows[:1500], *rows[1501:], ROWS[0]]


def test_empty_missing_and_very_long_texts_are_their_own_nearest(api):
    odd = [{"note": None, "topic": "none"}, {"note": "word " * 50_000, "topic": "long"}]
    assert api.upload(ROWS + odd, **OPTIONS)["columns"][0]["missing"] == 1
    asked = [{"note": None}, {"note": ""}, {"note": " "}, {"note": odd[1]["note"]}]
    assert [found[0] for found in distances(api, instances=asked)] == [(9, 0)] * 3 + [(10, 0)]


@pytest.mark.parametrize("clash", ["ignore", "categorical", "id", "target", "group"])
def test_a_column_with_another_role_is_refused(api, clash):
    response = api.put("/datasets/data", params=OPTIONS | {clash: "note"}, json=ROWS)
    assert f"both {clash} and embed" in refusal(response, 422)


def test_the_client_is_told_of_progress(api, server):
    steps = []
    with Client(server.url) as client:
        options = {"target": "topic", "server_progress": steps.append}
        assert client.upload("data", ROWS, text=["note"], **options).rows == 9
        assert steps == []
        client.configure("data", embed=["note"], server_progress=steps.append)
        assert client.append("data", many(3), server_progress=steps.append).added == 3
        client.upload("form", ROWS[:4], embed=["note"], replace=False, **options)
    ends = [step.stage for step in steps if step.fraction == 1]
    assert ends == ["Embedding 9 texts", "Embedding 3 texts", "Embedding 4 texts"]


def test_a_bad_write_is_refused_before_anything_is_embedded(api):
    api.upload(ROWS, **OPTIONS)
    response = api.put("/datasets/data", params=OPTIONS | {"k": 99}, json=ROWS, headers=LINES)
    assert "99" in refusal(response, 422)


def test_other_writes_go_on_during_an_embedding_and_count(api):
    api.upload(many(60, words=60), target="topic", text="note")
    with api.stream("PATCH", "/datasets/data", json={"embed": ["note"]}, headers=LINES) as response:
        lines = map(json.loads, response.iter_lines())
        next(line for line in lines if line["progress"]["stage"].startswith("Embedding"))
        assert "embed" not in api.append(ROWS)["options"]
        *_, last = lines
    assert (last["result"]["rows"], last["result"]["options"]["embed"]) == (69, ["note"])
    assert api.predict(PARAPHRASES, k=1)["predictions"] == TOPICS


def test_an_upload_stops_when_its_caller_hangs_up(api, server):
    body = json.dumps(many(5000, words=60)).encode()
    head = (
        "PUT /datasets/data?target=topic&embed=note HTTP/1.1\r\nHost: localhost\r\n"
        f"Accept: application/x-ndjson\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", server.port)) as caller:
        caller.sendall(head.encode() + body)
        with caller.makefile("rb") as answer:
            next(line for line in answer if b"Embedding 5,000" in line)
        (file,) = (
            path for path in server.data_dir.glob("tmp/**/*") if path.stat().st_size == len(body)
        )
    # Embedding them all would take minutes, for which the file would be kept.
    eventually(lambda: not file.exists(), seconds=30)
    refusal(api.get("/datasets/data"), 404)


def test_stored_vectors_need_no_model_and_are_never_mixed(tmp_path, model_folder):
    folder = tmp_path / "server"
    with Server(folder, embedding_model=model_folder) as server, Api(server.url) as api:
        api.upload(ROWS + many(30), **OPTIONS)
        before = ok(api.post("/datasets/data/evaluate"))

    bare = Server(folder)
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['onnxruntime'] = None")
    bare.env["PYTHONPATH"] = os.pathsep.join([str(tmp_path), str(ROOT / "app")])
    with bare, Api(bare.url) as api:
        plain = api.upload(ROWS, "plain", target="topic", text="note")
        for response in (
            api.ask(PARAPHRASES),
            api.post("/datasets/data/rows", json=ROWS),
            api.put("/datasets/plain", params=OPTIONS, json=ROWS),
            api.change("plain", embed=["note"]),
        ):
            assert "`embed` extra" in refusal(response, 422)
        assert ok(api.get("/datasets"))["datasets"][1] == plain
        assert ok(api.post("/datasets/data/evaluate")) == before
        assert "Horses eat hay" in api.get("/datasets/data/rows?format=csv").text
        ok(api.post("/datasets/data/copy", json={"to": "copy"}))
        ok(api.delete("/datasets/copy/rows?id=0"))
        ok(api.post("/datasets/copy/tune", json={"seconds": 1}))
        api.configure("copy", text=["note"])
        api.predict(PARAPHRASES, "copy")
        assert api.delete("/datasets/copy").is_success

    (model_folder / "sentence_bert_config.json").write_text('{"max_seq_length": 64}')
    limits = {"embedding_model": model_folder, "memory_budget": 2**25}
    with Server(folder, **limits) as server, Api(server.url) as api:
        for response in (api.ask(PARAPHRASES), api.post("/datasets/data/rows", json=ROWS)):
            assert "PATCH with 'note' in `embed`" in refusal(response, 409)
        api.configure(embed=["note"])
        assert api.predict(PARAPHRASES)["predictions"] == TOPICS
        too_many = api.put("/datasets/big", params=OPTIONS, json=many(1100), headers=LINES)
        assert "1,408 encoded columns" in refusal(too_many, 413)
