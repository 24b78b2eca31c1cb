"""Datasets with no target, or with several."""

from playwright.sync_api import expect

from tests.calls import ok
from tests.console.driver import HALVES


def ignore(console, column):
    console.field(f"Kind of {column}").select_option("ignored")
    console.button("Apply changes").click()
    console.agree("Replace")
    expect(console.page.get_by_text("named in ignore")).to_be_visible()


def test_a_dataset_with_no_target_opens_at_its_columns(console, api):
    api.upload(HALVES, task="none")
    console.home()
    console.page.get_by_role("link", name="100 rows · no target").click()
    expect(console.page.get_by_role("navigation", name="Dataset").get_by_role("link")).to_have_text(
        ["Columns"]
    )
    ignore(console, "side")
    assert ok(api.get("/datasets/data"))["task"] == "none"


def test_a_correction_keeps_the_task_of_every_target(console, api):
    before = api.upload("a,b,y,side\n1,2,1.5,l\n3,5,2.5,r\n", target=["y", "side"])
    console.open("columns")
    ignore(console, "b")
    assert ok(api.get("/datasets/data"))["targets"] == before["targets"]
