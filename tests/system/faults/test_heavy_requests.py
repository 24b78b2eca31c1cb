"""Under the default limits, no request takes the memory or the threads that others need."""

import gzip
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import polars as pl
import pytest

from bench.servers import Server
from tests.calls import Api, ok, refusal
from tests.formats.files import saved
from tests.system.faults.wire import begin, cap_memory, taking_at_most
from tests.watching import Scraped, eventually
from vizinho import Client

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="memory is read on Linux")

MIB = 2**20
ROWS = 100_000
INFER = "/v2/models/data/infer"


def parquet(**columns):
    return saved(pl.DataFrame(columns).write_parquet)


def zeros(rows):
    return gzip.compress(b"x\n" + b"0\n" * rows)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    # The first is its default, unless the machine is small.
    limits = {"max_request_memory": 2**30, "memory_budget": 128 * MIB}
    with Server(tmp_path_factory.mktemp("heavy"), **limits) as running, Api(running.url) as api:
        x = np.random.default_rng(0).normal(size=ROWS)
        api.upload(parquet(x=x, y=x * 2), target="y")
        cap_memory(running, 2048 * MIB)
        yield running
        assert "Traceback" not in running.log.read_text()


@pytest.fixture
def api(server):
    """A client that leaves the datasets for the next test."""
    with Api(server.url) as client:
        yield client


def repeated(item, nbytes):
    return b",".join([item] * (nbytes // (len(item) + 1)))


PREDICT = b'{"dataset": "absent", "instances": [%b]}'
TENSOR = b'{"inputs": [{"name": "x", "datatype": "FP64", "shape": [1], "data": [%b]}]}'
WRAPPERS = {
    "instances": ("/predict", PREDICT),
    "one instance": ("/predict", PREDICT % b"[%b]"),
    "where": ("/predict", b'{"dataset": "data", "instances": [[0]], "where": {"x": [%b]}}'),
    "tensor": (INFER, TENSOR),
    "tensors": (INFER, b'{"inputs": [%b]}'),
}


@pytest.mark.parametrize(
    "item", [b"[[0]]", b"[0]", b"{}", b"[]", b'""', b"[" * 99 + b"]" * 99], ids=len
)
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_body_of_tiny_values_is_refused_unparsed(api, server, wrapper, item):
    path, around = WRAPPERS[wrapper]
    body = around % repeated(item, 16 * MIB)
    # Parsed, it would take up to 1,100 MiB.
    with taking_at_most(server, 150 * MIB):
        assert api.post(path, content=body).status_code == 413


@pytest.mark.parametrize("wrapper", ["instances", "where"])
def test_one_endless_string_is_refused_unparsed(api, server, wrapper):
    text = b'"%b"' % (b"x" * 16 * MIB)
    path, around = WRAPPERS[wrapper]
    with taking_at_most(server, 100 * MIB):
        assert "bytes" in refusal(api.post(path, content=around % text), 413)


def test_many_such_bodies_at_once(api, server):
    body = PREDICT % repeated(b"[[0]]", 60 * MIB)
    with taking_at_most(server, 700 * MIB), ThreadPoolExecutor(8) as pool:
        for response in pool.map(lambda _: api.post("/predict", content=body), range(8)):
            assert "max_request_memory" in refusal(response, 413)


def test_options_with_countless_values_or_faults(api, server):
    keys = json.dumps({f"{at:x}": 0 for at in range(90_000)}, separators=(",", ":"))
    hidden = {"where": '{"x": [' + "[[0]]," * 10**6 + "0]}"}
    escaped = json.dumps({"parameters": hidden}).replace(",", "\\u002c").replace("[", "\\u005b")
    with taking_at_most(server, 100 * MIB):
        weights = b'{"weights": [%b]}' % repeated(b"0", MIB - 99)
        assert "values" in refusal(api.post("/datasets/data/evaluate", content=weights), 413)
        assert "faults" in refusal(api.patch("/datasets/data", content=keys), 422)
        assert api.post(INFER, content=escaped).status_code == 413


def test_a_binary_tensor_of_tiny_elements(api, server):
    size = 16 * MIB
    tensor = {"name": "x", "datatype": "UINT8", "shape": [size, 1]}
    head = json.dumps({"inputs": [tensor | {"parameters": {"binary_data_size": size}}]}).encode()
    headers = {"Inference-Header-Content-Length": str(len(head))}
    with taking_at_most(server, 100 * MIB):
        assert api.post(INFER, content=head + bytes(size), headers=headers).status_code == 413


@pytest.fixture(scope="module")
def wordy(server):
    """A dataset with long labels, long ids, a long note and a class for nearly every row."""
    texts = {name: [f"{name}{at:x<500}" for at in range(4000)] for name in ("key", "note", "y")}
    options = {"target": "y", "id": "key", "ignore": "note", "task": "classification"}
    with Api(server.url) as api:
        api.upload(parquet(x=np.arange(4000) / 7, **texts), "wordy", **options)


@pytest.mark.parametrize(
    "options",
    [{"coverage": 0.9}, {"k": 1000}, {"k": 1000, "neighbors": ["note"], "probabilities": False}],
    ids=["sets", "probabilities", "neighbours"],
)
@pytest.mark.parametrize("route", ["predict", "file", "v2"])
def test_a_huge_answer_is_refused_before_it_is_whole(api, server, wordy, route, options):
    tensor = {"name": "x", "datatype": "FP64", "shape": [5000], "data": [0] * 5000}
    with taking_at_most(server, 300 * MIB):
        if route == "predict":
            response = api.ask([[0]] * 5000, "wordy", **options)
        elif route == "file":
            query = {"answer": "json", "probabilities": True} | options
            response = api.post("/datasets/wordy/predict", params=query, content=zeros(5000))
        else:  # V2 gives only the winner's probability, so the ids stand in for the others.
            asked = {"inputs": [tensor], "parameters": {"neighbors": True} | options}
            response = api.post("/v2/models/wordy/infer", json=asked)
    assert (response.status_code, "max_request_memory" in response.text) == (413, True)


def test_refused_answers_do_not_pile_up(api, server, wordy):
    # malloc may keep one answer's 128 MiB for each of the four threads, but not for each request.
    with taking_at_most(server, 700 * MIB):
        for _ in range(10):
            refusal(api.ask([[0]] * 500, "wordy", coverage=0.9), 413)


def test_the_client_splits_a_batch_whose_answer_is_too_large(server, wordy):
    with Client(server.url) as client:
        answer = client.predict("wordy", [[0]] * 300, k=1000)
    assert [len(shares) for shares in answer.probabilities] == [1000] * 300


def test_a_column_past_the_budget_is_filtered_a_chunk_at_a_time(api, server):
    notes = pl.Series([f"{at:x<4000}" for at in range(25_000)])
    rows = {"x": np.arange(25_000) / 7, "note": notes}
    api.upload(parquet(**rows, y=[0.5] * 25_000), "long", target="y", ignore="note")
    for batch in range(1, 4):
        api.append(parquet(**rows, y=[batch + 0.5] * 25_000), "long")
    for _ in range(2):
        with taking_at_most(server, 200 * MIB):
            found = api.predict([[0]], "long", k=4, where={"note": notes[9]}, neighbors=["note"])
        assert found["predictions"] == [2]
        assert [one["row"]["note"] for one in found["neighbors"][0]] == [notes[9]] * 4
    assert Scraped(api).total("dataset_memory_bytes") < 128 * MIB
    api.delete("/datasets/long")


def test_rows_times_k_is_bounded_for_a_file(api):
    for k, rows in (ROWS, 10**6), (500, 3 * 10**6):
        response = api.post("/datasets/data/predict", params={"k": k}, content=zeros(rows))
        assert "max_file_neighbors" in refusal(response, 422)
    scored = api.post("/datasets/data/predict?answer=predictions", content=zeros(2_100_000))
    assert gzip.decompress(scored.content).count(b"\n") == 2_100_001


def depth(api, **labels):
    return Scraped(api).total("queue_depth", **labels)


def sent(server, request_line, body):
    return begin(server, request_line, len(body), body)


SLOW_FILE = f"POST /datasets/data/predict?k={ROWS}&weights=distance", zeros(10_000)


def test_small_requests_do_not_wait_behind_large_ones(api, server):
    with ExitStack() as large:
        for _ in range(6):
            large.enter_context(sent(server, *SLOW_FILE))
        calibrating = {"dataset": "data", "instances": [[0]], "k": ROWS - 1, "coverage": 0.9}
        large.enter_context(sent(server, "POST /predict", json.dumps(calibrating).encode()))
        eventually(lambda: depth(api, queue="large predictions") == 7)
        for options in {"where": {"x": {"gt": 0}}}, {"coverage": 0.9}, {"aggregator": "linear"}:
            api.predict([[0]], **options)
        ok(api.post("/predict", content=b'{"dataset": "data", "instances": [[0]]}'.ljust(99_999)))
        assert api.post("/datasets/data/predict", content="x\n0\n1\n").is_success
        ok(api.post("/preview", content="x\n0\n1\n"))
        ok(api.get("/health"))
        assert depth(api, queue="large predictions") == 7
    eventually(lambda: depth(api) == 0)


def test_waiting_work_gives_up_its_place_when_its_caller_leaves(api, server):
    with ExitStack() as running:
        for _ in range(4):
            running.enter_context(sent(server, *SLOW_FILE))
        eventually(lambda: depth(api, queue="large predictions") == 4)
        with sent(server, *SLOW_FILE):
            eventually(lambda: depth(api, queue="large predictions") == 5)
        eventually(lambda: depth(api, queue="large predictions") == 4)
    eventually(lambda: depth(api) == 0)


LONG_WORK = {
    "a large body": ("POST /datasets/data/predict?k=4000", b"x\n" + b"0\n" * 200_000),
    "calibration": (
        "POST /predict",
        b'{"dataset": "data", "instances": [[0]], "k": 99000, "novelty": true}',
    ),
    "audit": ("POST /datasets/data/audit", b'{"k": 1000}'),
    "evaluate": ("POST /datasets/data/evaluate", b'{"k_max": 150}'),
    "tune": ("POST /datasets/data/tune", b'{"seconds": 300}'),
    "upload": ("PUT /datasets/data?target=y&tune=true", None),
}


@pytest.mark.parametrize("work", LONG_WORK)
def test_work_stops_when_its_caller_leaves(api, server, work):
    request_line, body = LONG_WORK[work]
    if body is None:
        columns = np.random.default_rng(0).normal(size=(11, 30_000))
        body = parquet(**dict(zip("abcdefghijy", columns, strict=True)))

    def stopped():
        return Scraped(api).total("requests_total", status="400")

    version, before = ok(api.get("/datasets/data"))["version"], stopped()
    with sent(server, request_line, body):
        eventually(lambda: depth(api) == 1)
    eventually(lambda: stopped() == before + 1)
    assert depth(api) == 0
    assert ok(api.get("/datasets/data"))["version"] == version
