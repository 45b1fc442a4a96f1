"""From conversations to the few gaps that cost the most of them."""

from __future__ import annotations

import gc
import time
from dataclasses import dataclass
from typing import Counter, Iterable

from ted_policy.tools.drawing.diagram import Diagram
from ted_policy.tools.review.gaps import GapCount
from ted_policy.tools.review.known import KnownBot
from ted_policy.tools.review.listing import GapCase, study
from ted_policy.tools.review.report import ReviewReport
from ted_policy.tools.stores.conversation import Conversation


@dataclass
class Review:
    report: ReviewReport
    open: list[GapCase]
    closed: list[GapCase]
    nlu: list[GapCase]
    traffic: Counter[int]  # conversations, by arrow of the diagram


def review(
    bot: KnownBot, conversations: Iterable[Conversation], top: int, diagram: Diagram | None = None
) -> Review:
    """The model is asked only about the gaps that are listed, never about each conversation."""
    count = GapCount(bot, time.time(), diagram)
    gc.freeze()  # or each full collection would walk through all of TensorFlow
    try:
        for conversation in conversations:
            count.add(conversation)
    finally:
        gc.unfreeze()
    of_stories, of_nlu = count.ranked(of_nlu=False), count.ranked(of_nlu=True)
    still_open: list[GapCase] = []
    closed: list[GapCase] = []
    for gap in of_stories:
        if len(still_open) == top:
            break
        case = study(bot, gap)
        (closed if case.listed.still_fails is False else still_open).append(case)
    nlu = [study(bot, gap) for gap in of_nlu[:top]]
    report = ReviewReport(
        count.conversations,
        count.affected["stories"],
        count.affected["nlu"],
        [case.listed for case in still_open],
        [case.listed for case in closed],
        len(of_stories) - len(still_open) - len(closed),
        [case.listed for case in nlu],
        len(of_nlu) - len(nlu),
    )
    return Review(report, still_open, closed, nlu, count.traffic)
