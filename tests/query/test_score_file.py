"""A file in, the same file out with predictions."""

import gzip
import io
import json
from itertools import product

import numpy as np
import polars as pl
import pytest

from tests.calls import ok, refusal
from tests.formats.files import npy, saved
from tests.watching import via

TABLE = "size,town,price\n1,São Paulo,10.5\n2,São Paulo,20.5\n8,Recife,80.25\n9,Recife,90.25\n"


@pytest.fixture(autouse=True)
def prices(api):
    api.upload(TABLE, target="price", k=1)


def score(api, content, **options):
    response = api.post("/datasets/data/predict", params=options, content=content)
    assert response.is_success, response.text
    return response.content


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("asked", "answered"),
    [
        (
            "note,Town,size\n007,São Paulo,2.0\n",
            "note,Town,size,prediction\n007,São Paulo,2.0,20.5\n",
        ),
        ("size;town\r\n2,1;São Paulo\r\n", "size;town;prediction\r\n2,1;São Paulo;20,5\r\n"),
        ("size\ttown\n2\tSão Paulo\n", "size\ttown\tprediction\n2\tSão Paulo\t20.5\n"),
    ],
)
def test_a_file_comes_back_in_its_dialect(api, asked, answered, encoding):
    assert score(api, asked.encode(encoding)) == answered.encode(encoding)


def test_a_gzipped_file_comes_back_gzipped(api):
    answered = score(api, gzip.compress(b"size,town\n9,Recife\n"))
    assert gzip.decompress(answered) == b"size,town,prediction\n9,Recife,90.25\n"


@pytest.mark.parametrize("kind", ["parquet", "ipc", "json", "ndjson"])
def test_typed_formats_come_back_as_themselves(api, kind):
    rows = pl.DataFrame({"size": [9, None, 1], "town": ["Recife", None, "São Paulo"]})
    answered = getattr(pl, f"read_{kind}")(score(api, saved(getattr(rows, f"write_{kind}"))))
    assert answered.equals(
        rows.with_columns(prediction=np.array(api.predict(rows.to_dicts())["predictions"]))
    )


def said(api, content, options):
    response = api.post("/datasets/data/predict", params=options, content=content)
    whole = response.status_code, response.headers.get("vizinho-notes"), response.content
    return whole, response.headers["x-request-id"]


def test_a_binary_batch_is_answered_as_it_would_be_from_disk(api, server):
    def arrow(**columns):
        return pl.DataFrame(columns).write_ipc_stream(None).getvalue()

    def compare(plain, others):
        are_plain = {}
        for content, options in product([*plain, *others], asked):
            whole, request_id = said(api, content, options)
            # A body of unknown length always goes to disk.
            assert whole == said(api, iter([content]), options)[0]
            are_plain |= {request_id: content in plain} if whole[0] == 200 else {}
        assert {one: via(server, one) != "file" for one in are_plain} == are_plain

    asked = [{}, {"answer": "predictions", "novelty": True}, {"answer": "json", "neighbors": True}]
    towns = ["Recife", "RECIFE", "Natal", None]
    compare(
        [arrow(town=towns, prediction=[0] * 4, size=[1, None, 3, 4])],
        [arrow(size=[np.nan], town=["Recife"]), arrow(Size=[1], town=["Natal"]), arrow(size=[1])],
    )
    rows = np.random.default_rng(0).normal(size=(3000, 2))
    api.upload([{"a": a, "b": b, "y": "uv"[int(a > b)]} for a, b in rows[:50].tolist()], target="y")
    compare(
        [
            npy(rows),
            npy(np.asfortranarray(rows[:3], ">f4")),
            arrow(b=[1, 2], a=[0.5, 3.0]),
            arrow(both=rows[:2]),
        ],
        [npy([[1, np.nan]]), npy([[1, 1e200]]), npy(rows.T), npy(rows)[:-1], arrow(a=rows[:2])],
    )


def test_a_matrix_is_answered_with_a_vector(api):
    api.upload({"features": [[0, 0], [5, 5]], "targets": [3, 4]}, task="classification", k=1)
    file = npy(np.array([[4, 4], [1, 0]], np.float32))
    assert np.load(io.BytesIO(score(api, file))).tolist() == [4, 3]
    more = api.post("/datasets/data/predict?probabilities=true", content=file)
    assert "answer=json" in refusal(more, 422)


def test_a_long_file_keeps_its_order(api):
    sizes = np.random.default_rng(0).choice([8, 9], 400_000)
    rows = pl.DataFrame({"size": sizes, "town": "Recife", "row": range(len(sizes))})
    answered = pl.read_csv(score(api, rows.write_csv(), k=4, weights="distance"))
    assert answered.equals(rows.with_columns(prediction=sizes * 10 + 0.25))


def test_text_stays_text_and_no_column_is_overwritten(api):
    answered = score(api, "size,town,prediction\n9,Recife,=1+1\n")
    assert answered == b"size,town,prediction,prediction_2\n9,Recife,'=1+1,90.25\n"


def test_json_gives_what_predict_gives(api):
    options = {"k": 2, "neighbors": True}
    answered = api.post(
        "/datasets/data/predict",
        params=options | {"answer": "json", "where": '{"size": {"gt": 1}}'},
        content="size,town\n3,Natal\n",
    )
    assert ok(answered) == api.predict([[3, "Natal"]], where={"size": {"gt": 1}}, **options)


def test_label_sets_and_probabilities_fit_in_cells(api):
    api.upload("x,y\n" + "".join(f"{x},{'ab'[x > 9]}\n" for x in range(20)), target="y")
    answered = pl.read_csv(score(api, "x\n0\n", probabilities=True, coverage=0.5, novelty=True))
    assert answered.columns == [
        "x",
        "prediction",
        "probability",
        "probability_a",
        "probability_b",
        "set",
        "novelty",
    ]
    assert answered.row(0)[:3] == (0, "a", 1)
    assert [json.loads(answered["set"][0])] == api.predict([[0]], coverage=0.5)["sets"]


def test_a_bad_last_row_is_a_clear_error(api):
    content = "size,town\n" + "1,Recife\n" * 1000 + "12O,Recife\n"
    assert "1002" in refusal(api.post("/datasets/data/predict", content=content), 422).replace(
        ",", ""
    )


def notes_on(api, content, **options):
    response = api.post("/datasets/data/predict", params=options, content=content)
    assert response.is_success, response.text
    header = response.headers.get("vizinho-notes", "[]")
    assert header.isascii() and len(header) < 3200
    return json.loads(header)


@pytest.mark.parametrize("answer", ["rows", "predictions", "json"])
def test_a_scored_file_carries_its_notes(api, answer):
    assert notes_on(api, "size,town\n1,Recife\n", answer=answer) == []
    title, unseen = notes_on(api, "Houses\n\nsize,town\n1,SP\n2,東京\n3,SP\n", answer=answer)
    assert "line 3" in title
    assert "'town' 'SP', '東京'" in unseen


def test_notes_that_do_not_fit_a_header_are_counted(api):
    names = [f"{'列' * 20}{number}" for number in range(40)]
    api.upload([dict.fromkeys(names, word) | {"y": word} for word in "ab"], target="y")
    *kept, rest = notes_on(api, json.dumps([dict.fromkeys(names, "c")]))
    assert kept and rest.startswith(f"{40 - len(kept)} more")


def test_every_row_is_answered_as_it_would_be_alone(api):
    rows = [(1, "Recife"), (None, None), (8, "São Paulo"), (9, "Total"), (None, None)]
    body = pl.DataFrame(rows, ["size", "town"], orient="row").write_csv()
    alone = [api.predict([{"size": size, "town": town}])["predictions"][0] for size, town in rows]
    assert json.loads(score(api, body, answer="json"))["predictions"] == alone


def test_a_nominal_attribute_is_a_category_and_arff_comes_back_as_csv(api):
    head = "@relation r\n@attribute grade {1,2,30}\n@attribute y {0.5,1.5}\n@data\n"
    described = api.upload(head + "1,0.5\n2,1.5\n30,0.5\n", target="y", k=1)
    assert (described["task"], described["columns"][0]["kind"]) == ("classification", "category")
    assert score(api, head + "2,?\n") == b"grade,y,prediction\n2,,1.5\n"
