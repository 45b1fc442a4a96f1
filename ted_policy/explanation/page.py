"""A report as one HTML page that needs no other file."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

from ted_policy.explanation.report import Report
from ted_policy.support.pages import fill_page


def render_page(report: Report) -> str:
    page = Path(__file__).with_suffix
    return fill_page(page(".html"), [page(".css")], [page(".js")], asdict(report))
