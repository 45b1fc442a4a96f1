"""Reads Rasa's training trackers as stories and rules."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any, Iterable, Iterator, Mapping, Sequence

from rasa.shared.core.constants import (
    ACTION_UNLIKELY_INTENT_NAME,
    RULE_SNIPPET_ACTION_NAME,
    SHOULD_NOT_BE_SET,
)
from rasa.shared.core.domain import USED_ENTITIES_KEY, Domain
from rasa.shared.core.events import (
    ActionExecuted,
    UserUttered,
)
from rasa.shared.core.generator import TrackerWithCachedStates
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.core.training_data.structures import StoryStep

from ted_policy.next_action.data import TrainingData
from ted_policy.next_action.features.entity_tagger import UserText
from ted_policy.next_action.features.text import NluFeatures
from ted_policy.rasa_io.details import DetailReader
from ted_policy.rasa_io.domains import read_action_kinds
from ted_policy.rasa_io.training_inputs import running_importer
from ted_policy.stories.states import (
    LISTEN,
    Detail,
    State,
    Story,
)

MAX_GLUED_STORIES = 200


def read_state(state: Mapping[str, Mapping[str, Any]]) -> State:
    previous = state.get("prev_action", {})
    action = previous.get("action_name") or previous.get("action_text") or ""
    # Rasa repeats the message in every state until the next one.
    user = state.get("user", {}) if action == LISTEN else {}
    intent = user.get("intent") or ""
    slots = state.get("slots", {}).items()
    return State(
        action=action,
        intent=intent,
        text="" if intent else user.get("text") or "",
        entities=tuple(sorted(user.get("entities", ()))) if intent else (),
        slots=tuple(
            sorted(
                (name, tuple(map(float, value)))
                for name, value in slots
                if not isinstance(value, str)  # "should_not_be_set"
            )
        ),
        loop=state.get("active_loop", {}).get("name") or "",
    )


def read_frozen_state(frozen: Any) -> State:
    """Return the state that one of Rasa's training trackers has cached."""
    return read_state({part: dict(items) for part, items in frozen})


def read_stories(
    trackers: Iterable[DialogueStateTracker], domain: Domain, blocks: Iterable[StoryStep] = ()
) -> list[Story]:
    """Return one story for each tracker. Equal states become one object, and are converted once."""
    return [story for story, _ in read_with_events(trackers, domain, False, blocks)]


def read_rules(trackers: Iterable[DialogueStateTracker], domain: Domain) -> list[Story]:
    """Return one rule for each tracker.

    Where a rule has Rasa's "...", for whatever comes before or after it, the label is None.
    """
    return [rule for rule, _ in read_with_events(trackers, domain, are_rules=True)]


def read_with_events(
    trackers: Iterable[DialogueStateTracker],
    domain: Domain,
    are_rules: bool,
    blocks: Iterable[StoryStep] = (),
) -> Iterator[tuple[Story, tuple[ActionExecuted, ...]]]:
    """Yield each story or rule, with the event behind each of its labels."""
    known: dict[Any, State] = {}
    reader = DetailReader(domain, blocks)
    for tracker in trackers:
        steps = _read_steps(tracker, domain, reader, known)
        if are_rules:
            steps = [
                (
                    state._replace(loop="") if state.loop == SHOULD_NOT_BE_SET else state,
                    None if label == RULE_SNIPPET_ACTION_NAME else label,
                    event,
                    detail,
                )
                for state, label, event, detail in steps
                if state.action != RULE_SNIPPET_ACTION_NAME
            ]
        states, labels, events, details = zip(*steps) if steps else ((), (), (), ())
        yield Story(states, labels, tracker.sender_id, tracker.sender_source or "", details), events


def _read_steps(
    tracker: DialogueStateTracker, domain: Domain, reader: DetailReader, known: dict[Any, State]
) -> list[tuple[State, str | None, ActionExecuted, Detail]]:
    applied = tracker.applied_events()
    memories = accumulate(applied, reader.after, initial=reader.start(False))
    actions = [pair for pair in zip(applied, memories) if isinstance(pair[0], ActionExecuted)]
    frozen_states: Any = ()
    if isinstance(tracker, TrackerWithCachedStates) and tracker.domain is domain:
        frozen_states = tracker.past_states_for_hashing(domain)
    # The cached states go out of step after a rewind, or where a form's turns are spelt out.
    if len(frozen_states) != len(actions) + 1:
        replayed = domain.states_for_tracker_history(tracker)
        frozen_states = [tracker.freeze_current_state(state) for state in replayed]

    steps: list[tuple[State, str | None, ActionExecuted, Detail]] = []
    for frozen, (event, memory) in zip(frozen_states, actions):
        state = known.get(frozen)
        if state is None:
            state = known[frozen] = read_frozen_state(frozen)
        action = event.action_name or event.action_text
        label = None if event.unpredictable or action == ACTION_UNLIKELY_INTENT_NAME else action
        state, detail = memory.as_live(state), memory.detail
        if state.action == ACTION_UNLIKELY_INTENT_NAME and steps:
            # The action after the warning answers the message before it.
            state, _, _, detail = steps.pop()
        steps.append((state, label, event, detail))
    return steps


def read_training_data(
    trackers: Sequence[DialogueStateTracker],
    domain: Domain,
    nlu: NluFeatures,
    responses: Mapping[str, Any] | None = None,
    forms: Mapping[str, Any] | None = None,
    blocks: Iterable[StoryStep] = (),
) -> TrainingData:
    rules = [tracker for tracker in trackers if tracker.is_rule_tracker]
    stories = [tracker for tracker in trackers if not tracker.is_rule_tracker]
    written = [tracker for tracker in stories if not getattr(tracker, "is_augmented", False)]
    glued = [tracker for tracker in stories if getattr(tracker, "is_augmented", False)]
    glued = glued[:: len(glued) // MAX_GLUED_STORIES + 1]
    messages = {(m.text, m.prompt, len(m.entities)): m for m in _text_messages(written)}
    importer = running_importer()
    as_served = partial(_with_used_entities, importer.get_domain() if importer else domain)
    return TrainingData(
        stories=[as_served(s) for s in read_stories(written, domain, blocks) if any(s.labels)],
        glued=list(map(as_served, read_stories(glued, domain))),
        bot_texts=domain.action_texts,
        messages=[messages[key] for key in sorted(messages)],
        rules=list(map(as_served, read_rules(rules, domain))),
        kinds=read_action_kinds(domain, responses, forms),
        nlu=nlu,
    )


def _text_messages(trackers: Iterable[DialogueStateTracker]) -> Iterator[UserText]:
    for tracker in trackers:
        prompt = ""
        for event in tracker.events:
            if isinstance(event, ActionExecuted) and event.action_name != LISTEN:
                prompt = event.action_name or event.action_text
            elif isinstance(event, UserUttered) and event.text and not event.intent_name:
                marked = [e for e in event.entities if e.get("start") is not None and "end" in e]
                yield UserText(event.text, prompt, marked)


def _with_used_entities(domain: Domain, story: Story) -> Story:
    """Return the story without the entities that the served domain hides from their intents."""

    def served(state: State) -> State:
        used = domain.intent_config(state.intent).get(USED_ENTITIES_KEY, state.entities)
        entities = tuple(name for name in state.entities if name in used)
        return state if entities == state.entities else state._replace(entities=entities)

    return replace(story, states=tuple(served(s) if s.entities else s for s in story.states))
