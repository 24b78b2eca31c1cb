"""Which of a schema's text columns are embedded, and by which model."""

from vizinho.embedding import Embedder
from vizinho.tables import Column, Schema
from vizinho.tables.column import ModelIdentity


def with_embedding(
    columns: list[Column], names: list[str], model: ModelIdentity | None
) -> list[Column]:
    """Return the columns, of which just the named text columns are embedded."""
    return [
        one.changed(embedded_by=model if one.kind == "text" and one.name in names else None)
        for one in columns
    ]


def uploaded_schema(table: Schema, embed: frozenset[str], embedder: Embedder) -> Schema:
    """An export tells which of its columns were embedded, but the server's model is used."""
    names = [*embed, *(column.name for column in table.embedded)]
    if not names:
        return table
    return table.changed(stored=with_embedding(table.stored, names, embedder.model().identity))
