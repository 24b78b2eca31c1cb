"""The commands and their flags. Nothing heavy is imported here, so that `--help` is instant."""

import json
import os
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from pathlib import Path
from typing import Any, Literal, get_args

from vizinho.vocabulary import (
    Aggregator,
    DatasetTask,
    IdMeaning,
    MetricName,
    Scaling,
    Task,
    Weighting,
)

Flags = dict[str, dict[str, Any]]


def _json_value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise ArgumentTypeError(f"not valid JSON: {error}") from None


def _text(help: str, metavar: str = "TEXT", **more: Any) -> dict[str, Any]:
    return {"help": help, "metavar": metavar, **more}


def _count(help: str) -> dict[str, Any]:
    return _text(help, "N", type=int)


def _many(help: str, metavar: str = "COLUMN") -> dict[str, Any]:
    return _text(f"{help} (repeatable)", metavar, action="append")


def _one_of(choices: Any, help: str, **more: Any) -> dict[str, Any]:
    names = get_args(choices)
    return _text(f"{help}: {', '.join(names)}", "NAME", choices=names, **more)


def _switch(help: str) -> dict[str, Any]:
    return {"help": help, "action": "store_true"}


DATASET: Flags = {"name": _text("the dataset", "NAME")}
WRITING: Flags = DATASET | {"--if-match": _text("write only at this version", "VERSION", type=int)}
TABLE: Flags = {"file": _text("CSV, xlsx, Parquet, JSON or the like; - is standard input", "FILE")}
OUTPUT: Flags = {"-o --output": _text("write to this file, not to standard output", "FILE")}
CONNECTION: Flags = {
    "--json": _switch("print the answer as JSON"),
    "--url": _text("the server (default: VIZINHO_URL, else http://127.0.0.1:8000)", "URL"),
    "--api-key": _text("its key (default: VIZINHO_API_KEY, which `ps` does not show)", "KEY"),
}
CELLS: Flags = {
    "--decimal": _text("the decimal mark", "MARK"),
    "--thousands": _text("the mark between thousands", "MARK"),
    "--date-format": _text("a strftime pattern, such as %%d/%%m/%%Y", "PATTERN"),
    "--strays": {"help": "for words among numbers or dates", "choices": ["missing"]},
}
READING: Flags = CELLS | {
    "--delimiter": _text("the character between cells, or tab or space", "MARK"),
    "--header": {
        "help": "whether the first row names the columns",
        "action": BooleanOptionalAction,
    },
    "--encoding": _text("the text encoding, such as cp1252", "NAME"),
    "--sheet": _text("the workbook sheet to read", "NAME"),
    "--skip": _count("the table starts after this many lines"),
}
VOTING: Flags = {
    "-k --k": _count("how many neighbours vote"),
    "--weights": _one_of(Weighting, "how a neighbour's weight falls with distance"),
    "--aggregator": _one_of(Aggregator, "for regression"),
}
SETTINGS: Flags = VOTING | {
    "--length-scale": _text("how far exponential and kriging reach", "DISTANCE", type=float),
    "--nugget": _text("how noisy kriging takes the targets to be", "NUMBER", type=float),
    "--metric": _one_of(MetricName, "the distance"),
    "--p": _text("the power of minkowski", "NUMBER", type=float),
    "--scaling": _one_of(Scaling, "how numbers are made comparable"),
    "--fill": _text("stands for a missing number (default: the median)", "NUMBER", type=float),
    "--column-weights": _text('factors on differences: {"area": 2}', "JSON", type=_json_value),
    "--class-weight": {"help": "make each class weigh the same", "choices": ["balanced"]},
    "--positive": _text("of two classes, the one that matters (default: the rarer)", "CLASS"),
    "--shards": _count("spread the rows over this many Ray actors"),
    "--public": {"help": "whether the predict key may reach it", "action": BooleanOptionalAction},
    "--public-column": _many("let that key see and filter neighbours by this") | {"dest": "public"},
}
COLUMNS: Flags = {
    "-t --target": _many("a column to predict; -1 is the last"),
    "--task": _one_of(DatasetTask, "for all targets, or for each (repeatable)", action="append"),
    "--group": _text("rows that share it never judge each other; '' for none", "COLUMN"),
    "--time": _text("a row is judged only by earlier ones; '' for none", "COLUMN"),
    "--features": _many("use only these columns, or those like 'WAP*'"),
    "--ignore": _many("leave a column out of the distance"),
    "--categorical": _many("read a column as categories"),
    "--text": _many("read a column as free text"),
    "--embed": _many("compare a text column by meaning"),
    "--missing": _many("a further marker for a missing value", "MARKER"),
}
ROLES: Flags = {
    "--id": _text("the column that identifies a row", "COLUMN"),
    "--row-weight": _text("the column that says how much a row counts", "COLUMN"),
}
ListOption = Literal["features", "ignore", "categorical", "text", "embed", "missing"]
FILTERS: Flags = {
    "--where": _text('only such rows: {"year": {"gte": 2020}}', "JSON", type=_json_value),
    "--match": _text('only rows like the instance: {"type": "eq"}', "JSON", type=_json_value),
    "--radius": _text("only rows this near", "DISTANCE", type=float),
    "--min-k": _count("make do with fewer rows than k, down to this many"),
}
NEIGHBOURS: Flags = FILTERS | {
    "instances": _text("COLUMN=VALUE pairs, or instances as JSON", "INPUT", nargs="*"),
    "--id": _many("in place of instances, a stored row", "ID") | {"dest": "ids"},
    "--by": _one_of(IdMeaning, "if numbered rows have a column `id` too"),
    "-k --k": _count("how many rows for each"),
    "--column": _many("show this column") | {"dest": "columns"},
}
PREDICTION: Flags = VOTING | {
    "instances": _text(
        "a file (- is standard input), COLUMN=VALUE pairs, or instances as JSON", "INPUT", nargs="+"
    ),
    "--task": _one_of(Task, "treat a numeric target the other way"),
    "--probabilities": {"help": "add class shares", "action": BooleanOptionalAction},
    "--neighbors": _switch("list who voted"),
    "--neighbor-column": _many("list who voted, with this column") | {"dest": "neighbors"},
    "--coverage": _text("add intervals or sets that hold this often", "SHARE", type=float),
    "--novelty": _switch("add how unlike the stored rows an instance is"),
    "--threshold": _text("predict the positive class from this probability", "SHARE", type=float),
    "--min-probability": _text("predict nothing below this probability", "SHARE", type=float),
    "--max-novelty": _text("predict nothing above this novelty", "SHARE", type=float),
    **FILTERS,
}
TESTING: Flags = {
    name: flag
    for name, flag in PREDICTION.items()
    if name not in ("instances", "--probabilities", "--neighbors", "--neighbor-column", "--novelty")
} | {"--coverage": _text("check intervals or sets of this coverage", "SHARE", type=float)}
GRID: Flags = {
    "--k-max": _count("score every k up to this"),
    "--weights": _one_of(Weighting, "only these (repeatable)", action="append"),
    "--aggregators": _one_of(Aggregator, "only these (repeatable)", action="append"),
}
SERVER: Flags = {
    "--host": _text("the address to listen on (default: 127.0.0.1)", "HOST"),
    "--port": _count("the port (default: 8000)"),
    "--workers": _count("how many processes serve (default: 1)"),
    "--data-dir": _text("where datasets are kept (default: vizinho-data)", "FOLDER"),
    "--database-url": _text("keep them in this database instead", "URL"),
    "--config": _text("a TOML file of settings (default: VIZINHO_CONFIG)", "FILE", type=Path),
}

LOCAL_COMMANDS: dict[str, tuple[str, Flags]] = {
    "serve": ("run the server", SERVER),
    "copy": (
        "copy every dataset to another database",
        {
            "source": _text("such as sqlite:///vizinho-data/vizinho.db", "SOURCE_URL"),
            "target": _text("an empty database", "TARGET_URL"),
        },
    ),
}
CLIENT_COMMANDS: dict[str, tuple[str, Flags]] = {
    "upload": (
        "create or replace a dataset",
        WRITING
        | TABLE
        | COLUMNS
        | ROLES
        | SETTINGS
        | READING
        | {"--tune": _switch("tune it first")},
    ),
    "append": ("add rows to a dataset", WRITING | TABLE | READING),
    "list": ("list the datasets", {}),
    "show": ("describe a dataset", DATASET),
    "configure": (
        "change a dataset's settings, or correct its columns",
        WRITING
        | SETTINGS
        | COLUMNS
        | {"--clear": _one_of(ListOption, "empty this list (repeatable)", action="append")}
        | CELLS
        | {"--untune": {"help": "undo tune", "action": "store_false", "dest": "tuned"}},
    ),
    "copy-dataset": (
        "copy a dataset to another name, on which --if-match is checked",
        WRITING
        | {"to": _text("the copy's name", "TO"), "--replace": _switch("even if that is taken")},
    ),
    "predict": ("predict for a file, or for values", DATASET | PREDICTION | OUTPUT | READING),
    "neighbors": ("list the nearest rows", DATASET | NEIGHBOURS | OUTPUT),
    "evaluate": ("score each k by leave-one-out", DATASET | GRID),
    "test": ("score a file that has the targets", DATASET | TABLE | TESTING | READING),
    "tune": (
        "learn and store the distance, k and weighting",
        WRITING | {"--seconds": _text("the time budget", "SECONDS", type=float)},
    ),
    "audit": (
        "list the rows whose targets look wrong",
        DATASET
        | {
            "--limit": _count("the most rows to list"),
            "-k --k": _count("how many neighbours vote"),
        },
    ),
    "export": (
        "write out a dataset's rows",
        DATASET
        | OUTPUT
        | {"--format": {"help": "default: by FILE", "choices": ["csv", "parquet"]}},
    ),
    "delete": (
        "delete a dataset, or some of its rows",
        WRITING
        | {"--id": _many("delete only this row", "ID") | {"dest": "ids"}}
        | {"--by": _one_of(IdMeaning, "if numbered rows have a column `id` too")},
    ),
}


def parse(argv: list[str] | None) -> dict[str, Any]:
    """Return the command and the flags that were given; the others are the server's to default."""
    parser = ArgumentParser(
        prog="vizinho",
        description="Exact K-nearest-neighbours predictions from your own tables.",
        epilog="`vizinho COMMAND --help` lists a command's flags.",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (summary, flags) in (LOCAL_COMMANDS | CLIENT_COMMANDS).items():
        command = commands.add_parser(
            name, help=summary, description=summary, argument_default=SUPPRESS, allow_abbrev=False
        )
        _add_flags(command, flags | CONNECTION if name in CLIENT_COMMANDS else flags)
    if config := os.environ.get("VIZINHO_CONFIG"):
        commands.choices["serve"].set_defaults(config=config)
    return vars(parser.parse_args(argv))


def _add_flags(command: ArgumentParser, flags: Flags) -> None:
    # Flags that set one option exclude each other, such as --public and --public-column.
    groups = {
        f"--{flag['dest']}": command.add_mutually_exclusive_group()
        for flag in flags.values()
        if f"--{flag.get('dest')}" in flags
    }
    for spellings, flag in flags.items():
        option = f"--{flag['dest']}" if "dest" in flag else spellings
        groups.get(option, command).add_argument(*spellings.split(), **flag)
