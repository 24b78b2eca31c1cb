"""How each target votes, under a request's options."""

from vizinho.catalog import Snapshot
from vizinho.catalog.settings import AGGREGATOR_NEEDS_REGRESSION
from vizinho.catalog.target_view import TargetView
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.models.predictions import PredictOptions
from vizinho.predict import Voting
from vizinho.predict.weighting import WITH_LENGTH_SCALE


def voting_for(snapshot: Snapshot, target: TargetView, options: PredictOptions) -> Voting:
    """Lay the request over the settings. `task` applies to the targets that can have it."""
    default = target.voting
    if options.weights in WITH_LENGTH_SCALE or default.weights in WITH_LENGTH_SCALE:
        default = snapshot.configuration.voting_for(options, default.task, snapshot.rows)
    return Voting(
        options.task if options.task and target.column.is_numeric else default.task,
        options.k or default.k,
        options.weights or default.weights,
        options.aggregator or default.aggregator,
        default.length_scale,
        default.nugget,
    )


def check_options(votes: list[tuple[TargetView, Voting]], options: PredictOptions) -> None:
    """Refuse an option that applies to none of the targets."""
    classes = [target for target, voting in votes if voting.task == "classification"]
    if len(classes) == len(votes):
        if options.task == "regression":
            raise InvalidInputError(
                f"`task` `regression` needs a numeric target, and '{classes[0].target}' is not.",
                json_pointer("task"),
            )
        if options.aggregator:
            raise InvalidInputError(AGGREGATOR_NEEDS_REGRESSION, json_pointer("aggregator"))
    if options.min_probability is not None and not classes:
        raise InvalidInputError(
            "`min_probability` is for classes, and this is a regression. `coverage` tells how "
            "sure a number is.",
            json_pointer("min_probability"),
        )
    if options.threshold is not None and all(target.positive is None for target in classes):
        named = (classes or votes[0])[0].target
        has = f"has {len(classes[0].class_counts):,}" if classes else "is a number"
        raise InvalidInputError(
            f"`threshold` needs a target of two classes, and '{named}' {has}.",
            json_pointer("threshold"),
        )
