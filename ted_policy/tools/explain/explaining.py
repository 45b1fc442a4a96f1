"""Builds a report from a model archive and test stories, trackers or typed messages."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Callable, Sequence

from rasa.core.policies.policy import Policy
from rasa.shared.core.events import ActionExecuted, UserUttered
from rasa.shared.core.trackers import DialogueStateTracker
from tqdm import tqdm

from ted_policy.errors import InputError, ModelError, nearest
from ted_policy.rasa_io.archives import unpack
from ted_policy.rasa_io.testing_stories import event_places, report_unknown_names
from ted_policy.support.files import short_path
from ted_policy.tools.explain.explainer import Explainer, is_ours
from ted_policy.tools.explain.report import STORY, TRACKER, ConversationReport, Report, StepReport
from ted_policy.tools.explain.transcript import Transcript
from ted_policy.tools.replay import ReplayCache, replay
from ted_policy.tools.stepping import Moment

NEXT_ACTION = "(next action)"  # stands in for the answer to a tracker's last message


def load_explainer(archive: Path) -> Explainer:
    with unpack(archive) as unpacked:
        # Looked up first, because a stock TED takes long to load.
        classes = [node.uses for node in unpacked.metadata.predict_schema.nodes.values()]
        policies = [kind for kind in classes if issubclass(kind, Policy)]
        if policies and not any(map(is_ours, policies)):
            raise ModelError(
                f"{archive}: has only {', '.join(kind.__name__ for kind in policies)}, which "
                "cannot be explained. Put ted_policy.TransformerPolicy in config.yml "
                "and train again."
            )
        return Explainer(unpacked.load())


def is_wrong(moment: Moment) -> bool:
    return not moment.step.is_right


def named(conversations: Sequence[DialogueStateTracker], part: str) -> list[DialogueStateTracker]:
    """Return the conversations whose name contains `part`, or raise `InputError` if none does."""
    found = [c for c in conversations if part.casefold() in c.sender_id.casefold()]
    if not found:
        closest = nearest(part, {c.sender_id for c in conversations})
        raise InputError(f"--name: no name contains '{part}'. The nearest is '{closest}'.")
    return found


def explain(
    explainer: Explainer,
    conversations: Sequence[DialogueStateTracker],
    kind: str,
    only_wrong: bool = False,
    wanted: Callable[[Moment], bool] = lambda moment: True,
    progress: bool = True,
) -> Report:
    """Replay the conversations, and return a report that explains their steps.

    With `only_wrong`, stories without a wrong step are counted and left out. Only the steps that
    are `wanted` get their details, which take most of the time.
    """
    model = explainer.model
    report_unknown_names(conversations, model.domain, "the model's domain")
    reports, decisions, known = [], 0, ReplayCache(model)
    hidden = None if progress else True
    for conversation in tqdm(conversations, desc="Explaining", disable=hidden, leave=False):
        if only_wrong:
            are_right = [step.is_right for step in known.replay(conversation)]
            if all(are_right):
                decisions += len(are_right)
                continue
        reports.append(_explain_conversation(explainer, conversation, kind, wanted))
        decisions += len(reports[-1].steps)
    if not decisions:
        raise InputError(f"{conversations[0].sender_source}: holds no decision to explain.")
    wrong = sum(step.wrong for report in reports for step in report.steps)
    errors = [finding.to_json() for finding in explainer.sources.errors]
    return Report(
        str(model.archive), explainer.policy_name, kind, decisions, wrong, reports, errors
    )


def _explain_conversation(
    explainer: Explainer,
    conversation: DialogueStateTracker,
    kind: str,
    wanted: Callable[[Moment], bool],
) -> ConversationReport:
    transcript = Transcript(_with_next_action(conversation) if kind == TRACKER else conversation)
    file = short_path(conversation.sender_source or "")
    features = explainer.model.precompute([conversation])
    steps, places = [], event_places(conversation)
    moments = replay(explainer.model, transcript.tracker, features, is_recorded=kind != STORY)
    for number, moment in enumerate(moments, 1):
        step = moment.step
        line = transcript.line_of(moment.position)
        before = transcript.lines[line - 1] if line else None
        outline = StepReport(
            number,
            line,
            (before.name or before.text) if before else "the start",
            step.predicted,
            step.confidence,
            step.policy,
            step.fell_back,
        )
        if kind == STORY:
            outline = replace(
                outline,
                expected=step.expected,
                wrong=not step.is_right,
                place=short_path(places[moment.position]),
            )
        elif kind == TRACKER and step.expected != NEXT_ACTION:
            outline = replace(outline, recorded=step.expected)
        if wanted(moment):
            outline = explainer.explain(moment, outline, transcript, file, features)
        steps.append(outline)
    return ConversationReport(conversation.sender_id, file, transcript.lines, steps)


def _with_next_action(conversation: DialogueStateTracker) -> DialogueStateTracker:
    spoken = [e for e in conversation.events if isinstance(e, (ActionExecuted, UserUttered))]
    if not spoken or isinstance(spoken[-1], ActionExecuted):
        return conversation
    longer = DialogueStateTracker(conversation.sender_id, [])
    longer.events.extend([*conversation.events, ActionExecuted(NEXT_ACTION)])
    return longer
