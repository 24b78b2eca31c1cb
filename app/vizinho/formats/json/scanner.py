"""Parsing a long JSON text one value at a time.

The standard library decodes each value: unlike ijson, it keeps integers past 64 bits, and lets
NaN through to be refused by record and key.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from vizinho.errors import InvalidInputError
from vizinho.formats.decoding import undecodable
from vizinho.formats.memory_limit import MemoryLimit
from vizinho.formats.names import quoted

# Python objects take about this many times the size of their JSON.
PARSED_OVERHEAD = 8
_CHUNK = 1 << 20
_BLANK = re.compile(r"[ \t\r\n]*")


class JsonScanner:
    """Parses one JSON value after another, holding little more text than the value at hand."""

    def __init__(self, file: TextIO, limit: MemoryLimit) -> None:
        self._file, self._limit = file, limit
        self._decode = json.JSONDecoder().raw_decode
        self._text, self._at, self._lines_before = "", 0, 0
        self.characters = 0

    def documents(self) -> Iterator[Any]:
        """Yield the values that follow each other to the end of the file."""
        while self._peek():
            yield self._value()

    def items(self) -> Iterator[Any]:
        """Yield the items of the array that has just been opened."""
        while not self.take("]"):
            yield self._value()
            if not self.take(",") and self._peek() != "]":
                raise self._invalid("Expecting ',' or ']'", self._at)
        if self._peek():
            raise self._invalid("Extra data after the array", self._at)

    def take(self, character: str) -> bool:
        """Step over `character` if it comes next."""
        found = self._peek() == character
        self._at += found
        return found

    def _peek(self) -> str:
        while True:
            if blank := _BLANK.match(self._text, self._at):
                self._at = blank.end()
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _value(self) -> Any:
        self._peek()
        while True:
            try:
                value, self._at = self._decode(self._text, self._at)
                return value
            except json.JSONDecodeError as error:
                # A token that was cut in two, such as -Infinity, fails near the end of the text.
                cut_short = error.pos > len(self._text) - 16 or "Unterminated" in error.msg
                if not (cut_short and self._read_more()):
                    raise self._invalid(error.msg, error.pos) from None
            except (RecursionError, ValueError):
                raise self._invalid("Too deeply nested, or too long a number", self._at) from None

    def _read_more(self) -> bool:
        rest = self._text[self._at :]
        self._limit.check(len(rest) * PARSED_OVERHEAD, "A value in the JSON")
        try:
            more = self._file.read(max(_CHUNK, len(rest)))
        except UnicodeDecodeError:
            raise undecodable("The JSON") from None
        if more:
            self._lines_before += self._text.count("\n", 0, self._at)
            self._text, self._at = rest + more, 0
            self.characters += len(more)
        return bool(more)

    def _invalid(self, problem: str, at: int) -> InvalidInputError:
        line = self._lines_before + self._text.count("\n", 0, at) + 1
        where = f"at {quoted(self._text[at : at + 30])}" if self._text[at:] else "where it ends"
        return InvalidInputError(
            f"The JSON is not valid on line {line}, {where}: {problem.removesuffix(' at')}."
        )
