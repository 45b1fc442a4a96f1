"""All that a next-action policy learns, and how it decides with it. Free of Rasa's types."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache, partial
from typing import Any, Callable, Iterator, Mapping, Sequence

import numpy as np

from ted_policy.features.entity_tagger import EntityTagger
from ted_policy.features.text import USER_TEXT, NluFeatures
from ted_policy.next_action.decision import Decider, Decision, TurnContext
from ted_policy.next_action.history import latest_for_network
from ted_policy.next_action.linear import LinearModel
from ted_policy.next_action.ranker import NO_NLU, BuildEncoder, Ranker, Request
from ted_policy.next_action.settings import PolicySettings
from ted_policy.next_action.summary import Summary
from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.alignment import Aligner, Support
from ted_policy.stories.graph import StoryGraph
from ted_policy.stories.loops import LoopLimits
from ted_policy.stories.packing import pack_stories, unpack_stories
from ted_policy.stories.recorded import is_text_only
from ted_policy.stories.situations import NLU_FALLBACK
from ted_policy.stories.states import LISTEN, State, Story, window
from ted_policy.stories.text_evidence import (
    NEAR,
    RELATED,
    SAME,
    TextEvidence,
    is_sentence,
    sole_replies,
)
from ted_policy.stories.turns import split_turns

PLAIN = TurnContext()
UNREADABLE = Support((), "no story has any word of this message")


@dataclass
class DialogueModel:
    """A trained next-action policy: a session goes in, and a decision comes out."""

    settings: PolicySettings
    ranker: Ranker
    stories: Sequence[Story]  # without Rasa's augmented ones
    rules: Sequence[Story]
    kinds: ActionKinds | None  # format version 1 lacks them, so they are set from the domain
    text_evidence: TextEvidence
    tagger: EntityTagger | None
    summary: Summary
    linear: LinearModel | None = None

    @property
    def reads_text(self) -> bool:
        return bool(self.text_evidence.texts_by_prompt)

    @cached_property
    def graph(self) -> StoryGraph:
        """Built from the stored stories, so that an older model gets today's guard too."""
        anywhere = self.settings.anywhere_intents
        return StoryGraph(self.stories, self.rules, self.kinds, anywhere, self.summary.is_corpus)

    @cached_property
    def _aligner(self) -> Aligner:
        return Aligner(self.graph, self.settings.strict_actions)

    @cached_property
    def _without_strays(self) -> Callable[[State], State]:
        known = self.graph.requests.entities
        return lru_cache(4096)(
            lambda s: s._replace(
                entities=tuple(e for e in s.entities if e in known.get(s.intent, ()))
            )
        )

    @cached_property
    def _after_any_answer(self) -> dict[str, Support]:
        """By question. A name or a number has no known word, and without intents it needs none."""
        if not is_text_only(self.stories):
            return {}
        replies = sole_replies(self.stories, self.graph.kinds).items()
        reason = "the stories go on alike after any answer"
        strict = self.settings.strict_actions
        return {q: Support((action,), reason) for q, action in replies if action not in strict}

    @cached_property
    def _linear_columns(self) -> list[int]:
        return [self.ranker.label_numbers[a] for a in self.linear.labels] if self.linear else []

    @cached_property
    def _decider(self) -> Decider:
        return Decider(
            self.ranker.labels, self.graph.kinds, LoopLimits(self.stories), self.settings
        )

    def decide(
        self,
        history: Sequence[State],
        now: TurnContext = PLAIN,
        nlu: NluFeatures = NO_NLU,
        text: str = "",
    ) -> Decision:
        """The next action. `text` is the wording of a message in the last state, if known."""
        message = history[-1]
        text = message.text or ("" if now.has_acted else text)

        def decide_on(state: State) -> Decision:
            return next(self.decide_all([([*history[:-1], state], [len(history) - 1])], now, nlu))

        if not (self.reads_text and message.follows_message and text) or text.startswith("/"):
            return decide_on(message._replace(text=""))
        by_text = decide_on(message.as_text(text))
        requests = self.graph.requests
        if not message.intent or not (
            any(requests.by_intent) or message.intent in requests.rule_intents
        ):
            return by_text
        by_intent = decide_on(message._replace(text=""))
        return by_text if self._text_wins(history, text, by_intent, by_text) else by_intent

    def decide_all(
        self, requests: Sequence[Request], now: TurnContext = PLAIN, nlu: NluFeatures = NO_NLU
    ) -> Iterator[Decision]:
        """For each request, the decision at each position."""
        sessions = [
            (self.without_stray_entities(states), positions) for states, positions in requests
        ]
        guarded = [list(self._guarded(*session, now, nlu)) for session in sessions]
        undecided = [
            (states, [position for position, _, decision in steps if decision is None])
            for (states, _), steps in zip(sessions, guarded)
        ]
        scored = self._score(undecided, nlu)
        for (states, _), steps in zip(sessions, guarded):
            for position, support, decision in steps:
                if decision:
                    decision.attend = partial(self._attention, states, position, nlu)
                else:
                    scores, attention = next(scored)
                    decision = self._decider(states[: position + 1], support, now, scores)
                    assert decision
                    decision.attend = attention.view
                decision.from_text = bool(states[position].text) and not decision.abstained
                yield decision

    def without_stray_entities(self, states: Sequence[State]) -> Sequence[State]:
        """Drops each entity that no story has with its intent, unless the settings keep those."""
        if not self.settings.ignore_stray_entities:
            return states
        return list(map(self._without_strays, states))

    def _guarded(
        self, states: Sequence[State], positions: Sequence[int], now: TurnContext, nlu: NluFeatures
    ) -> Iterator[tuple[int, Support | None, Decision | None]]:
        """Each position with its support, and the decision if that needs no network."""
        if not self.settings.abstain:
            yield from ((position, None, None) for position in positions)
            return
        for position, support in zip(positions, self._aligner.supports(states, positions)):
            text = states[position].text
            if text and not self._can_read(text, nlu):
                support = self._after_any_answer.get(states[position - 1].action, UNREADABLE)
            yield position, support, self._decider(states[: position + 1], support, now)

    def _attention(self, states: Sequence[State], position: int, nlu: NluFeatures) -> np.ndarray:
        return next(self._score([(states, [position])], nlu))[1]

    def _score(
        self, sessions: Sequence[Request], nlu: NluFeatures
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """As `Ranker.score`, for whole sessions."""
        views = [view for states, at in sessions if at for view in self._views(states, at)]
        scored = self.ranker.score([request for request, _ in views], nlu)
        sources = ((seen, at, read) for (seen, positions), read in views for at in positions)
        ends = (position for _, positions in sessions for position in positions)
        for position, (scores, attention), (seen, at, read) in zip(ends, scored, sources):
            if self.linear:
                recent = window(seen, at, self.ranker.history)
                scores = self.linear.mixed(scores, self._linear_columns, recent, nlu)
            if read:  # the turns that it did not read get no attention
                weights, places = attention, np.array(read[-len(attention) :])
                attention = np.zeros(position + 1 - places[0], np.float32)
                attention[places - places[0]] = weights
            yield scores, attention

    def _views(
        self, states: Sequence[State], positions: Sequence[int]
    ) -> Iterator[tuple[Request, list[int] | None]]:
        """What the network reads. Steps share one request only where it reads all the states."""
        # Where the bot speaks in texts, one that no story has is a usual part of a history.
        hide_foreign = self.settings.abstain and not self.ranker.bot_texts
        actions = self.graph.actions if hide_foreign else None
        if len(positions) > 1 and not any(
            s.marks or (actions and s.action not in actions) for s in states
        ):
            yield (states, positions), None
            return
        for position in positions:
            seen, read = latest_for_network(
                states[: position + 1], self.graph.requests.answers, actions, self.ranker.history
            )
            yield (seen, [len(seen) - 1]), read

    def _can_read(self, text: str, nlu: NluFeatures) -> bool:
        columns, _ = self.ranker.vocabulary.columns(nlu.of_text(USER_TEXT, text))
        # In recorded conversations the history alone often tells, as after a name or a number.
        return bool(columns) or self.summary.is_corpus

    def _text_wins(
        self, history: Sequence[State], text: str, by_intent: Decision, by_text: Decision
    ) -> bool:
        """In Rasa a prediction from text beats even rules, so it must earn its place."""
        if by_text.abstained or by_text.confidence <= self.settings.e2e_confidence_threshold:
            return False
        intent = history[-1].intent
        anywhere = self.text_evidence.similarity(text, None)
        if intent == NLU_FALLBACK or (
            by_intent.abstained and intent not in self.graph.requests.rule_intents
        ):
            return anywhere >= RELATED
        # A whole sentence means the same after any prompt. A bare "yes" does not.
        if anywhere >= SAME and is_sentence(text):
            return True
        prompt = split_turns(history[-self.ranker.history :])[-1].prompt
        return self.text_evidence.similarity(text, prompt) >= NEAR

    def to_stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        ranker, arrays = self.ranker.to_stored()
        arrays.update(stories=pack_stories(self.stories), rules=pack_stories(self.rules))
        document = {
            "ranker": ranker,
            "action_kinds": asdict(self.graph.kinds),
            "user_texts": self.text_evidence.texts_by_prompt,
            "summary": asdict(self.summary),
        }
        if self.linear:
            document["linear"], weights = self.linear.to_stored()
            arrays.update(weights)
        if self.tagger:
            document["tagger"] = {"names": self.tagger.names, "tags": self.tagger.tags}
            arrays["tagger"] = self.tagger.weights
        return document, arrays

    @classmethod
    def from_stored(
        cls,
        document: Mapping[str, Any],
        arrays: Mapping[str, np.ndarray],
        settings: PolicySettings,
        build_encoder: BuildEncoder,
    ) -> DialogueModel:
        tagger = document.get("tagger")
        if "rules" in arrays:
            rules, kinds = unpack_stories(arrays["rules"]), ActionKinds(**document["action_kinds"])
        else:  # format version 1 kept only the rules' intents
            messages = [State(LISTEN, intent) for intent in document["rule_intents"]]
            rules, kinds = [Story((State(), state), (None, None)) for state in messages], None
        return cls(
            settings,
            Ranker.from_stored(document["ranker"], arrays, settings, build_encoder),
            unpack_stories(arrays["stories"]),
            rules,
            kinds,
            TextEvidence(document["user_texts"]),
            EntityTagger(weights=arrays["tagger"], **tagger) if tagger else None,
            Summary(**document["summary"]),
            LinearModel.from_stored(document["linear"], arrays) if "linear" in document else None,
        )
