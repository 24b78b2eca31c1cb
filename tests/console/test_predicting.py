"""The form, the answer, the plot, the code to copy and scoring a file."""

import json
import re
import subprocess
import sys

from playwright.sync_api import expect

from tests.console.driver import HALVES, HOUSES, LINE, workbook


def test_the_answer_follows_k_the_weighting_and_the_aggregator(console, api):
    api.upload(LINE, target="y")
    console.open()
    console.field("x").fill("0")
    console.set_k(4)
    expect(console.prediction).to_have_text("38")
    console.page.get_by_text("Median").click()
    expect(console.prediction).to_have_text("30.5")
    console.field("Weighting").select_option("distance")
    expect(console.prediction).to_have_text("40.5")
    expect(console.voters.locator(".weight")).to_have_text(["48%", "24%", "16%", "12%"])
    expect(console.voters.locator("td:last-child")).to_have_text(["1", "2", "3", "4"])
    expect(console.card("Predicted y")).to_contain_text("No range")


def test_a_regression_shows_the_servers_interval_and_warns_of_an_odd_case(console, api):
    api.upload(HOUSES, target="price")
    console.open()
    console.field("area").fill("900")
    console.field("bedrooms").fill("")
    console.field("district").select_option("Mooca")
    [(low, high)] = api.predict([[900, None, "Mooca"]], coverage=0.9)["intervals"]
    expect(console.card("Predicted price")).to_contain_text(f"{low:,.0f} to {high:,.0f}")
    expect(console.card("Predicted price")).to_contain_text("trust the answer less")


def test_a_field_says_its_unit(console, api):
    api.upload("load,y\n12 kg,a\n15 kg,b\n", target="y")
    console.open()
    expect(console.page.locator(".row-fields")).to_contain_text("in kg")


def test_two_features_show_regions_and_a_click_moves_the_query(console, api):
    api.upload(HALVES, target="side")
    console.open()
    console.click_plot(0.2, 0.7)
    expect(console.prediction).to_have_text("west")
    expect(console.card("Predicted side").get_by_role("listitem")).to_have_text(["west 100%"])
    x, y = (float(console.field(name).input_value()) for name in "xy")
    assert abs(x - 1.98) < 0.1 and abs(y - 7.02) < 0.1
    links, voters = console.trace("links"), console.trace("neighbours")
    assert links["x"] == [end for voter in voters["x"] for end in (x, voter, None)]
    assert len(voters["x"]) == 5

    expect(console.plot.locator(".heatmaplayer image")).to_be_attached()
    areas = console.plot.locator(".nsewdrag").all()
    assert [area.bounding_box() for area in areas] == [areas[0].bounding_box()] * 3
    regions = console.trace("regions")
    middle = regions["z"][len(regions["z"]) // 2]
    west = {level for at, level in zip(regions["x"], middle, strict=True) if at < 4.5}
    east = {level for at, level in zip(regions["x"], middle, strict=True) if at > 5.5}
    assert west == set(voters["marker"]["color"]) and len(east) == 1 and east != west


def test_a_large_wide_table_is_sampled_and_projected(console, api):
    # Seven columns that rise together, so the first component must follow them.
    table = [
        {f"c{j}": i + (i * j) % 7 for j in range(7)} | {"size": "big" if i >= 2000 else "small"}
        for i in range(4000)
    ]
    api.upload(table, target="size")
    console.open()
    expect(console.field("Across")).to_have_value("projection")
    rows = console.trace("rows")
    assert len(rows["x"]) == 1500
    assert rows["x"][0] * rows["x"][-1] < 0
    assert max(map(abs, rows["x"])) > 100 * max(map(abs, rows["y"]))
    console.click_plot(0.1 if rows["x"][0] < 0 else 0.9, 0.5)
    expect(console.prediction).to_have_text("small")

    console.field("Across").select_option("c3")
    console.field("Up").select_option("c5")
    expect(console.rows.locator(".ytitle")).to_have_text("c5")
    assert console.trace("query")["x"] == [float(console.field("c3").input_value())]


def test_every_kind_of_column_has_a_control_and_long_ids_keep_their_digits(console, api):
    table = [
        {"id": 2**62 + i, "day": f"2024-03-0{i + 1}", "open": i > 1, "note": note, "at": [i, -i]}
        | {"label": 2**62 + 10 + i}
        for i, note in enumerate(["red door", "green gate", "blue wall", "grey roof"])
    ]
    api.upload(table, target="label", task="classification", id="id", text="note", k=1)
    console.open()
    console.field("day").fill("2024-03-04")
    console.field("open").select_option("true")
    console.field("note").fill("grey roof")
    console.field("at").fill("3, -3")
    expect(console.voters.locator("td")).to_contain_text([str(2**62 + 3), str(2**62 + 13)])
    expect(console.voters.locator("td").nth(3)).to_have_text("0")
    console.field("at").fill("3")
    expect(console.alert).to_be_visible()
    console.field("at").fill("3, -3")
    expect(console.prediction).to_have_text(str(2**62 + 13))


def test_the_copied_code_runs(console, api):
    api.upload([{"it's $HOME": 'a "b" \\', "x": x, "y": x + 0.5} for x in range(9)], target="y")
    console.open()
    console.field("x").fill("")
    console.set_k(1)
    expect(console.prediction).to_have_text("4.5")

    def copied(language):
        console.page.get_by_text(language, exact=True).click()
        console.button("Copy").click()
        expect(console.button("Copied")).to_be_visible()
        return console.page.evaluate("navigator.clipboard.readText()")

    def output(*command):
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    assert output(sys.executable, "-c", copied("Python")) == [4.5]
    assert output("sh", "-c", copied("curl"))["predictions"] == [4.5]
    script = f"new Promise(async (log) => {{ const console = {{ log }};\n{copied('fetch')} }})"
    assert console.page.evaluate(script)["predictions"] == [4.5]


def test_a_scored_file_uses_the_chosen_k_and_downloads(console, api):
    api.upload(LINE, target="y")
    console.open()
    console.set_k(1)
    console.page.get_by_role("link", name="Score a file").click()
    console.choose("width\n1\n")
    expect(console.alert).to_contain_text(re.compile(r"\bx\b"))
    console.choose("who,x\nAna,2.9\nBia,0\n", "new.csv")
    expect(console.page.get_by_role("row", name="Ana")).to_contain_text("80.5")
    with console.page.expect_download() as download:
        console.button("Download new-scored.csv").click()
    assert download.value.path().read_text() == "who,x,prediction\nAna,2.9,80.5\nBia,0,40.5\n"


def test_a_scored_files_notes_are_shown(console, api):
    api.upload("sex,y\nmale,1.5\nfemale,2.5\n", target="y")
    console.open()
    console.page.get_by_role("link", name="Score a file").click()
    console.choose("who,sex\nAna,F\nRui,M\n")
    expect(console.page.locator(".notes")).to_contain_text("'sex' 'F', 'M'")


def test_the_sheet_to_score_can_be_chosen(console, api):
    api.upload(LINE, target="y", k=1)
    console.open("score")
    console.choose(
        workbook(Old=[["who", "x"], ["Ana", 1]], New=[["who", "x"], ["Bia", 3]]), "new.xlsx"
    )
    console.button("Use the sheet New").click()
    expect(console.page.get_by_role("row", name="Bia")).to_contain_text("80.5")


def test_of_two_files_the_later_wins(console, api):
    api.upload(LINE, target="y")
    console.open("score")
    first = console.hold("**/datasets/data/predict*")
    console.choose("x\n1\n", "first.csv")
    first()
    with console.page.expect_event("requestfailed"):
        console.choose("x\n2\n", "second.csv")
    expect(console.button("Download")).to_have_text(["Download second-scored.csv"])


def test_a_slow_answer_marks_the_old_one_as_waiting(console, api):
    api.upload(LINE, target="y", k=1)
    console.open()
    console.says("No range")
    slow = console.hold("**/predict")
    console.field("x").fill("3")
    expect(console.card("Predicted y")).to_have_css("opacity", "0.4")
    slow().continue_()
    expect(console.prediction).to_have_text("80.5")
    expect(console.card("Predicted y")).to_have_css("opacity", "1")


def test_kriging_takes_the_place_of_a_median(console, api):
    api.upload(HOUSES, target="price", aggregator="median", k=30)
    console.open()
    for name, value in (("area", "80"), ("bedrooms", "2")):
        console.field(name).fill(value)
    console.field("district").select_option("Mooca")
    console.field("Weighting").select_option("kriging")
    answer = api.predict([[80, 2, "Mooca"]], k=30, weights="kriging", aggregator="mean")
    expect(console.prediction).to_have_text(f"{answer['predictions'][0]:,.0f}")
    assert min(console.trace("neighbours")["marker"]["size"]) >= 6
