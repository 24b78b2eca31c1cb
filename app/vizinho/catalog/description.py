"""A dataset as its users see it."""

from vizinho.catalog.catalog import Catalog
from vizinho.catalog.column_options import options_in_force
from vizinho.catalog.settings import in_force
from vizinho.catalog.snapshot import Snapshot
from vizinho.errors import DamagedError, NotFoundError
from vizinho.models.datasets import (
    ColumnDescription,
    DatasetList,
    Description,
    FormSchema,
    TargetDescription,
    UnreadableDataset,
)
from vizinho.tables import Column
from vizinho.tables.notes import joined_notes


def describe(snapshot: Snapshot) -> Description:
    manifest, table, model = snapshot.manifest, snapshot.table, snapshot.model
    importance = model.tuning.importance if model.tuning else {}

    def describe_column(column: Column) -> ColumnDescription:
        if column.kind == "ignored":
            return ColumnDescription(
                name=column.name, kind=column.kind, unit=column.unit or None, reason=column.reason
            )
        return ColumnDescription(
            name=column.name,
            kind=column.kind,
            missing=manifest.missing.get(column.name, 0),
            values=model.encoder.categories.get(column.name),
            unit=column.unit or None,
            size=column.size if column.kind == "vector" else None,
            embedding_model=column.embedded_by and column.embedded_by.name,
            importance=importance.get(column.name),
        )

    targets = {
        name: TargetDescription(task=task, target_unit=table.by_name[name].unit or None)
        for name, task in table.targets.items()
    }
    first = next(iter(targets), None)
    return Description(
        name=manifest.name,
        version=manifest.version,
        rows=manifest.rows,
        task=targets[first].task if first else "none",
        target=first,
        target_unit=targets[first].target_unit if first else None,
        targets=targets if len(targets) > 1 else None,
        id=table.id,
        row_weight=table.row_weight,
        group=table.group,
        time=table.time,
        columns=[describe_column(column) for column in table.columns],
        options=options_in_force(snapshot.version),
        settings=in_force(manifest.settings, table, manifest.rows),
        tuned=model.untuned is not None,
        notes=joined_notes(manifest.notes, table.names),
    )


def describe_form(snapshot: Snapshot) -> FormSchema:
    whole, public = describe(snapshot), snapshot.manifest.settings.public
    return FormSchema(
        **whole.model_dump(include={"name", "version", "task", "target", "target_unit", "targets"}),
        columns=[
            column.model_copy(update={"missing": None, "importance": None})
            for column in whole.columns
            if column.kind != "ignored"
        ],
        public=public if isinstance(public, list) else None,
    )


def describe_all(catalog: Catalog) -> DatasetList:
    datasets: list[Description | UnreadableDataset] = []
    for name in sorted(catalog.store.versions()):
        try:
            datasets.append(describe(catalog.current(name)))
        except DamagedError as error:
            datasets.append(UnreadableDataset(name=name, error=error.detail))
        except NotFoundError:
            continue
    return DatasetList(datasets=datasets)
