"""What a dataset keeps of deleted rows."""

from tests.calls import ok
from tests.catalog.in_process import catalog_in, upload
from tests.learn.quick_tuning import less_work
from vizinho.catalog.write import draft, operations
from vizinho.models.datasets import RowIds

KINDS = ["north", "south", "secret"]


def delete(catalog, ids):
    operations.delete_rows(catalog, "data", RowIds(id=list(map(str, ids))))
    with catalog.store.read("data") as reader:
        return catalog.current("data").manifest, reader.model()


def test_only_a_values_last_row_brings_a_refit(tmp_path, monkeypatch):
    monkeypatch.setattr(draft, "ALWAYS_REFIT_ROWS", 0)
    monkeypatch.setattr("vizinho.catalog.write.chunk_writer.CHUNK_BYTES", 1000)
    catalog = catalog_in(tmp_path)
    rows = [{"kind": KINDS[2 if n in (0, 299) else n % 2], "y": n % 3 > 0} for n in range(300)]
    upload(catalog, "data", rows, target="y")
    manifest, model = delete(catalog, [0, 1])
    assert (manifest.fitted_at, b"secret" in model) == (1, True)
    manifest, model = delete(catalog, [299])
    assert (manifest.fitted_at, b"secret" in model) == (3, False)


def test_a_tuning_forgets_a_value_too(tmp_path):
    catalog = catalog_in(tmp_path)
    rows = [
        {
            "kind": KINDS[n % 3],
            "a": n * 37 % 101,
            "b": n * 53 % 103,
            "y": n % 3 * 9 + n * 37 % 101 / 9,
        }
        for n in range(150)
    ]
    with less_work():
        tuning = upload(catalog, "data", rows, target="y", tune=True).model.tuning
    assert "secret" in {one.part for one in tuning.network.inputs}
    assert b"secret" not in delete(catalog, range(2, 150, 3))[1]
    assert "north" in {one.part for one in catalog.current("data").model.tuning.network.inputs}


def test_a_delete_takes_away_only_the_notes_that_quote_cells(api):
    table = "Sales\n\nbrand,size,y\nShell,,1.5\nSHELL,,2.5\nEsso,3,3.5\nEsso,4,4.5\n"
    notes = api.upload(table, target="y")["notes"]
    api.delete("/datasets/data/rows?id=1")
    kept = ok(api.get("/datasets/data"))["notes"]
    assert kept == [note for note in notes if "SHELL" not in note] != notes
    assert len(kept) == 2
