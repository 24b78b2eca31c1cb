"""The preview: what it shows is what is stored, and each choice can be taken back."""

from playwright.sync_api import expect

from tests.console.driver import LINE, stored_rows, workbook

RENTS = [["area", "rent"], [30, 500.5], [40, 650.5], [55, 800.5]]


def test_values_are_shown_unrounded(console, api):
    console.home()
    console.choose(
        workbook(Homes=[["postcode", "price"], [90210, 12345.67], [10001, 2.5]]), "data.xlsx"
    )
    expect(console.page.locator("tbody tr").first.get_by_role("cell")).to_have_text(
        ["90210", "12345.67"]
    )


def test_a_file_can_be_chosen_after_a_reload_of_the_preview(console, api):
    console.home()
    console.choose(LINE)
    expect(console.button("Upload and predict y")).to_be_enabled()
    console.page.reload()
    console.choose("a,b\n1,2.5\n2,3.5\n")
    expect(console.button("Upload and predict b")).to_be_enabled()


def test_the_header_line_can_be_picked(console, api):
    console.home()
    console.choose("Rents,by town\ntown,kind\nPorto,flat\nBraga,house\n")
    expect(console.button("Upload and predict by town")).to_be_enabled()
    console.page.get_by_text("Does the table look wrong?").click()
    console.field("Table starts on line").fill("2")
    console.page.keyboard.press("Enter")
    console.button("Upload and predict kind").click()
    console.see_columns()
    assert stored_rows(api)[0] == {"town": "Porto", "kind": "flat"}


def test_the_previewed_sheet_is_stored_though_a_cover_names_the_target(console, api):
    console.home()
    console.choose(
        workbook(Cover=[["rent"], ["A survey"]], Old=RENTS, New=[RENTS[0], *RENTS[2:]]), "data.xlsx"
    )
    expect(console.page.get_by_role("radio", name="Old")).to_be_checked()
    console.button("Upload and predict rent").click()
    console.see_columns()
    assert stored_rows(api)[0] == {"area": 30, "rent": 500.5}

    console.button("Read data.xlsx again").click()
    console.page.get_by_text("New", exact=True).click()
    console.button("Upload and predict rent").click()
    console.agree("Replace")
    console.see_columns()
    assert stored_rows(api)[0] == {"area": 40, "rent": 650.5}


def test_a_wrong_day_first_is_taken_back(console, api):
    console.upload("x,y\n01/02/2024,a\n03/04/2024,b\n")
    expect(console.alert).not_to_contain_text("date_format")
    console.button("Day first").click()
    console.button("Read data.csv again").click()
    console.button("Take back: Day first").click()
    console.button("Upload and predict").click()
    console.agree("Replace")
    console.button("Month first").click()
    console.agree("Replace")
    console.see_columns()
    assert stored_rows(api)[0]["x"] == "2024-01-02T00:00:00"


def test_the_strays_of_several_columns_are_settled_one_by_one(console, api):
    console.upload("a,b,y\n12O,1,l\n2,n/d!,r\n3,3,l\n4,4,r\n5,5,l\n")
    console.button("Ignore a").click()
    expect(console.button("Ignore b")).to_be_visible()
    console.button("Take back: Ignore a").click()
    console.button("Upload and predict").click()
    console.button("Read a as categories").click()
    console.button("Treat those cells as missing").click()
    console.see_columns()
    assert stored_rows(api)[0] == {"a": "12O", "b": 1, "y": "l"}
