"""Requests that share one search get what they would have got alone."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.catalog.in_process import catalog_in, upload
from tests.predict.oracle import WEIGHTINGS
from vizinho.api.predict.batch import search_together
from vizinho.models.predictions import PredictOptions
from vizinho.query.json_body import render_json
from vizinho.query.plan import Plan

ROWS = 60
OPTIONS = st.builds(
    PredictOptions,
    k=st.integers(1, ROWS),
    weights=st.sampled_from(WEIGHTINGS),
    task=st.sampled_from(["classification", "regression"]),
    neighbors=st.booleans(),
)
POINTS = st.lists(st.lists(st.integers(-1, 4), min_size=2, max_size=2), min_size=1, max_size=3)
MATCHES = st.sampled_from([None, {"a": "eq"}, {"b": ["lte", {"within": 2}], "a": "ne"}])


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    cells = np.random.default_rng(0).integers(0, 4, (ROWS, 4)).tolist()
    rows = [dict(zip("abwy", row, strict=True)) | {"id": f"r{n}"} for n, row in enumerate(cells)]
    catalog = catalog_in(tmp_path_factory.mktemp("batch"))
    return upload(catalog, "data", rows, target="y", id="id", row_weight="w")


@given(st.lists(st.tuples(OPTIONS, POINTS), min_size=2, max_size=5), MATCHES)
def test_a_batch_may_mix_values_of_k_outputs_and_own_values(snapshot, asks, match):
    plans = [Plan(snapshot, options.model_copy(update={"match": match})) for options, _ in asks]
    requests = [plan.read_instances(one)[0] for plan, (_, one) in zip(plans, asks, strict=True)]
    together = search_together((snapshot.shards, None), requests)
    for plan, request, found in zip(plans, requests, together, strict=True):
        alone = render_json(plan, plan.answers(request), [])
        assert render_json(plan, [plan.answer(found)], []) == alone
