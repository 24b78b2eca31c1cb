"""`/metrics`, on a real server with two workers."""

from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from bench.servers import Server
from tests.calls import Api
from tests.watching import Scraped, eventually, logged, store_of

LINE = {"features": [[x] for x in range(1000)], "targets": [x + 0.5 for x in range(1000)]}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("metrics"), workers=2) as running:
        yield running


@pytest.fixture
def api(server):
    with Api(server.url) as client:
        # Each request gets a new connection, and so whichever worker takes it.
        client.headers["Connection"] = "close"
        eventually(lambda: Scraped(client).total("workers") == 2)
        client.upload(LINE)
        yield client


def workers(server):
    children = psutil.Process(server.process.pid).children()
    return [child for child in children if "spawn_main" in "".join(child.cmdline())]


def predict_on_each_worker(server, api):
    for resting in workers(server):
        resting.suspend()
        try:
            for _ in range(5):
                api.predict([[1], [2], [3]])
        finally:
            resting.resume()


def test_every_worker_s_requests_are_counted_at_once(server, api):
    before = Scraped(api)
    predict_on_each_worker(server, api)
    api.ask([[1]], k=5000)
    after = Scraped(api)

    def rise(name, **labels):
        return after.total(name, **labels) - before.total(name, **labels)

    assert rise("requests_total", route="/predict", status="200") == 10
    assert rise("requests_total", route="/predict", status="422") == 1
    assert rise("predicted_rows_total") == 30
    assert rise("request_duration_seconds_count", route="/predict") == 11
    assert rise("request_duration_seconds_sum", route="/predict") > 0
    buckets = after.values("request_duration_seconds_bucket", route="/predict")
    assert buckets == sorted(buckets)


def test_every_way_of_predicting_names_the_dataset_and_version(server, api):
    version = api.upload(LINE, "named")["version"]
    tensor = {"name": "features", "datatype": "FP64", "shape": [1, 1], "data": [1]}
    with Api(server.url) as kept_alive:
        kept_alive.get("/datasets/named")
        responses = [
            kept_alive.ask([[1]], "named"),
            api.ask([[1]], "named", coverage=0.5),
            api.ask([[1.5]] * 9000, "named"),
            api.post("/datasets/named/predict", json={"features": [[1]]}),
            api.post("/v2/models/named/infer", json={"inputs": [tensor]}),
            api.ask([[1]], "named", k=5000),
        ]
    for response in responses:
        line = logged(server, response.headers["x-request-id"])
        assert (line["dataset"], line["version"]) == ("named", version)
    scraped = Scraped(api)
    assert scraped.values("predicted_rows_total", dataset="named") == [9004]
    assert scraped.total("requests_total", dataset="named", status="200") == 5
    assert scraped.total("request_duration_seconds_count", dataset="named") == 6
    api.delete("/datasets/named")


def test_callers_cannot_make_up_labels(api):
    for path in ("/made-up", "/datasets/made-up", "/static/made-up"):
        api.get(path)
    api.ask([[1]], "made-up")
    api.post("/datasets/made-up/predict", content="x\n1\n")
    api.post("/v2/models/made-up/infer", json={})
    api.request("PROPFIND", "/health")
    labels = {value for sample in Scraped(api).samples for value in sample.labels.values()}
    assert {"/datasets/{name}", "other"} <= labels
    assert not [label for label in labels if "made-up" in label or label == "PROPFIND"]


def test_a_dataset_is_reported_until_it_is_deleted(api):
    api.append({"features": [[0.5]], "targets": [1.5]})
    scraped = Scraped(api)
    assert scraped.values("dataset_rows", dataset="data") == [1001]
    assert scraped.total("dataset_memory_bytes", dataset="data") >= 8 * 1001
    api.delete("/datasets/data")
    for _ in range(3):
        assert not [sample for sample in Scraped(api).samples if "_dataset_" in sample.name]


def test_waiting_work_shows_in_its_queue(server, api):
    with store_of(server) as store, ThreadPoolExecutor(2) as pool, store.write("data"):
        waiting = [pool.submit(api.configure, k=2) for _ in range(2)]
        eventually(lambda: Scraped(api).total("queue_depth", queue="writes") == 2)
    assert [one.result()["settings"]["k"] for one in waiting] == [2, 2]
    eventually(lambda: Scraped(api).total("queue_depth") == 0)


def test_a_dead_worker_s_requests_stay_counted_and_its_memory_does_not(server, api):
    predict_on_each_worker(server, api)
    before = Scraped(api)
    workers(server)[0].kill()
    after = eventually(lambda: (now := Scraped(api)).total("workers") == 1 and now)
    assert after.total("predicted_rows_total") == before.total("predicted_rows_total")
    assert after.total("dataset_memory_bytes") == before.total("dataset_memory_bytes") / 2
