"""The databases in `stored/`, one for each format."""

import sqlite3
from contextlib import closing
from pathlib import Path

FOLDER = Path(__file__).with_name("stored")


def restore(version, file):
    file.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(file)) as database:
        dump = (FOLDER / f"format-{version}.sql").read_text()
        database.executescript(f"PRAGMA journal_mode = WAL; {dump}")
    return file
