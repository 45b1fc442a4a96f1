"""Everything that can be said about one decision."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Collection, Sequence

import numpy as np
from rasa.core.policies.policy import PolicyPrediction

from ted_policy.errors import ModelError
from ted_policy.guard import TurnContext
from ted_policy.next_action.decision import Decision
from ted_policy.next_action.features.text import NluFeatures
from ted_policy.next_action.history import latest_for_network
from ted_policy.next_action.settings import HISTORY_CAP
from ted_policy.policies.dialogue_policy import DialoguePolicy
from ted_policy.rasa_io.archives import TrainedModel
from ted_policy.rasa_io.domains import describe_value
from ted_policy.rasa_io.ensemble import latest_text
from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.nearest import Neighbour, StoryIndex
from ted_policy.stories.states import LISTEN, SlotValue, State, Story
from ted_policy.stories.wording import describe_difference, describe_state
from ted_policy.support.files import short_path
from ted_policy.tools.explain.causes import likely_cause
from ted_policy.tools.explain.flips import context_edits, latest, smallest_flip, sweeping_edits
from ted_policy.tools.explain.report import Attended, Cause, Change, NearStory, StepReport, Vote
from ted_policy.tools.explain.sources import Sources, sharpened
from ted_policy.tools.explain.transcript import Transcript, hidden_turns
from ted_policy.tools.results import Choice
from ted_policy.tools.stepping import Moment

ASK_FOR_A_STORY = ("uncovered", "threshold", "memoized", "outvoted")  # kinds of cause
TOP_ACTIONS = 3
NEAR_STORIES = 3
OTHER_INTENTS = 30
SPARE_STATES = 24  # which come into sight when two turns are left out


def is_ours(policy: type) -> bool:
    """Return whether the class is one of this package's dialogue policies."""
    return issubclass(policy, DialoguePolicy)


class Explainer:
    """Gathers the votes, the attention, the nearest stories and the cause of a decision."""

    def __init__(self, model: TrainedModel, sources: Sources | None = None) -> None:
        """Prepare to explain the first of our policies in `model`, which must have one."""
        policy = model.find(is_ours)[0]
        self.model, self.policy_name = model, type(policy).__name__
        self.sources = sources or Sources()
        if policy.model is None:
            raise ModelError(
                f"{model.archive}: {self.policy_name} was trained without stories, "
                "so there is nothing to explain."
            )
        self._learned, self._policy = policy.model_for(model.domain), policy
        self._history = policy.settings.history
        self._slots = {slot.name: slot for slot in model.domain.slots}
        stories = [
            replace(story, file=short_path(story.file)) for story in self._learned.graph.stories
        ]
        # The guard tells stories apart by the whole session, whatever the network reads.
        whole = max(HISTORY_CAP, self._history)
        self._index = StoryIndex(
            stories,
            whole if policy.settings.abstain else self._history,
            lambda step: self.sources.located(step),
        )
        self._longest = max(len(story.states) for story in stories) + 1
        intents = (state.intent for story in stories for state in story.states)
        self._intents = list(dict.fromkeys(intents))[:OTHER_INTENTS]

    def explain(
        self, moment: Moment, outline: StepReport, transcript: Transcript, file: str, features: Any
    ) -> StepReport:
        """Return `outline` with the details of the decision filled in."""
        tracker, domain = moment.tracker, self.model.domain
        states, before = self._policy.read_session(tracker, domain)
        now = self._policy.turn_context(tracker, domain)
        nlu = NluFeatures(features, self._learned.settings.featurizers)
        text = latest_text(tracker)
        ours = self._learned.decide(states, now, nlu, text, before)
        session = self._as_read(states, ours, text)
        answers, most = self._learned.graph.roles.answers, self._index.history + SPARE_STATES
        plain = self._learned.without_stray_entities(session)
        seen, positions = latest_for_network(plain, answers, None, max(most, self._longest))
        attention = ours.attention
        lines = transcript.lines_of(states[-len(attention) :], tracker)
        read = tuple(seen)
        labels = (*[None] * (len(read) - 1), outline.expected)
        here = StoryStep(
            Story(read, labels, tracker.sender_id, outline.place or file), len(read) - 1
        )
        near = self._index.nearest(read, NEAR_STORIES)
        cause, findings = likely_cause(self.model, self._index, moment, here, ours), []
        if cause:
            same = self._index.same(read)
            findings = self.sources.findings(cause, same, read[-1].intent)
            cause = sharpened(cause, findings)
            if misread := self.sources.misread(outline.place):
                cause, findings = (
                    Cause("misread", f"{misread.place}: {misread.message}", misread.fix),
                    [misread],
                )
            elif cause.kind in ASK_FOR_A_STORY and outline.expected:
                cause = self._with_tried_advice(cause, states, outline.expected)
        return replace(
            outline,
            votes=[
                self._vote(loaded.name, prediction)
                for loaded, prediction in zip(self.model.policies, moment.predictions)
            ],
            cause=cause,
            findings=[finding.to_json() for finding in findings],
            hidden=hidden_turns(tracker),
            top_actions=self._top_actions(ours),
            abstained=ours.abstained,
            guard=ours.guard or (ours.verdict and ours.verdict.edge and ours.verdict.describe()),
            attention=_attended(states, lines, attention, set(positions)),
            nearest_stories=[self._near_story(neighbour, read) for neighbour in near],
            flip=self._flip(session, near, now, nlu, outline.expected),
        )

    def _with_tried_advice(self, cause: Cause, states: Sequence[State], expected: str) -> Cause:
        """Return the cause with other advice, if the story that it asks for would conflict."""
        plain = tuple(state.plain() for state in states)
        story = Story(plain, (*(state.action for state in plain[1:]), expected))
        conflict = self.sources.conflict_if_added(story)
        if conflict is None:
            return cause
        fix = f"Do not add this as a story yet, since it would conflict earlier. {conflict}."
        return replace(cause, fix=f"{fix} Decide first which of the two is right there.")

    def _as_read(self, states: Sequence[State], ours: Decision, text: str) -> tuple[State, ...]:
        """Return the states with the last message as the policy read it: as a text or an intent."""
        *earlier, last = states
        return (*earlier, last.as_text(last.text or text) if ours.from_text else last)

    def _vote(self, policy: str, prediction: PolicyPrediction) -> Vote:
        action = self.model.domain.action_names_or_texts[prediction.max_confidence_index]
        confidence = float(prediction.max_confidence)
        return Vote(policy, action if confidence else None, confidence)

    def _top_actions(self, ours: Decision) -> list[Choice]:
        labels, probabilities = self._learned.predictor.labels, ours.probabilities
        best = np.argsort(-probabilities, kind="stable")[:TOP_ACTIONS]
        return [Choice(labels[n], float(probabilities[n])) for n in best if probabilities[n]] or [
            Choice(ours.action, ours.confidence)
        ]

    def _near_story(self, neighbour: Neighbour, states: Sequence[State]) -> NearStory:
        story, position = neighbour.step
        pairs = zip(story.states[position::-1], states[::-1])
        difference = next(
            (describe_difference(a, b, self._name_value) for a, b in pairs if a != b), None
        )
        similarity = round(neighbour.similarity, 4)
        file, line = self.sources.place(neighbour.step) or (story.file, None)
        return NearStory(story.name, file, neighbour.step.action, similarity, difference, line)

    def _flip(
        self,
        states: Sequence[State],
        near: Sequence[Neighbour],
        now: TurnContext,
        nlu: NluFeatures,
        expected: str | None,
    ) -> Change | None:
        def choose(histories: Sequence[Sequence[State]]) -> list[str | None]:
            decisions = self._learned.decide_all([(h, [len(h) - 1]) for h in histories], now, nlu)
            return [None if d.abstained and d.action != LISTEN else d.action for d in decisions]

        history, now = self._index.history, now._replace(guesses=False)
        states = latest(states, history + SPARE_STATES)
        shown = [step.story.states[step.position].slots for step, _ in near]
        shown += self._index.slots_after(states[-1])
        edits = context_edits(states, history, shown, self._name_value)
        intents = [
            state.intent for step, _ in near for state in step.story.states[step.position :: -1]
        ]
        last_resorts = sweeping_edits(states, [*intents, *self._intents])[:OTHER_INTENTS]
        flip = smallest_flip(states, choose, edits, last_resorts, expected)
        if flip is None:
            return None
        outcome = f"choose {flip.action}" if flip.action else "abstain"
        return Change([flip.edit.words], flip.action, f"{flip.edit.words}, it would {outcome}")

    def _name_value(self, name: str, features: SlotValue) -> str:
        return describe_value(self._slots[name], features)


def _attended(
    states: Sequence[State], lines: Sequence[int | None], weights: np.ndarray, read: Collection[int]
) -> list[Attended]:
    """Return the attention weight of each state that the network reads.

    `read` has the positions of those states, which leave out the turns of rules.
    """
    if not weights.any():  # a network without attention
        return []
    return [
        Attended(line, describe_state(states[position]), round(float(weight), 4))
        for position, (line, weight) in enumerate(zip(lines, weights), len(states) - len(weights))
        if position in read
    ]
