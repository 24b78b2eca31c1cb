"""A server that refuses, drops the line or changes meanwhile."""

import asyncio
import json

import httpx
import pytest

from bench.servers import free_port
from vizinho import ApiError, AsyncClient, Client, UnreachableError, VizinhoError

BUSY = {"title": "Service Unavailable", "status": 503, "detail": "Too much is waiting."}
CSV = b"x,y\n1,a\n"
SAFE = {
    "describe": lambda client: client.describe("data"),
    "predict": lambda client: client.predict("data", [[1]]),
    "evaluate": lambda client: client.evaluate("data"),
    "replace": lambda client: client.upload("data", CSV),
}
UNSAFE = {
    "append": lambda client: client.append("data", CSV),
    "create": lambda client: client.upload("data", CSV, replace=False),
    "delete": lambda client: client.delete("data"),
    "delete rows": lambda client: client.delete_rows("data", 1),
    "tune": lambda client: client.tune("data"),
}


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr("vizinho.client.backends.time", type("Time", (), {"sleep": taken.append}))
    return taken


def mocked(answer, kind=Client):
    """Return a client whose server is a function, and the bodies that the function gets."""
    bodies = []

    def handle(request):
        bodies.append(request.read())
        if isinstance(answer, Exception):
            raise answer
        return answer(request)

    return kind("http://localhost:1", retries=2, transport=httpx.MockTransport(handle)), bodies


def busy(_):
    return httpx.Response(503, json=BUSY, headers={"Retry-After": "7"})


@pytest.mark.parametrize("name", SAFE | UNSAFE)
@pytest.mark.parametrize(
    ("fault", "tries_if_safe", "tries_if_not"),
    [
        (httpx.ConnectError("refused"), 3, 3),
        (httpx.ReadError("reset"), 3, 1),
        (busy, 3, 1),
        (httpx.ReadTimeout("slow"), 1, 1),
        (lambda _: httpx.Response(500), 1, 1),
        (lambda _: httpx.Response(422), 1, 1),
    ],
)
def test_only_what_is_safe_is_retried(name, fault, tries_if_safe, tries_if_not):
    client, bodies = mocked(fault)
    with pytest.raises(UnreachableError if isinstance(fault, Exception) else ApiError):
        (SAFE | UNSAFE)[name](client)
    assert len(bodies) == (tries_if_safe if name in SAFE else tries_if_not)
    assert len(set(map(len, bodies))) == 1


def test_a_retry_waits_as_long_as_it_is_told(pauses):
    answers = iter([busy(None), httpx.Response(200)])
    assert mocked(lambda _: next(answers))[0].health()
    assert [7 <= pause <= 11 for pause in pauses] == [True]


def test_the_async_client_retries_with_the_whole_file():
    client, bodies = mocked(httpx.ReadError("reset"), AsyncClient)
    with pytest.raises(UnreachableError):
        asyncio.run(client.upload("data", CSV))
    assert bodies == [CSV] * 3


def test_no_server_is_told_plainly_and_without_the_password():
    address = f"127.0.0.1:{free_port()}"
    with pytest.raises(UnreachableError, match=f"at http://{address} .*vizinho serve") as caught:
        Client(f"http://me:secret@{address}").health()
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("status", [200, 301, 502])
def test_another_programs_answer_is_an_error(status):
    client, _ = mocked(lambda _: httpx.Response(status, text="<html>"))
    with pytest.raises(ApiError, match=f"answered {status} .*<html>"):
        client.datasets()


def test_a_later_servers_settings_are_no_error(api):
    shown = api.upload("x,y\n1,a\n2,b\n", target="y")
    shown["settings"]["later"] = True
    transport = httpx.MockTransport(lambda _: httpx.Response(200, json=shown))
    with Client("http://localhost", transport=transport) as client:
        assert client.describe("data").settings.k == shown["settings"]["k"]


def test_a_download_that_breaks_leaves_the_old_file(tmp_path):
    def pieces():
        yield b"half"
        raise httpx.ReadError("reset")

    client, bodies = mocked(lambda _: httpx.Response(200, content=pieces()))
    (path := tmp_path / "rows.csv").write_text("old")
    with pytest.raises(UnreachableError):
        client.export("data", path)
    assert len(bodies) == 1
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("last", "message"), [(json.dumps({"error": BUSY}) + "\n", "Too much"), ("", "ended before")]
)
def test_a_tuning_that_ends_badly_is_an_error(last, message):
    pieces = [b'{"progress": {"fraction": 0.5, ', b'"stage": "half"}}\n', last.encode()]
    client, steps = mocked(lambda _: httpx.Response(200, content=iter(pieces)))[0], []
    with pytest.raises(VizinhoError, match=message):
        client.tune("data", progress=steps.append)
    assert [step.stage for step in steps] == ["half"]


def test_a_batch_past_the_servers_limit_is_sent_in_smaller_parts():
    def answer(request):
        instances = json.loads(request.content)["instances"]
        if len(instances) > 3:
            return httpx.Response(413, json=BUSY | {"status": 413})
        about = {
            "dataset": "data",
            "version": 1,
            "task": "regression",
            "k": 1,
            "weights": "uniform",
        }
        return httpx.Response(200, json=about | {"predictions": [x for (x,) in instances]})

    client, _ = mocked(answer)
    assert client.predict("data", [[x] for x in range(20)]).predictions == list(range(20))


def test_a_split_batch_never_mixes_versions(client):
    labels = iter("abcdefghij")

    def replace(*_):
        client.upload("data", [[0.0]], [next(labels)])

    replace()
    once = iter([replace])
    answer = client.predict(
        "data", [[1]] * 4, batch_rows=2, progress=lambda *_: next(once, lambda: None)()
    )
    assert answer.predictions == ["b"] * 4
    with pytest.raises(VizinhoError, match="kept changing"):
        client.predict("data", [[1]] * 4, batch_rows=2, progress=replace)
