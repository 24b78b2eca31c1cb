"""Each limit is named in its refusal, which comes before the memory is spent."""

import gzip
import io
import re
import sys
import zipfile
from contextlib import ExitStack

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bench.servers import Server
from tests.calls import Api, ok, refusal
from tests.formats.files import saved, xlsx, zipped
from tests.system.faults.wire import begin, cap_memory, memory
from tests.watching import Scraped, eventually, store_of

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="memory is capped and read on Linux"
)

MIB = 2**20
LIMITS = {
    "max_upload_bytes": 4 * MIB,
    "max_predict_bytes": MIB,
    "memory_budget": 32 * MIB,
    "max_neighbors": 1000,
    "max_waiting": 16,
}
MEMORY_CAP = 256 * MIB
TABLE = "x,label\n0,old\n1,old\n"
CELLS = {(0, 0): "x", (0, 1): "label", (1, 0): 1, (1, 1): "a"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("limits"), **LIMITS) as running:
        cap_memory(running, 8 * MEMORY_CAP)
        yield running


@pytest.fixture
def api(server):
    """A client of a dataset that must outlive the test unchanged, within the cap."""
    with Api(server.url) as client:
        version = client.upload(TABLE, target="label")["version"]
        yield client
        answer = client.predict([[0]])
        assert (answer["version"], answer["predictions"]) == (version, ["old"])
        assert memory(server, "VmHWM") - server.idle < MEMORY_CAP


def put(api, content, name="data", **options):
    return api.put(f"/datasets/{name}", params={"target": "label", **options}, content=content)


@pytest.mark.parametrize("declared", [True, False], ids=["with a length", "chunked"])
@pytest.mark.parametrize(
    ("method", "path", "limit"),
    [
        ("PUT", "/datasets/data?target=label", "max_upload_bytes"),
        ("POST", "/datasets/data/rows", "max_upload_bytes"),
        ("POST", "/datasets/data/predict", "max_upload_bytes"),
        ("POST", "/predict", "max_predict_bytes"),
    ],
)
def test_a_body_one_byte_too_long(api, method, path, limit, declared):
    body = TABLE.encode().ljust(LIMITS[limit] + 1, b"\n")
    detail = refusal(api.request(method, path, content=body if declared else iter([body])), 413)
    assert limit in detail
    assert str(LIMITS[limit]) in detail


def test_a_body_of_exactly_the_limit(api):
    request = b'{"dataset": "data", "instances": [[0]]}'
    ok(api.post("/predict", content=request.ljust(LIMITS["max_predict_bytes"])))
    vectors = b'{"features": [[0], [1]], "targets": [0, 1]}'
    ok(api.put("/datasets/edge", content=vectors.ljust(LIMITS["max_upload_bytes"])))


def parquet_of_one_long_text():
    texts = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), ["x" * MIB])
    file = io.BytesIO()
    table = pa.table({"x": texts, "label": np.arange(100_000) % 2})
    pq.write_table(table, file, compression="zstd", store_schema=False, write_statistics=False)
    return file.getvalue()


def many_zeros():
    return pl.DataFrame({"x": np.zeros(6_000_000), "label": True})


def workbook_that_inflates():
    plain, long = zipfile.ZipFile(io.BytesIO(xlsx(CELLS))), b"<v>%b</v>" % (b"1" * 48 * MIB)
    return zipped({name: plain.read(name).replace(b"<v>1</v>", long) for name in plain.namelist()})


def many_categories():
    rows = (f"{f'c{at % 128},' * 20}{at % 2}\n" for at in range(20_000))
    return "".join([*(f"x{at}," for at in range(20)), "label\n", *rows])


BOMBS = {
    "gzip": lambda: gzip.compress(b"x,label\n") + gzip.compress(b"0,a\n" * MIB) * 900,
    "Parquet text": parquet_of_one_long_text,
    "Parquet rows": lambda: saved(many_zeros().write_parquet, compression="zstd"),
    "Arrow rows": lambda: saved(many_zeros().write_ipc, compression="zstd"),
    "workbook span": lambda: xlsx(CELLS | {(2**20 - 1, 2**14 - 1): 1}),
    "workbook text": workbook_that_inflates,
    "columns": lambda: ("x," * 500_000 + "label\n") + ("0," * 500_000 + "a\n"),
    "sparse records": lambda: "".join(f'{{"x{at}":0,"label":"a"}}\n' for at in range(100_000)),
    "categories": many_categories,
    "short rows": lambda: "x,label\n" + "0,a\n1,b\n" * 500_000,
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_a_small_file_that_would_not_fit_in_memory(api, bomb):
    assert "memory_budget" in refusal(put(api, BOMBS[bomb]()), 413)


def test_datasets_and_appends_share_the_memory_budget(api):
    half = "x,label\n" + "0,a\n1,b\n" * 200_000
    ok(put(api, half, "half"))
    assert "memory_budget" in refusal(put(api, half, "other"), 413)
    assert "memory_budget" in refusal(api.post("/datasets/half/rows", content=half), 413)
    api.delete("/datasets/half")
    ok(put(api, half, "other"))
    api.delete("/datasets/other")


def test_too_long_a_field_in_a_form(api):
    fields = {"where": '{"x": 0}'.ljust(2**16 + 1), "k": "1"}
    refusal(api.post("/datasets/data/predict", data=fields, files={"file": TABLE}), 400)


def test_too_many_neighbours(api):
    ok(api.ask([[0]] * 500, k=2))
    assert "max_neighbors" in refusal(api.ask([[0]] * 501, k=2), 422)


def test_label_sets_that_would_dwarf_their_file(api):
    table = "x,label\n" + "".join(f"{at},{at:x<99}\n" for at in range(500))
    ok(put(api, table, "classes", task="classification"))
    scored = api.post("/datasets/classes/predict?coverage=0.9", content="x\n" + "0\n" * 1000)
    assert "max_upload_bytes" in refusal(scored, 413)
    api.delete("/datasets/classes")


def test_too_large_a_number(api):
    ok(api.ask([[1e100]]))
    too_large = "x,label\n1e101,a\n0,b\n"
    append = api.post("/datasets/data/rows", content=too_large)
    for response in api.ask([[-1e101]]), put(api, too_large), append:
        assert re.search(r"1e\+?100", refusal(response, 422))


def test_overload_is_refused_while_other_work_goes_on(api, server):
    with store_of(server) as store, ExitStack() as waiting:
        waiting.enter_context(store.write("other"))
        for _ in range(4):
            request_line = "PUT /datasets/other?target=label"
            waiting.enter_context(begin(server, request_line, len(TABLE), TABLE.encode()))
        eventually(lambda: Scraped(api).total("queue_depth", queue="writes") == 4)
        refused = put(api, TABLE, "other")
        assert "max_waiting" in refusal(refused, 503)
        assert int(refused.headers["retry-after"]) > 0
        ok(api.get("/health"))
        ok(api.ask([[0]]))
    eventually(lambda: put(api, TABLE, "other").is_success)


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("PUT", "/datasets/other?target=label", TABLE),
        ("POST", "/datasets/data/predict", TABLE),
        ("POST", "/predict", '{"dataset": "data", "instances": [[0]]}'),
    ],
    ids=["upload", "file", "predict"],
)
def test_stalled_bodies_take_no_place(api, server, method, path, body):
    with ExitStack() as stalled:
        for _ in range(LIMITS["max_waiting"] + 1):
            stalled.enter_context(begin(server, f"{method} {path}", MIB, b" " * 100_000))
        for padded in body, body.ljust(MIB // 2, "\n"):
            assert api.request(method, path, content=padded).is_success
