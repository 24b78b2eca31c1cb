"""How well a dataset predicts a file whose targets are known."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from vizinho.arrays import Floats, Mask, Targets
from vizinho.catalog.target_view import TargetView
from vizinho.errors import InvalidInputError, TooLargeError
from vizinho.formats import LINE, Source
from vizinho.formats.names import listed, quoted
from vizinho.learn.baseline import Prior
from vizinho.learn.confusion import confusion_of
from vizinho.learn.dataset import concatenated
from vizinho.learn.leaks import duplicates_note
from vizinho.learn.scores import Predicted, Scorer
from vizinho.models.learning import FileScore, by_target
from vizinho.models.predictions import LabelledFileOptions
from vizinho.predict import Voting
from vizinho.query.answer import Answer
from vizinho.query.plan import Plan
from vizinho.query.score_file import answer_rows, open_instances
from vizinho.tables.evidence import cell_refusal
from vizinho.vocabulary import Label

# AUC needs every row at once: five numbers each, and about as much again for each of five steps.
ROW_BYTES = 256
# With more, the column is surely not the one that the dataset's classes came from.
MAX_UNKNOWN_CLASSES = 10_000


def score_labelled(plan: Plan, file: Path, options: LabelledFileOptions) -> FileScore:
    """Predict for a file's rows, and compare with the targets that it has."""
    tallies = [_Tally(target, voting) for target, voting in plan.votes]
    limit = plan.limits.max_request_memory // ROW_BYTES // len(tallies)
    names = [*plan.snapshot.targets]
    with open_instances(plan, file, options, only_if_quick=False, also=names) as source:
        weight, count = _weight_column(plan, source), 0
        also = [*names, weight] if weight else names
        for _, rows, answer in answer_rows(plan, source, options, only_if_quick=False, also=also):
            if (count := count + answer.size) > limit:
                raise TooLargeError(
                    f"The file has over {limit:,} rows, the most that `max_request_memory` lets "
                    "one test hold. Test a sample of it."
                )
            weights = _weights(rows, weight, source) if weight else np.ones(len(rows))
            for tally, own in zip(tallies, (answer, *answer.further), strict=True):
                tally.add(rows, weights, own)
        notes = source.notes
    if weight:
        notes.append("Each row counts by its weight, except in the confusion matrix and `covered`")
    return by_target({tally.target.target: tally.result(notes.copy()) for tally in tallies})


def _weight_column(plan: Plan, source: Source) -> str | None:
    """Return the dataset's `row_weight`, if the file has it too."""
    table = plan.snapshot.table
    if not source.has_header:
        return table.row_weight if len(source.columns) == len(table.names) else None
    return table.row_weight if table.row_weight in map(table.match, source.columns) else None


def _weights(rows: pl.DataFrame, name: str, source: Source) -> Floats:
    weights = rows[name].to_numpy().astype(np.float64)
    if not (usable := weights >= 0).all():
        line, problem = rows[LINE][int(usable.argmin())], "a row weight must be a number"
        raise cell_refusal(source.unit, line, name, f"{problem}, zero or more.")
    return weights


class _Tally:
    """One target's truth and predictions, gathered a slice at a time."""

    def __init__(self, target: TargetView, voting: Voting) -> None:
        self.target, self._voting = target, voting
        self._has_classes = voting.task == "classification"
        self._positive = target.positive if self._has_classes else None
        # First, since it reads stored rows, which a write during a long test may remove.
        self._prior = Prior(*target.stored_targets()[1:], voting.task)
        self._unknown: dict[Label, int] = {}
        """Texts that are none of the dataset's classes, with codes that follow theirs."""
        self._pieces: list[tuple[Targets, Floats, Predicted]] = []
        self._covered: list[Mask] = []
        self._unlabelled = self._unanswered = self._duplicates = 0

    def add(self, rows: pl.DataFrame, weights: Floats, answer: Answer) -> None:
        cells = rows[self.target.target].alias("")
        has_truth = cells.is_not_null().to_numpy()
        voted = np.arange(len(cells)) if answer.has_vote is None else answer.has_vote.nonzero()[0]
        kept = np.flatnonzero(has_truth[voted] & (answer.is_sure is None or answer.is_sure))
        self._unlabelled += cells.null_count()
        self._unanswered += int(has_truth.sum()) - len(kept)
        if not len(kept):
            return
        self._duplicates += int((answer.voters.distances[kept, 0] == 0).sum())
        # A row with no target borrows one, to keep its place until the others are picked out.
        truth = self._encoded(cells.gather(voted).fill_null(cells[int(voted[kept[0]])]))
        predicted = Predicted.of(truth, answer.voters, answer.outcome, self._positive)
        self._pieces.append((truth[kept], weights[voted[kept]], predicted.take(kept)))
        if coverage := answer.options.coverage:
            self._covered.append(_is_covered(truth, answer, coverage)[kept])

    def result(self, notes: list[str]) -> FileScore:
        name, task, positive = quoted(self.target.target), self._voting.task, self._positive
        if not self._pieces:
            raise InvalidInputError(
                f"Every prediction of {name} is null. Widen the filters or the limits."
                if self._unanswered
                else f"No row has a value for the target {name}."
            )
        truths, weights, pieces = zip(*self._pieces, strict=True)
        truth, predicted = concatenated(truths), Predicted.joined(pieces)
        self._pieces.clear()
        scorer = Scorer(truth, np.concatenate(weights), task, positive)
        score = scorer.score(self._voting, predicted, thresholds=True)
        if self._duplicates:
            notes.append(duplicates_note(self._duplicates, len(truth)))
        if self._unlabelled:
            notes.append(f"Rows with no {name} were left out: {self._unlabelled:,}")
        if self._unanswered:
            notes.append(f"Rows whose prediction is null were left out: {self._unanswered:,}")
        confusion = None
        if self._has_classes:
            confusion = confusion_of(truth, predicted.predictions, self._labels, notes)
            if len(new := np.setdiff1d(truth, list(self.target.class_counts))):
                shown = listed(self._labels(new[:100]), len(new))
                notes.append(f"No stored row's {name} is {shown}, so such rows count as wrong")
        return FileScore(
            rows=len(truth),
            score=score,
            baseline=self._prior.scored(scorer, self._prior.predict(truth, positive), self._labels),
            confusion=confusion,
            positive=None if positive is None else self._labels(np.array([positive]))[0],
            thresholds=score.thresholds,
            covered=float(np.concatenate(self._covered).mean()) if self._covered else None,
            unanswered=self._unanswered,
            notes=notes,
        )

    def _encoded(self, cells: pl.Series) -> Targets:
        column = self.target.column
        if column.is_numeric:
            return cells.to_numpy(writable=True)
        spellings, unknown = column.spellings, self._unknown
        codes = {}
        for value in cells.unique(maintain_order=True):
            if (code := spellings.places.get(spellings.nearest(value))) is None:
                code = unknown.setdefault(value, len(column.labels) + len(unknown))
            codes[value] = code
        if len(unknown) > MAX_UNKNOWN_CLASSES:
            raise InvalidInputError(
                f"The file's {quoted(column.name)} has over {MAX_UNKNOWN_CLASSES:,} classes that "
                f"the dataset lacks, such as {quoted(next(iter(unknown)))}. Check that column."
            )
        return cells.replace_strict(codes, return_dtype=pl.Int64).to_numpy(writable=True)

    def _labels(self, targets: Targets) -> list[Label]:
        if not self._unknown:
            return self.target.labels(targets)
        labels = [*self.target.column.labels, *self._unknown]
        return [labels[int(code)] for code in targets]


def _is_covered(truth: Any, answer: Answer, coverage: float) -> Mask:
    vote = answer.voters, answer.outcome, coverage
    if answer.voting.task == "regression":
        low, high = answer.calibration.intervals(*vote).T
        return np.asarray((low <= truth) & (truth <= high))
    sets = answer.calibration.sets(*vote)
    return np.array([own in classes for own, classes in zip(truth, sets, strict=True)])
