"""The console as a user meets it: by roles and labels."""

import io
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import xlsxwriter
from playwright.sync_api import expect

from tests.calls import ok

API_KEY = "key-that-may-do-everything"
PREDICT_KEY = "key-that-may-only-predict"
HOUSES = (Path(__file__).parents[2] / "examples" / "houses.csv").read_bytes()
# From x = 0, the nearest rows have the targets 40, 10, 80 and 20.
LINE = "x,y\n1,40.5\n2,10.5\n3,80.5\n4,20.5\n"
HALVES = "x,y,side\n" + "".join(
    f"{x}.5,{y}.5,{'west' if x < 5 else 'east'}\n" for x in range(10) for y in range(10)
)

REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) =>
    reportError(new Error(`${event.violatedDirective} refused ${event.blockedURI}`)))"""


def described(api, name="data"):
    return ok(api.get(f"/datasets/{name}"))


def stored_rows(api):
    return ok(api.get("/datasets/data/rows"))["rows"]


def workbook(**sheets):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return content.getvalue()


@contextmanager
def other_site(folder):
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


class Console:
    def __init__(self, page, url):
        self.page, self.url, self.faults = page, url, []
        page.add_init_script(REPORT_VIOLATIONS)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("request", self._note_if_foreign)
        self.prediction = page.get_by_role("status", name="Prediction")
        self.plot = page.get_by_role("application")
        self.rows = self.plot.locator("[data-layer=rows]")
        self.voters = page.get_by_role("group", name="Neighbours").locator("tbody tr")
        self.stored = page.get_by_role("group", name="Stored rows").locator("tbody tr")
        self.alert = page.get_by_role("alert")
        self.dialog = page.get_by_role("dialog")

    def _note_if_foreign(self, request):
        if not request.url.removeprefix("blob:").startswith((f"{self.url}/", "data:")):
            self.faults.append(f"asked for {request.url}")

    def home(self):
        self.page.goto(f"{self.url}/#/")

    def leave(self):
        """Go to a neutral page. Nothing may have thrown, broken the policy or called elsewhere."""
        self.page.unroute_all(behavior="ignoreErrors")
        self.page.goto(f"{self.url}/#/elsewhere")
        expect(self.button("House prices")).to_be_visible()
        faults, self.faults = self.faults, []
        assert faults == []

    def open(self, tab="predict", name="data"):
        self.page.goto(f"{self.url}/#/datasets/{name}/{tab}")
        expect(self.page.get_by_role("heading", level=1)).to_have_text(name)
        if tab == "predict":
            expect(self.rows.locator(".point").first).to_be_attached()

    def button(self, name):
        return self.page.get_by_role("button", name=name)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def card(self, title):
        return self.page.get_by_role("region", name=title)

    def go_to(self, tab):
        self.page.get_by_role("navigation", name="Dataset").get_by_role("link", name=tab).click()

    def says(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def choose(self, table, name="data.csv"):
        content = table.encode() if isinstance(table, str) else table
        file = {"name": name, "mimeType": "text/csv", "buffer": content}
        self.page.locator(".drop-zone:visible input").set_input_files(file)

    def hold(self, address):
        """Keep the next request to this address waiting. Return a function that gives its route."""
        held = []
        self.page.route(address, lambda route: held.append(route), times=1)

        def arrived():
            for _ in range(600):
                if held:
                    return held[0]
                self.page.wait_for_timeout(50)
            raise AssertionError(f"Nothing asked for {address}")

        return arrived

    def apply_changes(self):
        self.button("Apply changes").click()
        self.agree("Replace")
        self.see_columns()

    def upload(self, text):
        self.home()
        self.choose(text)
        self.button("Upload and predict").click()

    def see_columns(self):
        expect(self.page.get_by_role("link", name="Looks right")).to_be_visible()

    def agree(self, verb):
        self.dialog.get_by_role("button", name=verb).click()

    def set_k(self, k):
        self.page.get_by_role("slider", name="Neighbours").fill(str(k))

    def trace(self, name):
        """Return what Plotly was given to draw under this name."""
        traces = self.plot.evaluate(
            "(plot) => [...plot.children].flatMap((layer) => layer.data ?? [])"
        )
        return next(trace for trace in traces if trace["name"] == name)

    def click_plot(self, across, up):
        """Click at these shares of the plotting area."""
        area = self.rows.locator(".nsewdrag")
        self.plot.scroll_into_view_if_needed()
        box = area.bounding_box()
        self.page.mouse.click(box["x"] + across * box["width"], box["y"] + (1 - up) * box["height"])

    def tab_to(self, locator):
        """Press Tab until this element has the focus."""
        expect(locator).to_be_enabled()
        for _ in range(40):
            if locator.evaluate("(element) => element === document.activeElement"):
                return
            self.page.keyboard.press("Tab")
        raise AssertionError(f"Tab never reaches {locator}")
