"""The preview: a bot's ensemble without its network, made in a fraction of a training's time."""

from __future__ import annotations

import copy
import tempfile
from pathlib import Path
from typing import Any, Hashable, Mapping, Sequence

import numpy as np
from rasa.core.policies.memoization import AugmentedMemoizationPolicy, MemoizationPolicy
from rasa.core.policies.policy import Policy
from rasa.core.policies.rule_policy import RulePolicy
from rasa.engine.graph import ExecutionContext, GraphSchema, SchemaNode
from rasa.engine.recipes.default_recipe import DefaultV1Recipe
from rasa.engine.storage.local_model_storage import LocalModelStorage
from rasa.engine.storage.resource import Resource
from rasa.shared.core.constants import RULE_ONLY_LOOPS, RULE_ONLY_SLOTS
from rasa.shared.data import TrainingType
from rasa.shared.exceptions import RasaException
from rasa.utils.common import override_defaults

import ted_policy
from ted_policy.errors import InputError, TrainingError
from ted_policy.guard import Reason, TurnContext
from ted_policy.guard.guard import Guard
from ted_policy.guard.situation import Position
from ted_policy.next_action.decision import Decision
from ted_policy.next_action.features.text import NO_NLU, NluFeatures
from ted_policy.next_action.model import PLAIN, GuardModel
from ted_policy.next_action.settings import PolicySettings
from ted_policy.rasa_io.archives import (
    LoadedPolicy,
    TrainedModel,
    is_acting,
)
from ted_policy.rasa_io.bot import Bot
from ted_policy.rasa_io.config import Config
from ted_policy.rasa_io.rule_training import enough_for_rules
from ted_policy.stories.states import LISTEN, State
from ted_policy.tools.results import StepResult

_LOOKUPS = (RulePolicy, MemoizationPolicy, AugmentedMemoizationPolicy)
_INPUTS = ("tracker", "domain", "rule_only_data")

SETTLED = 0.95  # a network seldom overturns what the predictor finds this probable without it
UNDECIDED = "left to the network"


def acting_policies(config: Config) -> list[tuple[dict[str, Any], SchemaNode]]:
    """Return each policy as it is written and as Rasa reads it.

    Policies that only flag an unlikely intent are left out.
    """
    written = config.settings.get("policies")
    if not written:
        raise InputError(
            f"{config.title}: names no policies. List RulePolicy and ted_policy.TransformerPolicy."
        )
    try:
        graphs = DefaultV1Recipe().graph_config_for_recipe(
            {"policies": copy.deepcopy(written)}, {}, TrainingType.CORE
        )
    except Exception as error:  # a name may lead to anyone's module
        raise InputError(f"{config.title}: {error}") from None
    nodes = [node for node in graphs.train_schema.nodes.values() if issubclass(node.uses, Policy)]
    return [(policy, node) for policy, node in zip(written, nodes) if is_acting(node.uses)]


def why_no_preview(bot: Bot, nodes: Mapping[str, SchemaNode]) -> str | None:
    """Return why the bot can have no preview, or None if it can have one."""
    ours = (ted_policy.TransformerPolicy, ted_policy.LSTMPolicy, ted_policy.REDPPolicy)
    learned = [node.uses for node in nodes.values() if node.uses not in _LOOKUPS]
    foreign = [policy.__name__ for policy in learned if policy not in ours]
    if foreign:
        return f"only training can tell what {foreign[0]} does"
    if len(learned) > 1:
        return "several policies learn"
    if learned and (bot.is_corpus or has_texts(bot)):
        return "in a corpus, or in stories with texts, the trained network decides"
    return "abstain: false turns the guard off" if not bot.config.settings.abstain else None


def has_texts(bot: Bot) -> bool:
    """Return whether the bot has end-to-end texts, of the user or of the bot."""
    stories = (*bot.stories, *bot.rules)
    return bool(bot.domain.action_texts) or any(s.text for each in stories for s in each.states)


def preview_model(bot: Bot, nodes: Mapping[str, SchemaNode]) -> TrainedModel:
    """Return the preview: Rasa's rules and memoization trained, and only our policy's guard."""
    policies, rule_only = [], {}
    # Their states are cached for their own domain, which lacks the slots that no story sets.
    domain = bot.trackers[0].domain if bot.trackers else bot.domain
    with tempfile.TemporaryDirectory(prefix="ted-policy-") as folder:
        storage, context = LocalModelStorage(Path(folder)), ExecutionContext(GraphSchema(nodes))
        for name, node in nodes.items():
            try:
                config = override_defaults(node.uses.get_default_config(), node.config)
                policy = node.uses.create(config, storage, Resource(name), context)
                if node.uses is RulePolicy:
                    policy.train(enough_for_rules(bot.trackers, domain), domain)
                elif node.uses in _LOOKUPS:
                    policy.train(bot.trackers, domain)
            except (RasaException, TypeError, ValueError) as error:  # it checks none of its keys
                message = str(error).strip()
                raise TrainingError(f"Rasa cannot train {node.uses.__name__}: {message}") from None
            if node.uses is RulePolicy:
                kinds = RULE_ONLY_SLOTS, RULE_ONLY_LOOPS
                rule_only = {kind: sorted(policy.lookup.get(kind, ())) for kind in kinds}
            elif node.uses not in _LOOKUPS and bot.stories:
                policy.model = PreviewModel(policy.settings, bot.guard)
            policies.append(LoadedPolicy(policy, _INPUTS))
    return TrainedModel(Path("the last save"), bot.domain, policies, rule_only, None)


def needs_network(step: StepResult) -> bool:
    """Return whether the trained policy might choose otherwise than a `PreviewModel` did."""
    # Where nothing falls back for it, a lost policy sends the network's likeliest response.
    is_guess = bool(step.abstained) and not step.fell_back and step.predicted != LISTEN
    return step.guard == UNDECIDED or is_guess


class PreviewModel(GuardModel):
    """Decides what the guard can decide alone, for written stories without texts.

    An undecided step gets the highest confidence there is. If it loses in the ensemble even so,
    the network's choice would have lost too.
    """

    def __init__(self, settings: PolicySettings, guard: Guard) -> None:
        super().__init__(settings, guard)
        self._latest: tuple[Sequence[State], Position] = ((), guard.start)
        self.asked: list[tuple[Sequence[State], TurnContext, Hashable]] = []

    def decide(
        self,
        history: Sequence[State],
        now: TurnContext = PLAIN,
        nlu: NluFeatures = NO_NLU,
        text: str = "",
        before: Position | None = None,
    ) -> Decision:
        if not before and history[:-1] == self._latest[0]:  # as when a story is gone through
            before = self._latest[1]
        at = self.guard.advance(before, history[-1]) if before else self.guard.read(history)
        self._latest = history, at
        verdict = self.guard.decide(at, now)
        is_ranked = verdict.reason is Reason.CONFLICT or verdict.odds
        if history[-1].text or (is_ranked and (verdict.is_lost or verdict.probability < SETTLED)):
            listening = np.array(self.labels) == LISTEN
            decision = Decision(LISTEN, 1.0, 1.0 * listening, guard=UNDECIDED)
        else:
            decision = self.decider.without_network(verdict, at, now)
        self.asked.append((history, now, outcome(decision)))
        return decision


def outcome(decision: Decision) -> Hashable:
    """Return the parts of a decision that the ensemble acts on."""
    is_undecided = decision.guard == UNDECIDED
    return (
        decision.action,
        decision.confidence,
        bool(decision.abstained),
        is_undecided,
        decision.overrules,
    )
