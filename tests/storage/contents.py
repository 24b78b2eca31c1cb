"""Small datasets, written and read as plain bytes."""

from vizinho.storage import Chunk


def put(store, name, *pieces):
    with store.write(name) as writer:
        writer.clear()
        writer.put_manifest(b"manifest %d" % writer.version)
        writer.put_model(b"model")
        for number, piece in enumerate(pieces):
            writer.add_chunk(Chunk(number, 10 * number + 9, 10, len(piece)), piece)
        writer.commit()
    return writer.version


def delete(store, name):
    with store.write(name) as writer:
        writer.clear()
        writer.put_manifest(None)
        writer.commit()


def pieces(reader):
    return [reader.chunk_data(chunk.number) for chunk in reader.chunks()]


def contents(store):
    with store.read_all() as readers:
        return {
            reader.name: (reader.version, reader.manifest(), reader.model(), pieces(reader))
            for reader in readers
            if reader.exists
        }


def execute(store, statement):
    """Change the database behind the store's back."""
    with store._database.writing("") as connection:
        connection.execute(statement)
        connection.commit()
