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
POINTS = st.lists(st.tuples(st.integers(-2, 2), st.integers(-2, 2)), min_size=1, max_size=3)


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    cells = np.random.default_rng(0).integers(0, 4, (ROWS, 4)).tolist()
    rows = [dict(zip("abwy", row, strict=True)) | {"id": f"r{n}"} for n, row in enumerate(cells)]
    catalog = catalog_in(tmp_path_factory.mktemp("batch"))
    return upload(catalog, "data", rows, target="y", id="id", row_weight="w")


@given(st.lists(st.tuples(OPTIONS, POINTS), min_size=2, max_size=5))
def test_a_batch_may_mix_values_of_k_and_outputs(snapshot, asks):
    plans = [(Plan(snapshot, options), np.array(points, float)) for options, points in asks]
    together = search_together(
        (snapshot.shards, None), [plan.request(points) for plan, points in plans]
    )
    for (plan, points), found in zip(plans, together, strict=True):
        alone = render_json(plan, plan.answers(plan.request(points)), [])
        assert render_json(plan, [plan.answer(found)], []) == alone
