"""A request's options, applied to a snapshot: the one way from instances to answers."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, get_args

import numpy as np
import polars as pl

from vizinho.catalog import Snapshot
from vizinho.catalog.neighbours import NO_FILTER, Neighbours, SearchRequest
from vizinho.learn import Calibration, Novelty
from vizinho.learn.calibration import reach_for_coverage
from vizinho.models.predictions import PredictOptions
from vizinho.predict import decide
from vizinho.query.answer import Answer
from vizinho.query.answer_size import instance_bytes
from vizinho.query.neighbour_list import neighbours_output
from vizinho.query.outputs import OUTPUTS, VOTERS, Array, Output, class_columns
from vizinho.query.search_plan import SearchPlan, not_quick
from vizinho.query.voting import check_options, voting_for
from vizinho.settings import Settings
from vizinho.vocabulary import Task

# A calibration searches for thousands of rows, so with a larger k even one instance is not quick.
QUICK_CALIBRATED_K = 1024
# The event loop votes and renders for requests up to these sizes, in about a millisecond.
SMALL_NEIGHBOURS, SMALL_ANSWER_BYTES = 2048, 2**20
# Judgements: how many offsets take a neighbour's time, and how many neighbours a learned map's.
OFFSETS_PER_NEIGHBOUR, TUNED_MAP_NEIGHBOURS = 16, 16
DEFAULT_LIMITS = Settings.model_construct()

_OUTPUTS_OF = {task: [o for o in OUTPUTS if o.task == task] for task in (*get_args(Task), None)}


class Plan(SearchPlan):
    """Checks the options against the dataset once, then answers any number of requests."""

    def __init__(
        self,
        snapshot: Snapshot,
        options: PredictOptions,
        shows_ids: bool = True,
        limits: Settings = DEFAULT_LIMITS,
    ) -> None:
        votes = [(one, voting_for(snapshot, one, options)) for one in snapshot.required_targets()]
        super().__init__(snapshot, options, votes[0][1].k, limits)
        check_options(votes, options)
        if self.filter is not NO_FILTER:
            votes = [(one.under(self.filter), voting._replace(k=self.k)) for one, voting in votes]
        self.options, self.votes, self.voting = options, votes, votes[0][1]
        self.reach, self.columns = self.voting.reach, snapshot.vote_columns
        self._instance_bytes = 0
        self._calibrations: list[Calibration | None] = [None] * len(votes)
        self._novelty: Novelty | None = None
        self._needs_novelty = options.novelty or options.max_novelty is not None
        self._must_calibrate = options.coverage is not None or self._needs_novelty
        self._withholds = options.min_probability is not None or options.max_novelty is not None

        self.outputs: list[Output] = []
        for place, (target, voting) in enumerate(votes):
            self.offsets |= voting.needs_offsets
            if options.coverage:
                self.reach = max(self.reach, reach_for_coverage(voting))
            for output in _OUTPUTS_OF[voting.task]:
                if output.option is None or getattr(options, output.option):
                    self.outputs.append(output.of_target(place, target.target) if place else output)
        for output in _OUTPUTS_OF[None]:
            if getattr(options, output.option or ""):
                self.outputs.append(output)
        if self.filter.min_k:
            self.outputs.append(VOTERS)
        shown = None
        if options.neighbors is not False:
            if options.neighbors is not True:
                shown = self.find_columns(options.neighbors, "neighbors")
            self.outputs.append(neighbours_output(shows_ids, shown))
            self.columns += self.outputs[-1].columns
        self._may_load = bool(self.filter.where or self.filter.match or shown)
        work = self.cells(snapshot.encoder.width) // OFFSETS_PER_NEIGHBOUR * self.offsets
        work = max(work, TUNED_MAP_NEIGHBOURS * bool(snapshot.model.tuning))
        self._most_small = (
            0 if snapshot.table.embedded else SMALL_NEIGHBOURS // max(self.reach, work)
        )

    @property
    def may_be_null(self) -> bool:
        return bool(self.filter.min_k) or self._withholds

    @property
    def arrays(self) -> list[Array]:
        return [array for output in self.outputs for array in output.arrays]

    @property
    def file_arrays(self) -> list[Array]:
        """A file has no place for a list of probabilities, so each class gets a column."""
        arrays = []
        for output in self.outputs:
            arrays += output.arrays
            if output.field == "probabilities":
                place, target = output.target, self.votes[output.target][0]
                classes = class_columns(target)
                arrays += (classes.of_target(place, target.target) if place else classes).arrays
        return arrays

    def dtype_of(self, array: Array) -> pl.DataType:
        label = self.votes[array.target][0].column.dtype
        dtypes = {"number": pl.Float64(), "count": pl.Int64(), "label": label}
        return dtypes.get(array.holds, pl.List(label))

    @property
    def instance_bytes(self) -> int:
        if not self._instance_bytes:
            self._instance_bytes = instance_bytes(self.snapshot, self.outputs, self.k)
        return self._instance_bytes

    def cells(self, width: int) -> int:
        found = self.reach * (width if self.offsets else 1)
        return max(found, sum(voting.cells(width) for _, voting in self.votes))

    def notes(self) -> list[str]:
        """Say for which classes the coverage may not hold."""
        if not (coverage := self.options.coverage):
            return []
        return [note for one in self._calibrations if one for note in one.notes(coverage)]

    @cached_property
    def heading(self) -> dict[str, Any]:
        """The fields that every JSON answer starts with."""
        manifest = self.snapshot.manifest
        return {"dataset": manifest.name, "version": manifest.version, **self.describe()}

    def describe(self) -> dict[str, Any]:
        """Return the first target's way of voting, as an answer reports it."""
        task, k, weights, aggregator, _, _ = self.voting
        used = {"task": task, "k": self.options.k or k, "weights": weights}
        return used | {"aggregator": aggregator} if task == "regression" else used

    def small_search_seconds(self, instances: int) -> float:
        """Estimate the search, if all else is so little, and so ready, that it takes no thread."""
        shards = self.snapshot.shards
        if instances > self._most_small or self._must_calibrate:
            return math.inf
        if self._may_load and not shards.has_loaded(self.filter, self.columns):
            return math.inf
        seconds = shards.seconds(instances, self.reach, self.filter)
        is_small = seconds < math.inf and instances * self.instance_bytes <= SMALL_ANSWER_BYTES
        return seconds if is_small else math.inf

    def check_quick(self, instances: int) -> None:
        super().check_quick(instances)
        is_slow = self.reach > QUICK_CALIBRATED_K or self.filter is not NO_FILTER
        if self._must_calibrate and is_slow:
            raise not_quick()

    def answers(self, request: SearchRequest) -> Iterator[Answer]:
        """Search and vote, a slice of the request at a time."""
        # At once: `notes` needs it, and a write during a long search may remove the rows it reads.
        if self._must_calibrate:
            self._calibrate()
        return map(self.answer, self.searched(request))

    def _calibrate(self) -> None:
        if self.options.coverage:
            self._calibrations = [target.calibration(voting) for target, voting in self.votes]
        if self._needs_novelty:
            self._novelty = self.votes[0][0].novelty(self.k)
        self._must_calibrate = False

    def answer(self, found: Neighbours) -> Answer:
        """Take each target's vote among the neighbours that `request` asked for."""
        options, answers = self.options, []
        has_vote = None if self.filter is NO_FILTER else self.with_enough_rows(found)
        enough = found if has_vote is None else found.select(has_vote)
        for (target, voting), calibration in zip(self.votes, self._calibrations, strict=True):
            voters = target.voters(enough)
            outcome = decide(voters, voting)
            answer = Answer(target, options, voting, found, voters, outcome, calibration, has_vote)
            if options.threshold is not None and voting.task == "classification":
                answer = answer.by_threshold(options.threshold)
            answers.append(answer)
        if self._novelty:
            answers[0] = answers[0]._replace(novelty=self._novelty.of(answers[0].voters))
        if self._withholds:
            answers = self._withheld(answers)
        return answers[0]._replace(further=tuple(answers[1:])) if answers[1:] else answers[0]

    def _withheld(self, answers: list[Answer]) -> list[Answer]:
        """Mark the predictions that are within `max_novelty` and `min_probability`."""
        first, options, marked = answers[0], self.options, []
        is_familiar = np.ones(len(first.voters.distances), np.bool_)
        if options.max_novelty is not None and first.novelty is not None:
            is_familiar = first.novelty <= options.max_novelty
        for answer in answers:
            is_sure, (predictions, _, shares) = is_familiar, answer.outcome
            if options.min_probability is not None and shares is not None:
                is_sure = is_sure & (answer.share_of(predictions) >= options.min_probability)
            marked.append(answer._replace(is_sure=is_sure))
        return marked
