"""All that a next-action policy learns, and how it decides with it. Free of Rasa's types."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from typing import Any, Collection, Iterator, Sequence

import numpy as np

from ted_policy.guard import Guard, StoryGraph, TurnContext
from ted_policy.guard.settings import GuardSettings
from ted_policy.guard.situation import Position
from ted_policy.next_action.agreement import Agreement
from ted_policy.next_action.decision import Decider, Decision
from ted_policy.next_action.features.entity_tagger import EntityTagger
from ted_policy.next_action.features.text import NO_NLU, USER_TEXT, NluFeatures
from ted_policy.next_action.history import latest_for_network
from ted_policy.next_action.linear import LinearModel
from ted_policy.next_action.predictor import BuildEncoder, Predictor, Query
from ted_policy.next_action.settings import PolicySettings
from ted_policy.next_action.summary import Summary
from ted_policy.storage import StoredModel
from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.packing import pack_stories, unpack_stories
from ted_policy.stories.states import FALLBACK, NLU_FALLBACK, State, window
from ted_policy.stories.text_evidence import NEAR, RELATED, SAME, TextEvidence, is_sentence
from ted_policy.stories.turns import always_ruled, split_turns

PLAIN = TurnContext()


@dataclass
class GuardModel:
    """The part of a policy that needs no training: its guard, and the actions of its stories."""

    settings: PolicySettings
    guard: Guard

    @property
    def graph(self) -> StoryGraph:
        return self.guard.graph

    @cached_property
    def labels(self) -> list[str]:
        """The actions that the policy can choose, in the order of a decision's probabilities."""
        return sorted({label for story in self.graph.stories for label in story.labels if label})

    @cached_property
    def decider(self) -> Decider:
        return Decider(self.labels, self.guard, self.settings)

    @cached_property
    def ruled_intents(self) -> Collection[str]:
        """The intents that a rule answers wherever they come."""
        return always_ruled(self.graph.rules)


@dataclass
class DialogueModel(GuardModel):
    """A trained next-action policy: a session goes in, and a decision comes out."""

    predictor: Predictor
    text_evidence: TextEvidence
    tagger: EntityTagger | None
    summary: Summary
    linear: LinearModel | None = None

    @cached_property
    def labels(self) -> list[str]:
        return self.predictor.labels

    @property
    def reads_text(self) -> bool:
        return bool(self.text_evidence.texts_by_prompt)

    @cached_property
    def _rule_intents(self) -> set[str]:
        return {state.intent for rule in self.graph.rules for state in rule.states} - {""}

    @cached_property
    def _has_intents(self) -> bool:
        return any(cue[1:] for cue in self.graph.followers if cue.startswith("/"))

    @cached_property
    def _linear_columns(self) -> list[int]:
        return [self.predictor.label_numbers[a] for a in self.linear.labels] if self.linear else []

    @cached_property
    def _agreement(self) -> Agreement | None:
        """What pools the wordings of a reply, if the bot's recorded replies are texts."""
        has_wordings = self.summary.is_corpus and self.predictor.bot_texts and self.settings.abstain
        return Agreement(self.predictor.scorer.embeddings) if has_wordings else None

    def decide(
        self,
        history: Sequence[State],
        now: TurnContext = PLAIN,
        nlu: NluFeatures = NO_NLU,
        text: str = "",
        before: Position | None = None,
    ) -> Decision:
        """Return the next action.

        `text` is the wording of a message in the last state, and `before` is the guard's position
        before that state. Give them if they are known.
        """
        *earlier, message = history
        start = before or self.guard.read(earlier)
        text = message.text or ("" if message.detail.undone else text)

        def decide_on(state: State) -> Decision:
            at = self.guard.advance(start, state)
            return self._decision([*earlier, state], len(earlier), at, now, nlu)

        if not (self.reads_text and message.follows_message and text) or text.startswith("/"):
            return decide_on(message._replace(text=""))
        by_text = decide_on(message.as_text(text))
        if not message.intent or not (self._has_intents or message.intent in self._rule_intents):
            return by_text
        by_intent = decide_on(message._replace(text=""))
        return by_text if self._text_wins(history, text, by_intent, by_text) else by_intent

    def decide_all(
        self, queries: Sequence[Query], now: TurnContext = PLAIN, nlu: NluFeatures = NO_NLU
    ) -> Iterator[Decision]:
        """Yield the decision at each position of each query. The network runs in batches."""
        guard = self.guard
        asks_always = not self.settings.abstain or bool(self.linear and self.linear.trust)
        steps, undecided = [], []
        for states, positions in queries:
            followed = list(guard.follow(states))
            asked = [p for p in positions if asks_always or guard.needs_network(followed[p])]
            steps += [(states, p, followed[p], p in asked) for p in positions]
            undecided.append((states, asked))
        scored = self.scores(undecided, nlu)
        for states, position, at, is_asked in steps:
            yield self._decision(states, position, at, now, nlu, next(scored) if is_asked else None)

    def _decision(
        self,
        states: Sequence[State],
        position: int,
        at: Position,
        now: TurnContext,
        nlu: NluFeatures,
        scored: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> Decision:
        """Decide one step. Without `scored`, the network runs only if its result is asked for."""
        run = lru_cache(None)(lambda: scored or next(self.scores([(states, [position])], nlu)))
        if text := states[position].text:
            now = now._replace(is_readable=self._can_read(text, nlu))
        decision = self.decider(at, now, lambda: run()[0], self.linear.trust if self.linear else 0)
        decision.attend = lambda: run()[1]
        decision.from_text = bool(text) and not decision.abstained
        return decision

    def without_stray_entities(self, states: Sequence[State]) -> Sequence[State]:
        """Drop each entity that no story has with its intent, unless the settings keep those."""
        if not self.settings.ignore_stray_entities:
            return states
        return [self.graph.without_stray_entities(s) if s.entities else s for s in states]

    def scores(
        self, sessions: Sequence[Query], nlu: NluFeatures
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the scores and the attention at each position of whole sessions.

        They are those of `Predictor.score`, mixed with the linear model's and pooled over the
        wordings of a reply, where the model has those.
        """
        views = [view for states, at in sessions if at for view in self._views(states, at)]
        scored = self.predictor.score([query for query, _ in views], nlu)
        sources = ((seen, at, read) for (seen, positions), read in views for at in positions)
        ends = (position for _, positions in sessions for position in positions)
        for position, (scores, attention), (seen, at, read) in zip(ends, scored, sources):
            if self.linear:
                recent = window(seen, at, self.predictor.history)
                scores = self.linear.mixed(scores, self._linear_columns, recent, nlu)
            if self._agreement:
                scores = self._agreement.pooled(scores)
            if read:  # the turns that it did not read get no attention
                weights, places = attention, np.array(read[-len(attention) :])
                attention = np.zeros(position + 1 - places[0], np.float32)
                attention[places - places[0]] = weights
            yield scores, attention

    def _views(
        self, states: Sequence[State], positions: Sequence[int]
    ) -> Iterator[tuple[Query, list[int] | None]]:
        """Yield the network's queries, each with the session's positions that it reads, or None.

        Steps share one query, with None, only where the network reads all the states.
        """
        # Where the bot speaks in texts, one that no story has is a usual part of a history.
        hide_foreign = self.settings.abstain and not self.predictor.bot_texts
        actions = self.graph.actions if hide_foreign else None
        if len(positions) > 1 and not any(
            s.marks or (actions and s.action not in actions) for s in states
        ):
            plain = [state.plain() for state in self.without_stray_entities(states)]
            yield (plain, positions), None
            return
        for position in positions:
            seen, read = latest_for_network(
                states[: position + 1], self.graph.roles.answers, actions, self.predictor.history
            )
            yield (self.without_stray_entities(seen), [len(seen) - 1]), read

    def _can_read(self, text: str, nlu: NluFeatures) -> bool:
        columns, _ = self.predictor.vocabulary.columns(nlu.of_text(USER_TEXT, text))
        # In recorded conversations the history alone often tells, as after a name or a number.
        return bool(columns) or self.summary.is_corpus

    def _text_wins(
        self, history: Sequence[State], text: str, by_intent: Decision, by_text: Decision
    ) -> bool:
        """Return whether the decision from the message's text is taken over that from its intent.

        In Rasa a prediction from text beats even rules, so it must earn its place.
        """
        if by_text.abstained or by_text.confidence <= self.settings.e2e_confidence_threshold:
            return False
        intent = history[-1].intent
        anywhere = self.text_evidence.similarity(text, None)
        if intent == NLU_FALLBACK or (by_intent.abstained and intent not in self._rule_intents):
            return anywhere >= RELATED
        # A whole sentence means the same after any prompt. A bare "yes" does not.
        if anywhere >= SAME and is_sentence(text):
            return True
        prompt = split_turns(history[-self.predictor.history :])[-1].prompt
        return self.text_evidence.similarity(text, prompt) >= NEAR

    def to_stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        predictor, arrays = self.predictor.to_stored()
        arrays.update(
            stories=pack_stories(self.graph.stories), rules=pack_stories(self.graph.rules)
        )
        document = {
            "ranker": predictor,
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
        stored: StoredModel,
        settings: PolicySettings,
        build_encoder: BuildEncoder,
        fallback: str = FALLBACK,
    ) -> DialogueModel:
        """Rebuild the model. `fallback` is the action with which Rasa falls back."""
        document, arrays = stored.document, stored.arrays
        tagger, linear = document.get("tagger"), document.get("linear")
        return cls(
            settings,
            Guard(stored_graph(stored, settings.for_guard(fallback))),
            Predictor.from_stored(document["ranker"], arrays, settings, build_encoder),
            TextEvidence(document["user_texts"]),
            EntityTagger(weights=arrays["tagger"], **tagger) if tagger else None,
            Summary(**document["summary"]),
            LinearModel.from_stored(linear, arrays) if linear else None,
        )


def stored_graph(stored: StoredModel, settings: GuardSettings) -> StoryGraph:
    """Build the graph from a model's stories, so that an older model gets today's guard too."""
    return StoryGraph(
        unpack_stories(stored.arrays["stories"]),
        unpack_stories(stored.arrays["rules"]),
        ActionKinds(**stored.document["action_kinds"]),
        settings,
        Summary(**stored.document["summary"]).is_corpus,
    )
