"""What training says about the stories that it was given."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Sequence

from rasa.shared.core.domain import Domain
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.errors import InputError
from ted_policy.next_action.model import DialogueModel
from ted_policy.next_action.summary import Summary
from ted_policy.rasa_io.bot import doing, situation
from ted_policy.rasa_io.conflicts import conflicts_between_stories, short_histories
from ted_policy.rasa_io.findings import ERROR, in_order
from ted_policy.rasa_io.reading import read_bot
from ted_policy.stories.conflicts import StoryStep


def with_lines(model: DialogueModel, domain: Domain) -> Summary:
    """Return the summary, with conflicts and unlearned steps as `ted-policy check` words them.

    It is only logged. A stored line would go stale, as Rasa's cache outlives edits to the layout.
    """
    summary = model.summary
    files = sorted({story.file for story in (*model.graph.stories, *model.graph.rules)})
    if not ((summary.conflicts or summary.unlearned) and all(files)):
        return summary
    try:
        bot = read_bot(domain, list(map(Path, files)))
    except InputError:  # an importer may name any source
        return summary
    if {s.states for s in bot.stories} != {s.states for s in model.graph.stories}:
        return summary
    bot.config = replace(bot.config, settings=model.settings, memoization=None)
    bot.is_corpus = summary.is_corpus
    found = in_order([*conflicts_between_stories(bot), *short_histories(bot)])
    lines = [f"{f.place}: {f.message} {f.fix}" for f in found if f.severity == ERROR]
    steps = (bot.find(StoryStep(model.graph.stories[n], at)) for n, at in summary.unlearned_at)
    unlearned = {
        (bot.line_before(step, True), f"{situation(step)}, {doing(bot, step)}.")
        for step in steps
        if step and summary.unlearned
    }
    return replace(
        summary,
        conflicts=lines or summary.conflicts,
        unlearned=[f"{place}: {words}" for place, words in sorted(unlearned)] or summary.unlearned,
    )


def augmentation_note(trackers: Sequence[DialogueStateTracker]) -> str | None:
    glued = sum(getattr(tracker, "is_augmented", False) for tracker in trackers)
    if not glued:
        return None
    return (
        f"Rasa glued {glued:,} more stories together, which ted_policy's policies do not need. "
        "Training with --augmentation 0 would save that time."
    )
