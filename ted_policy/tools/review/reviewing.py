"""Finds the few gaps that cost the most conversations, and draws them on the story graph."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Counter, Iterable

from ted_policy.tools.drawing.diagram import Diagram, Mark, graph_data, render_graph_page
from ted_policy.tools.review.gaps import GapCount
from ted_policy.tools.review.listing import GapCase, analyse_gap
from ted_policy.tools.review.model import ReviewedModel
from ted_policy.tools.review.paths import states_of
from ted_policy.tools.review.report import Kind, ReviewReport
from ted_policy.tools.stores.conversation import Conversation


@dataclass
class Review:
    """A review's report, with the examples behind its gaps and the traffic on the story graph."""

    report: ReviewReport
    open: list[GapCase]
    closed: list[GapCase]
    nlu: list[GapCase]
    interrupted: list[GapCase]
    traffic: Counter[int]  # conversations, by arrow of the diagram


def review(
    model: ReviewedModel,
    conversations: Iterable[Conversation],
    top: int,
    diagram: Diagram | None = None,
    with_text: bool = False,
) -> Review:
    """Count and describe the gaps. The model is asked only about those that are listed."""
    count = GapCount(model, time.time(), diagram)
    for conversation in conversations:
        count.add(conversation)
    of_stories, of_nlu = count.ranked(of_nlu=False), count.ranked(of_nlu=True)
    still_open: list[GapCase] = []
    closed: list[GapCase] = []
    for gap in of_stories:
        if len(still_open) == top:
            break
        case = analyse_gap(model, gap, with_text)
        (closed if case.listed.still_fails is False else still_open).append(case)
    nlu = [analyse_gap(model, gap, with_text) for gap in of_nlu[:top]]
    interrupted = [analyse_gap(model, gap, with_text) for gap in count.interrupted()]
    report = ReviewReport(
        count.conversations,
        count.affected["stories"],
        count.affected["nlu"],
        [case.listed for case in still_open],
        [case.listed for case in closed],
        len(of_stories) - len(still_open) - len(closed),
        [case.listed for case in nlu],
        len(of_nlu) - len(nlu),
        [case.listed for case in interrupted],
    )
    return Review(report, still_open, closed, nlu, interrupted, count.traffic)


def render_review(review: Review, diagram: Diagram) -> str:
    """Return an HTML page with the gaps and the traffic drawn on the story graph."""
    total = review.report.conversations

    def mark(level: str, group: str, case: GapCase) -> Mark:
        lines = [f"{label}: {text}" if label else text for label, text in case.listed.details()]
        return Mark(level, group, case.listed.heading(total), lines, _arrows(diagram, case))

    marks = [
        *(
            mark("error" if case.listed.still_fails else "warning", "gap", case)
            for case in review.open
        ),
        *(mark("error", "interrupted", case) for case in review.interrupted),
        *(mark("warning", "NLU", case) for case in review.nlu),
        *(mark("note", "closed", case) for case in review.closed),
    ]
    data = graph_data(diagram, marks, review.traffic, "conversations")
    return render_graph_page("ted-policy review", review.report.summary(), data)


def _arrows(diagram: Diagram, case: GapCase) -> list[int]:
    """Return the arrow of the reply that broke off, or else of the open question."""
    place = case.listed.place
    if Kind.INTERRUPTED in case.listed.kinds:
        return [arrow.number for arrow in diagram.arrows if place["choice"] in arrow.reply][:1]
    if place["reply"] and place["question"] is None:
        return [arrow.number for arrow in diagram.arrows if place["reply"][0] in arrow.reply][:1]
    if place["reply"]:
        return [
            arrow.number
            for arrow in diagram.arrows
            if f"/{place['intent']}" in arrow.messages
            and arrow.reply[: len(place["reply"])] == place["reply"]
        ][:1]
    taken = [arrow for _, arrow in diagram.follow(states_of(case.path)) if arrow]
    asking = [a for a in (*diagram.arrows, *taken) if a.reply[-1:] == (place["question"],)]
    before = [arrow for arrow in taken if arrow.reply]
    return [arrow.number for arrow in (asking or before)[-1:]]
