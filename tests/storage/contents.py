"""Small datasets, written and read as plain bytes."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

from vizinho.storage import Chunk, Store


def put(store, name, *pieces):
    with store.write(name) as writer:
        writer.clear()
        writer.put_manifest(b"manifest %d" % writer.version)
        writer.put_model(b"model")
        for number, piece in enumerate(pieces):
            writer.put_chunk(Chunk(number, 10 * number + 9, 10, len(piece)), partial(bytes, piece))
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
    with store._transaction() as connection:
        connection.execute(statement)
        connection.commit()


def assert_racing_writers_lose_nothing(url):
    def write(who):
        with closing(Store(url)) as store:
            for turn in range(10):
                with store.write("a") as writer:
                    number = len(writer.chunks())
                    writer.put_chunk(Chunk(number, number, 1, 2), writer.spill(bytes([who, turn])))
                    writer.put_manifest(b"manifest")
                    writer.commit()
                assert store.version("a") >= writer.version

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    with closing(Store(url)) as store, store.read("a") as reader:
        assert reader.version == 40
        assert sorted(pieces(reader)) == [bytes([w, t]) for w in range(4) for t in range(10)]
