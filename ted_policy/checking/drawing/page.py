"""The story graph, with marks on it, as one HTML page that needs no other file.

A page with a layout of its own passes `GRAPH_STYLE` and `GRAPH_SCRIPT` to `fill_page` with its own
files, and calls `drawGraph(element, data)` on what `graph_data` returns.
"""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Mapping, Sequence

from ted_policy.checking.drawing.diagram import Diagram
from ted_policy.support.pages import fill_page

_HERE = Path(__file__).parent
GRAPH_STYLE, GRAPH_SCRIPT = _HERE / "graph.css", _HERE / "graph.js"


@dataclass(frozen=True)
class Mark:
    """An entry in the list beside the graph, and a badge on each of its arrows."""

    level: str  # "error", "warning" or "note"
    group: str  # its heading in the list, and the badge's text
    title: str
    text: Sequence[str] = ()  # paragraphs
    arrows: Sequence[int] = ()


def graph_data(
    diagram: Diagram,
    marks: Sequence[Mark] = (),
    weights: Mapping[int, float] | None = None,
    unit: str = "",
) -> dict[str, Any]:
    """`weights` by arrow, such as counts of turns, are drawn as bars and order the tasks."""
    return {
        "arrows": diagram.to_json(),
        "marks": [asdict(mark) for mark in marks],
        "weights": weights,
        "unit": unit,
    }


def render_graph_page(title: str, summary: str, data: Mapping[str, Any]) -> str:
    """`data` is from `graph_data`."""
    page = _HERE / "page"
    return fill_page(
        page.with_suffix(".html"),
        [page.with_suffix(".css"), GRAPH_STYLE],
        [GRAPH_SCRIPT, page.with_suffix(".js")],
        {"title": title, "summary": summary, **data},
    )
