"""A review drawn on the story graph: the traffic as bars, and each gap where it branches off."""

from __future__ import annotations

from ted_policy.tools.drawing.diagram import Diagram, Mark, graph_data, render_graph_page
from ted_policy.tools.review.listing import GapCase
from ted_policy.tools.review.reviewing import Review


def render_review(review: Review, diagram: Diagram) -> str:
    total = review.report.conversations

    def mark(level: str, group: str, case: GapCase) -> Mark:
        lines = [f"{label}: {text}" if label else text for label, text in case.listed.details()]
        return Mark(level, group, case.listed.heading(total), lines, _arrows(diagram, case))

    marks = [
        *(
            mark("error" if case.listed.still_fails else "warning", "gap", case)
            for case in review.open
        ),
        *(mark("warning", "NLU", case) for case in review.nlu),
        *(mark("note", "closed", case) for case in review.closed),
    ]
    data = graph_data(diagram, marks, review.traffic, "conversations")
    return render_graph_page("ted-policy review", review.report.summary(), data)


def _arrows(diagram: Diagram, case: GapCase) -> list[int]:
    """The reply that broke off, or else the one that asked the open question, or else the last."""
    place = case.listed.place
    if place["reply"] and place["question"] is None:
        return [arrow.number for arrow in diagram.arrows if place["reply"][0] in arrow.reply][:1]
    if place["reply"]:
        return [
            arrow.number
            for arrow in diagram.arrows
            if f"/{place['intent']}" in arrow.messages
            and arrow.reply[: len(place["reply"])] == place["reply"]
        ][:1]
    taken = [arrow for _, arrow in diagram.follow([beat.state for beat in case.beats]) if arrow]
    asking = [a for a in (*diagram.arrows, *taken) if a.reply[-1:] == (place["question"],)]
    before = [arrow for arrow in taken if arrow.reply]
    return [arrow.number for arrow in (asking or before)[-1:]]
