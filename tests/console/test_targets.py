"""Datasets with no target, or with several."""

from playwright.sync_api import expect

from tests.console.driver import HALVES, described


def preview(console, how_many):
    console.home()
    console.choose(HALVES)
    expect(console.button("Upload and predict")).to_be_enabled()
    console.page.get_by_text("Predict several columns, or none").click()
    console.page.locator("label", has_text=how_many).click()


def test_a_dataset_with_no_target_finds_similar_rows_and_can_be_given_one(console, api):
    preview(console, "only find similar rows")
    console.page.get_by_role("button", name="Upload", exact=True).click()
    console.page.get_by_role("link", name="Looks right").click()
    tabs = console.page.get_by_role("navigation", name="Dataset").get_by_role("link")
    expect(tabs).to_have_text(["Similar rows", "Rows", "Columns", "Copy"])
    console.field("x").fill("2.4")
    console.field("y").fill("7.4")
    expect(console.voters.first.get_by_role("cell")).to_contain_text(["27", "2.5", "7.5", "west"])
    console.go_to("Copy")
    console.button("Copy").click()
    console.says("Copied to data-copy")

    console.go_to("Columns")
    console.field("Kind of side").select_option("classification")
    console.apply_changes()
    console.go_to("Predict")
    expect(console.prediction).to_have_text("west")
    console.go_to("Columns")
    console.field("Kind of side").select_option("detect")
    console.apply_changes()
    expect(console.field("Kind of side")).to_have_value("category")
    assert described(api)["task"] == "none"


def test_several_targets_are_picked_predicted_and_scored(console, api):
    preview(console, "Several")
    console.page.get_by_role("checkbox", name="x").check()
    console.button("Upload and predict x, side").click()
    console.page.get_by_role("link", name="Looks right").click()
    console.field("y").fill("3.5")
    expected = api.predict([[3.5]])["targets"]["side"]["predictions"]
    expect(console.card("Predicted x").get_by_role("definition")).to_contain_text(expected)
    console.go_to("Quality")
    console.says("typical error")
    console.card("How good is it?").get_by_text("side", exact=True).click()
    expect(console.card("Confusion matrix")).to_be_visible()


def test_a_correction_keeps_the_task_of_every_target(console, api):
    before = api.upload("a,b,y,side\n1,2,1.5,l\n3,5,2.5,r\n", target=["y", "side"])
    console.open("columns")
    console.field("Kind of b").select_option("ignored")
    console.apply_changes()
    console.says("left out by choice")
    assert described(api)["targets"] == before["targets"]
