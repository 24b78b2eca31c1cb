"""Publishing, copying and rolling back."""

from playwright.sync_api import expect

from tests.console.driver import HALVES, LINE, described


def test_a_dataset_is_published_with_some_columns_and_made_private_again(console, api):
    api.upload(HALVES, target="side")
    console.open("publish")
    console.page.get_by_role("radio", name="comparable rows").check()
    console.field("y").uncheck()
    console.button("Save").click()
    expect(console.dialog).to_contain_text("every row's target")
    console.agree("Publish")
    console.says("· published")
    assert described(api)["settings"]["public"] == ["x"]
    console.page.get_by_role("radio", name="Private").check()
    console.button("Save").click()
    console.says("It is private")
    assert not described(api)["settings"].get("public")


def test_a_dataset_is_promoted_and_rolled_back_and_nothing_is_lost(console, api):
    api.upload(LINE, "live", target="y", public=True)
    api.upload(HALVES, target="side")
    console.open("publish")
    console.field("Copy to").fill("live")
    console.button("Copy").click()
    expect(console.dialog).to_contain_text("stays published")
    console.agree("Replace")
    console.page.get_by_role("link", name="live", exact=True).click()
    expect(console.page.get_by_role("heading", level=1)).to_have_text("live")
    console.says("100 rows · predicts side")

    expect(console.field("Go back to")).to_have_value("live-before")
    console.button("Roll back").click()
    console.agree("Replace")
    console.says("kept as live-before-2")
    live = described(api, "live")
    assert (live["rows"], live["settings"]["public"]) == (4, True)
    assert described(api, "live-before-2")["rows"] == 100


def test_a_row_that_arrives_during_a_promotion_stops_it(console, api):
    api.upload(LINE, "live", target="y")
    api.upload(HALVES, target="side")
    console.open("publish")
    console.field("Copy to").fill("live")
    promotion = console.hold("**/datasets/data/copy")
    console.button("Copy").click()
    console.agree("Replace")
    route = promotion()
    api.append("x,y\n5,1.5\n", "live")
    route.continue_()
    expect(console.alert).to_contain_text("changed from elsewhere")
    assert described(api, "live")["rows"] == 5
