"""Tuning that is kept short by fewer networks, steps and validation rows, and not by the clock.

With few `seconds`, what a tuning finds depends on how fast the machine is.
"""

from contextlib import closing, contextmanager
from unittest.mock import patch

from tests.catalog.in_process import catalog_in
from vizinho.catalog.write.operations import tune_dataset
from vizinho.catalog.write.precondition import UNCONDITIONAL
from vizinho.learn.tune import ensemble, training_set


@contextmanager
def less_work():
    limits = {"MAX_NETWORKS": 2, "WANTED_NETWORKS": 1, "MAX_STEPS": 100}
    with (
        patch.multiple(ensemble, STARTS=ensemble.STARTS[:1], **limits),
        patch.object(training_set, "VALIDATION_ROWS", 500),
    ):
        yield


def tune_beside(server, name="data", **settings):
    """Tune a server's dataset, as another of its workers would."""
    catalog = catalog_in(server.data_dir, **settings)
    with closing(catalog.store), less_work():
        result = tune_dataset(catalog, name, 3600, UNCONDITIONAL)
    assert result.stored
    return result
