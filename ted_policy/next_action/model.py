"""All that a next-action policy learns, and how it decides with it. Free of Rasa's types."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache, partial
from typing import Any, Callable, Collection, Iterator, Mapping, Sequence

import numpy as np

from ted_policy.features.entity_tagger import EntityTagger
from ted_policy.features.text import USER_TEXT, NluFeatures
from ted_policy.guard import Guard, StoryGraph, TurnContext
from ted_policy.next_action.decision import Decider, Decision
from ted_policy.next_action.history import latest_for_network
from ted_policy.next_action.linear import LinearModel
from ted_policy.next_action.ranker import NO_NLU, BuildEncoder, Ranker, Request
from ted_policy.next_action.settings import PolicySettings
from ted_policy.next_action.summary import Summary
from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.packing import pack_stories, unpack_stories
from ted_policy.stories.states import FALLBACK, LISTEN, NLU_FALLBACK, State, Story, window
from ted_policy.stories.text_evidence import NEAR, RELATED, SAME, TextEvidence, is_sentence
from ted_policy.stories.turns import always_ruled, split_turns

PLAIN = TurnContext()


@dataclass
class DialogueModel:
    """A trained next-action policy: a session goes in, and a decision comes out."""

    settings: PolicySettings
    ranker: Ranker
    stories: Sequence[Story]  # without Rasa's augmented ones
    rules: Sequence[Story]
    kinds: ActionKinds | None  # older formats lack some, so they are set from the domain
    text_evidence: TextEvidence
    tagger: EntityTagger | None
    summary: Summary
    linear: LinearModel | None = None
    fallback: str = FALLBACK  # the action with which Rasa falls back

    @property
    def reads_text(self) -> bool:
        return bool(self.text_evidence.texts_by_prompt)

    @cached_property
    def graph(self) -> StoryGraph:
        """Built from the stored stories, so that an older model gets today's guard too."""
        settings, kinds = self.settings.for_guard(self.fallback), self.kinds or ActionKinds()
        return StoryGraph(self.stories, self.rules, kinds, settings, self.summary.is_corpus)

    @cached_property
    def guard(self) -> Guard:
        return Guard(self.graph)

    @cached_property
    def ruled_intents(self) -> Collection[str]:
        """The intents that a rule answers wherever they come."""
        return always_ruled(self.rules)

    @cached_property
    def rule_intents(self) -> set[str]:
        return {state.intent for rule in self.rules for state in rule.states} - {""}

    @cached_property
    def _linear_columns(self) -> list[int]:
        return [self.ranker.label_numbers[a] for a in self.linear.labels] if self.linear else []

    @cached_property
    def _decider(self) -> Decider:
        return Decider(self.ranker.labels, self.guard, self.settings)

    def decide(
        self,
        history: Sequence[State],
        now: TurnContext = PLAIN,
        nlu: NluFeatures = NO_NLU,
        text: str = "",
    ) -> Decision:
        """The next action. `text` is the wording of a message in the last state, if known."""
        message = history[-1]
        text = message.text or ("" if message.detail.undone else text)

        def decide_on(state: State) -> Decision:
            return next(self.decide_all([([*history[:-1], state], [len(history) - 1])], now, nlu))

        if not (self.reads_text and message.follows_message and text) or text.startswith("/"):
            return decide_on(message._replace(text=""))
        by_text = decide_on(message.as_text(text))
        has_intents = any(cue[1:] for cue in self.graph.followers if cue.startswith("/"))
        if not message.intent or not (has_intents or message.intent in self.rule_intents):
            return by_text
        by_intent = decide_on(message._replace(text=""))
        return by_text if self._text_wins(history, text, by_intent, by_text) else by_intent

    def decide_all(
        self, requests: Sequence[Request], now: TurnContext = PLAIN, nlu: NluFeatures = NO_NLU
    ) -> Iterator[Decision]:
        """For each request, the decision at each position."""
        guard, is_guarded = self.guard, self.settings.abstain
        steps, undecided = [], []
        for states, positions in requests:
            followed = list(guard.follow(states))
            asked = [p for p in positions if not is_guarded or guard.needs_network(followed[p])]
            steps += [(states, p, followed[p], p in asked) for p in positions]
            undecided.append((states, asked))
        scored = self.scores(undecided, nlu)
        for states, position, at, is_asked in steps:
            run = lru_cache(None)(partial(self._score_step, states, position, nlu))
            result = partial(tuple, next(scored)) if is_asked else run
            text = states[position].text
            own = now._replace(is_readable=self._can_read(text, nlu)) if text else now
            decision = self._decider(at, own, partial(_part, result, 0))
            decision.attend = partial(_part, result, 1)
            decision.from_text = bool(text) and not decision.abstained
            yield decision

    def without_stray_entities(self, states: Sequence[State]) -> Sequence[State]:
        """Drops each entity that no story has with its intent, unless the settings keep those."""
        if not self.settings.ignore_stray_entities:
            return states
        return [self.graph.without_stray_entities(s) if s.entities else s for s in states]

    def _score_step(
        self, states: Sequence[State], position: int, nlu: NluFeatures
    ) -> tuple[np.ndarray, np.ndarray]:
        return next(self.scores([(states, [position])], nlu))

    def scores(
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
        states = self.without_stray_entities(states)
        if len(positions) > 1 and not any(
            s.marks or (actions and s.action not in actions) for s in states
        ):
            yield ([state.plain() for state in states], positions), None
            return
        for position in positions:
            seen, read = latest_for_network(
                states[: position + 1], self.graph.roles.answers, actions, self.ranker.history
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
        if intent == NLU_FALLBACK or (by_intent.abstained and intent not in self.rule_intents):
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
            rules = unpack_stories(arrays["rules"])
        else:  # format version 1 kept only the rules' intents
            messages = [State(LISTEN, intent) for intent in document["rule_intents"]]
            rules = [Story((State(), state), (None, None)) for state in messages]
        kinds = document.get("action_kinds", {})
        return cls(
            settings,
            Ranker.from_stored(document["ranker"], arrays, settings, build_encoder),
            unpack_stories(arrays["stories"]),
            rules,
            ActionKinds(**kinds) if "shows" in kinds else None,  # since format version 3
            TextEvidence(document["user_texts"]),
            EntityTagger(weights=arrays["tagger"], **tagger) if tagger else None,
            Summary(**document["summary"]),
            LinearModel.from_stored(document["linear"], arrays) if "linear" in document else None,
        )


def _part(result: Callable[[], Sequence[np.ndarray]], number: int) -> np.ndarray:
    """Return the scores (0) or the attention (1). The network may run only now."""
    return result()[number]
