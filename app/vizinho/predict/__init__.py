"""From neighbours to predictions: weights, then a vote, a mean, a median or a local fit."""

from vizinho.predict.decision import Neighbours, Outcome, Voting, decide

__all__ = ["Neighbours", "Outcome", "Voting", "decide"]
