"""Shards on a real Ray cluster of two nodes, beside the same rows unsharded.

The tests run in order: to spare the start of more actors, each goes on with what the last left.
"""

from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import numpy as np
import pytest

from bench.postgres import PASSWORD
from bench.ray_nodes import ENVIRONMENT, RayNodes
from bench.servers import Server
from tests.calls import Api, ok, refusal
from tests.conftest import need
from tests.watching import Scraped, eventually

QUESTIONS = [
    {"k": 1},
    {"k": 700, "weights": "gaussian", "aggregator": "median"},
    {"k": 30, "aggregator": "linear"},
    {"k": 9, "task": "classification", "weights": "distance"},
    {"k": 9, "where": {"colour": "red", "x": {"gte": 2}}},
    {"k": 9, "match": {"colour": "eq", "x": ["lt", {"within": 2}]}, "radius": 1, "min_k": 2},
    {"k": 5, "match": {"x": "ne"}, "where": {"colour": "red"}, "novelty": True, "coverage": 0.8},
    {"k": 2, "where": {"name": ["row 1", "row 2", "row 3"]}},
    {"k": 4, "where": {"name": ["row 1", "row 2", "row 3"]}},
]


def table(numbers, seed=0):
    """Rows on a small lattice, so that nearly every neighbour is tied with others."""
    random = np.random.default_rng(seed)
    return [
        {
            "name": f"row {number}",
            "x": int(x := random.integers(6)),
            "y": int(random.integers(9)) / 7,
            "colour": str(random.choice(["red", "green", "blue"])),
            "trust": int(random.integers(1, 4)),
            "size": int(2 * x + random.integers(3)),
        }
        for number in numbers
    ]


INSTANCES = [{"x": x / 2, "y": x / 7, "colour": "red" if x % 3 else "shade 2"} for x in range(12)]


class Twins:
    """Does everything to the sharded and the whole dataset, and expects the same answer."""

    def __init__(self, api, names=("sharded", "whole")):
        self._api, self.names = api, names

    def same(self, call):
        sharded, whole = (self._patiently(call, name) for name in self.names)
        for answer in (sharded, whole):
            for key in ("name", "dataset"):
                answer.pop(key, None)
            answer.get("settings", {}).pop("shards", None)
        assert sharded == whole
        return whole

    def do(self, method, path, **request):
        answer = self.same(
            lambda name: self._api.request(method, f"/datasets/{name}{path}", **request)
        )
        assert "status" not in answer, answer
        return answer

    def ask(self, **options):
        return self.same(lambda name: self._api.ask(INSTANCES, name, neighbors=True, **options))

    def ask_everything(self):
        answers = [self.ask(**question) for question in QUESTIONS]
        assert all("predictions" in answer for answer in answers[:-1]), answers
        assert "3 rows match" in answers[-1]["detail"]
        asked = {"ids": ["row 2", "row 1"], "match": {"trust": "eq"}, "columns": ["colour"]}
        assert all(self.do("POST", "/neighbors", json=asked)["neighbors"])

    def _patiently(self, call, name):
        return eventually(lambda: (got := call(name)).status_code != 503 and got.json())


def answer(api):
    def attempt():
        response = api.ask(INSTANCES, "sharded", k=50, neighbors=True)
        return response.status_code != 503 and ok(response)

    return eventually(attempt)


@pytest.fixture(scope="module")
def nodes():
    need(find_spec("ray"), "Ray")
    with RayNodes() as running, pytest.MonkeyPatch.context() as patch:
        for name, value in ENVIRONMENT.items():
            patch.setenv(name, value)
        yield running


@pytest.fixture(scope="module")
def fronts(nodes, postgres, tmp_path_factory):
    settings = {"database_url": postgres.new_database(), "ray_address": nodes.address}
    servers = [Server(tmp_path_factory.mktemp("front"), **settings) for _ in range(2)]
    try:
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(Server.start, servers))
        yield servers
    finally:
        for server in servers:
            server.kill()


@pytest.fixture(scope="module")
def front(fronts):
    """A client of the second replica. The first makes the actors."""
    options = {"target": "size", "task": "regression", "id": "name", "row_weight": "trust"}
    with Api(fronts[0].url) as maker:
        # Past 10,000 rows the shards catch up from what changed.
        maker.upload(table(range(10_500)), "whole", **options)
        maker.upload(table(range(10_500)), "sharded", shards=2, **options)
    with Api(fronts[1].url) as client:
        yield client


@pytest.fixture
def twins(front):
    return Twins(front)


def test_replicas_share_one_actor_on_each_node(nodes, front, twins):
    twins.ask_everything()
    assert len({shard.ppid() for shard in nodes.shards()}) == len(nodes.shards()) == 2
    assert Scraped(front).total("dataset_memory_bytes", dataset="sharded") > 10_500 * 5 * 8


def test_shards_follow_changes_of_targets_group_and_column_weights(front):
    twins = Twins(front, ("sharded-roles", "whole-roles"))
    for name, shards in zip(twins.names, (2, 1), strict=True):
        front.upload(table(range(300)), name, target=["size", "trust"], shards=shards)
    for change in {"column_weights": {"colour": 3}}, {"target": "trust,size", "group": "name"}:
        twins.do("PATCH", "", json=change)
        assert twins.ask(k=7, novelty=True)["targets"].keys() == {"size", "trust"}
    twins.do("PATCH", "", json={"task": "none"})
    assert twins.do("POST", "/neighbors", json={"instances": INSTANCES})["neighbors"]
    for name in twins.names:
        front.delete(f"/datasets/{name}")


def test_shards_search_the_stored_vectors_of_embedded_text(front, embedding_model):
    rows = [{"note": f"{n} apples", "kind": "ab"[n % 2]} for n in range(20)]
    front.upload(rows, "texts", target="kind", embed="note")
    front.upload(rows[:10], "sharded-texts", target="kind", text="note", shards=2)
    front.configure("sharded-texts", embed=["note"])
    front.append(rows[10:], "sharded-texts")

    def neighbours(name):
        answer = front.ask([{"note": "some fruit"}], name, k=20, neighbors=True)
        return answer.status_code != 503 and ok(answer)["neighbors"]

    assert eventually(lambda: neighbours("sharded-texts")) == neighbours("texts")
    for name in ("texts", "sharded-texts"):
        front.delete(f"/datasets/{name}")


def test_edits_are_answered_alike(twins):
    twins.do("POST", "/rows", json=table([20_000, 20_001], seed=1))
    twins.ask_everything()
    assert twins.do("POST", "/rows", json=table([1, 9000, 20_002], seed=2))["replaced"] == 2
    twins.do("DELETE", "/rows", params={"id": [f"row {n}" for n in range(4, 10_000, 50)]})
    twins.ask_everything()
    twins.do("GET", "/rows", params={"id": ["row 9000", "row 5"]})
    twins.do("POST", "/rows", json=[table([20_003])[0] | {"colour": "a new one"}])
    twins.ask_everything()
    more = [
        row | {"colour": f"shade {at % 9}"} for at, row in enumerate(table(range(30_000, 30_030)))
    ]
    twins.do("POST", "/rows", json=more)
    twins.ask_everything()


def test_evaluating_and_calibrating_are_answered_alike(twins):
    twins.do("POST", "/evaluate", json={"k_max": 3})
    assert twins.ask(coverage=0.9, novelty=True)["intervals"]
    assert twins.ask(coverage=0.9, task="classification")["sets"]
    assert twins.do("POST", "/test", json=table(range(50), seed=5))["rows"] == 50


def test_a_correction_of_the_columns_is_answered_alike(twins):
    twins.do("PATCH", "", json={"ignore": ["colour"]})
    assert twins.do("PATCH", "", json={"ignore": [], "missing": ["a new one"]})["rows"] > 10_000
    twins.ask_everything()
    twins.do("GET", "/rows", params={"id": ["row 20003", "row 5"]})


def test_a_replacement_gets_new_actors_and_tunes_alike(nodes, fronts, twins):
    old = nodes.shards()
    rows = [row | {"size": "big" if row["size"] > 8 else "small"} for row in table(range(300))]
    options = {"target": "size", "ignore": ["name", "trust"], "class_weight": "balanced"}
    with Api(fronts[0].url) as maker:
        maker.upload(rows, "whole", **options)
        maker.upload(rows, "sharded", shards=2, **options)
    assert twins.ask(k=300)["probabilities"][0] == pytest.approx({"big": 0.5, "small": 0.5})
    # With time to spare, so that the clock does not cut one run shorter than the other.
    twins.do("POST", "/tune", json={"seconds": 600})
    assert twins.ask()["predictions"]
    eventually(lambda: not set(old) & set(nodes.shards()))


def test_a_lost_shard_is_never_left_out_of_an_answer(nodes, front):
    expected = answer(front)
    victim = nodes.shards()[0]
    victim.suspend()
    assert "shard" in refusal(front.ask(INSTANCES, "sharded"), 503)
    assert front.get("/health").is_success
    victim.kill()
    assert answer(front) == expected


def test_the_shards_outlive_the_replica_that_made_them(fronts, front):
    expected = answer(front)
    fronts[0].kill()
    with Api(fronts[1].url) as api:
        eventually(lambda: answer(api) == expected and "died" in fronts[1].log.read_text())
    assert PASSWORD not in fronts[1].log.read_text()


def test_a_shard_may_be_empty_and_goes_with_its_dataset(nodes, front, twins):
    twins.do("DELETE", "/rows", params={"id": list(range(140, 300))})
    assert twins.ask(k=140)["predictions"]
    assert front.delete("/datasets/sharded").is_success
    eventually(lambda: not nodes.shards())


def test_workers_that_cannot_read_the_database_fail_the_upload(nodes, postgres, tmp_path):
    url = postgres.new_database().replace(f":{PASSWORD}", "")
    server = Server(tmp_path, database_url=url, ray_address=nodes.address)
    server.env["PGPASSWORD"] = PASSWORD
    before, rows = set(nodes.shards()), {"features": [[0], [1]], "targets": ["a", "b"]}
    with server, Api(server.url) as api:
        assert "needs a password" in refusal(api.put("/datasets/data?shards=2", json=rows), 500)
        refusal(api.get("/datasets/data"), 404)
        eventually(lambda: set(nodes.shards()) <= before)


def test_shards_without_a_ray_address_are_refused(api):
    rows = {"features": [[0], [1]], "targets": ["a", "b"]}
    assert "ray_address" in refusal(api.put("/datasets/data?shards=2", json=rows), 422)
    refusal(api.get("/datasets/data"), 404)
    version = api.upload(rows)["version"]
    assert "ray_address" in refusal(api.change(shards=2), 422)
    assert api.predict([[0]], k=1)["version"] == version
