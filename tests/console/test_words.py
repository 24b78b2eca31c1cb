"""The server's messages, as the page says them."""

import re

from tests.calls import ok, refusal

API_WORDS = re.compile(r"[`_]|\w=|PATCH|instance|evaluate|(in|of) (ignore|features)|name the")
REWORD = """async (messages) =>
    messages.map((await import("./static/shared/words.js")).inPageWords)"""


def test_what_the_server_really_says_loses_the_apis_words(console, api):
    table = "x,año,empty,y\n1,2.5,,a\n2,3.5,,b\n3,1.5,,a\n".encode("cp1252")
    messages = [
        refusal(api.put("/datasets/data?target=y", content="x,y\n1O,a\n2,b\n3,a\n4,b\n"), 422),
        *api.upload(table, target="y")["notes"],
        *api.append("x,año,empty,y\n4,4.5,7,b\n")["notes"],
        refusal(api.ask([{"x": 1, "año": 2}], k=2, min_k=3), 422),
        refusal(api.post("/datasets/data/tune"), 422),
        *ok(api.patch("/datasets/data", json={"target": "año"}))["notes"],
    ]
    advice = [message for message in messages if API_WORDS.search(message)]
    assert len(advice) >= 6
    console.home()
    assert [said for said in console.page.evaluate(REWORD, advice) if API_WORDS.search(said)] == []
