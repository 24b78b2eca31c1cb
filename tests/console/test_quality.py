"""Error against K, the confusion matrix and tuning."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.calls import ok
from tests.console.driver import described


def noisy_table():
    rows = np.random.default_rng(0).normal(size=(300, 6))
    return [dict(zip([*"abcde", "signal"], row, strict=True), y=abs(row[-1])) for row in rows]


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
    assert described(api)["settings"]["k"] == evaluation["best"]["k"]


def test_the_curve_is_lowest_at_the_best_setting_under_class_weights(console, api):
    rows = [{"x": x, "y": "ab"[x % 10 == 0 and x > 50]} for x in range(100)]
    api.upload(rows, target="y", class_weight="balanced")
    console.open("quality")
    curve = console.card("Error against K").get_by_role("img", name="It is lowest")
    expect(curve).to_contain_text("in an average class")
    *lines, [best] = curve.evaluate("(chart) => chart.data.map(({ y }) => y)")
    assert best == np.min(lines)


def test_tuning_shows_progress_and_importance_and_can_be_undone(console, api):
    api.upload(noisy_table(), target="y")
    console.open()
    console.field("signal").fill("1,25")
    console.go_to("Quality")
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
    assert described(api)["tuned"]
    expect(console.page.locator(".score", has_text="Current setting")).to_be_visible()

    console.button("Undo tuning").click()
    expect(card.locator(".bars")).to_be_hidden()
    assert not described(api)["tuned"]
    console.go_to("Predict")
    expect(console.field("signal")).to_have_value("1.25")


@pytest.mark.parametrize("weights", ["exponential", "distance"])
def test_a_k_of_500_is_scored_and_its_voters_listed(console, api, weights):
    rows = np.random.default_rng(0).normal(size=(600, 4))
    api.upload(
        [dict(zip("abcy", row, strict=True)) for row in rows], target="y", k=500, weights=weights
    )
    console.open("quality")
    expect(console.page.locator(".score", has_text="Current setting")).to_contain_text("K = 500")
    console.go_to("Predict")
    console.button("Show all 500").click()
    expect(console.voters).to_have_count(500)


@pytest.mark.parametrize("is_stored", [False, True], ids=["in time", "too late"])
def test_a_stopped_tuning_says_what_became_of_it(console, api, is_stored):
    api.upload(noisy_table(), target="y")
    console.open("quality")
    tuning = console.hold("**/tune")
    console.button("Tune").click()
    tuning()
    if is_stored:
        ok(api.post("/datasets/data/tune", json={"seconds": 1}))
    console.button("Stop").click()
    console.says("too late to stop" if is_stored else "Nothing was changed")
    expect(console.button("Undo tuning")).to_be_visible(visible=is_stored)


def test_a_tuning_can_still_be_stopped_after_a_write_on_another_tab(console, api):
    api.upload(noisy_table(), target="y")
    console.open("quality")
    tuning = console.hold("**/tune")
    console.button("Tune").click()
    tuning()
    console.go_to("Rows")
    console.field("Select 0").check()
    console.button("Delete selected").click()
    console.agree("Delete")
    console.says("299 rows")
    console.go_to("Quality")
    console.says("Each of 299 rows")
    console.button("Stop").click()
    console.says("Nothing was changed")


def test_a_tuning_that_finds_nothing_better_says_so(console, api):
    api.upload([{"x": x % 2, "y": "ab"[x % 2]} for x in range(60)], target="y")
    console.open("quality")
    console.button("Tune").click()
    console.says("Nothing beat the current setting")
    assert not described(api)["tuned"]


def test_a_threshold_is_chosen_on_a_hold_out_file_and_used(console, api):
    def table(xs):
        return "x,y\n" + "".join(
            f"{x},{'fraud' if x > 40 and x % 3 == 0 else 'fine'}\n" for x in xs
        )

    api.upload(table(range(0, 80, 2)), target="y", k=9)
    tested = ok(api.post("/datasets/data/test", content=table(range(1, 80, 2))))
    lowest = min(row["threshold"] for row in tested["thresholds"] if row["threshold"])
    console.open("quality")
    expect(console.card("Choose a threshold")).to_contain_text("“fraud” rows that are caught")
    console.choose(table(range(1, 80, 2)))
    card = console.card("Test on other rows")
    expect(card).to_contain_text(f"AUC {tested['score']['auc']:.3f}")
    card.get_by_text("Choose a threshold").click()
    card.get_by_role("slider").fill("0")
    card.get_by_role("button", name="Use this threshold").click()
    console.go_to("Predict")
    console.field("x").fill("61")
    expect(console.page.locator("pre")).to_contain_text(f'"threshold": {lowest}')
    expect(console.prediction).to_have_text("fraud")
    assert api.predict([[61]])["predictions"] == ["fine"]
