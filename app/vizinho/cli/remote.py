"""The commands that call a server."""

import io
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os.path import lexists
from typing import Any

from pydantic import BaseModel

from vizinho.cli.progress import ProgressBar
from vizinho.cli.reports import whole_report
from vizinho.cli.terminal import printable
from vizinho.client import Client
from vizinho.client.atomic_file import Destination, atomic_write
from vizinho.client.upload_body import File, Table, is_file
from vizinho.errors import InvalidInputError
from vizinho.models.datasets import DatasetList


def run(command: str, url: str | None = None, api_key: str | None = None, **flags: Any) -> None:
    # A person would rather hear at once that no server is running.
    with Client(url, api_key, retries=2) as client:
        commands = Commands(client, flags.pop("json", False), flags.pop("output", None))
        getattr(commands, command.replace("-", "_"))(**flags)


class Commands:
    """A method for each command, which takes that command's flags."""

    def __init__(self, client: Client, as_json: bool, output: str | None) -> None:
        self._client = client
        self._as_json = as_json
        self._output = None if output == "-" else output

    def upload(self, name: str, file: str, **options: Any) -> None:
        with ProgressBar("Uploading") as bar:
            answer = self._client.upload(
                name, _source(file), progress=bar.sending, server_progress=bar.working, **options
            )
        self._print(answer)

    def append(self, name: str, file: str, **options: Any) -> None:
        with ProgressBar("Appending") as bar:
            answer = self._client.append(
                name, _source(file), progress=bar.sending, server_progress=bar.working, **options
            )
        self._print(answer)

    def show(self, name: str) -> None:
        self._print(self._client.describe(name))

    def configure(self, name: str, clear: Sequence[str] = (), **changes: Any) -> None:
        changes = dict.fromkeys(clear) | changes
        with ProgressBar("Applying the changes") as bar:
            answer = self._client.configure(name, server_progress=bar.working, **changes)
        self._print(answer)

    def copy_dataset(self, name: str, to: str, **options: Any) -> None:
        with ProgressBar("Copying"):
            answer = self._client.copy(name, to, **options)
        self._print(answer)

    def predict(self, name: str, instances: list[str], **options: Any) -> None:
        table = _instances(instances)
        if is_file(table) and not (self._as_json or options.get("neighbors")):
            with self._destination() as output, ProgressBar("Predicting") as bar:
                notes = self._client.score_file(
                    name, table, output, progress=bar.sending, **options
                )
            # Standard output may be the file itself.
            sys.stderr.writelines(f"Note: {printable(note)}\n" for note in notes)
        else:
            with ProgressBar("Predicting"):
                answer = self._client.predict(name, table, **options)
            self._print(answer)

    def neighbors(self, name: str, instances: Sequence[str] = (), **options: Any) -> None:
        with ProgressBar("Searching"):
            asked = _instances([*instances]) if instances else None
            answer = self._client.neighbors(name, asked, **options)
        self._print(answer)

    def evaluate(self, name: str, **options: Any) -> None:
        with ProgressBar("Evaluating"):
            answer = self._client.evaluate(name, **options)
        self._print(answer)

    def test(self, name: str, file: str, **options: Any) -> None:
        with ProgressBar("Testing") as bar:
            answer = self._client.test(name, _source(file), progress=bar.sending, **options)
        self._print(answer)

    def tune(self, name: str, **options: Any) -> None:
        with ProgressBar("Tuning") as bar:
            answer = self._client.tune(name, progress=bar.working, **options)
        self._print(answer)

    def audit(self, name: str, **options: Any) -> None:
        with ProgressBar("Auditing"):
            answer = self._client.audit(name, **options)
        self._print(answer)

    def export(self, name: str, format: Any = None) -> None:
        if self._as_json and not self._output:
            raise InvalidInputError("The rows are CSV or Parquet. With --json, add --output FILE.")
        with self._destination() as output, ProgressBar("Exporting") as bar:
            self._client.export(
                name,
                output,
                format,
                progress=lambda size: bar.show(f"Exporting, {size / 1e6:,.1f} MB so far"),
            )
        if self._as_json:
            print(json.dumps({"exported": name, "output": self._output}))

    def delete(
        self, name: str, ids: list[str] | None = None, by: Any = None, **options: Any
    ) -> None:
        if by and not ids:
            raise InvalidInputError("--by says what --id means. Give the ids too.")
        if ids:
            return self._print(self._client.delete_rows(name, ids, by=by, **options))
        self._client.delete(name, **options)
        return print(json.dumps({"deleted": name}) if self._as_json else f"Deleted {name}")

    def list(self) -> None:
        self._print(DatasetList(datasets=self._client.datasets()))

    def _print(self, answer: BaseModel) -> None:
        if self._as_json:
            # Not pydantic's own JSON, which leaves some terminal controls unescaped.
            lines = [json.dumps(answer.model_dump(exclude_unset=True))]
        else:
            lines = [*map(printable, whole_report(answer))]
        if self._output:
            with atomic_write(self._output) as file:
                file.write("\n".join([*lines, ""]).encode())
        else:
            print(*lines, sep="\n")

    @contextmanager
    def _destination(self) -> Iterator[Destination]:
        """Give a file's place. A terminal gets it as text, since its cells could hold escapes."""
        if self._output or not sys.stdout.isatty():
            yield self._output or sys.stdout.buffer
            return
        held = io.BytesIO()
        yield held
        for line in held.getvalue().splitlines():
            print(*map(printable, line.decode(errors="backslashreplace").split("\t")), sep="\t")


def _source(file: str) -> File:
    return sys.stdin.buffer if file == "-" else file


def _instances(words: list[str]) -> Table:
    """Read what follows `predict NAME`. A file that exists wins, whatever its name looks like."""
    first, *others = words
    if not others and (lexists(first) or not re.search(r"^\s*[\[{]|=", first)):
        return _source(first)
    if not others and first.lstrip().startswith(("[", "{")):
        try:
            value: Any = json.loads(first)
        except ValueError as error:
            raise InvalidInputError(f"The instances are not valid JSON: {error}.") from None
        is_many = isinstance(value, list) and all(isinstance(one, list | dict) for one in value)
        return list(value) if is_many else [value]
    pairs = [word.partition("=") for word in words]
    if not all(sign for _, sign, _ in pairs):
        raise InvalidInputError("Give one file, one JSON value, or only COLUMN=VALUE pairs.")
    column, times = Counter(column for column, _, _ in pairs).most_common(1)[0]
    if times > 1:
        raise InvalidInputError(f"'{column}' is given twice. For several instances, use a file.")
    return [{column: value for column, _, value in pairs}]
