"""The parts of an error that a program reads."""

from urllib.parse import unquote

from hypothesis import given
from hypothesis import strategies as st

from tests.calls import ok, refusal
from vizinho.errors import json_pointer


def test_pointers_are_those_of_rfc_6901():
    examples = {"a/b": "a~1b", "c%d": "c%25d", "e^f": "e%5Ef", " ": "%20", "m~n": "m~0n"}
    assert [json_pointer(key) for key in examples] == [f"#/{text}" for text in examples.values()]


@given(st.lists(st.text(), max_size=3))
def test_a_pointer_is_ascii_and_leads_back_to_its_keys(keys):
    pointer = json_pointer(*keys)
    steps = unquote(pointer).split("/")[1:]
    assert pointer.isascii()
    assert [step.replace("~1", "/").replace("~0", "~") for step in steps] == keys


def test_an_answer_has_the_encoded_pointer(api):
    assert (
        api.ask([[0]], **{"pre\u00e7o m": 1}).json()["errors"][0]["pointer"] == "#/pre%C3%A7o%20m"
    )


def test_a_405_lists_every_method_of_its_path(api):
    for path, operations in ok(api.get("/openapi.json"))["paths"].items():
        refused = api.request("TRACE", path.format(name="data", version=1))
        assert refused.status_code == 405
        assert set(refused.headers["allow"].lower().split(", ")) == set(operations)


def test_unknown_routes_and_methods_get_the_same_body(api):
    refusal(api.get("/nowhere"), 404)
    refusal(api.get("/predict"), 405)
