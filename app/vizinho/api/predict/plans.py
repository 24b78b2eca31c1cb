"""A request's plan. Callers repeat their options, so a snapshot keeps its plans."""

from operator import attrgetter
from typing import cast

from starlette.types import Scope

from vizinho.api.public import PREDICT_ONLY, permit
from vizinho.api.service import Service
from vizinho.api.telemetry.requests import DATASET
from vizinho.catalog import Snapshot
from vizinho.models.predictions import PredictOptions
from vizinho.query.plan import Plan

# A plan may hold calibrations of about 100 KB each, and its filter's values.
PLANS_KEPT, LONGEST_OPTIONS = 256, 2**12

_NESTED = ("where", "match", "neighbors")
_nested = attrgetter(*_NESTED)
_flat = attrgetter(*(name for name in PredictOptions.model_fields if name not in _NESTED))


def plan_for(service: Service, scope: Scope, snapshot: Snapshot, options: PredictOptions) -> Plan:
    """Check a request against its dataset, which its log line and its metrics then name."""
    scope[DATASET] = snapshot.manifest.name, snapshot.manifest.version
    written = repr(_nested(options))
    key = _flat(options), written, PREDICT_ONLY in scope
    if plan := snapshot.plans.get(key):
        return cast("Plan", plan)
    shows_ids = permit(scope, snapshot, options)
    # Without the request's instances, which a plan that is kept would keep too.
    own = {name: getattr(options, name) for name in PredictOptions.model_fields}
    bare = PredictOptions.model_construct(**own)
    plan = Plan(snapshot.without_plans(), bare, shows_ids, service.settings)
    if len(written) <= LONGEST_OPTIONS:
        snapshot.plans = dict([*snapshot.plans.items(), (key, plan)][-PLANS_KEPT:])
    return plan
