"""The table of outputs and the models that document them agree."""

from typing import get_args, get_origin

from vizinho.models.predictions import PredictOptions, PredictResponse
from vizinho.query.outputs import OUTPUTS


def test_every_list_in_a_response_is_an_output():
    lists = {
        name
        for name, field in PredictResponse.model_fields.items()
        if list in map(get_origin, (field.annotation, *get_args(field.annotation)))
    }
    assert {output.field for output in OUTPUTS} == lists - {"notes"}
    assert {output.option for output in OUTPUTS} <= {None, *PredictOptions.model_fields}
