"""Replaying the same stories or conversations through two models."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Sequence

from rasa.shared.core.domain import Domain
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.errors import InputError
from ted_policy.rasa_io.archives import TrainedModel, load_model
from ted_policy.rasa_io.domains import domain_names, names_in
from ted_policy.rasa_io.nlu import Nlu
from ted_policy.rasa_io.testing_stories import (
    has_stories,
    read_test_stories_for_each,
    report_unknown_names,
)
from ted_policy.support.wording import counted
from ted_policy.tools.evaluate.changes import BETTER, WORSE, ChangedDecision, changed_decisions
from ted_policy.tools.replay import as_tracker, replay_conversation, replay_stories
from ted_policy.tools.results import StoryResult, all_steps
from ted_policy.tools.stores.reader import ConversationReader
from ted_policy.tools.testing.cases import Case, CaseResult
from ted_policy.tools.testing.reading import read_cases
from ted_policy.tools.testing.running import run_cases

logger = logging.getLogger(__name__)

_SECTIONS = {"intent": "intents", "entity": "entities", "slot": "slots", "action": "actions"}


class ChangedCase(NamedTuple):
    """A test case that passes with one model and fails with the other."""

    verdict: str
    result: CaseResult  # with the new model


@dataclass(frozen=True)
class ModelDiff:
    """All that differs between two models on the same conversations."""

    decisions: int
    changes: list[ChangedDecision]
    domain_changes: dict[str, list[str]]  # such as "actions_added"; only those that occur
    training_decisions: int
    training_changes: list[ChangedDecision]
    test_cases: int
    case_changes: list[ChangedCase]


def diff_models(
    old: Path,
    new: Path,
    inputs: Path | ConversationReader,
    without_memoization: bool = False,
    training: Path | None = None,
) -> ModelDiff:
    """Replay the inputs through both models, and return all that differs.

    `inputs` is a file or folder of tests, or a reader of real conversations. The stories in
    `training` are replayed too, and reported apart.
    """
    models = [load_model(archive) for archive in (old, new)]
    if without_memoization:
        models = [model.without_memoization() for model in models]
    domains = [model.domain for model in models]
    cases = read_cases([inputs]) if isinstance(inputs, Path) else []
    if isinstance(inputs, ConversationReader):
        decisions, changes = _diff_conversations(models, inputs)
    elif cases and not has_stories(inputs):
        decisions, changes = 0, []
    else:
        before, after = map(_replay, models, read_test_stories_for_each(inputs, domains))
        decisions, changes = len(all_steps(before)), changed_decisions(before, after)
    trained_on = read_test_stories_for_each(training, domains) if training else [[], []]
    before, after = map(replay_stories, models, trained_on)
    in_training = len(all_steps(before)), changed_decisions(before, after)
    in_cases = len(cases), _diff_cases(models, cases) if cases else []
    return ModelDiff(decisions, changes, _domain_changes(*domains), *in_training, *in_cases)


def _diff_cases(models: Sequence[TrainedModel], cases: Sequence[Case]) -> list[ChangedCase]:
    """Return the test cases that pass with only one of the models.

    Cases are played with their stubs. Those with texts need NLU in both models.
    """
    nlus = [Nlu(model.archive) for model in models]
    pairs = list(zip(models, nlus))
    playable = [c for c in cases if all(nlu.can_read(c.messages, m.domain) for m, nlu in pairs)]
    if len(playable) < len(cases):
        count = counted(len(cases) - len(playable), "test case")
        logger.warning("Warning: left out %s with texts, because a model has no NLU.", count)
    before, after = (run_cases(model, nlu, playable) for model, nlu in pairs)
    if failing := sum(bool(old.failure and new.failure) for old, new in zip(before, after)):
        count = counted(failing, "test case")
        logger.warning("Warning: both models fail %s. `ted-policy test` says why.", count)
    return [
        ChangedCase(WORSE if new.failure else BETTER, new)
        for old, new in zip(before, after)
        if bool(old.failure) != bool(new.failure)
    ]


def _diff_conversations(
    models: Sequence[TrainedModel], reader: ConversationReader
) -> tuple[int, list[ChangedDecision]]:
    """Return the number of decisions in the conversations, and the decisions that changed.

    Conversations are read one at a time. Only the changes are kept, and the first conversation to
    use each name.
    """
    decisions, changes = 0, []
    names: set[tuple[str, str]] = set()
    first_users = []
    for tracker in map(as_tracker, reader):
        before, after = (replay_conversation(model, tracker) for model in models)
        decisions += len(before.steps)
        changes += changed_decisions([before], [after], right_is_known=False)
        used = {name for event in tracker.events for name in names_in(event)}
        if not used <= names:
            names |= used
            first_users.append(tracker)
    if not decisions:
        opening = f"{reader.path}: holds no decision to compare, as no message has an answer."
        raise InputError(" ".join([opening, *reader.tally.sentences()]))
    for model in models:
        report_unknown_names(first_users, model.domain, f"the domain of {model.archive}")
    return decisions, changes


def _replay(model: TrainedModel, stories: Sequence[DialogueStateTracker]) -> list[StoryResult]:
    report_unknown_names(stories, model.domain, f"the domain of {model.archive}")
    return replay_stories(model, stories)


def _domain_changes(old: Domain, new: Domain) -> dict[str, list[str]]:
    before, after = domain_names(old), domain_names(new)
    changes = {}
    for kind, plural in _SECTIONS.items():
        changes[f"{plural}_added"] = sorted(after[kind] - before[kind])
        changes[f"{plural}_removed"] = sorted(before[kind] - after[kind])
    return {title: names for title, names in changes.items() if names}
