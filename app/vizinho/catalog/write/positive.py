"""The setting `positive`, checked against the classes that the rows have."""

from typing import Any

import numpy as np

from vizinho.catalog.chunk_reader import ChunkReader
from vizinho.catalog.model import FittedModel, Target
from vizinho.errors import InvalidInputError
from vizinho.formats.names import listed, quoted
from vizinho.vocabulary import Label


def positive_class(given: Label, model: FittedModel, stored: ChunkReader) -> Label:
    """Return a class of some two-class target, spelt as that target's predictions are."""
    facts = []
    for target in model.targets.values():
        if target.task == "regression":
            facts.append(f"{quoted(target.name)} is a regression")
            continue
        codes = _class_codes(target, stored)
        if len(codes) == 2 and (code := target.code_of(given)) in codes:
            return target.decode(np.array([code]))[0]
        facts.append(
            f"{quoted(target.name)} has {listed(target.decode(np.array(codes))) or 'none'}"
        )
    raise InvalidInputError(
        f"`positive` is {quoted(given)}, but it must be one of a target's two classes: "
        f"{'; '.join(facts) or 'there is no target'}."
    )


def _class_codes(target: Target, stored: ChunkReader) -> list[Any]:
    if not target.is_numeric:
        return list(range(len(target.labels)))
    distinct = (np.unique(target.encode(rows)).tolist() for rows in stored.frames([target.name]))
    return sorted(set().union(*distinct))
