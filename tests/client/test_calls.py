"""Each call, against a real server."""

import asyncio
import inspect
import io
import os
import pickle
import subprocess
import sys
import threading

import httpx
import numpy as np
import pandas as pd
import polars as pl
import pytest

from tests.conftest import HOUSES
from vizinho import ApiError, AsyncClient, Client, VizinhoError
from vizinho.client import keywords
from vizinho.models import datasets, learning, predictions
from vizinho.models.options import FileOptions

FLAT = {"area": 80, "bedrooms": 2, "district": "Pinheiros"}


def test_importing_the_client_loads_none_of_the_servers_libraries():
    code = "import sys; from vizinho import Client; Client(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "httpx" in loaded
    assert not {"faiss", "numba", "fastapi", "numpy", "polars", "pandas"} & set(loaded)


def test_the_client_calls_every_route_of_the_schema(server, api, tmp_path):
    called = set()

    def note(request):
        called.add((request.method.lower(), request.url.path.replace("/houses", "/{name}")))

    with Client(server.url, event_hooks={"request": [note]}) as client:
        assert client.health()
        assert client.preview(HOUSES, limit=2).rows[0][0] == "86"
        rows = client.upload("houses", HOUSES, target="price", replace=False).rows
        assert client.upload("houses", HOUSES, target=-1).version > 1
        assert [dataset.name for dataset in client.datasets()] == ["houses"]
        assert client.configure("houses", k=7).settings.k == 7
        assert client.configure("houses", k=None).settings.k == 5
        assert client.append("houses", [FLAT | {"price": 1}]).first_id == rows
        assert client.rows("houses", rows).rows == [FLAT | {"price": 1}]
        assert client.delete_rows("houses", np.array([0, rows])).deleted == 2
        assert client.describe("houses").rows == rows - 1
        assert client.predict("houses", [FLAT], k=7).k == 7
        assert len(client.neighbors("houses", FLAT, k=2).neighbors[0]) == 2
        client.score_file("houses", HOUSES, tmp_path / "scored.csv")
        assert pl.read_csv(tmp_path / "scored.csv")["prediction"].len() == rows
        assert len(client.evaluate("houses", k_max=3, aggregators=["mean"]).results) == 18
        assert client.test("houses", HOUSES, k=1).rows == rows
        assert len(client.audit("houses", limit=2).rows) == 2
        steps = []
        tuned = client.tune("houses", seconds=2, progress=steps.append)
        assert tuned.version == client.describe("houses").version
        assert len(steps) > 1
        assert steps == sorted(steps, key=lambda step: step.fraction)
        assert "vizinho" in client.metrics()
        assert [column.name for column in client.schema("houses").columns] == list(FLAT)
        live = client.copy("houses", "live")
        with pytest.raises(ApiError, match="If-Match"):
            client.delete("live", if_match=live.version + 1)
        client.delete("live", if_match=live.version)
        client.delete("houses")
        assert client.datasets() == []
    paths = api.get("/openapi.json").json()["paths"]
    routes = {(method, path) for path in paths for method in paths[path] if "/v2" not in path}
    assert routes <= called


@pytest.mark.parametrize(
    ("arguments", "model", "left_out"),
    [
        (keywords.FileArguments, FileOptions, set()),
        (keywords.UploadArguments, datasets.UploadOptions, set()),
        (keywords.ChangeArguments, datasets.DatasetChange, set()),
        (keywords.RowsArguments, datasets.RowsQuery, {"id", "format"}),
        (keywords.PredictArguments, predictions.ScoreOptions, {"answer"}),
        (keywords.EvaluateArguments, learning.EvaluateRequest, set()),
        (keywords.AuditArguments, learning.AuditRequest, set()),
    ],
)
def test_the_typed_keywords_are_the_servers_options(arguments, model, left_out):
    assert arguments.__annotations__.keys() == model.model_fields.keys() - left_out


def test_both_clients_have_the_same_methods():
    def methods(kind):
        public = [name for name in dir(kind) if not name.startswith("_")]
        return {name: inspect.signature(getattr(kind, name)) for name in public}

    assert methods(Client) == methods(AsyncClient)


def test_the_async_client_answers_as_the_blocking_one(server, client):
    frame, exported, sent, steps = pd.read_csv(HOUSES), io.BytesIO(), [], []

    async def calls():
        async with AsyncClient(server.url) as other:
            await other.upload("houses", HOUSES, target="price", progress=lambda *n: sent.append(n))
            await other.tune("houses", seconds=1, progress=steps.append)
            await other.export("houses", exported)
            with pytest.raises(ApiError, match="nowhere"):
                await other.describe("nowhere")
            # A notebook calls the blocking client while an event loop is running.
            blocking = client.predict("houses", frame)
            asked = [other.predict("houses", frame, batch_rows=rows) for rows in (None, 100)]
            return blocking, await asyncio.gather(*asked)

    blocking, answers = asyncio.run(calls())
    assert answers == [blocking, blocking]
    assert sent[-1] == (HOUSES.stat().st_size,) * 2
    assert steps
    assert len(exported.getvalue().splitlines()) == len(frame) + 1


def test_an_error_carries_the_servers_detail(client, api, houses):
    with pytest.raises(ApiError) as caught:
        client.predict("houses", [FLAT], k=999)
    error = pickle.loads(pickle.dumps(caught.value))
    assert str(error) == error.detail == api.ask([FLAT], "houses", k=999).json()["detail"]
    assert (error.status, error.pointer) == (422, "#/k")


def test_a_misspelt_option_is_refused(client, houses):
    for instances in ([FLAT], pl.DataFrame([FLAT])):
        with pytest.raises(ApiError, match="wieghts"):
            client.predict("houses", instances, wieghts="distance")


def test_a_taken_name_is_not_replaced_on_request(client, houses):
    with pytest.raises(ApiError) as caught:
        client.upload("houses", HOUSES, target="area", ignore=["price"], replace=False)
    assert caught.value.status == 409
    assert client.describe("houses").target == "price"


@pytest.mark.parametrize(
    "name",
    ["", ".", "..", "houses/rows", "x/../houses", "houses?", "houses#", "%68ouses", "a\udcff"],
)
def test_a_name_cannot_reach_another_dataset_or_route(client, houses, name):
    with pytest.raises(VizinhoError):
        client.delete(name)
    assert client.describe("houses") == houses


def test_names_and_ids_stay_text(client):
    ids = ["a&id=b", "b", "1/2 ?#%41+", "007", "ç"]
    records = [{"key": key, "x": at, "y": "ab"[at % 2]} for at, key in enumerate(ids)]
    client.upload("ação.1", records, target="y", id="key")
    assert client.rows("ação.1", ids[::-1]).ids == ids[::-1]
    assert client.delete_rows("ação.1", "a&id=b").deleted == 1
    assert client.rows("ação.1").ids == ids[1:]
    with pytest.raises(VizinhoError, match="empty"):
        client.rows("ação.1", [])
    with pytest.raises(VizinhoError, match="fewer ids"):
        client.delete_rows("ação.1", range(50_000))


def test_upload_progress_rises_to_the_size_of_the_body(client):
    sent, body = [], b"x,y\n" + b"1.5,a\n2.5,b\n" * 20_000
    client.upload("data", body, target="y", progress=lambda *counts: sent.append(counts))
    assert len(sent) > 2
    assert sent == sorted(set(sent))
    assert sent[-1] == (len(body), len(body))


def test_a_pipe_is_read_and_written_as_a_file_is(client, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[b"x,y\n1,a\n2,b\n"], daemon=True).start()
    assert client.upload("data", pipe, target="y").rows == 2
    threading.Thread(target=client.export, args=["data", pipe], daemon=True).start()
    assert pl.read_csv(pipe.read_bytes())["y"].to_list() == ["a", "b"]
    assert pipe.is_fifo()


def test_an_export_goes_by_its_name_and_keeps_the_files_mode(client, houses, tmp_path):
    (path := tmp_path / "private.parquet").touch(0o600)
    client.export("houses", path)
    assert path.stat().st_mode & 0o777 == 0o600
    assert client.upload("again", path).columns == houses.columns


def test_the_variables_are_the_defaults(monkeypatch):
    seen = []
    transport = httpx.MockTransport(lambda request: seen.append(request) or httpx.Response(200))
    monkeypatch.setenv("VIZINHO_URL", "localhost:1/behind/proxy/")
    monkeypatch.setenv("VIZINHO_API_KEY", "from-the-variable\n")
    Client(transport=transport).health()
    Client("http://localhost:2", "given", transport=transport).health()
    assert [(str(request.url), request.headers["authorization"]) for request in seen] == [
        ("http://localhost:1/behind/proxy/health", "Bearer from-the-variable"),
        ("http://localhost:2/health", "Bearer given"),
    ]
