"""What all commands print in the same way."""

from __future__ import annotations

import argparse
import json
from typing import Any


def add_json_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON document instead")


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2))


def printable(line: str) -> str:
    """Users' messages must not steer the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)
