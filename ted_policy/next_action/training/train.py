"""Training a next-action model from stories."""

from __future__ import annotations

import random
import time
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Callable, Collection, Sequence

from scipy.sparse import csr_matrix

from ted_policy.guard import Reason, StoryGraph, Verdict
from ted_policy.guard.guard import Guard
from ted_policy.next_action.data import TrainingData, in_fixed_order
from ted_policy.next_action.features.entity_tagger import EntityTagger
from ted_policy.next_action.features.examples import bag_matrix
from ted_policy.next_action.features.text import BOT_TEXT, USER_TEXT, NluFeatures
from ted_policy.next_action.features.vocabulary import Bag, Vocabulary, name_bag
from ted_policy.next_action.model import DialogueModel
from ted_policy.next_action.predictor import BotTexts, BuildEncoder, Predictor
from ted_policy.next_action.settings import NetworkSettings, PolicySettings
from ted_policy.next_action.summary import Summary
from ted_policy.next_action.training.linear import MAX_STEPS, fit_linear
from ted_policy.next_action.training.loop import (
    ALONE,
    BESIDE_THE_GUARD,
    fit_corpus,
    fit_large_corpus,
    fit_stories,
)
from ted_policy.next_action.training.published import fit_as_published
from ted_policy.next_action.training.trainer import Trainer
from ted_policy.next_action.training.trust import trusted_linear
from ted_policy.next_action.training.update import MAX_FULL_SOFTMAX
from ted_policy.next_action.training.variations import Variations
from ted_policy.stories.conflicts import StepIndex, StoryStep
from ted_policy.stories.recorded import FEW_RECORDED, is_corpus, is_text_only
from ted_policy.stories.states import Story
from ted_policy.stories.text_evidence import TextEvidence

GLUED_SHARE = 0.1  # of the variations drawn, those that are Rasa's augmented stories


def train_model(
    data: TrainingData,
    settings: PolicySettings,
    build_encoder: BuildEncoder,
    earlier: Predictor | None = None,
    after_epoch: Callable[[Predictor], None] | None = None,
    title: str = "Training",
) -> DialogueModel:
    """Return a model trained on the data.

    `earlier` is a predictor to fine-tune. `after_epoch` can draw a learning curve.
    """
    started = time.perf_counter()
    stories, rules = in_fixed_order(data.stories), in_fixed_order(data.rules)
    corpus = is_corpus(stories, settings.data_kind)
    is_large = sum(bool(label) for story in stories for label in story.labels) > MAX_STEPS
    if (
        corpus
        and settings.balance_actions is None
        and not (settings.as_published or data.bot_texts)
    ):
        # A large sample shows each action's true odds, and balancing costs it accuracy.
        # Texts are another matter: most are rare, and are learned too slowly without it.
        settings = replace(settings, balance_actions=not is_large)
    graph = StoryGraph(stories, rules, data.kinds, settings.for_guard(data.fallback), corpus)
    predictor = new_predictor(
        stories, "action", data.bot_texts, graph.roles.topics, data.nlu, settings, build_encoder
    )
    if earlier:
        predictor.start_from(earlier)
    trainer = Trainer(predictor, data.nlu, settings, title, after_epoch)
    evidence = TextEvidence.of(stories)
    has_texts = bool(evidence.texts_by_prompt or data.bot_texts)
    if settings.as_published:
        fit = fit_as_published(trainer, stories)
    elif corpus and is_large and settings.abstain and not has_texts:
        fit = fit_large_corpus(trainer, stories)
    elif corpus:  # it has variety enough of its own
        fit = fit_corpus(trainer, stories)
    else:
        vary = variation_source(graph, data.glued, settings)
        fit = fit_stories(trainer, stories, vary, BESIDE_THE_GUARD if settings.abstain else ALONE)

    tagger = EntityTagger.fit(data.messages, data.nlu) if settings.entity_recognition else None
    summary = Summary(0, fit.epochs, fit.seconds_per_epoch, fit.stop_reason, 0, 0, corpus)
    model = DialogueModel(settings, Guard(graph), predictor, evidence, tagger, summary)
    # A few written texts are as little to learn from. The guard still follows them word for word.
    if settings.linear_model and (corpus or (settings.abstain and is_text_only(stories))):
        model.linear = fit_linear(stories, settings.history, data.nlu, is_sample=corpus)
    elif settings.linear_model and settings.abstain:
        model.linear = trusted_linear(graph, settings.history, data.nlu)
    if not corpus or len(stories) < FEW_RECORDED:
        check_stories(model, data.nlu)
    else:  # the network decides nearly every step, and does so much faster alone
        mistakes = trainer.mistakes([p for s in stories for p in predictor.cut(trainer.example(s))])
        summary.steps, summary.wrong_steps = len(mistakes), int(mistakes.sum())
    summary.seconds = time.perf_counter() - started
    return model


def check_stories(model: DialogueModel, nlu: NluFeatures) -> None:
    """Replay the stories through the model, and note in its summary what it gets wrong."""
    stories, summary = model.graph.stories, model.summary
    # The guard reads the whole session, and the network only its window.
    longest = max(len(story.states) for story in stories)
    index = StepIndex(stories, longest if model.settings.abstain else model.settings.history)
    steps = [[StoryStep(story, at) for at in index.first_positions(story)] for story in stories]
    queries = [
        (story.detailed_states(), [step.position for step in own])
        for story, own in zip(stories, steps)
    ]
    decided = zip(chain.from_iterable(steps), model.decide_all(queries, nlu=nlu))
    wrong = [
        step
        for step, decision in decided
        if decision.action != step.action and not _is_overruled(decision.verdict)
    ]
    summary.steps, summary.wrong_steps = sum(map(len, steps)), len(wrong)
    recorded = model.graph.recorded_cues
    conflicts = [c for c in index.conflicts() if c.steps[0].state.cue not in recorded]
    conflicts = [c for c in conflicts if not model.guard.is_settled_by_values(c.steps)]
    summary.conflicts = [conflict.describe() for conflict in conflicts]
    contested = (len(index.alike(step.story.states)[step.position]) > 1 for step in wrong)
    unlearned = [step for step, is_contested in zip(wrong, contested) if not is_contested]
    summary.unlearned = [] if summary.is_corpus else [step.describe() for step in unlearned]
    numbers = {id(story): number for number, story in enumerate(stories)}
    summary.unlearned_at = [(numbers[id(step.story)], step.position) for step in unlearned]


def _is_overruled(verdict: Verdict | None) -> bool:
    """Return whether the story was overruled on purpose, for a stale answer or by `requires`."""
    return verdict is not None and verdict.reason in (Reason.STALE_ANSWER, Reason.REQUIRES)


def new_predictor(
    stories: Sequence[Story],
    label_kind: str,
    bot_texts: Collection[str],
    topics: Collection[str],
    nlu: NluFeatures,
    settings: NetworkSettings,
    build_encoder: BuildEncoder,
) -> Predictor:
    """Return an untrained predictor of the labels, whose kind is "action" or "intent"."""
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
    if isinstance(settings, PolicySettings) and settings.as_published:
        vocabulary = vocabulary.of_tokens_alone()

    def matrix(bags: Collection[Bag]) -> csr_matrix:
        return bag_matrix([vocabulary.columns(bag) for bag in bags], len(vocabulary.names))

    texts = BotTexts(list(text_bags), matrix(text_bags.values()))
    return Predictor(vocabulary, labels, matrix(label_bags), texts, topics, settings, build_encoder)


def variation_source(
    graph: StoryGraph, glued: Sequence[Story], settings: NetworkSettings
) -> Callable[[], Story] | None:
    """Return a function that draws our variations and Rasa's glued stories, if there are any."""
    if not settings.variations and not glued:
        return None
    seed = settings.random_seed or 0
    variations = Variations(graph, settings.variations, seed)
    glued, chance = in_fixed_order(glued), random.Random(seed + 1)

    def draw() -> Story:
        if glued and (not settings.variations or chance.random() < GLUED_SHARE):
            return variations.vet(chance.choice(glued))
        return variations.draw()

    return draw
