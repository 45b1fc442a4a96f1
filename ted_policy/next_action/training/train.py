"""Training a next-action model from stories."""

from __future__ import annotations

import random
import time
from dataclasses import dataclass
from typing import Callable, Collection, Sequence

from ted_policy.features.entity_tagger import EntityTagger, Message
from ted_policy.features.text import NluFeatures
from ted_policy.next_action.model import DialogueModel
from ted_policy.next_action.ranker import NO_NLU, BuildEncoder, Ranker
from ted_policy.next_action.settings import NetworkSettings, PolicySettings
from ted_policy.next_action.summary import Summary
from ted_policy.next_action.training.fitting import Fitter, is_corpus, new_ranker
from ted_policy.stories.conflicts import find_conflicts
from ted_policy.stories.packing import pack_stories
from ted_policy.stories.robustness.branches import Branches
from ted_policy.stories.robustness.coverage import Coverage
from ted_policy.stories.robustness.roles import Roles
from ted_policy.stories.robustness.variations import Variations
from ted_policy.stories.states import Story
from ted_policy.stories.text_evidence import TextEvidence

GLUED_SHARE = 0.1  # of the variations drawn, those that are Rasa's augmented stories


@dataclass(frozen=True)
class TrainingData:
    stories: Sequence[Story]
    glued: Sequence[Story] = ()  # Rasa's augmented stories
    bot_texts: Collection[str] = ()
    messages: Sequence[Message] = ()  # `user:` texts, with the entities marked in them
    rule_intents: Collection[str] = ()
    nlu: NluFeatures = NO_NLU


def in_fixed_order(stories: Sequence[Story]) -> list[Story]:
    """Longest first, then by content: the order of files and stories changes nothing."""
    return sorted(stories, key=lambda s: (-len(s.states), s.states, [a or "" for a in s.labels]))


def learn(
    data: TrainingData,
    settings: PolicySettings,
    build_encoder: BuildEncoder,
    earlier: Ranker | None = None,
    after_epoch: Callable[[Ranker], None] | None = None,
    title: str = "Training",
) -> DialogueModel:
    """`earlier` is a ranker to fine-tune. `after_epoch` can draw a learning curve."""
    started = time.perf_counter()
    stories = in_fixed_order(data.stories)
    roles = Roles(stories)
    ranker = new_ranker(
        stories, "action", data.bot_texts, roles.topics, data.nlu, settings, build_encoder
    )
    if earlier:
        ranker.start_from(earlier)
    fitter = Fitter(ranker, data.nlu, settings, title, after_epoch)
    corpus = is_corpus(stories, settings)
    if corpus:  # it has variety enough of its own
        branches, fit = None, fitter.fit_corpus(stories)
    else:
        branches = Branches(roles)
        fit = fitter.fit_stories(stories, variation_source(roles, branches, data.glued, settings))

    conflicts = [] if corpus or not fit.wrong_steps else find_conflicts(stories, settings.history)
    tagger = EntityTagger.fit(data.messages, data.nlu) if settings.entity_recognition else None
    summary = Summary(
        seconds=time.perf_counter() - started,
        epochs=fit.outcome.epochs,
        seconds_per_epoch=fit.outcome.seconds_per_epoch,
        stop_reason=fit.outcome.stop_reason,
        steps=fit.steps,
        wrong_steps=fit.wrong_steps,
        is_corpus=corpus,
        conflicts=[conflict.describe() for conflict in conflicts],
    )
    return DialogueModel(
        settings,
        ranker,
        Coverage.of(roles, branches),
        TextEvidence.of(stories),
        tagger,
        sorted(data.rule_intents),
        pack_stories(stories),
        summary,
    )


def variation_source(
    roles: Roles, branches: Branches, glued: Sequence[Story], settings: NetworkSettings
) -> Callable[[], Story] | None:
    """Draws our variations and Rasa's glued stories; None if there are neither."""
    if not settings.variations and not glued:
        return None
    seed = settings.random_seed or 0
    variations = Variations(roles, branches, settings.variations, seed)
    glued, chance = in_fixed_order(glued), random.Random(seed + 1)

    def draw() -> Story:
        if glued and (not settings.variations or chance.random() < GLUED_SHARE):
            return variations.vet(chance.choice(glued))
        return variations.draw()

    return draw
