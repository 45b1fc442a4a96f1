"""All that a next-action policy learns, and how it decides with it. Free of Rasa's types."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Iterator, Mapping, Sequence

import numpy as np

from ted_policy.features.entity_tagger import EntityTagger
from ted_policy.features.states import State, Story
from ted_policy.features.story_store import unpack_stories
from ted_policy.features.text import USER_TEXT, NluFeatures
from ted_policy.policies.deciding import Circumstances, Decider, Decision
from ted_policy.policies.ranker import NO_NLU, BuildEncoder, Ranker
from ted_policy.policies.settings import PolicySettings
from ted_policy.policies.summary import Summary
from ted_policy.robustness.coverage import Coverage
from ted_policy.robustness.text_evidence import NEAR, RELATED, TextEvidence
from ted_policy.robustness.turns import split_turns

NO_INTENT = ("", "nlu_fallback")

PLAIN = Circumstances()


@dataclass
class DialogueModel:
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

    def decide(
        self,
        history: Sequence[State],
        now: Circumstances = PLAIN,
        nlu: NluFeatures = NO_NLU,
        text: str = "",
    ) -> Decision:
        """The next action. `text` is the wording of a message in the last state, if known."""
        state = history[-1]
        text = state.text or text
        by_intent = [*history[:-1], state._replace(text="")]
        decision = next(self.decide_all([(by_intent, [len(history) - 1])], now, nlu))
        if not (self.reads_text and state.follows_message and text) or text.startswith("/"):
            return decision
        by_text = [*history[:-1], state._replace(intent="", entities=(), text=text)]
        other = next(self.decide_all([(by_text, [len(history) - 1])], now, nlu))
        return other if self._text_wins(history, text, decision, other, nlu) else decision

    def decide_all(
        self,
        requests: Sequence[tuple[Sequence[State], Sequence[int]]],
        now: Circumstances = PLAIN,
        nlu: NluFeatures = NO_NLU,
    ) -> Iterator[Decision]:
        """For each (states, ascending places) request, the decision at each place."""
        if self.settings.ignore_stray_entities:
            clean = self.coverage.without_stray_entities
            requests = [([clean(state) for state in states], places) for states, places in requests]
        scored = self.ranker.score(requests, nlu)
        for states, places in requests:
            for place, (scores, attention) in zip(places, scored):
                history = states[max(0, place + 1 - self.ranker.history) : place + 1]
                decision = self._decider(history, scores, attention, now)
                decision.from_text = bool(history[-1].text)
                yield decision

    def _text_wins(
        self,
        history: Sequence[State],
        text: str,
        by_intent: Decision,
        by_text: Decision,
        nlu: NluFeatures,
    ) -> bool:
        """In Rasa a prediction from text beats even rules, so it must earn its place."""
        intent = history[-1].intent
        prompt = split_turns(history[-self.ranker.history :])[-1].prompt
        has_intent_stories = bool(self.coverage.intents)
        if intent in self.rule_intents or (has_intent_stories and intent):
            if has_intent_stories and by_text.confidence <= self.settings.e2e_confidence_threshold:
                return False
            is_claimed = intent in self.rule_intents or not by_intent.abstained
            if is_claimed and intent not in NO_INTENT:
                return self.text_evidence.similarity(text, prompt) >= NEAR
            return self.text_evidence.similarity(text, None) >= RELATED
        # There is no intent to go by. One known word is the least that makes a text readable.
        columns, _ = self.ranker.vocabulary.columns(nlu.of_text(USER_TEXT, text))
        return bool(columns) or not self.settings.abstain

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

    def with_settings(self, **changes: Any) -> DialogueModel:
        """The same network, deciding under other settings."""
        return replace(self, settings=replace(self.settings, **changes))
