"""The Rasa adapter that the three next-action policies share."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import Any, Dict, Iterable, Iterator, List, Mapping, Optional, Sequence, TypeVar

import numpy as np
from rasa.core.featurizers.precomputation import MessageContainerForCoreFeaturization
from rasa.core.policies.policy import PolicyPrediction
from rasa.engine.graph import ExecutionContext
from rasa.engine.storage.resource import Resource
from rasa.engine.storage.storage import ModelStorage
from rasa.graph_components.providers.forms_provider import Forms
from rasa.graph_components.providers.responses_provider import Responses
from rasa.shared.core.constants import DEFAULT_INTENTS, REQUESTED_SLOT
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActiveLoop, EntitiesAdded, LoopInterrupted, SlotSet, UserUttered
from rasa.shared.core.generator import TrackerWithCachedStates
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.core.training_data.structures import StoryGraph

from ted_policy.errors import InputError, nearest
from ted_policy.guard import Reason, TurnContext
from ted_policy.guard.situation import Position
from ted_policy.next_action.data import TrainingData
from ted_policy.next_action.decision import Decision
from ted_policy.next_action.features.entity_tagger import UserText
from ted_policy.next_action.features.text import USER_TEXT, NluFeatures
from ted_policy.next_action.migration import migrate, needs_domain
from ted_policy.next_action.model import DialogueModel
from ted_policy.next_action.network import Encoder
from ted_policy.next_action.settings import PolicySettings
from ted_policy.next_action.summary import Summary
from ted_policy.next_action.training.train import train_model
from ted_policy.policies.base import StoredPolicy, logger
from ted_policy.policies.training_notes import augmentation_note, with_lines
from ted_policy.rasa_io.domains import read_action_kinds, unknown_config_names
from ted_policy.rasa_io.ensemble import emptying, latest_text, read_ensemble, read_turn_context
from ted_policy.rasa_io.sessions import OpenSessions
from ted_policy.rasa_io.stories import read_stories, read_training_data
from ted_policy.storage import StoredModel
from ted_policy.stories.states import LISTEN, NLU_FALLBACK, State, Story
from ted_policy.stories.turns import split_turns
from ted_policy.support.garbage import seldom_collecting
from ted_policy.support.settings import KeyFault, refuse

# `rasa test` fails on entities from a policy under any other name.
ENTITY_EXTRACTOR = "TEDPolicy"

BETWEEN_PRIORITIES = 0.5  # Rasa's are whole numbers

S = TypeVar("S", bound=PolicySettings)


class Diagnostics(Mapping[str, np.ndarray]):
    """A prediction's diagnostic data. Rasa only carries it, so it is worked out when it is read."""

    def __init__(self, decision: Decision) -> None:
        self._parts = {"attention_weights": decision.attend}

    def __getitem__(self, name: str) -> np.ndarray:
        return self._parts[name]()

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)

    def __reduce__(self) -> tuple[type, tuple[dict]]:
        return dict, (dict(self),)  # a copy or a pickle must not take the model along


class DialoguePolicy(StoredPolicy[S]):
    """Rasa's view of a `DialogueModel`. A subclass names its settings and builds its encoder."""

    model: DialogueModel | None = None
    _placement: tuple[Sequence[str], np.ndarray] | None = None
    _outdated: StoredModel | None = None  # a model that waits to learn what the domain says

    def __init__(
        self,
        config: Dict[str, Any],
        model_storage: ModelStorage,
        resource: Resource,
        execution_context: ExecutionContext,
    ) -> None:
        super().__init__(config, model_storage, resource, execution_context)
        self.ensemble = read_ensemble(execution_context.graph_schema)
        # Of several policies in one training, only the first speaks of what concerns them all.
        nodes = execution_context.graph_schema.nodes
        peers = [name for name, node in nodes.items() if issubclass(node.uses, DialoguePolicy)]
        self._sessions = OpenSessions()
        self._is_first = execution_context.node_name not in peers[1:]

    @staticmethod
    def build_encoder(settings: S, rng: np.random.Generator) -> Encoder:
        raise NotImplementedError

    @property
    def summary(self) -> Summary | None:
        return self.model.summary if self.model else None

    @seldom_collecting()
    def train(
        self,
        training_trackers: List[TrackerWithCachedStates],
        domain: Domain,
        precomputations: Optional[MessageContainerForCoreFeaturization] = None,
        responses: Optional[Responses] = None,
        forms: Optional[Forms] = None,
        story_graph: Optional[StoryGraph] = None,
        **kwargs: Any,
    ) -> Resource:
        started = time.perf_counter()
        self._log_ignored_keys()
        with self._plain_errors():
            _check_names(self.settings, domain)
            nlu, texts = self._nlu(precomputations), responses.data if responses else None
            blocks = story_graph.story_steps if story_graph else ()
            data = read_training_data(
                training_trackers, domain, nlu, texts, forms and forms.data, blocks
            )
            data = replace(data, fallback=self.ensemble.fallback)
            if not data.stories:
                self.model = None
                return self._save_untrained()
            _check_texts_have_features(data)
            earlier = self.model.predictor if self.model and self.finetune_mode else None
            self.model = train_model(
                data, self.settings, self._encoder, earlier, title=type(self).__name__
            )
            self._placement = self._outdated = None
            self.model.summary.seconds = time.perf_counter() - started
            resource = self._save(*self.model.to_stored())
        self._log_summary(with_lines(self.model, domain))
        if self._is_first and (note := augmentation_note(training_trackers)):
            logger.info(note)
        return resource

    def predict_action_probabilities(
        self,
        tracker: DialogueStateTracker,
        domain: Domain,
        rule_only_data: Optional[Dict[str, Any]] = None,
        precomputations: Optional[MessageContainerForCoreFeaturization] = None,
        **kwargs: Any,
    ) -> PolicyPrediction:
        if self.model is None:
            return self._prediction(self._default_predictions(domain))
        model, (session, before) = self.model_for(domain), self.read_session(tracker, domain)
        nlu, text = self._nlu(precomputations), latest_text(tracker)
        decision = model.decide(session, self.turn_context(tracker, domain), nlu, text, before)
        reasons, verdict, events = _reasons(decision), decision.verdict, []
        if (
            decision.abstained
            and decision.action != LISTEN
            and _is_left_to_us(tracker, model, session)
        ):
            # The fallback will win, and only a prediction's events survive losing.
            events.append(EntitiesAdded([], metadata={"policy": type(self).__name__, **reasons}))
        on_winning = self._entity_events(session, text, nlu) if decision.from_text else []
        last, repair = session[-1], verdict and verdict.repair
        is_bare = last.follows_message and not last.entities and not decision.abstained
        if is_bare and decision.action == last.loop and repair is not Reason.FORM:
            on_winning.append(LoopInterrupted(True))  # "yes, go on" is no value for the form
        if repair is Reason.GIVE_UP and last.loop:
            on_winning += [ActiveLoop(None), SlotSet(REQUESTED_SLOT, None)]
        if verdict and verdict.withdrawn:
            on_winning += emptying(verdict.withdrawn, domain)
        prediction = self._prediction(
            self._in_domain_order(model, decision, domain),
            events=events,
            is_end_to_end_prediction=decision.from_text,
            optional_events=on_winning,
            diagnostic_data=Diagnostics(decision),
            action_metadata=reasons or None,
        )
        prediction.policy_priority = self._priority_of(decision)
        return prediction

    def read_session(
        self, tracker: DialogueStateTracker, domain: Domain
    ) -> tuple[list[State], Position]:
        """Return the session's states, and the guard's position before the last of them."""
        with self._sessions.reading(tracker, domain, self.model_for(domain).guard) as reader:
            states = reader.states
            return states, reader.position(len(states) - 1)

    def turn_context(self, tracker: DialogueStateTracker, domain: Domain) -> TurnContext:
        requirements = self.model_for(domain).graph.settings.requires
        return read_turn_context(tracker, domain, self.ensemble, requirements)

    def _priority_of(self, decision: Decision) -> float:
        """Return the priority of this decision's prediction, by which Rasa breaks a tie."""
        rules = self.ensemble.rule_priority
        if decision.verdict and decision.verdict.repair is Reason.GIVE_UP:
            return rules + BETWEEN_PRIORITIES  # it takes the place of the rule for `nlu_fallback`
        below_rules = rules - BETWEEN_PRIORITIES
        return below_rules if decision.overrules else min(self.priority, below_rules)

    def model_for(self, domain: Domain) -> DialogueModel:
        """Return the trained model.

        One of an older format first learns the domain's action kinds.
        """
        if self.model is None:
            raise InputError(f"{type(self).__name__} was trained without stories.")
        if self._outdated:
            self.model = self._from_stored(migrate(self._outdated, read_action_kinds(domain)))
            self._outdated = None
        return self.model

    def decide_stories(
        self,
        trackers: Iterable[DialogueStateTracker],
        domain: Domain,
        precomputations: Optional[MessageContainerForCoreFeaturization] = None,
    ) -> List[List[Decision]]:
        """Return the policy's own decision at each predictable action of each story, in batches."""
        model = self.model_for(domain)
        trackers, nlu = list(trackers), self._nlu(precomputations)
        stories = read_stories(trackers, domain)
        ensemble = self.ensemble
        now = TurnContext(threshold=ensemble.threshold, has_memoization=ensemble.has_memoization)
        queries = []
        for tracker, story in zip(trackers, stories):
            states = _as_text_where_it_wins(model, tracker, story, now, nlu)
            queries.append(
                (states, [position for position, label in enumerate(story.labels) if label])
            )
        decisions = model.decide_all(queries, now, nlu)
        return [
            [
                replace(decision, expected=story.labels[p])
                for p, decision in zip(positions, decisions)
            ]
            for story, (_, positions) in zip(stories, queries)
        ]

    def _restore(self, stored: StoredModel) -> None:
        self.model = self._from_stored(migrate(stored))
        self._outdated = stored if needs_domain(stored) else None

    def _from_stored(self, stored: StoredModel) -> DialogueModel:
        model = DialogueModel.from_stored(
            stored, self.settings, self._encoder, self.ensemble.fallback
        )
        # TensorFlow optimises its graph on the first call, and ours is built on the first.
        next(model.predictor.score([([State()], [0])]))
        model.decide([State()])
        return model

    def _encoder(self, rng: np.random.Generator) -> Encoder:
        return self.build_encoder(self.settings, rng)

    def _nlu(self, precomputations: Any) -> NluFeatures:
        return NluFeatures(precomputations, self.settings.featurizers)

    def _in_domain_order(
        self, model: DialogueModel, decision: Decision, domain: Domain
    ) -> list[float]:
        actions = domain.action_names_or_texts
        if self._placement is None or self._placement[0] is not actions:
            # An action that no story uses takes the zero appended below.
            numbers = model.decider.labels.numbers
            self._placement = actions, np.array([numbers.get(action, -1) for action in actions])
        probabilities = np.append(decision.probabilities, 0.0)[self._placement[1]].tolist()
        if decision.action not in model.decider.labels.numbers and decision.action in actions:
            probabilities[actions.index(decision.action)] = decision.confidence
        return probabilities

    def _entity_events(self, history: Sequence[State], text: str, nlu: NluFeatures) -> list[Any]:
        if self.model is None or self.model.tagger is None:
            return []
        message = UserText(text, split_turns(history)[-1].prompt or "")
        entities = self.model.tagger.extract(message, nlu, self.settings.split_entities_by_comma)
        return [EntitiesAdded([{**entity, "extractor": ENTITY_EXTRACTOR} for entity in entities])]


def _reasons(decision: Decision) -> dict[str, str]:
    """Return what goes into the action's metadata."""
    reasons = {"abstained": decision.abstained, "guard": decision.guard}
    if verdict := decision.verdict:
        reasons["reason"] = verdict.reason.name.lower()
        reasons["repair"] = verdict.repair.name.lower() if verdict.repair else None
        reasons["story"] = verdict.edge.step.story.name if verdict.edge else None
    return {key: reason for key, reason in reasons.items() if reason}


def _is_left_to_us(
    tracker: DialogueStateTracker, model: DialogueModel, session: Sequence[State]
) -> bool:
    """Return whether no form or rule is about to take the message on."""
    intent = session[-1].intent
    if tracker.active_loop_name and not tracker.is_active_loop_rejected:
        return False
    is_built_in = intent in DEFAULT_INTENTS and intent not in (NLU_FALLBACK, "out_of_scope")
    return not (is_built_in or intent in model.ruled_intents)


def _check_names(settings: PolicySettings, domain: Domain) -> None:
    faults = []
    for key, _, name, known in unknown_config_names(settings, domain):
        meant = f" Did you mean '{nearest(name, known)}'?" if known else ""
        faults.append(KeyFault(key, f"'{key}' has '{name}', which is not in the domain.{meant}"))
    refuse(faults)


def _check_texts_have_features(data: TrainingData) -> None:
    texts = [message.text for message in data.messages]
    if texts and not any(data.nlu.of_text(USER_TEXT, text) for text in texts):
        raise InputError(
            f"the stories have text turns, such as 'user: {texts[0]}', but no featurizer gives "
            "them features. Add a tokenizer and a featurizer such as CountVectorsFeaturizer to "
            "the pipeline, check the aliases under 'featurizers', and use `rasa train`."
        )


def _as_text_where_it_wins(
    model: DialogueModel,
    tracker: DialogueStateTracker,
    story: Story,
    now: TurnContext,
    nlu: NluFeatures,
) -> list[State]:
    """Return a test story's states, with each message as text or as intent, as it would be live."""
    states = list(story.detailed_states())
    if not model.reads_text:
        return states
    positions = [position for position, state in enumerate(states) if state.follows_message]
    messages = [event for event in tracker.applied_events() if isinstance(event, UserUttered)]
    for position, message in zip(positions, messages):
        if message.text and states[position].intent:
            decision = model.decide(states[: position + 1], now, nlu, message.text)
            if decision.from_text:
                states[position] = states[position].as_text(message.text)
    return states
