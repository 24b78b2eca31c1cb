"""Sentences that an upload would ignore become a feature, if they tell much about the target.

Cells alone cannot show that: a customer's complaint and their address both differ in every row. And
a text is a thousand more coordinates, and every instance must bring it, so a guess will not do.
"""

import polars as pl

from vizinho.catalog.write.draft import BYTES_PER_VALUE, Draft
from vizinho.encoding import Encoder
from vizinho.formats.names import quoted
from vizinho.learn.text_weights import MAX_ROWS, METRICS, useful_texts
from vizinho.tables import Schema
from vizinho.tables.infer.profile import PROSE_SPACES
from vizinho.tables.infer.review import MOSTLY_DIFFERS, ignored_text_note

# A sample with more texts than this would be too few rows to judge them by.
MOST_TRIED = 4


def use_useful_texts(draft: Draft, room: int, notes: list[str]) -> None:
    """Give an upload's draft such columns as if `text` had named them, and change the notes."""
    table, manifest = draft.table, draft.manifest
    settings, metric = manifest.settings, manifest.metric.name
    ignored = [column.name for column in table.columns if column.reason == MOSTLY_DIFFERS]
    # An export has no options: its columns stay as they were.
    if not (ignored and manifest.options and metric in METRICS):
        return
    first = next(draft.rows.frames())
    if not (tried := [name for name in ignored if _is_prose(first[name])][:MOST_TRIED]):
        return
    rows = pl.concat(draft.rows.sample(MAX_ROWS))
    encoder = Encoder.fit(_with_texts(table, tried), rows, settings.scaling, metric, settings.fill)
    if manifest.rows * encoder.width * BYTES_PER_VALUE > room * manifest.shards // 2:
        return
    if not (useful := useful_texts(encoder, rows, metric, tried)):
        return
    draft.retype(_with_texts(table, useful), ())
    named = [name for name in table.names if name in (*manifest.options.text, *useful)]
    manifest.options = manifest.options.model_copy(update={"text": named})
    for name in useful:
        notes[notes.index(ignored_text_note(name))] = (
            f"{quoted(name)} is read as text, since it helps to predict the target; "
            f"ignore={name} leaves it out"
        )


def _is_prose(cells: pl.Series) -> bool:
    spaces = cells.alias("").str.count_matches(" ", literal=True).drop_nulls()
    return spaces.sum() >= PROSE_SPACES * len(spaces)


def _with_texts(table: Schema, names: list[str]) -> Schema:
    stored = [
        one.changed(kind="text", reason=None) if one.name in names else one for one in table.stored
    ]
    return table.changed(stored=stored)
