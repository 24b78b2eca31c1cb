"""The form: what was typed is what is sent, and it stays."""

import shutil

from playwright.sync_api import expect

from tests.conftest import need
from tests.console import firefox
from tests.console.driver import LINE


def expect_sent(console, text):
    expect(console.page.locator("pre")).to_contain_text(text)


def test_a_number_is_sent_as_typed_or_its_field_is_marked(console, api):
    api.upload(LINE, target="y", k=1)
    console.open()
    x = console.field("x")
    x.clear()
    x.press_sequentially("2,9")
    x.hover()
    console.page.mouse.wheel(0, 100)
    expect_sent(console, '"x": 2.9}')
    expect(console.prediction).to_have_text("80.5")
    x.fill("2.9.1")
    expect(x).to_have_attribute("aria-invalid", "true")
    expect(console.alert).to_contain_text("2.9.1")
    x.fill("1")
    expect(console.prediction).to_have_text("40.5")
    expect(x).not_to_have_attribute("aria-invalid", "true")


def test_a_date_needs_no_time(console, api):
    api.upload(
        "day,y\n2024-01-01 08:00,a\n2024-06-01 09:30,b\n2024-12-01 10:00,c\n", target="y", k=1
    )
    console.open()
    console.field("day").fill("2024-11-30")
    expect(console.prediction).to_have_text("c")
    console.field("day").fill("2024-13-45")
    expect(console.field("day")).to_have_attribute("aria-invalid", "true")


def test_a_time_of_day_is_typed_as_its_field_says(console, api):
    api.upload("leaves,y\n06:00,early\n18:00,late\n", target="y", k=1)
    console.open()
    console.says("or as 18:30")
    console.field("leaves").fill("18:30")
    expect(console.prediction).to_have_text("late")


def test_firefox_sends_what_was_typed_too(api, server, tmp_path):
    need(path := shutil.which("firefox"), "Firefox")
    table = [
        {"x": i + 0.5, "day": f"2024-01-{1 + i % 28:02} 08:00", "town": f"town {i}", "y": i + 0.5}
        for i in range(200)
    ]
    api.upload(table, target="y", categorical="town", k=1)
    with firefox.running(path, tmp_path) as browser:

        def enter(label, text):
            field = browser.find(f"//label[.='{label}']/../input")
            browser.call("ElementClear", id=field)
            browser.call("ElementSendKeys", id=field, text=text)

        browser.call("Navigate", url=f"{server.url}/#/datasets/data/predict")
        enter("x", "2.9.1")
        browser.find("//input[@aria-invalid]")
        for label, text in {"x": "199,3", "day": "2024-01-04", "town": "town 199"}.items():
            enter(label, text)
        browser.find("//datalist/option[200]")
        browser.find("//output[.='199.5']")
        sent = '{"x": 199.3, "day": "2024-01-04", "town": "town 199"}'
        browser.find(f"//pre[contains(., '{sent}')]")


def test_any_of_200_categories_is_found_by_typing(console, api):
    api.upload(
        [{"town": f"town {i}", "y": i + 0.5} for i in range(200)],
        target="y",
        categorical="town",
        k=1,
    )
    console.open()
    console.field("town").click()
    expect(console.page.locator("datalist option")).to_have_count(200)
    console.field("town").fill("town 199")
    expect(console.prediction).to_have_text("199.5")


def test_the_typed_case_outlives_a_click_on_the_plot_and_a_new_setting(console, api):
    notes = ["red door", "red gate", "red wall", "blue sea", "blue sky", "blue bay"]
    api.upload([{"note": note, "y": note[0]} for note in notes], target="y", text="note", k=5)
    console.open()
    console.field("note").fill("a blue lake")
    console.click_plot(0.5, 0.5)
    expect(console.button("Use that row instead")).to_be_visible()
    expect(console.field("note")).to_have_value("a blue lake")
    console.go_to("Quality")
    console.button("Use the best setting").click()
    expect(console.page.locator(".score", has_text="Current setting")).to_contain_text("100%")
    console.go_to("Predict")
    expect(console.voters).to_have_count(1)
    expect(console.field("note")).to_have_value("a blue lake")
