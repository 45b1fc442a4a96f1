"""A report as one HTML page that needs no other file."""

from __future__ import annotations

import base64
import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from string import Template

from ted_policy.explanation.report import Report


def render_page(report: Report) -> str:
    style, script = _asset("page.css"), _asset("page.js")
    # Without a "<", no text can end the element that holds the data. The script sets only text.
    data = json.dumps(asdict(report), separators=(",", ":")).replace("<", "\\u003c")
    return Template(_asset("page.html")).substitute(
        style=style, script=script, style_hash=_hash(style), script_hash=_hash(script), data=data
    )


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
