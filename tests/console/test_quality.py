"""Error against K, the confusion matrix and tuning."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.calls import ok


def test_the_curve_and_the_matrix_show_the_evaluation(console, api):
    api.upload("x,y\n1,b\n2,b\n3,b\n4.1,a\n7,a\n8,a\n9,a\n", target="y", k=6)
    evaluation = ok(api.post("/datasets/data/evaluate"))
    console.open("quality")
    matrix = console.card("Confusion matrix")
    expect(matrix.get_by_role("rowheader")).to_have_text(["a", "b"])
    expect(matrix.get_by_role("cell")).to_have_text(["3", "1", "0", "3"])
    curve = console.card("Error against K").get_by_role("img", name="It is lowest")
    expect(curve.locator(".js-line")).to_have_count(6)
    uniform = [1 - one["accuracy"] for one in evaluation["results"] if one["weights"] == "uniform"]
    assert curve.evaluate("(chart) => chart.data[0].y") == pytest.approx(uniform)

    console.button("Use the best setting").click()
    expect(console.page.locator(".score", has_text="Current setting")).to_contain_text("85.7%")
    assert ok(api.get("/datasets/data"))["settings"]["k"] == evaluation["best"]["k"]


def test_tuning_shows_progress_and_importance_and_can_be_undone(console, api):
    rows = np.random.default_rng(0).normal(size=(300, 3))
    api.upload([{"noise": a, "signal": b, "static": c, "y": 3 * b} for a, b, c in rows], target="y")
    console.open("quality")
    card = console.card("Make it better")
    card.evaluate(
        """(card) => {
            card.seen = [];
            const note = (changes) => card.seen.push(...changes.map(({ target }) => target.value));
            new MutationObserver(note).observe(card, { subtree: true, attributeFilter: ["value"] });
        }"""
    )
    card.get_by_role("button", name="Tune").click()
    expect(card.locator(".bars li").first).to_contain_text("signal")
    expect(card.get_by_role("heading", name="After")).to_be_visible()
    assert max(card.evaluate("(card) => card.seen")) > 0
    assert ok(api.get("/datasets/data"))["tuned"]

    console.button("Undo tuning").click()
    expect(card.locator(".bars")).to_be_hidden()
    assert not ok(api.get("/datasets/data"))["tuned"]
