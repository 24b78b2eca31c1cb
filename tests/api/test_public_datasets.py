"""What the predict key sees of a dataset, by its `public` setting."""

import pytest

from tests.calls import Api, ok, refusal

SALES = "sale,area,street,owner,price\nA7,50,Rua Azul,Ana,100.5\nB8,90,Rua Verde,Rui,200.5\n"
TENSOR = {"inputs": [{"name": "area", "datatype": "FP64", "shape": [1], "data": [55]}]}


@pytest.fixture
def sales(keyed):
    """Upload the sales with some settings, and get a client with only the predict key."""
    with Api(keyed, "everything") as owner, Api(keyed, "little") as page:

        def upload(**settings):
            owner.upload(
                SALES, "sales", target="price", id="sale", features="area", k=1, **settings
            )
            return page

        upload.owner = owner
        yield upload
        owner.delete("/datasets/sales")


def every_way_in(page):
    """Return the answers to good and bad requests, on every route that the key may call."""
    responses = [
        page.ask([[55]], "sales"),
        page.ask([[55]] * 20_000, "sales"),
        page.get("/datasets/sales/schema"),
        page.post("/datasets/sales/predict", content="area\n55\n"),
        page.post("/v2/models/sales/infer", json=TENSOR),
        page.ask([[55]], "sales", k=99),
        page.ask([{"wrong": 1}], "sales", neighbors=["owner"], task="classification"),
        page.post("/datasets/sales/predict", content=b"\0"),
        page.post("/v2/models/sales/versions/999/infer", json={}),
    ]
    return [(one.status_code, one.headers.get("etag"), one.text) for one in responses]


def test_a_private_dataset_cannot_be_told_from_none(sales):
    page = sales()
    private = every_way_in(page)
    sales.owner.configure("sales", public=True)
    assert [status for status, *_ in every_way_in(page)[:5]] == [200] * 5
    closed = sales.owner.configure("sales", public=False)
    assert "public" not in closed["settings"]
    assert every_way_in(page) == private
    assert "public" not in str(sales.owner.upload("x,y\n1,0\n9,1\n", "sales", target="y")["notes"])
    sales.owner.delete("/datasets/sales")
    assert every_way_in(page) == private
    assert {status for status, *_ in private} == {404}


def test_a_page_builds_its_form_and_shows_comparables(sales):
    page = sales(public=["Street", "AREA"])
    schema = ok(page.get("/datasets/sales/schema"))
    assert schema["columns"] == [{"name": "area", "kind": "number"}]
    assert (schema["target"], schema["public"]) == ("price", ["street", "area"])
    answer = page.predict([[55]], "sales", neighbors=["street"], where={"Area": {"gt": 60}})
    ((comparable,),) = answer["neighbors"]
    assert (comparable["row"], comparable["target"]) == ({"street": "Rua Verde"}, 200.5)
    assert comparable["id"] is None
    outputs = page.post(
        "/v2/models/sales/infer", json=TENSOR | {"parameters": {"neighbors": "street"}}
    )
    assert "Rua Azul" in outputs.text and "A7" not in outputs.text
    assert (
        sales(public="sale").predict([[55]], "sales", neighbors=True)["neighbors"][0][0]["id"]
        == "A7"
    )


@pytest.mark.parametrize("column", ["owner", "OWNER", "sale", "price", "street,owner", "nothing"])
def test_other_columns_stay_closed(sales, column):
    page = sales(public="street")
    for option in ({"neighbors": ["street", column]}, {"where": {column: {"gt": 1}}}):
        assert "not among the public columns" in refusal(page.ask([[55]], "sales", **option), 403)
    asked = {"neighbors": column, "answer": "json"}
    refusal(page.post("/datasets/sales/predict", params=asked, content="area\n55\n"), 403)
    inference = TENSOR | {"parameters": {"neighbors": column}}
    assert page.post("/v2/models/sales/infer", json=inference).status_code == 403


def test_only_saying_so_publishes(sales):
    page, owner = sales(public=True), sales.owner
    export = owner.get("/datasets/sales/rows?format=parquet").content
    assert "public=true" in owner.upload(export, "sales")["notes"][-1]
    refusal(page.ask([[55]], "sales"), 404)
    assert "'ownr'" in refusal(owner.change("sales", public=["ownr"]), 422)
    form = {"target": "price", "public": ["street", "area"]}
    stored = owner.put("/datasets/sales", data=form, files={"file": SALES})
    assert ok(stored)["settings"]["public"] == ["street", "area"]


def test_a_copy_keeps_the_publicity_of_the_name_that_it_takes(sales):
    page, owner = sales(public="street"), sales.owner
    kept = ok(owner.post("/datasets/sales/copy", json={"to": "kept"}))
    assert "public" not in kept["settings"]
    refusal(page.ask([[55]], "kept"), 404)
    back = ok(owner.post("/datasets/kept/copy", json={"to": "sales", "replace": True}))
    assert back["settings"]["public"] == ["street"]
    owner.delete("/datasets/kept")
