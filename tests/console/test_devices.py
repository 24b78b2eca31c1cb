"""Keyboards, phones and dark screens."""

from playwright.sync_api import expect

from tests.console.driver import HALVES, HOUSES, Console


def test_the_keyboard_alone_leads_from_an_example_to_a_moved_query(console, api):
    page, keyboard = console.page, console.page.keyboard
    console.home()
    looks_right = page.get_by_role("link", name="Looks right")
    for control in (console.button("House prices"), console.button("Upload and"), looks_right):
        console.tab_to(control)
        keyboard.press("Enter")
    expect(console.voters).to_have_count(5)
    console.tab_to(console.field("area"))
    keyboard.type("60")
    console.tab_to(page.get_by_role("slider", name="Neighbours"))
    keyboard.press("ArrowRight")
    expect(console.voters).to_have_count(6)
    console.tab_to(console.plot)
    keyboard.press("ArrowRight")
    assert 60 < int(console.field("area").input_value()) < 66


def test_every_page_fits_a_phone_and_a_tap_moves_the_query(api, browser, server):
    name = "a_very_long_column_name_" * 4
    api.upload(HALVES.replace("side", name), target=name)
    page = browser.new_page(viewport={"width": 360, "height": 740}, has_touch=True)
    console = Console(page, server.url)

    def assert_fits(landmark):
        expect(landmark).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360

    console.home()
    assert_fits(console.button("House prices"))
    console.choose(HOUSES.decode())
    assert_fits(console.button("Upload and predict"))
    titles = {
        "rows": "Add rows",
        "quality": "Confusion",
        "score": "whole file",
        "publish": "Roll back",
    }
    for tab, title in titles.items():
        console.open(tab)
        assert_fits(console.card(title))
    console.open()
    assert_fits(console.voters.first)
    expect(console.prediction).to_have_text("west")
    console.plot.tap(position={"x": 260, "y": 100})
    expect(console.prediction).to_have_text("east")
    console.leave()


def test_a_phone_shows_the_kind_of_a_long_name_and_all_of_a_long_text(api, browser, server):
    name, text = "a_very_long_column_name_" * 4, "Please call about the prize. " * 9 + "Bye"
    api.upload([{name: text, "y": "spam"}, *[{name: "hi", "y": "ham"}] * 9], target="y", text=name)
    console = Console(browser.new_page(viewport={"width": 360, "height": 740}), server.url)

    def assert_within_the_width(locator):
        box = locator.bounding_box()
        assert box["x"] >= 0 and box["x"] + box["width"] <= 360

    console.open("columns")
    assert_within_the_width(console.field(f"Kind of {name}"))
    console.go_to("Predict")
    assert_within_the_width(console.voters.get_by_text(text))
    listed = console.page.get_by_role("group", name="Neighbours")
    assert listed.evaluate("(list) => list.scrollHeight === list.clientHeight")
    console.leave()


def test_the_page_and_its_charts_follow_the_colour_scheme(console, api):
    api.upload(HALVES, target="side")
    console.open()
    body, title = console.page.locator("body"), console.rows.locator(".xtitle")
    expect(body).to_have_css("background-color", "rgb(246, 243, 236)")
    expect(title).to_have_css("fill", "rgb(95, 99, 115)")
    console.page.emulate_media(color_scheme="dark")
    expect(body).to_have_css("background-color", "rgb(16, 19, 29)")
    expect(title).to_have_css("fill", "rgb(162, 169, 190)")
    console.page.emulate_media(color_scheme="light")
