"""The candidate distances, and the choice among them by cross-validation."""

from typing import NamedTuple

from vizinho.learn.tune.ensemble import learn_ensemble
from vizinho.learn.tune.losses import Judged, Losses
from vizinho.learn.tune.sample_index import SampleIndex
from vizinho.learn.tune.time_budget import TimeBudget
from vizinho.learn.tune.training_set import Candidate, TrainingSet
from vizinho.learn.tune.votings import VotingSearch, find_voters
from vizinho.learn.tune.wide_columns import TEXT_VOTING, classifies_texts, with_wide_columns
from vizinho.predict import Voting

# With fewer rows to learn from, a learned distance is mostly luck.
MIN_TRAIN_ROWS = 40
# However short the time: a choice from fewer rows would be luck.
MIN_VALIDATION_ROWS, SEARCHED_AT_ONCE = 512, 128
# The shares of the time for learning, and of the rest for finding neighbours.
LEARNING, SEARCHING = 0.8, 0.4
# A learned distance must lead the plain one by this many standard errors, as in the one-SE rule.
MIN_LEAD = 0.25
# A lower loss does not make up for this many standard errors more mistakes.
MAX_LAG = 2.0


class Choice(NamedTuple):
    candidate: Candidate
    voting: Voting
    quick_voting: Voting
    """The best that needs no offsets."""
    losses: Losses


def reason_to_keep(rows: TrainingSet) -> str | None:
    """Return why no distance can be learned, if none can."""
    if rows.metric.name == "haversine":
        return "kilometres mean something as they are"
    if rows.size < MIN_TRAIN_ROWS:
        return "there are too few rows to learn another"
    return None


def choose(rows: TrainingSet, budget: TimeBudget) -> list[Choice]:
    """Return distances and votings in the order in which to try them, the plain one last.

    There is none if no validation row has another to be judged by.
    """
    candidates = [Candidate(None, [None] * len(rows.folds))]
    learning = budget.part(budget.left * LEARNING, (0.0, LEARNING))
    if not reason_to_keep(rows) and (network := learn_ensemble(rows, learning)):
        candidates += [network, *with_wide_columns(rows, network)]

    comparing = budget.part(budget.left, (LEARNING, 1.0))
    searching = comparing.part(comparing.left * SEARCHING, (0, 0.5))
    searches = _voting_searches(rows, candidates, searching)
    if not len(searches[0].places):
        return []
    by_candidate = []
    for at, (candidate, search) in enumerate(zip(candidates, searches, strict=True)):
        # The plain distance seldom wins, and the last candidate most often.
        share = (at + 1) / sum(range(at + 1, len(candidates) + 1))
        done = 0.5 + 0.5 * at / len(candidates)
        votings = search.finalists(comparing.part(comparing.left * share, (done, done)))
        by_candidate.append(
            [Choice(candidate, one, votings[0], search.losses(one)) for one in votings]
        )
    plain, learned = _best(by_candidate[0]), [one for own in by_candidate[1:] for one in own]
    chosen = [plain]
    if learned and (best := _best(learned)).losses.lead_over(plain.losses) > MIN_LEAD:
        chosen.insert(0, best)
    if classifies_texts(rows):
        voting = TEXT_VOTING._replace(k=min(TEXT_VOTING.k, rows.size))
        kriged = by_candidate[-1][0]._replace(voting=voting, losses=searches[-1].losses(voting))
        if kriged.losses.lag_behind(chosen[0].losses) <= MAX_LAG:
            chosen.insert(0, kriged)
    return chosen


def _best(choices: list[Choice]) -> Choice:
    """Return the least loss among those that no other is clearly more often right than."""
    return min(
        choices,
        key=lambda one: (
            any(one.losses.lag_behind(other.losses) > MAX_LAG for other in choices),
            one.losses.total,
        ),
    )


def _voting_searches(
    rows: TrainingSet, candidates: list[Candidate], budget: TimeBudget
) -> list[VotingSearch]:
    """Search under every candidate for the same rows: as many as there is time for."""
    found: list[list[Judged]] = [[] for _ in candidates]
    plain, done = SampleIndex.under(rows, None), 0
    by_fold = zip(*(candidate.by_fold for candidate in candidates), strict=False)
    for fold, tunings in zip(rows.validated_folds, by_fold, strict=False):
        indexes = [SampleIndex.under(rows, tuning) if tuning else plain for tuning in tunings]
        for start in range(0, len(fold.validation), SEARCHED_AT_ONCE):
            budget.announce("finding each row's neighbours")
            places = fold.validation[start : start + SEARCHED_AT_ONCE]
            for own, index in zip(found, indexes, strict=True):
                own += find_voters(index, places)
            done += len(places)
            if done >= MIN_VALIDATION_ROWS and not budget.left:
                return [VotingSearch(rows, own) for own in found]
    return [VotingSearch(rows, own) for own in found]
