"""Training a next-action model from stories."""

from __future__ import annotations

import random
import time
from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Callable, Collection, Sequence

from scipy.sparse import csr_matrix

from ted_policy.features.batching import bag_matrix
from ted_policy.features.entity_tagger import EntityTagger, UserText
from ted_policy.features.text import BOT_TEXT, USER_TEXT, NluFeatures
from ted_policy.features.vocabulary import Bag, Vocabulary, name_bag
from ted_policy.next_action.model import DialogueModel
from ted_policy.next_action.ranker import NO_NLU, BotTexts, BuildEncoder, Ranker
from ted_policy.next_action.settings import HISTORY_CAP, NetworkSettings, PolicySettings
from ted_policy.next_action.summary import Summary
from ted_policy.next_action.training.loop import fit_corpus, fit_stories
from ted_policy.next_action.training.trainer import Trainer
from ted_policy.next_action.training.update import MAX_FULL_SOFTMAX
from ted_policy.stories.conflicts import StepIndex
from ted_policy.stories.packing import pack_stories
from ted_policy.stories.robustness.branches import Branches
from ted_policy.stories.robustness.coverage import Coverage
from ted_policy.stories.robustness.roles import Roles
from ted_policy.stories.robustness.variations import Variations
from ted_policy.stories.states import Story
from ted_policy.stories.text_evidence import TextEvidence

MIN_CORPUS_STORIES = 100
MIN_TEXT_CORPUS_STORIES = 300
CORPUS_DISAGREEMENT = 0.1
GLUED_SHARE = 0.1  # of the variations drawn, those that are Rasa's augmented stories


@dataclass(frozen=True)
class TrainingData:
    """All that a policy learns from, free of Rasa's types."""

    stories: Sequence[Story]
    glued: Sequence[Story] = ()  # Rasa's augmented stories
    bot_texts: Collection[str] = ()
    messages: Sequence[UserText] = ()  # `user:` texts, with the entities marked in them
    rule_intents: Collection[str] = ()
    nlu: NluFeatures = NO_NLU


def in_fixed_order(stories: Sequence[Story]) -> list[Story]:
    """Longest first, then by content: the order of files and stories changes nothing."""
    return sorted(stories, key=lambda s: (-len(s.states), s.states, [a or "" for a in s.labels]))


def train_model(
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
    trainer = Trainer(ranker, data.nlu, settings, title, after_epoch)
    corpus = is_corpus(stories, settings)
    if corpus:  # it has variety enough of its own
        branches, fit = None, fit_corpus(trainer, stories)
    else:
        branches = Branches(roles)
        fit = fit_stories(trainer, stories, variation_source(roles, branches, data.glued, settings))

    conflicts = (
        [] if corpus or not fit.wrong_steps else StepIndex(stories, settings.history).conflicts()
    )
    tagger = EntityTagger.fit(data.messages, data.nlu) if settings.entity_recognition else None
    summary = Summary(
        seconds=time.perf_counter() - started,
        epochs=fit.epochs,
        seconds_per_epoch=fit.seconds_per_epoch,
        stop_reason=fit.stop_reason,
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


def is_corpus(stories: Sequence[Story], settings: NetworkSettings) -> bool:
    """Whether these are recorded conversations, in which people chose differently each time."""
    if settings.data_kind != "auto":
        return settings.data_kind == "corpus" and len(stories) > 1
    if len(stories) < MIN_CORPUS_STORIES:
        return False
    # Texts seldom recur, so their disagreement cannot be measured.
    texts = [bool(s.text) for story in stories for s in story.states if s.follows_message]
    if len(stories) >= MIN_TEXT_CORPUS_STORIES and sum(texts) > len(texts) / 2:
        return True
    return StepIndex(stories, HISTORY_CAP).disagreement() > CORPUS_DISAGREEMENT


def new_ranker(
    stories: Sequence[Story],
    label_kind: str,
    bot_texts: Collection[str],
    topics: Collection[str],
    nlu: NluFeatures,
    settings: NetworkSettings,
    build_encoder: BuildEncoder,
) -> Ranker:
    """An untrained ranker for the stories' labels, which are of the kind "action" or "intent"."""
    states = {state for story in stories for state in story.states}
    counts = Counter(label for story in stories for label in story.labels if label)
    actions = {state.action for state in states if state.action}
    text_bags: dict[str, Bag] = {}
    for text in sorted((actions | counts.keys()) & set(bot_texts)):
        text_bags[text] = nlu.of_text(BOT_TEXT, text)
        # Among thousands of texts, a feature of its own for a rare one would only be memorised.
        if len(counts) <= MAX_FULL_SOFTMAX or counts[text] > 2 or not text_bags[text]:
            text_bags[text][f"bot={text}"] = 1.0
    labels = sorted(counts)
    label_bags = [text_bags.get(label) or name_bag(label_kind, label) for label in labels]
    action_bags = [text_bags.get(action) or name_bag("action", action) for action in actions]
    read_text = partial(nlu.of_text, USER_TEXT)
    vocabulary = Vocabulary.of(states, [*label_bags, *action_bags], read_text)

    def matrix(bags: Collection[Bag]) -> csr_matrix:
        return bag_matrix([vocabulary.columns(bag) for bag in bags], len(vocabulary.names))

    texts = BotTexts(list(text_bags), matrix(text_bags.values()))
    return Ranker(vocabulary, labels, matrix(label_bags), texts, topics, settings, build_encoder)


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
