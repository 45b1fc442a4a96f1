"""Training a ranker on stories."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import partial
from typing import Callable, Collection, Iterator, Sequence

import numpy as np

from ted_policy.features.batching import BagMatrix
from ted_policy.features.examples import Example, keep_steps, window_keys
from ted_policy.features.text import BOT_TEXT, USER_TEXT, NluFeatures
from ted_policy.features.vocabulary import Bag, Vocabulary, name_bag
from ted_policy.next_action.ranker import BotTexts, BuildEncoder, Ranker
from ted_policy.next_action.settings import HISTORY_CAP, NetworkSettings
from ted_policy.next_action.training.calibration import best_temperature
from ted_policy.next_action.training.courses import CorpusCourse, StoryCourse
from ted_policy.next_action.training.loop import Course, Outcome, Trainer
from ted_policy.next_action.training.scoring import score_examples
from ted_policy.next_action.training.update import MAX_FULL_SOFTMAX, Updater
from ted_policy.stories.conflicts import disagreement
from ted_policy.stories.states import Story

MIN_CORPUS_STORIES = 100
MIN_TEXT_CORPUS_STORIES = 300
CORPUS_DISAGREEMENT = 0.1
MAX_HELD_OUT_STORIES = 300

# Default step size and dropout. Stories are to be learned, and a corpus's noise is not.
FOR_STORIES = (0.005, 0.05)
FOR_A_CORPUS = (0.002, 0.35)
MAX_LABEL_WEIGHT = 4.0

VARIED_STATES_AN_EPOCH = (2_500, 6_000)  # at least, and at most
MAX_VARIED_STATES = 60_000  # after that many, they are used again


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
    return disagreement(stories, HISTORY_CAP) > CORPUS_DISAGREEMENT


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

    def matrix(bags: Collection[Bag]) -> BagMatrix:
        return BagMatrix.of(len(vocabulary.names), [vocabulary.columns(bag) for bag in bags])

    texts = BotTexts(list(text_bags), matrix(text_bags.values()))
    return Ranker(vocabulary, labels, matrix(label_bags), texts, topics, settings, build_encoder)


@dataclass(frozen=True)
class Fit:
    outcome: Outcome
    steps: int  # distinct ones, unless the stories are a corpus
    wrong_steps: int


class Fitter:
    def __init__(
        self,
        ranker: Ranker,
        nlu: NluFeatures,
        settings: NetworkSettings,
        title: str,
        watch: Callable[[Ranker], None] | None = None,
    ) -> None:
        """`watch` is shown the ranker after each epoch."""
        self._ranker, self._settings, self._title, self._watch = ranker, settings, title, watch
        self._table, self._pack = ranker.new_table(nlu)
        self._rng = np.random.default_rng([settings.random_seed or 0, 1])
        self._shown: dict[int, Counter[int]] = defaultdict(Counter)  # window -> labels
        self._varied: list[Example] = []
        self._varied_states = 0

    def fit_corpus(self, stories: Sequence[Story]) -> Fit:
        pieces = [list(self._ranker.cut(self._dialogue(story))) for story in stories]
        order = self._rng.permutation(len(stories))
        held = int(np.clip(len(stories) // 10, 1, MAX_HELD_OUT_STORIES))
        held_out, training = (
            [piece for index in part for piece in pieces[index]] for part in np.split(order, [held])
        )
        course = CorpusCourse(training, held_out, self._ranker.network, self._calibrate)
        fit = self._fit(course, [*training, *held_out], *FOR_A_CORPUS)
        if self._settings.calibrate:
            self._ranker.temperature = course.temperature
        return fit

    def fit_stories(
        self,
        stories: Sequence[Story],
        vary: Callable[[], Story] | None,
        kind: type[StoryCourse] = StoryCourse,
    ) -> Fit:
        """`vary` draws a variation of the stories."""
        originals = self._distinct_steps(stories)
        states = np.clip(sum(len(example.rows) for example in originals), *VARIED_STATES_AN_EPOCH)
        course = kind(
            originals,
            lambda: self._draw_varied(vary, states) if vary else [],
            unlearnable=sum(len(labels) - 1 for labels in self._shown.values()),
            find_unlearned=lambda: self._unlearned(originals),
            network=self._ranker.network,
        )
        return self._fit(course, originals, *FOR_STORIES)

    def _fit(
        self, course: Course, originals: Sequence[Example], step_size: float, dropout: float
    ) -> Fit:
        ranker, settings = self._ranker, self._settings
        dropout = dropout if settings.dropout is None else settings.dropout
        label_weights = self._label_weights(originals)
        update = Updater(
            ranker.network, self._pack, ranker.label_bags, label_weights, dropout, self._rng
        )
        trainer = Trainer(
            update,
            settings.step_size or step_size,
            settings.states_per_batch,
            self._rng,
            self._after_epoch,
        )
        outcome = trainer.run(course, settings.max_epochs, self._title)
        wrong = np.concatenate(self._mistakes(originals))
        return Fit(outcome, len(wrong), int(wrong.sum()))

    def _after_epoch(self) -> None:
        if self._watch:
            self._ranker.scorer.refresh()
            self._watch(self._ranker)

    def _label_weights(self, examples: Sequence[Example]) -> np.ndarray:
        """Balancing: a rare label weighs sqrt(mean count / its count)."""
        labels = np.concatenate([example.labels for example in examples])
        counts = np.maximum(1, np.bincount(labels, minlength=len(self._ranker.labels)))
        highest = MAX_LABEL_WEIGHT if self._settings.balance_actions else 1
        return np.clip(np.sqrt(counts.mean() / counts), 1, highest)

    def _dialogue(self, story: Story, original: bool = True) -> Example:
        numbers = self._ranker.label_numbers
        places = [place for place, label in enumerate(story.labels) if label in numbers]
        dialogue = self._ranker.dialogue(self._table, story.states, places)
        dialogue.labels[:] = [numbers[label] for label in story.labels if label in numbers]
        return dialogue._replace(original=original)

    def _distinct_steps(self, stories: Sequence[Story]) -> list[Example]:
        """Each step once, however many stories share it through `or` and checkpoints."""
        dialogues = [self._dialogue(story) for story in stories]
        steps = [
            list(zip(window_keys(d, self._ranker.history), d.labels.tolist())) for d in dialogues
        ]
        firsts = []
        for story_steps in steps:
            firsts.append(np.zeros(len(story_steps), bool))
            for index, (window, label) in enumerate(story_steps):
                firsts[-1][index] = label not in self._shown[window]
                self._shown[window][label] += 1
        examples: list[Example] = []
        for dialogue, story_steps, first in zip(dialogues, steps, firsts):
            # Where stories conflict, the majority should win.
            shown = [(self._shown[window], label) for window, label in story_steps]
            dialogue.weights[:] = [seen[label] / max(seen.values()) for seen, label in shown]
            examples += self._ranker.cut(keep_steps(dialogue, first))
        return examples

    def _draw_varied(self, vary: Callable[[], Story], states: int) -> list[Example]:
        drawn: list[Example] = []
        while states > 0:
            if self._varied_states < MAX_VARIED_STATES or not self._varied:
                dialogue = self._dialogue(vary(), original=False)
                pieces = list(self._ranker.cut(self._without_contradictions(dialogue)))
                self._varied += pieces
                self._varied_states += len(dialogue.rows)
            else:
                pieces = [self._varied[self._rng.integers(len(self._varied))]]
            drawn += pieces
            states -= max(1, sum(len(piece.rows) for piece in pieces))
        return drawn

    def _without_contradictions(self, dialogue: Example) -> Example:
        """Where a variation looks just like a story, only the story says what to do."""
        steps = zip(window_keys(dialogue, self._ranker.history), dialogue.labels.tolist())
        shown = self._shown
        kept = [window not in shown or shown[window].keys() == {label} for window, label in steps]
        return keep_steps(dialogue, np.array(kept, bool))

    def _unlearned(self, originals: Sequence[Example]) -> list[Example]:
        unlearned: list[Example] = []
        for example, wrong in zip(originals, self._mistakes(originals)):
            if wrong.any():
                windows = window_keys(example, self._ranker.history)
                wrong &= np.array([len(self._shown[window]) == 1 for window in windows])
                unlearned += self._ranker.cut(keep_steps(example, wrong))
        return unlearned

    def _mistakes(self, examples: Sequence[Example]) -> list[np.ndarray]:
        return [scores.argmax(1) != right for scores, right in self._scored(examples)]

    def _calibrate(self, examples: Sequence[Example]) -> tuple[float, float]:
        return best_temperature(self._scored(examples))

    def _scored(self, examples: Sequence[Example]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each example's similarities under the present weights, with its right labels."""
        self._ranker.scorer.refresh()
        scored = score_examples(self._ranker.scorer, self._pack, examples)
        return ((scores, example.labels) for example, (scores, _) in zip(examples, scored))
