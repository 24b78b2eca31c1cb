"""What the predict key may reach: the datasets that are `public`, and of those only so much."""

from contextlib import suppress

from starlette.types import Scope

from vizinho.catalog import Snapshot
from vizinho.catalog.manifest import no_dataset
from vizinho.errors import ForbiddenError, InvalidInputError
from vizinho.formats.names import listed, quoted
from vizinho.models.predictions import PredictOptions
from vizinho.tables import Schema

PREDICT_ONLY = "vizinho.predict_only"

# Any other option is closed to the key, so one that is added later starts closed.
OPEN_OPTIONS = {
    "k", "weights", "aggregator", "probabilities", "coverage", "novelty",
    "min_k", "threshold", "min_probability", "max_novelty",
}  # fmt: skip
# These are open where `public` lists columns, for those columns alone. `radius` tells distances.
COLUMN_OPTIONS = {"neighbors", "where", "match", "radius"}
CLOSED_OPTIONS = {
    name: field.default
    for name, field in PredictOptions.model_fields.items()
    if name not in OPEN_OPTIONS | COLUMN_OPTIONS
}


def check_public(scope: Scope, snapshot: Snapshot) -> None:
    """Answer the predict key as if a private dataset did not exist."""
    if PREDICT_ONLY in scope and snapshot.manifest.settings.public in (None, False):
        raise no_dataset(snapshot.manifest.name)


def permit(scope: Scope, snapshot: Snapshot, options: PredictOptions) -> bool:
    """Refuse what the caller may not ask, and return whether it may see neighbours' ids."""
    if PREDICT_ONLY not in scope:
        return True
    check_public(scope, snapshot)
    for name, default in CLOSED_OPTIONS.items():
        if getattr(options, name) != default:
            raise ForbiddenError(f"`{name}` needs the API key, not the predict key.")
    public = snapshot.manifest.settings.public
    if not isinstance(public, list):
        filters = options.where, options.match, options.radius
        if options.neighbors is not False or filters != (None, None, None):
            raise ForbiddenError(
                "`neighbors`, `where`, `match` and `radius` need the API key, unless the dataset's "
                "`public` lists the columns that the predict key may see."
            )
        return False
    wanted = options.neighbors if isinstance(options.neighbors, list) else []
    for name in [*wanted, *(options.where or ()), *(options.match or ())]:
        if not _names_only(name, public, snapshot.table):
            raise ForbiddenError(
                f"{quoted(name)} is not among the public columns: {listed(public, most=30)}."
            )
    return snapshot.table.id in (None, *public)


def _names_only(name: str, public: list[str], table: Schema) -> bool:
    """Read the name as the request will, but refuse an unknown column as a private one is."""
    with suppress(InvalidInputError):
        return set(table.find_columns([name])) <= set(public)
    return False
