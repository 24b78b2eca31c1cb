"""The table of outputs and the models that document them agree."""

from typing import get_args, get_origin

from vizinho.models.predictions import PredictOptions, PredictResponse
from vizinho.query.neighbour_list import neighbours_output
from vizinho.query.outputs import OUTPUTS, VOTERS


def test_every_list_in_a_response_is_an_output():
    outputs = [*OUTPUTS, VOTERS, neighbours_output(True, None)]
    lists = {
        name
        for name, field in PredictResponse.model_fields.items()
        if list in map(get_origin, (field.annotation, *get_args(field.annotation)))
    }
    assert {output.field for output in outputs} == lists - {"notes"}
    assert {output.option for output in outputs} <= {None, *PredictOptions.model_fields}
