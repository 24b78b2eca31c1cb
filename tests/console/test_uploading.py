"""From a file to a dataset whose guesses are right."""

import pytest
from playwright.sync_api import expect

from tests.calls import ok
from tests.console.driver import HOUSES, LINE, described, stored_rows

SHOPS = "shop_id,floor,area,rent\n" + "".join(
    f"{100 + i},{i % 3},{30 + i},{500.5 + 7 * i}\n" for i in range(30)
)


def kinds(api):
    return {column["name"]: column["kind"] for column in described(api)["columns"]}


def test_a_dropped_file_is_stored_with_the_target_picked_from_its_preview(console, api):
    console.home()
    files = console.page.evaluate_handle(
        """(text) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], "São Paulo (2).csv"));
            return transfer;
        }""",
        HOUSES.decode(),
    )
    console.page.get_by_text("Drop a table here").dispatch_event("drop", {"dataTransfer": files})
    expect(console.page.get_by_role("cell", name="Butantã").first).to_be_visible()
    console.page.get_by_role("radio", name="district").check()
    console.button("Upload and predict district").click()
    console.see_columns()
    stored = described(api, "São-Paulo-2")
    assert (stored["target"], stored["rows"]) == ("district", 240)


def test_every_example_uploads(console, api):
    for title in ("House prices", "Spam or not", "Temperature map"):
        console.home()
        console.button(title).click()
        console.button("Upload and predict").click()
        console.see_columns()
    stored = ok(api.get("/datasets"))["datasets"]
    assert [(one["target"], one["settings"]["metric"]) for one in stored] == [
        ("price", "euclidean"),
        ("label", "euclidean"),
        ("temperature", "haversine"),
    ]


@pytest.mark.parametrize(
    ("table", "remedy", "first_row"),
    [
        ("x,y\n" + "1,10\n2,500\n3,900\n" * 5, "They are classes", {"x": 1, "y": 10}),
        ("x,y\n01/02/2024,a\n03/04/2024,b\n", "Day first", {"x": "2024-02-01T00:00:00", "y": "a"}),
        ("x,y\n12O,a\n2,b\n3,a\n4,b\n", "Treat those cells as missing", {"x": None, "y": "a"}),
        ("x,y\n12O,a\n2,b\n3,a\n4,b\n", "Read x as categories", {"x": "12O", "y": "a"}),
    ],
    ids=["task", "date_format", "strays", "categorical"],
)
def test_a_refusal_is_fixed_with_one_click(console, api, table, remedy, first_row):
    console.upload(table)
    console.alert.get_by_role("button", name=remedy).click()
    console.see_columns()
    assert stored_rows(api)[0] == first_row


def test_a_guess_is_corrected_from_the_file_and_back(console, api):
    console.upload(SHOPS)
    console.field("Kind of floor").select_option("Category")
    console.field("Kind of shop_id").select_option("detect")
    console.apply_changes()
    assert kinds(api) == {"shop_id": "number", "floor": "category", "area": "number"}
    console.field("Kind of floor").select_option("detect")
    console.field("Kind of shop_id").select_option("Ignored")
    console.apply_changes()
    assert kinds(api) == {"shop_id": "ignored", "floor": "number", "area": "number"}


def test_a_correction_keeps_what_was_written_from_elsewhere(console, api):
    console.upload(SHOPS)
    console.field("Kind of floor").select_option("Category")
    api.append("shop_id,floor,area,rent\n999,1,80,900.5\n")
    ok(api.patch("/datasets/data", json={"k": 3}))
    console.apply_changes()
    stored = described(api)
    assert (stored["rows"], stored["settings"]["k"]) == (31, 3)
    assert kinds(api) == {"shop_id": "ignored", "floor": "category", "area": "number"}


def test_codes_survive_a_reload_and_a_row_that_is_appended_at_the_last_moment(console, api):
    console.upload("code,rent\n007,1.5\n012,2.5\n")
    console.see_columns()
    console.page.reload()
    sent = []

    def append_first(route):
        if route.request.method == "PATCH":
            sent.append(route.request.headers["if-match"])
            if len(sent) == 1:
                api.append("code,rent\n03,3.5\n")
        route.continue_()

    console.page.route("**/datasets/data", append_first)
    console.field("Kind of code").select_option("Category")
    console.apply_changes()
    expect(console.page.get_by_role("cell", name="007 · 012 · 03")).to_be_visible()
    assert described(api)["columns"][0]["values"] == ["007", "012", "03"]
    assert len(set(sent)) == 2


def test_the_task_is_corrected_without_the_file(console, api):
    api.upload("x,stars\n1,1\n2,2\n3,2\n4,3\n", target="stars", weights="distance")
    console.open("columns")
    console.field("Kind of stars").select_option("regression")
    console.apply_changes()
    assert described(api)["task"] == "regression"


def test_nothing_is_replaced_or_deleted_without_a_yes(console, api):
    api.upload(LINE, target="y")
    console.home()
    console.choose(SHOPS)
    expect(console.field("Dataset name")).to_have_value("data-2")
    console.field("Dataset name").fill("data")
    for answer, rows in (("Cancel", 4), ("Replace", 30)):
        console.button("Upload and predict").click()
        console.agree(answer)
        expect(console.dialog).to_be_hidden()
        if answer == "Replace":
            console.see_columns()
        assert described(api)["rows"] == rows

    console.button("Delete").click()
    console.page.keyboard.press("Escape")
    assert api.get("/datasets/data").status_code == 200
    console.button("Delete").click()
    console.agree("Delete")
    expect(console.page.get_by_text("Drop a table here")).to_be_visible()
    assert api.get("/datasets/data").status_code == 404


def test_a_stale_tab_does_not_change_the_target_back(console, api):
    console.upload(SHOPS)
    console.field("Kind of floor").select_option("Category")
    ok(api.patch("/datasets/data", json={"target": "area"}))
    console.button("Apply changes").click()
    console.agree("Replace")
    expect(console.alert).to_contain_text("changed from elsewhere")
    assert described(api)["target"] == "area"


def test_going_back_closes_a_question(console, api):
    api.upload(LINE, target="y")
    console.home()
    console.page.get_by_role("link", name="4 rows").click()
    console.button("Delete").click()
    expect(console.dialog).to_be_visible()
    console.page.go_back()
    expect(console.page.get_by_role("link", name="4 rows")).to_be_visible()
    expect(console.dialog).to_have_count(0)


@pytest.mark.parametrize("is_stored", [False, True], ids=["in time", "too late"])
def test_a_cancelled_upload_says_what_became_of_it(console, api, is_stored):
    console.home()
    console.choose(SHOPS)
    expect(console.button("Upload and predict")).to_be_enabled()
    upload = console.hold("**/datasets")
    console.button("Upload and predict").click()
    upload()
    if is_stored:
        api.upload(SHOPS, target="rent")
    console.button("Cancel").click()
    console.says("too late to cancel" if is_stored else "Nothing was stored")
    assert api.get("/datasets/data").status_code == (200 if is_stored else 404)


def test_a_note_is_in_the_pages_words_with_a_button_for_its_advice(console, api):
    rows = "".join(f"{i},Guest {'abcdefghij'[i % 10] * (3 + i // 10)},{i}.5\n" for i in range(30))
    api.upload(f"x,Name,y\n{rows}", target="y")
    console.open("columns")
    note = console.page.get_by_role("listitem").filter(has_text="'Name' is ignored")
    expect(note).not_to_contain_text("text=")
    note.get_by_role("button", name="Use Name as text").click()
    console.agree("Replace")
    expect(console.field("Kind of Name")).to_have_value("text")


def test_a_group_and_a_time_are_chosen_and_named_with_the_scores(console, api):
    rows = "".join(f"{'abc'[i % 3]},2024-01-{i + 1:02},{i % 7},{i}.5\n" for i in range(28))
    api.upload(f"ward,day,x,y\n{rows}", target="y")
    console.open("columns")
    console.page.get_by_text("Keep the scores honest").click()
    console.field("Group").select_option("ward")
    console.field("Time").select_option("day")
    console.apply_changes()
    console.go_to("Quality")
    console.says("from rows with another ward and an earlier day")
    console.go_to("Columns")
    console.field("Time").select_option("None")
    console.apply_changes()
    stored = described(api)
    assert (stored["group"], stored.get("time")) == ("ward", None)


def test_text_is_compared_by_meaning_and_back(console, api, embedding_model):
    api.upload(
        "note,topic\nThe dog barked,animals\nMy loan was refused,money\n",
        target="topic",
        text="note",
        k=1,
    )
    console.open("columns")
    console.field("Kind of note").select_option("Text, by meaning")
    console.apply_changes()
    console.go_to("Predict")
    for text, topic in (("bank credit", "money"), ("puppy", "animals")):
        console.field("note").fill(text)
        expect(console.prediction).to_have_text(topic)
    console.go_to("Columns")
    console.field("Kind of note").select_option("Text, by spelling")
    console.apply_changes()
    assert "embedding_model" not in described(api)["columns"][0]
