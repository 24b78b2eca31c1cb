"""Rules for who may vote, and answers that are withheld."""

from playwright.sync_api import expect

from tests.console.driver import HALVES

SALES = """area,type,street,price
50,flat,Rua A,100.5
52,house,Rua B,200.5
70,house,Rua A,300.5
90,house,Rua B,400.5
"""


def add_rule(console, column, comparison):
    console.button("Add a rule").click()
    console.field("Column").last.select_option(column)
    console.field("Comparison").last.select_option(comparison)


def test_rules_choose_the_voters_here_and_in_a_scored_file(console, api):
    api.upload(SALES, target="price", ignore="street", k=4)
    console.open()
    console.field("area").fill("51")
    console.field("type").select_option("house")
    console.page.get_by_text("Only comparable rows").click()
    add_rule(console, "type", "eq")
    expect(console.voters).to_contain_text(["Rua B", "Rua A", "Rua B"])
    add_rule(console, "area", "within")
    console.field("Within").last.fill("20")
    expect(console.prediction).to_have_text("250.5")
    add_rule(console, "street", "eq")
    console.field("street").fill("Rua A")
    expect(console.prediction).to_have_text("300.5")
    console.field("With the rows that voted").check()
    expect(console.page.locator("pre")).to_contain_text(
        '"street": "eq"}, "neighbors": ["area", "type", "street"]'
    )

    console.go_to("Score a file")
    console.choose("area,type,street\n85,house,Rua B\n")
    expect(console.page.get_by_role("group", name="First scored rows")).to_contain_text("400.5")


def test_a_new_rule_starts_on_a_feature_that_has_none(console, api):
    api.upload(SALES, target="price", ignore="type", categorical="street")
    console.open()
    console.page.get_by_text("Only comparable rows").click()
    for column in ("street", "area"):
        console.button("Add a rule").click()
        expect(console.field("Column").last).to_have_value(column)


def test_too_few_rows_give_no_answer_and_say_why(console, api):
    api.upload(HALVES, target="side", scaling="none")
    console.open()
    console.page.get_by_text("Only comparable rows").click()
    console.field("x").fill("0.5")
    console.field("y").fill("0.5")
    console.field("Greatest distance").fill("1,1")
    expect(console.voters).to_have_count(3)
    console.field("Fewest rows for an answer").fill("4")
    expect(console.prediction).to_have_text("No answer")
    console.says("3 rows may vote")
    console.field("x").fill("-5")
    console.says("No row passes the rules")


def test_an_unsure_vote_gives_no_answer_if_asked(console, api):
    api.upload(HALVES, target="side", k=4)
    console.open()
    console.field("x").fill("5")
    console.field("y").fill("5")
    console.page.get_by_text("When to answer").click()
    console.page.get_by_role("slider", name="Least certainty").fill("60")
    expect(console.prediction).to_have_text("No answer")
    console.field("x").fill("9")
    expect(console.prediction).to_have_text("east")
