"""Two real servers on one PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import psycopg
import pytest

from bench.postgres import PASSWORD
from bench.servers import Server
from tests.calls import Api, ok, refusal
from tests.conftest import HOUSES
from tests.learn.quick_tuning import tune_beside
from tests.system.balancer import balancer
from tests.watching import Scraped, eventually
from vizinho.storage import copy_datasets


def rows(numbers, target=None):
    targets = [number + 0.5 if target is None else target for number in numbers]
    return {"features": [[n] for n in numbers], "targets": targets, "ids": list(numbers)}


def ids(api):
    return sorted(ok(api.get("/datasets/data/rows", params={"limit": 1000}))["ids"])


@pytest.fixture(scope="module")
def url(postgres):
    return postgres.new_database()


@pytest.fixture(scope="module")
def replicas(postgres, url, tmp_path_factory):
    """They start together, before their database does."""
    servers = [Server(tmp_path_factory.mktemp("replica"), database_url=url) for _ in range(2)]

    def health(server):
        with suppress(httpx.TransportError):
            return httpx.get(f"{server.url}/health", timeout=30)

    with ExitStack() as stack, ThreadPoolExecutor(2) as pool:
        with postgres.stopped():
            starting = [pool.submit(stack.enter_context, server) for server in servers]
            early = [eventually(lambda server=server: health(server)) for server in servers]
        started = [start.result() for start in starting]
        assert all("database is unavailable" in refusal(answer, 503) for answer in early)
        yield started


@pytest.fixture
def apis(replicas):
    with Api(replicas[0].url) as one, Api(replicas[1].url) as other:
        one.upload(rows(range(5)))
        yield one, other


def test_a_write_to_one_is_in_the_next_answer_of_the_other(apis):
    # Past 10,000 rows a replica catches up from the new chunks and the removal log.
    apis[0].upload(rows(range(12_000)))
    for turn in range(10):
        writer, reader = apis[turn % 2], apis[1 - turn % 2]
        version = writer.append(rows([turn], target=-turn - 0.5))["version"]
        answer = reader.predict([[turn]], k=1)
        assert (answer["version"], answer["predictions"]) == (version, [-turn - 0.5])
        ok(reader.delete("/datasets/data/rows", params={"id": turn}))
        assert writer.predict([[turn]], k=1)["predictions"] == [turn + 1.5]
    apis[0].delete("/datasets/data")
    refusal(apis[1].ask([[0]]), 404)


def test_concurrent_writers_lose_nothing(apis):
    with ThreadPoolExecutor(6) as pool:
        written = list(pool.map(lambda n: apis[n % 2].append(rows([n])), range(5, 45)))
    assert len({answer["version"] for answer in written}) == 40
    assert ids(apis[0]) == ids(apis[1]) == list(range(45))


@pytest.mark.parametrize("outage", ["stopped", "frozen"])
def test_an_absent_database_is_a_503_and_needs_no_help_after(postgres, replicas, apis, outage):
    api = apis[0]
    requests = [
        lambda: api.get("/health"),
        lambda: api.ask([[0]]),
        lambda: api.get("/datasets"),
        lambda: api.get("/datasets/data/rows"),
        *[lambda: api.post("/datasets/data/rows", json=rows([9]))] * 12,
    ]
    with getattr(postgres, outage)(), ThreadPoolExecutor(len(requests)) as pool:
        answers = pool.map(lambda request: request(), requests)
        assert Scraped(api).values("ready") == [0]
        for answer in answers:
            assert "database is unavailable" in refusal(answer, 503)
            assert answer.headers["retry-after"]
    for each in apis:
        eventually(lambda each=each: each.get("/health").is_success)
    api.append(rows([5]))
    assert ids(apis[1]) == list(range(6))
    assert PASSWORD not in replicas[0].log.read_text()


def test_a_tuned_dataset_answers_alike_after_a_backup_and_a_restore(replicas, apis, url, tmp_path):
    api, backup = apis[0], f"sqlite:///{tmp_path}/backup.db"
    api.upload(HOUSES.read_bytes(), "houses", target="price")
    tune_beside(replicas[0], "houses", database_url=url)
    instances = ok(api.get("/datasets/houses/rows"))["rows"]

    def answers():
        return ok(api.get("/datasets")), api.predict(instances, "houses", neighbors=True)

    before = answers()
    assert before[0]["datasets"][1]["tuned"]
    assert copy_datasets(url, backup) == ["data", "houses"]
    with psycopg.connect(url) as database:
        database.execute("TRUNCATE vizinho_datasets, vizinho_models, vizinho_chunks")
    eventually(lambda: not Scraped(api).values("dataset_rows"))
    copy_datasets(backup, url)
    assert answers() == before


def test_the_balancer_streams_uploads_and_passes_over_a_dead_replica(replicas, tmp_path):
    dead = Server(tmp_path / "never started")
    with balancer(tmp_path, [dead, replicas[1]]) as front, Api(front) as api:
        eventually((tmp_path / "pid").exists)
        assert api.ask([[0]], "absent").status_code == 404
        # More than nginx takes by default, and of unknown length.
        lines = (b"x,y\n", *(b"%d,%d.5%s\n" % (x, x, b" " * 2000) for x in range(1000)))
        ok(api.put("/datasets/data?target=y", content=iter(lines)))
        assert [api.predict([[x]], k=1)["predictions"] for x in (3, 4)] == [[3.5], [4.5]]


def test_the_balancer_takes_1000_ids_and_logs_no_query_string(replicas, apis, tmp_path):
    names = [f"{number:036}" for number in range(1000)]
    apis[0].upload(rows(range(1000)) | {"ids": names})
    dead = Server(tmp_path / "never started")
    with balancer(tmp_path, [dead, replicas[1]]) as front, Api(front) as api:
        eventually((tmp_path / "pid").exists)
        for _ in range(2):
            page = ok(api.get("/datasets/data/rows", params={"id": names}))
            assert page["ids"] == names
        assert api.get("/datasets", params={"id": names[1]}, headers={"X": "x" * 2**17}).is_error
    logs = [file.read_text() for file in tmp_path.iterdir() if file.is_file()]
    assert not any("id=" in log for log in logs)


def test_a_replica_killed_in_mid_write_loses_no_acknowledged_row(replicas, apis, url):
    apis[0].append(rows([5]))
    with ThreadPoolExecutor(1) as pool, psycopg.connect(url) as database:
        # The version is written last, so this holds the writer back with its rows half stored.
        database.execute("LOCK vizinho_datasets IN SHARE MODE")
        doomed = pool.submit(apis[0].append, rows([6, 7]))
        waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"
        eventually(lambda: database.execute(waiting).fetchone()[0])
        replicas[0].kill()
        assert isinstance(doomed.exception(), httpx.TransportError)
    apis[1].append(rows([8]))
    assert ids(apis[1]) == [0, 1, 2, 3, 4, 5, 8]
