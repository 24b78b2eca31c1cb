"""From neighbours to predictions: weights, then a vote, a mean, a median or a local fit."""

from vizinho.predict.decision import Outcome, Voters, Voting, as_codes, decide, with_spacings

__all__ = ["Outcome", "Voters", "Voting", "as_codes", "decide", "with_spacings"]
