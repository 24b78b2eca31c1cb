"""One dataset under another name: how to promote it, keep it and roll it back."""

from contextlib import suppress

from vizinho.catalog.catalog import Catalog
from vizinho.catalog.chunk_reader import naming_damage
from vizinho.catalog.description import describe
from vizinho.catalog.manifest import Version, no_dataset, read_manifest
from vizinho.catalog.settings import updated
from vizinho.catalog.write.draft import Draft
from vizinho.catalog.write.precondition import Precondition
from vizinho.errors import DamagedError, InvalidInputError, NotFoundError, json_pointer
from vizinho.models.datasets import CopyRequest, Description


def copy_dataset(
    catalog: Catalog, name: str, request: CopyRequest, precondition: Precondition
) -> tuple[Description, bool]:
    """Copy rows, ids, settings and tuning. Return the copy's description, and whether it is new."""
    if request.to == name:
        raise InvalidInputError("A dataset cannot be copied onto itself.", json_pointer("to"))
    if catalog.store.version(name) is None:
        raise no_dataset(name)
    with (
        catalog.replacing(request.to, precondition, request.replace) as writer,
        catalog.store.read(name) as reader,
        naming_damage(name),
    ):
        manifest, model = Version.read(reader)
        writer.copy_contents(reader)
        manifest.name = request.to
        manifest.uploaded_at = manifest.fitted_at = manifest.model_at = writer.version
        # Who may reach a name is no part of the data: a promotion neither opens nor closes it.
        public = None
        with suppress(NotFoundError, DamagedError):
            public = read_manifest(writer).settings.public
        manifest.settings = updated(manifest.settings, {"public": public})
        draft = Draft(writer, manifest, model.table, model, catalog.room_for(writer))
        snapshot = catalog.publish(draft)
    return describe(snapshot), not writer.exists
