"""The `vizinho` command."""

import argparse
import os
import sys
from pathlib import Path

from vizinho.errors import VizinhoError


def main() -> None:
    parser = argparse.ArgumentParser(prog="vizinho")
    serve = parser.add_subparsers(required=True).add_parser("serve")
    for flag in ("host", "port", "workers", "data-dir", "database-url"):
        serve.add_argument(f"--{flag}")
    serve.add_argument("--config", type=Path, default=os.environ.get("VIZINHO_CONFIG"))
    flags = vars(parser.parse_args())

    from vizinho import server
    from vizinho.settings import load_settings

    try:
        server.serve(load_settings(**flags))
    except VizinhoError as error:
        sys.exit(str(error))
