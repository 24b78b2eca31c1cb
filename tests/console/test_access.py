"""Keys, other origins, and data that looks like markup."""

from playwright.sync_api import expect

from tests.calls import Api
from tests.console.driver import API_KEY, LINE, PREDICT_KEY, Console

PREDICT = """async ([url, key, extra]) => {
    const response = await fetch(`${url}/predict`, {
        method: "POST",
        headers: { Authorization: `Bearer ${key}`, "Content-Type": "application/json" },
        body: JSON.stringify({ dataset: "data", instances: [[2.9]], k: 1, ...extra }),
    }).catch(() => null);
    return response ? [response.status, (await response.json()).predictions] : "blocked";
}"""


def test_the_console_asks_for_a_key_until_it_gets_the_right_one(locked, browser):
    with Api(locked.url, API_KEY) as api:
        api.upload(LINE, target="y")
    console = Console(browser.new_page(), locked.url)
    console.home()
    for key, refusal in (("wrong", "not accepted"), (PREDICT_KEY, "may only predict")):
        console.field("API key").fill(key)
        console.agree("Unlock")
        expect(console.alert).to_contain_text(refusal)
    console.field("API key").fill(API_KEY)
    console.page.keyboard.press("Enter")
    console.page.get_by_role("link", name="4 rows").click()
    console.page.reload()
    expect(console.voters).to_have_count(2)
    expect(console.page.locator("pre")).to_contain_text("Bearer $VIZINHO_API_KEY")
    console.page.get_by_text("fetch", exact=True).click()
    console.page.once("dialog", lambda prompt: prompt.accept(API_KEY))
    code = console.page.locator("pre").inner_text()
    script = (
        f"async () => {{ let got; const console = {{ log: (x) => got = x }};\n{code}; return got }}"
    )
    assert console.page.evaluate(script)["predictions"] == [25.5]
    assert API_KEY not in console.page.content()
    console.leave()


def test_a_page_on_a_named_origin_predicts_with_the_predict_key(locked, sites, browser):
    with Api(locked.url, API_KEY) as api:
        api.upload(LINE, target="y", public=True)
    allowed, stranger = sites
    with browser.new_page() as page:

        def predict(key, **extra):
            return page.evaluate(PREDICT, [locked.url, key, extra])

        page.goto(allowed)
        assert predict(PREDICT_KEY) == [200, [80.5]]
        assert predict(PREDICT_KEY, neighbors=True) == [403, None]
        assert predict("wrong") == [401, None]
        page.goto(stranger)
        assert predict(PREDICT_KEY) == "blocked"


def test_names_and_labels_that_look_like_markup_stay_text(console):
    column, category = "<img src=x onerror=alert(1)>", "<i>%{x}</i>"
    target, labels = "<b>&amp;</b>", ["<a href=/x>go</a>", "__proto__"]
    rows = "".join(f"{i}.5,{category},{labels[i // 5]}\n" for i in range(10))
    page = console.page

    def assert_no_markup():
        made = "img, i, a[href$='/x'], svg a, svg tspan[style], b:text-is('&')"
        expect(page.locator("main").locator(made)).to_have_count(0)

    console.home()
    console.choose(f"{column},constructor,{target}\n{rows}")
    expect(page.get_by_role("radio", name=column)).to_be_visible()
    assert_no_markup()
    console.button(f"Upload and predict {target}").click()
    expect(page.get_by_role("rowheader", name=column)).to_be_visible()
    assert_no_markup()

    console.open()
    console.field(column).fill("9")
    expect(console.prediction).to_have_text("__proto__")
    expect(console.rows.locator(".xtitle")).to_have_text(column)
    expect(console.rows.locator(".ytick")).to_have_text(category)
    console.rows.locator(".point").first.hover(force=True)
    expect(console.rows.locator(".hovertext")).to_have_text(f"{target}: {labels[0]}")
    assert_no_markup()

    console.open("rows")
    expect(console.stored.first).to_contain_text(labels[0])
    assert_no_markup()

    console.open("quality")
    expect(
        console.card("Confusion matrix").get_by_role("rowheader", name=labels[0])
    ).to_be_visible()
    assert_no_markup()
