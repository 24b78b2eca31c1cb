"""When a text column is fitted again."""

from tests.catalog.in_process import append, catalog_in, upload
from vizinho.catalog.write.draft import ALWAYS_REFIT_TEXT_ROWS
from vizinho.models.predictions import PredictOptions
from vizinho.query.plan import Plan


def notes(start, stop):
    return [
        {"note": f"case {n} of {n % 7}", "x": n % 5, "y": "ab"[n % 2]} for n in range(start, stop)
    ]


def nearest(snapshot):
    request, _ = Plan(snapshot, PredictOptions(k=9)).read_instances(notes(195, 205))
    found = snapshot.shards.search(request)
    return found.distances.tolist(), found.positions.tolist()


def test_a_text_is_refitted_after_a_tenth_and_every_process_answers_alike(tmp_path):
    writer, replica = catalog_in(tmp_path), catalog_in(tmp_path)
    rows = upload(
        writer, "data", notes(0, ALWAYS_REFIT_TEXT_ROWS - 1), target="y", text=["note"]
    ).rows
    fitted = []
    for added in (1, 1, 18, 1, 1):
        latest = append(writer, "data", notes(rows, rows := rows + added))
        fitted.append(latest.manifest.fitted_rows)
        for other in replica, catalog_in(tmp_path):
            assert nearest(other.current("data")) == nearest(latest)
    assert fitted == [200, 200, 200, 220, 220]
