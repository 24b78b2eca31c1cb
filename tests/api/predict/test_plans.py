import json

import pytest
from fastapi.exceptions import RequestValidationError
from hypothesis import given
from hypothesis import strategies as st

from vizinho.api.bodies import parse_json
from vizinho.api.predict.plans import Asked, parse_request
from vizinho.models.predictions import PredictRequest
from vizinho.settings import Settings

# Values that Python holds equal, or that a second trip through JSON could change.
VALUES = st.sampled_from([1, 1.0, True, "1", 0.1, -0.0, 2**70, 1e999, None, "é\0", [], [1], {}])
FIELDS = st.fixed_dictionaries(
    {"dataset": st.sampled_from(["a", "a", "b", ""]), "instances": st.lists(VALUES) | VALUES},
    optional={
        "k": VALUES,
        "neighbors": VALUES,
        "where": st.dictionaries(st.sampled_from(["x", "instances"]), VALUES),
    },
)


@given(FIELDS | VALUES)
def test_options_that_are_kept_are_read_as_if_they_were_new(fields):
    body, limits = json.dumps(fields).encode(), Settings.model_construct()
    try:
        request = parse_json(PredictRequest, body)
    except RequestValidationError as expected:
        with pytest.raises(RequestValidationError) as refusal:
            parse_request(body, limits)
        assert repr(refusal.value.errors()) == repr(expected.errors())
    else:
        asked, instances = parse_request(body, limits)
        assert (asked.dataset, asked.key) == (request.dataset, Asked("", request).key)
        assert repr(instances) == repr(request.instances)
