"""From a request's options to its plan. Callers repeat their options, so both are kept."""

from functools import lru_cache
from operator import attrgetter
from typing import Any, cast

from fastapi.exceptions import RequestValidationError
from pydantic_core import from_json, to_json
from starlette.types import Scope

from vizinho.api.bodies import parse_json
from vizinho.api.large_json import PIECE_BYTES, itself, parse_large_json
from vizinho.api.public import PREDICT_ONLY, permit
from vizinho.api.service import Service
from vizinho.api.telemetry.requests import DATASET
from vizinho.catalog import Snapshot
from vizinho.errors import VizinhoError
from vizinho.models.predictions import PredictOptions, PredictRequest
from vizinho.query.plan import Plan
from vizinho.settings import Settings

# A plan may hold calibrations of about 100 KB each, and its filter's values.
PLANS_KEPT, LONGEST_OPTIONS = 256, 2**12

_option_values = attrgetter(*PredictOptions.model_fields)


class Asked:
    """All of a request but its instances."""

    __slots__ = ("dataset", "key", "options")

    def __init__(self, dataset: str, options: PredictOptions) -> None:
        self.dataset, self.options = dataset, options
        self.key = repr(_option_values(options))


def parse_request(body: bytes, limits: Settings) -> tuple[Asked, list[Any]]:
    """Read a `PredictRequest`. Validating the same options again would cost as much as a search."""
    if len(body) <= PIECE_BYTES:
        try:
            fields = from_json(body)
            instances, fields["instances"] = fields["instances"], [[]]
            written = to_json(fields)
            if instances and type(instances) is list and len(written) <= LONGEST_OPTIONS:
                return _validated(written), instances
        except (ValueError, TypeError, KeyError, VizinhoError, RequestValidationError):
            pass  # The ordinary reading, below, words the fault.
    request = parse_large_json(PredictRequest, body, "instances", itself, limits)
    return Asked(request.dataset, request), request.instances


@lru_cache(maxsize=PLANS_KEPT)
def _validated(written: bytes) -> Asked:
    request = parse_json(PredictRequest, written)
    return Asked(request.dataset, request)


def plan_for(service: Service, scope: Scope, snapshot: Snapshot, asked: Asked) -> Plan:
    """Check a request against its dataset, which its log line and its metrics then name."""
    scope[DATASET] = snapshot.manifest.name, snapshot.manifest.version
    key = asked.key, PREDICT_ONLY in scope
    if plan := snapshot.plans.get(key):
        return cast("Plan", plan)
    shows_ids = permit(scope, snapshot, asked.options)
    # Without the request's other fields, such as its instances, which a kept plan would keep too.
    own = {name: getattr(asked.options, name) for name in PredictOptions.model_fields}
    bare = PredictOptions.model_construct(**own)
    plan = Plan(snapshot.without_plans(), bare, shows_ids, service.settings)
    if len(asked.key) <= LONGEST_OPTIONS:
        # A new dict, as other threads read the old one.
        plans = snapshot.plans | {key: plan}
        if len(plans) > PLANS_KEPT:
            del plans[next(iter(plans))]
        snapshot.plans = plans
    return plan
