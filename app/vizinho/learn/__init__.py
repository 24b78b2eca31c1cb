"""How good a dataset's predictions are, how to make them better, and how sure each one is."""

from vizinho.learn.auditing import audit
from vizinho.learn.calibration import Calibration
from vizinho.learn.dataset import Dataset, Sample
from vizinho.learn.evaluation import evaluate
from vizinho.learn.novelty import Novelty
from vizinho.learn.tuning import Tuning

__all__ = ["Calibration", "Dataset", "Novelty", "Sample", "Tuning", "audit", "evaluate"]
