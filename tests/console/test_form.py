"""The form: what was typed is what is sent, and it stays."""

from playwright.sync_api import expect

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
