"""Replaying the same stories or conversations through two models."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from rasa.shared.core.domain import Domain
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.evaluation.changes import ChangedDecision, changed_decisions
from ted_policy.evaluation.conversations import (
    conversation_files,
    read_conversations,
    replay_conversations,
)
from ted_policy.evaluation.models import TrainedModel, load_model
from ted_policy.evaluation.replay import replay_stories
from ted_policy.evaluation.scoring import StoryResult, all_steps
from ted_policy.evaluation.stories import (
    domain_names,
    has_stories,
    read_stories_for_each,
    report_unknown_names,
)


@dataclass(frozen=True)
class ModelDiff:
    """All that differs between two models on the same conversations."""

    decisions: int
    changes: list[ChangedDecision]
    domain_changes: dict[str, list[str]]  # such as "actions_added"; only those that occur


def diff_models(old: Path, new: Path, inputs: Path, without_memoization: bool = False) -> ModelDiff:
    """`inputs` is a file or folder of stories or, failing those, of exported conversations."""
    files = [] if has_stories(inputs) else conversation_files(inputs)
    conversations = [found for path in files for found in read_conversations(path)]
    models = [load_model(archive) for archive in (old, new)]
    if without_memoization:
        models = [model.without_memoization() for model in models]
    domains = [model.domain for model in models]
    if conversations:
        before, after = (replay_conversations(model, conversations) for model in models)
    else:
        before, after = map(_replay, models, read_stories_for_each(inputs, domains))
    return ModelDiff(
        decisions=len(all_steps(before)),
        changes=changed_decisions(before, after, right_is_known=not conversations),
        domain_changes=_domain_changes(*domains),
    )


def _replay(model: TrainedModel, stories: Sequence[DialogueStateTracker]) -> list[StoryResult]:
    report_unknown_names(stories, model.domain, f"the domain of {model.archive}")
    return replay_stories(model, stories)


def _domain_changes(old: Domain, new: Domain) -> dict[str, list[str]]:
    before, after = domain_names(old), domain_names(new)
    changes = {}
    for kind in before:
        changes[f"{kind}_added"] = sorted(after[kind] - before[kind])
        changes[f"{kind}_removed"] = sorted(before[kind] - after[kind])
    return {title: names for title, names in changes.items() if names}
