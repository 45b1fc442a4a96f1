"""All that a next-action policy learns, and how it decides with it. Free of Rasa's types."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Iterator, Mapping, Sequence

import numpy as np

from ted_policy.features.entity_tagger import EntityTagger
from ted_policy.features.text import USER_TEXT, NluFeatures
from ted_policy.next_action.decision import Decider, Decision, TurnContext
from ted_policy.next_action.ranker import NO_NLU, BuildEncoder, Ranker, Request
from ted_policy.next_action.settings import PolicySettings
from ted_policy.next_action.summary import Summary
from ted_policy.stories.packing import unpack_stories
from ted_policy.stories.robustness.coverage import Coverage
from ted_policy.stories.states import State, Story, window
from ted_policy.stories.text_evidence import NEAR, RELATED, SAME, SENTENCE_WORDS, TextEvidence
from ted_policy.stories.turns import split_turns

NLU_FALLBACK = "nlu_fallback"

PLAIN = TurnContext()


@dataclass
class DialogueModel:
    """A trained next-action policy: a history goes in, and a decision comes out."""

    settings: PolicySettings
    ranker: Ranker
    coverage: Coverage
    text_evidence: TextEvidence
    tagger: EntityTagger | None
    rule_intents: list[str]
    packed_stories: np.ndarray
    summary: Summary

    @property
    def reads_text(self) -> bool:
        return bool(self.text_evidence.texts_by_prompt)

    @cached_property
    def stories(self) -> list[Story]:
        """Those that it was trained on, without Rasa's augmented ones."""
        return unpack_stories(self.packed_stories)

    @cached_property
    def _decider(self) -> Decider:
        return Decider(self.ranker.labels, self.coverage, set(self.rule_intents), self.settings)

    @cached_property
    def _known_actions(self) -> set[str]:
        return {"", *self.ranker.labels, *self.coverage.openings}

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
        if not message.intent or not (self.coverage.intents or message.intent in self.rule_intents):
            return by_text
        by_intent = decide_on(message._replace(text=""))
        return by_text if self._text_wins(history, text, by_intent, by_text) else by_intent

    def decide_all(
        self, requests: Sequence[Request], now: TurnContext = PLAIN, nlu: NluFeatures = NO_NLU
    ) -> Iterator[Decision]:
        """For each request, the decision at each position."""
        if self.settings.ignore_stray_entities:
            clean = self.coverage.without_stray_entities
            requests = [
                ([clean(state) for state in states], positions) for states, positions in requests
            ]
        prepared = [part for request in requests for part in self._without_foreign_turns(request)]
        scored = self.ranker.score([request for request, _ in prepared], nlu)
        for (states, positions), kept in prepared:
            for position, (scores, attention) in zip(positions, scored):
                history = window(states, position, self.ranker.history)
                if kept is not None:
                    attention, seen = np.zeros(len(kept), np.float32), attention
                    attention[kept] = seen
                text = history[-1].text
                is_unreadable = bool(text) and not self._can_read(text, nlu)
                context = replace(now, is_unreadable=True) if is_unreadable else now
                decision = self._decider(history, scores, attention, context)
                decision.from_text = bool(text) and not decision.abstained
                yield decision

    def _without_foreign_turns(
        self, request: Request
    ) -> Iterator[tuple[Request, np.ndarray | None]]:
        """Hides finished turns in which only actions outside the stories ran.

        A fallback that does not undo its turn leaves one, and the question before it still
        stands. Each such history becomes a request of its own, with a mask of the states kept.
        """
        states, positions = request
        foreign = {state.action for state in states} - self._known_actions
        # Where the bot speaks in texts, one that no story has is a usual part of a history.
        if not foreign or not self.settings.abstain or self.ranker.bot_texts:
            yield request, None
            return
        for position in positions:
            history = window(states, position, self.ranker.history)
            kept = np.ones(len(history), bool)
            for turn in split_turns(history)[:-1]:
                kept[turn.start : turn.end] = not (turn.reply and foreign.issuperset(turn.reply))
            yield (list(compress(history, kept)), [int(kept.sum()) - 1]), kept

    def _can_read(self, text: str, nlu: NluFeatures) -> bool:
        columns, _ = self.ranker.vocabulary.columns(nlu.of_text(USER_TEXT, text))
        return bool(columns)

    def _text_wins(
        self, history: Sequence[State], text: str, by_intent: Decision, by_text: Decision
    ) -> bool:
        """In Rasa a prediction from text beats even rules, so it must earn its place."""
        if by_text.abstained or by_text.confidence <= self.settings.e2e_confidence_threshold:
            return False
        intent = history[-1].intent
        anywhere = self.text_evidence.similarity(text, None)
        if intent == NLU_FALLBACK or (by_intent.abstained and intent not in self.rule_intents):
            return anywhere >= RELATED
        # A whole sentence means the same after any prompt. A bare "yes" does not.
        if anywhere >= SAME and len(text.split()) >= SENTENCE_WORDS:
            return True
        prompt = split_turns(history[-self.ranker.history :])[-1].prompt
        return self.text_evidence.similarity(text, prompt) >= NEAR

    def to_stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        ranker, arrays = self.ranker.to_stored()
        arrays["stories"] = self.packed_stories
        document = {
            "ranker": ranker,
            "coverage": self.coverage.to_json(),
            "user_texts": self.text_evidence.texts_by_prompt,
            "rule_intents": self.rule_intents,
            "summary": asdict(self.summary),
        }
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
        return cls(
            settings,
            Ranker.from_stored(document["ranker"], arrays, settings, build_encoder),
            Coverage.from_json(document["coverage"]),
            TextEvidence(document["user_texts"]),
            EntityTagger(weights=arrays["tagger"], **tagger) if tagger else None,
            document["rule_intents"],
            arrays["stories"],
            Summary(**document["summary"]),
        )
