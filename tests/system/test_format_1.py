"""What a database of format 1 did not record is worked out, or asked for."""

import json

import pytest

from bench.servers import Server
from tests.calls import Api, ok, refusal
from tests.system.stored_databases import restore
from tests.watching import store_of


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("format-1"))
    restore(1, server.data_dir / "vizinho.db")
    with server:
        yield server


@pytest.fixture
def api(server):
    """A client that leaves the datasets for the next test."""
    with Api(server.url) as client:
        yield client


def test_a_percentage_is_read_by_the_numbers_of_a_dataset_with_no_recorded_units(server, api):
    written, plain = api.predict([["37%", "50%"], [0.37, 0.5]], "tuned")["predictions"]
    assert written == plain
    # What was worked out is stored by the first write, whatever that changes.
    api.configure("tuned", k=3)
    with store_of(server) as store, store.read("tuned") as reader:
        assert 0.9 < json.loads(reader.model())["table"]["stored"][0]["largest"] <= 1


def test_rows_stored_without_their_text_count_by_value(api):
    def cells(column):
        return [row[column] for row in ok(api.get("/datasets/kinds/rows"))["rows"]]

    before = ok(api.get("/datasets/kinds")), cells("area")
    assert (before[0]["options"]["ignore"], before[0]["options"]["text"]) == (["memo"], ["advert"])
    assert "upload the file again" in refusal(api.change("kinds", missing=[]), 422)
    assert (ok(api.get("/datasets/kinds")), cells("area")) == before
    changed = api.configure("kinds", categorical=["area", "built"])
    assert "'area' was stored without its spelling" in str(changed["notes"])
    header = "code;area;city;built;at;advert;weight;grade\n"
    api.append(header + "e;1.080,50;Natal;25/01/2020;[1, 2];flat;1;good\n", "kinds")
    assert cells("area") == ["1080.5", None, "70", "1080.5"]
    assert cells("built")[::3] == ["2020-01-25"] * 2
    api.configure("kinds", categorical=[])
    api.append(header + "f;2.000,5;Natal;01/02/2020;[1, 2];flat;1;good\n", "kinds")
    assert cells("area") == [1080.5, None, 70, 1080.5, 2000.5]
    assert cells("built")[-1] == "2020-02-01T00:00:00"
