"""Browsing, searching, adding and deleting rows, and doubtful labels."""

from playwright.sync_api import expect

from tests.calls import ok
from tests.console.driver import HALVES, HOUSES, LINE, workbook


def rows(api):
    return ok(api.get("/datasets/data/rows"))["rows"]


def delete_selected(console):
    console.button("Delete selected").click()
    console.agree("Delete")


def test_rows_are_paged_and_searched(console, api):
    api.upload(HOUSES, target="price")
    console.open("rows")
    console.button("Next").click()
    console.says("21 to 40 of 240 rows")
    expect(console.stored.first).to_contain_text(f"{rows(api)[20]['price']:.0f}")

    matches = HOUSES.count("Butantã".encode())
    console.field("Search").fill("BUTANTA")
    full_pages = (matches - 1) // 20
    for _ in range(full_pages):
        console.says("and more")
        expect(console.page.locator("[aria-busy]")).to_have_count(0)
        console.button("Next").click()
    expect(console.button("Next")).to_be_disabled()
    expect(console.stored).to_contain_text(["Butantã"] * (matches - 20 * full_pages))


def test_a_typed_row_is_added_and_replaces_another_only_after_a_yes(console, api):
    api.upload("code,x,y\nA,1,low\nB,2,high\n", target="y", id="code")
    console.open("rows")
    for name, value in {"code": "A", "x": "2,5", "y": "middle"}.items():
        console.field(name).fill(value)
    console.button("Add this row").click()
    console.agree("Cancel")
    console.field("code").fill("C")
    console.button("Add this row").click()
    expect(console.stored).to_contain_text(["low", "high", "middle"])
    assert rows(api)[-1] == {"code": "C", "x": 2.5, "y": "middle"}


def test_a_file_of_rows_is_added(console, api):
    api.upload(LINE, target="y")
    console.open("rows")
    console.page.get_by_text("From a file").click()
    console.choose(workbook(More=[["x", "y"], [5, 1.5], ["many", 2.5]]), "more.xlsx")
    console.button("Treat those cells as missing").click()
    console.says("Added 2 rows")
    console.says("6 rows · predicts y")


def test_rows_are_deleted_unless_their_ids_may_name_others_by_now(console, api):
    api.upload(LINE, target="y")
    console.open("rows")
    console.field("Select 1").check()
    api.upload("x,y\n7,1.5\n8,2.5\n9,3.5\n", target="y")
    delete_selected(console)
    expect(console.alert).to_contain_text("nothing was deleted")
    expect(console.stored).to_have_count(3)
    console.field("Select 0").check()
    console.field("Select 2").check()
    delete_selected(console)
    expect(console.stored).to_have_count(1)
    assert rows(api) == [{"x": 8, "y": 2.5}]


def test_a_doubtful_label_is_listed_with_its_row(console, api):
    api.upload(HALVES.replace("1.5,3.5,west", "1.5,3.5,east"), target="side")
    console.open("rows")
    console.field("Show").select_option(label="Rows with a doubtful side")
    expect(console.stored.first.get_by_role("cell")).to_contain_text(
        ["13", "east", "west", "%", "1.5", "3.5"]
    )
    console.field("Select 13").check()
    delete_selected(console)
    console.says("99 rows")
