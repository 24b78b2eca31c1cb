"""Find a dataset's columns in a file that may name, order or pack them otherwise."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

import polars as pl

from vizinho.cancellation import stop_if_abandoned
from vizinho.cells.missing import Missing
from vizinho.cells.numbers import FEW_CELLS
from vizinho.errors import InvalidInputError
from vizinho.formats import LINE, Source, unknown_column
from vizinho.formats.names import listed, quoted
from vizinho.tables.column import STAND_IN, Column
from vizinho.tables.convert.cell_error import CellError
from vizinho.tables.convert.cell_reader import CellReader
from vizinho.tables.convert.series import is_number_list, read_series, simplified
from vizinho.tables.evidence import cell_refusal
from vizinho.tables.schema import Schema
from vizinho.vocabulary import EXACT_UP_TO

CellsByName = dict[str, pl.Series]


class ColumnMatcher:
    """Gives each batch of a file as cells under the dataset's names."""

    def __init__(
        self,
        source: Source,
        schema: Schema,
        *,
        scoring: bool,
        skip: Collection[str] = (),
        also: Collection[str] = (),
    ) -> None:
        self.source, self.schema = source, schema
        features = [column.name for column in schema.features]
        roles = [] if scoring else [*schema.targets, schema.id, schema.row_weight]
        needed = {*features, *also, *filter(None, roles)}
        offered = [name for name in source.columns if name not in skip]
        self._origins = self._by_name(offered) or self._by_position(offered, needed)
        taken = set(self._origins.values())
        spare = [name for name in offered if name not in taken]
        self._packed: str | None = None
        others = [schema.by_name[name] for name in also if name not in features]
        self.columns = [*schema.features, *others] if scoring else schema.stored
        """The columns to read. When scoring, one list column may stand in for all the numbers."""
        self.spread: list[Column] = []
        """The number columns that together make the dataset's one vector."""
        if self._origins.keys().isdisjoint(features) and self._repack(spare, scoring and not also):
            spare, needed = [], needed.difference(features)
        unknown = [name for name in spare if name not in source.unnamed]
        if unknown and not scoring:
            raise InvalidInputError(unknown_column(unknown[0], schema.names))
        optional = {schema.optional_feature}.difference(also) if scoring else set()
        lacking = needed - self._origins.keys() - optional
        if absent := [name for name in schema.names if name in lacking]:
            raise InvalidInputError(
                f"The file has no column {listed(absent)}. "
                f"Its columns are {listed(source.columns, most=30)}."
            )

    def has_typed_points(self, name: str) -> bool:
        return self._origins.get(name) in self.source.typed_points

    def _by_name(self, offered: list[str]) -> dict[str, str]:
        source, schema = self.source, self.schema
        if source.raw_vectors:
            roles = {next(iter(schema.targets), schema.match("target")): "target", schema.id: "id"}
            if len(schema.features) == 1 and schema.features[0].kind == "vector":
                roles[schema.features[0].name] = "features"
            return {name: origin for name, origin in roles.items() if name and origin in offered}
        if not source.has_header:
            return {}
        origins = {name: name for name in offered if name in schema.by_name}
        for origin in offered:
            name = schema.match(origin)
            if name and origins.setdefault(name, origin) not in (origin, name):
                raise InvalidInputError(f"{listed([origins[name], origin])} name the same column.")
        return origins

    def _by_position(self, offered: list[str], needed: set[str]) -> dict[str, str]:
        source, schema = self.source, self.schema
        if source.has_header or source.raw_vectors:
            return {}
        orders = [
            schema.names,
            [name for name in schema.names if name not in schema.targets or name in needed],
            [name for name in schema.names if name in needed],
        ]
        vector, *others = schema.features
        if vector.kind == "vector" and not others and not any(map(self._holds_lists, offered)):
            gap = [""] * vector.size
            orders = [
                [part for name in names for part in (gap if name == vector.name else [name])]
                for names in orders
            ]
        for names in orders:
            if len(names) == len(offered):
                return {name: origin for name, origin in zip(names, offered, strict=True) if name}
        raise InvalidInputError(
            f"The file has no header and {len(offered)} columns, but the dataset has "
            f"{len(schema.names)}: {listed(schema.names, most=30)}. Add a header line."
        )

    def _repack(self, spare: list[str], scoring: bool) -> bool:
        """Take one list column for many number columns, or the other way round."""
        features = self.schema.features
        numeric = all(column.kind in ("number", "category", "vector") for column in features)
        if numeric and len(spare) == 1 and self._holds_lists(spare[0]):
            if scoring and all(column.kind != "category" for column in features):
                self.columns = [self._whole(spare[0] + STAND_IN)]
                self._origins[spare[0] + STAND_IN] = spare[0]
            else:
                self._packed = spare[0]
            return True
        if len(features) == 1 and features[0].kind == "vector" and len(spare) == features[0].size:
            parts = {name + STAND_IN: name for name in spare}
            self.spread = [Column(name=name, kind="number", holds="number") for name in parts]
            self._origins |= parts
        return bool(self.spread)

    def _whole(self, name: str) -> Column:
        size = sum(column.size for column in self.schema.features)
        return Column(name=name, kind="vector", holds="vector", size=size)

    @cached_property
    def _head(self) -> pl.DataFrame:
        return next(self.source.batches(), pl.DataFrame()).head(FEW_CELLS)

    def _holds_lists(self, name: str) -> bool:
        if self.source.raw_vectors:
            return name == "features"
        cells = self._head.get_column(name, default=pl.Series())
        if cells.dtype == pl.String:
            return any(text and text.lstrip().startswith("[") for text in cells.to_list())
        return is_number_list(cells.dtype)

    def batches(
        self, batches: Iterable[pl.DataFrame] | None = None
    ) -> Iterator[tuple[pl.DataFrame, CellsByName]]:
        """Yield each batch as it came, and its cells by stored name, with their lines."""
        for batch in self.source.batches() if batches is None else batches:
            stop_if_abandoned()
            given = batch.to_dict()
            cells = {name: simplified(given[origin]) for name, origin in self._origins.items()}
            cells[LINE] = given[LINE]
            yield batch, cells | self._unpacked(batch)

    def _unpacked(self, batch: pl.DataFrame) -> CellsByName:
        if self._packed is None:
            return {}
        try:
            return dict(self._parts(simplified(batch[self._packed])))
        except CellError as error:
            line = batch[LINE][error.row]
            raise cell_refusal(self.source.unit, line, self._packed, f"{error}.") from None

    def _parts(self, lists: pl.Series) -> Iterator[tuple[str, pl.Series]]:
        reader = CellReader(self._whole(lists.name), Missing(), float("inf"))
        values, dtype, start = read_series(lists, reader).to_numpy(), lists.dtype, 0
        for column in self.schema.features:
            if column.kind == "vector":
                cells = pl.Series(values[:, start : start + column.size].copy())
            elif isinstance(dtype, pl.List | pl.Array) and dtype.inner.is_integer():
                cells = (lists.arr if dtype == pl.Array else lists.list).get(start)
            else:
                cells = simplified(pl.Series(values[:, start].copy()))
                if column.kind == "category" and (is_long := abs(cells) >= EXACT_UP_TO).any():
                    row = is_long.arg_true()[0]
                    advice = f"Send {quoted(column.name)} as a column of its own"
                    raise CellError(cells[row], f"may be a rounded code. {advice}", row)
            yield column.name, cells
            start += column.size
