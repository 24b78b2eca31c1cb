"""Browsing, searching, adding and deleting rows, and doubtful labels."""

import pytest
from playwright.sync_api import expect

from tests.console.driver import HALVES, HOUSES, LINE, stored_rows, workbook

MISLABELLED = HALVES.replace("1.5,3.5,west", "1.5,3.5,east")


def delete_selected(console):
    console.button("Delete selected").click()
    console.agree("Delete")


def test_rows_are_paged_and_searched(console, api):
    api.upload(HOUSES, target="price")
    console.open("rows")
    console.button("Next").click()
    console.says("21 to 40 of 240 rows")
    expect(console.stored.first).to_contain_text(f"{stored_rows(api)[20]['price']:.0f}")

    matches = HOUSES.count("Butantã".encode())
    console.field("Search").fill("BUTANTA")
    full_pages = (matches - 1) // 20
    for _ in range(full_pages):
        console.says("and more")
        expect(console.page.locator("[aria-busy]")).to_have_count(0)
        console.button("Next").click()
    expect(console.button("Next")).to_be_disabled()
    expect(console.stored).to_contain_text(["Butantã"] * (matches - 20 * full_pages))


def test_a_long_search_is_stopped_with_what_it_found_and_goes_on(console, api):
    notes = "".join(f"{i},{'needle' if i in (3, 10_003) else 'hay'},1.5\n" for i in range(10_005))
    api.upload(f"x,note,y\n{notes}", target="y")
    console.open("rows")
    second_page = console.hold("**/rows?offset=10000*")
    console.field("Search").fill("needle")
    second_page()
    console.says("1 row with “needle”, having searched 10,000 of 10,005 rows")
    expect(console.button("Next")).to_be_disabled()
    console.button("Stop").click()
    expect(console.stored.get_by_role("checkbox")).to_have_accessible_name("Select 3")
    console.button("Next").click()
    expect(console.stored.get_by_role("checkbox")).to_have_accessible_name("Select 10003")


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
    assert stored_rows(api)[-1] == {"code": "C", "x": 2.5, "y": "middle"}


def test_a_file_of_rows_is_added_from_the_sheet_that_is_chosen_first(console, api):
    api.upload(LINE, target="y")
    console.open("rows")
    console.page.get_by_text("From a file").click()
    sheets = {"Old": [["x", "y"], [1, 40.5]], "More": [["x", "y"], [5, 1.5], ["many", 2.5]]}
    console.choose(workbook(**sheets), "more.xlsx")
    console.button("Use the sheet More").click()
    console.button("Treat those cells as missing").click()
    console.says("Added 2 rows")
    console.says("6 rows · predicts y")
    expect(console.button("Use the sheet")).to_have_count(0)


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
    assert stored_rows(api) == [{"x": 8, "y": 2.5}]


def list_doubts(console):
    console.open("rows")
    console.field("Show").select_option(label="Rows with a doubtful side")


@pytest.mark.parametrize(
    ("column", "options", "row", "report"),
    [
        ("note", {"ignore": "note"}, "13", "Corrected row 13."),
        ("code", {"id": "code"}, "R13", "Corrected row R13."),
        ("ID", {}, "13", "Corrected row 13, which is now row 100."),
    ],
    ids=["numbered", "with ids", "numbered, with an id column of its own"],
)
def test_a_doubtful_label_is_corrected_and_nothing_else(console, api, column, options, row, report):
    header, *lines = MISLABELLED.splitlines()
    table = [f"{header},{column}", *(f"{line},R{i}" for i, line in enumerate(lines))]
    api.upload("\n".join(table), target="side", **options)
    before = stored_rows(api)
    list_doubts(console)
    expect(console.stored.first.get_by_role("cell")).to_contain_text(
        [row, "east", "west", "%", "1.5", "3.5"]
    )
    console.button(f"Correct {row}").click()
    console.agree("Save")
    console.says(report)
    assert stored_rows(api) == [*before[:13], *before[14:], before[13] | {"side": "west"}]


def test_a_label_is_not_corrected_to_nothing_or_from_a_stale_list(console, api):
    api.upload(MISLABELLED, target="side")
    list_doubts(console)
    console.button("Correct 13").click()
    console.dialog.get_by_label("side").clear()
    console.agree("Save")
    expect(console.alert).to_contain_text("side")
    console.button("Correct 13").click()
    api.append([{"id": 13, "x": 9.25, "y": 3.5, "side": "east"}])
    console.agree("Save")
    expect(console.alert).to_contain_text("nothing was corrected")
    assert (len(stored_rows(api)), stored_rows(api)[-1]["x"]) == (100, 9.25)
