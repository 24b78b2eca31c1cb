"""After any sequence of edits, a dataset answers as a fresh upload of its rows would."""

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.calls import ok, refusal

# Few values, so that distances and votes tie often.
CELLS = {
    "x": st.sampled_from([0.0, 1.0, 2.0, 2.5, -40.0]),
    "y": st.sampled_from([None, 0.5, 1.5, 7.25]),
    "city": st.sampled_from([None, "Recife", "Natal", "Belém", "Manaus"]),
    "weight": st.sampled_from([0.5, 1.0, 3.0]),
}
TARGETS = {
    "classification": st.sampled_from(["oak", "elm", "ash", "yew", "NA"]),
    "regression": st.sampled_from([0.25, 1.0, 10.0, -3.5]),
}
FIRST_ROWS = [
    {"x": 0.0, "y": 0.5, "city": "Recife", "weight": 1.0},
    {"x": 2.0, "y": 1.5, "city": "Natal", "weight": 3.0},
]
INSTANCES = [{"x": 1, "y": None, "city": "Recife"}, {"x": -3, "y": 2, "city": "Manaus"}]
FILTERS = [
    (None, lambda row: True),
    ({"x": {"gte": 1}}, lambda row: row["x"] >= 1),
    ({"city": ["Recife", None]}, lambda row: row["city"] in ("Recife", None)),
]


class Edits(RuleBasedStateMachine):
    def __init__(self, api, task, key):
        """`key` turns a count into an id; without it the dataset numbers its rows."""
        super().__init__()
        self.api, self.task, self.key = api, task, key
        self.rows = {}
        self.count = 0
        self.settings = {}

    def numbered(self, rows):
        self.count += len(rows)
        ids = range(self.count - len(rows), self.count)
        return dict(zip(map(self.key or int, ids), rows, strict=True))

    def records(self, rows, with_ids):
        return [{"id": row_id, **row} if with_ids else row for row_id, row in rows.items()]

    def upload(self, name, with_ids):
        options = {"target": "target", "task": self.task, "row_weight": "weight"}
        options |= {"categorical": "city", **self.settings} | ({"id": "id"} if with_ids else {})
        self.api.upload(self.records(self.rows, with_ids), name, **options)

    def draw_rows(self, data, **size):
        row = st.fixed_dictionaries(CELLS | {"target": TARGETS[self.task]})
        return data.draw(st.lists(row, **size))

    def draw_ids(self, data):
        return data.draw(st.lists(st.sampled_from(list(self.rows)), min_size=1, unique=True))

    @initialize(data=st.data())
    def start(self, data):
        rows = [row | {"target": data.draw(TARGETS[self.task])} for row in FIRST_ROWS]
        self.rows = self.numbered(rows)
        self.upload("edited", with_ids=bool(self.key))

    @rule(data=st.data())
    def append(self, data):
        rows = self.numbered(self.draw_rows(data, min_size=1, max_size=5))
        changed = self.api.append(self.records(rows, bool(self.key)), "edited")
        assert changed.get("first_id") == (None if self.key else min(rows))
        self.rows |= rows

    @precondition(lambda self: self.rows)
    @rule(data=st.data(), extra=st.integers(0, 1))
    def replace(self, data, extra):
        ids = self.draw_ids(data)
        drawn = self.draw_rows(data, min_size=len(ids) + extra, max_size=len(ids) + extra)
        rows = dict(zip(ids, drawn, strict=False)) | self.numbered(drawn[len(ids) :])
        changed = self.api.append(self.records(rows, with_ids=True), "edited")
        assert (changed["added"], changed["replaced"]) == (extra, len(ids))
        self.rows = {key: row for key, row in self.rows.items() if key not in ids} | rows

    @precondition(lambda self: self.rows)
    @rule(data=st.data(), everything=st.sampled_from([False, False, True]))
    def delete(self, data, everything):
        ids = list(self.rows) if everything else self.draw_ids(data)
        changed = ok(self.api.delete("/datasets/edited/rows", params={"id": ids}))
        assert changed["deleted"] == len(ids)
        self.rows = {key: row for key, row in self.rows.items() if key not in ids}

    @rule(
        metric=st.sampled_from(["euclidean", "manhattan"]),
        scaling=st.sampled_from(["standard", "robust", "none"]),
    )
    def configure(self, metric, scaling):
        self.settings = {"metric": metric, "scaling": scaling}
        if self.task == "classification":
            self.settings["class_weight"] = "balanced"
        self.api.configure("edited", **self.settings)

    @invariant()
    def equals_a_fresh_upload(self):
        page = ok(self.api.get("/datasets/edited/rows", params={"limit": 1000}))
        assert page["ids"] == list(self.rows)
        assert page["rows"] == self.records(self.rows, bool(self.key))
        if not self.rows:
            assert "0 rows" in refusal(self.api.ask(INSTANCES, "edited"), 422)
        # An upload gives no kind to a column that is empty throughout; an edited dataset keeps it.
        if not all(any(row[name] for row in self.rows.values()) for name in ("y", "city")):
            return
        self.upload("fresh", with_ids=True)
        for where, matches in FILTERS:
            ids = {row_id for row_id, row in self.rows.items() if matches(row)}
            if ids:
                edited, fresh = (self.answer(name, where, len(ids)) for name in ("edited", "fresh"))
                assert edited == fresh
                assert {neighbour["id"] for neighbour in edited["neighbors"][0]} == ids

    def answer(self, name, where, k):
        options = {"k": k, "where": where, "weights": "distance", "neighbors": True}
        return self.api.predict(INSTANCES, name, **options) | {"dataset": "", "version": 0}


@pytest.mark.parametrize(
    ("task", "key"),
    [
        ("classification", None),
        ("classification", "row {}".format),
        ("regression", lambda count: 1000 - 7 * count),
    ],
    ids=["row numbers", "text ids", "integer ids"],
)
def test_edits_equal_a_fresh_upload(api, task, key):
    run_state_machine_as_test(
        lambda: Edits(api, task, key), settings=settings(max_examples=5, stateful_step_count=12)
    )
