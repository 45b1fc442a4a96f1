"""Training one bot with several configs, and putting cost and accuracy side by side."""

from __future__ import annotations

import logging
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean
from typing import Iterator, Sequence

from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.rasa_io.archives import is_learned, is_memoization, load_model
from ted_policy.rasa_io.bot_files import BotFiles
from ted_policy.rasa_io.config import Config
from ted_policy.rasa_io.loading import load_domain, load_retrieval_actions
from ted_policy.rasa_io.testing_stories import needs_nlu, read_test_stories, report_unknown_names
from ted_policy.rasa_io.training import TrainingCost, TrainingJob, train_bot
from ted_policy.tools.evaluate.folds import write_folds
from ted_policy.tools.evaluate.latency import Latency, measure_latency
from ted_policy.tools.replay import replay_stories
from ted_policy.tools.results import StoryResult

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Results:
    """One config's replayed test stories."""

    learned_policies: list[str]
    stories: list[StoryResult]
    # Memoization alone passes most test stories, and so hides what the learned policy knows.
    # None if there is no memoization, and empty if there is nothing else.
    stories_without_memoization: list[StoryResult] | None


@dataclass(frozen=True)
class Trial:
    """All that is measured on one config."""

    config: Config
    policy_seconds: float
    command_seconds: float
    peak_megabytes: float | None
    latency: Latency | None  # None without a learned policy
    results: Results


@contextmanager
def _leaving_no_bytecode() -> Iterator[None]:
    """Keep the import of a custom component from leaving bytecode in the bot's folder."""
    no_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        sys.dont_write_bytecode = no_bytecode


@_leaving_no_bytecode()
def compare(
    bot: BotFiles, configs: Sequence[Config], augmentation: int | None = None, folds: int = 3
) -> list[Trial]:
    """Train and score the bot with each config. Without test stories, cross-validate it."""
    # Faults in the bot's files should show now, and not after minutes of training.
    domain = load_domain(bot.domain)
    stories = read_test_stories(bot.tests or bot.data[0], domain)
    report_unknown_names(stories, domain, excused=load_retrieval_actions(bot.data[0]))
    job = TrainingJob(
        Path.cwd(), bot.domain, bot.data[0], {}, augmentation, needs_nlu(bot.data[0], domain)
    )

    with tempfile.TemporaryDirectory(prefix="ted-policy-") as folder:
        scratch = Path(folder)
        splits = [(job, stories)]
        if bot.tests is None:
            splits = [
                (
                    replace(job, stories=fold.training),
                    [s for s in stories if fold.tests(s.sender_id)],
                )
                for fold in write_folds(bot.data[0], folds, scratch)
            ]
            logger.info("No test stories, so cross-validating by story in %d folds.", len(splits))
        archive = scratch / "model.tar.gz"
        return [_run_trial(bot, config, splits, archive) for config in configs]


def score_archive(archive: Path, stories: Sequence[DialogueStateTracker]) -> Results:
    """Replay the stories through the archive's model, with and without its memoization."""
    model = load_model(archive)
    bare = None
    if model.find(is_memoization):
        rest = model.only(lambda policy: not is_memoization(policy))
        bare = replay_stories(rest, stories) if rest.policies else []
    learned = sorted({type(policy).__name__ for policy in model.find(is_learned)})
    return Results(learned, replay_stories(model, stories), bare)


def _run_trial(
    bot: BotFiles,
    config: Config,
    splits: Sequence[tuple[TrainingJob, Sequence[DialogueStateTracker]]],
    archive: Path,
) -> Trial:
    """Train and score one config. Over several splits, costs are averaged and stories pooled."""
    costs: list[TrainingCost] = []
    parts: list[Results] = []
    for number, (job, stories) in enumerate(splits, 1):
        title = f"Training {config.title}" + (f", fold {number}" if len(splits) > 1 else "")
        costs.append(train_bot(replace(job, config=config.settings), archive, title))
        logger.info("%s took %.0f s.", title, costs[-1].command_seconds)
        parts.append(score_archive(archive, stories))

    learned = parts[0].learned_policies
    peaks = [cost.peak_megabytes for cost in costs if cost.peak_megabytes]
    bare = [story for part in parts for story in part.stories_without_memoization or []]
    has_memoization = parts[0].stories_without_memoization is not None
    stories_of_all = [story for part in parts for story in part.stories]
    return Trial(
        config,
        policy_seconds=mean(
            sum(cost.component_seconds[name] for name in learned) for cost in costs
        ),
        command_seconds=mean(cost.command_seconds for cost in costs),
        peak_megabytes=mean(peaks) if peaks else None,
        latency=measure_latency(archive, bot.tests or bot.data[0], Path.cwd()) if learned else None,
        results=Results(learned, stories_of_all, bare if has_memoization else None),
    )
