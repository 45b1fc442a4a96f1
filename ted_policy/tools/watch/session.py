"""What happens on a save, at the end of a training and on a typed line. All on one thread."""

from __future__ import annotations

import gc
import time
from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import Any, Callable, Collection, NamedTuple, Sequence, Union

from rasa.shared.core.events import UserUttered

from ted_policy.errors import InputError, ModelError, TedPolicyError
from ted_policy.rasa_io.archives import TrainedModel, is_learned, load_model
from ted_policy.rasa_io.bot_files import BotFiles, newest_archive
from ted_policy.rasa_io.config import Config, read_config
from ted_policy.rasa_io.nlu import Nlu
from ted_policy.rasa_io.reading import read_bot
from ted_policy.rasa_io.testing_stories import has_stories, read_test_stories
from ted_policy.rasa_io.training import TrainingJob
from ted_policy.support.files import write_file
from ted_policy.support.garbage import seldom_collecting
from ted_policy.tools.check.linter import find_all
from ted_policy.tools.check.tests import faults_in_tests
from ted_policy.tools.explain.explainer import Explainer, is_ours
from ted_policy.tools.explain.explaining import explain, is_wrong
from ted_policy.tools.explain.report import MESSAGES, STORY, Report
from ted_policy.tools.explain.sources import Sources
from ted_policy.tools.replay import ReplayCache
from ted_policy.tools.testing.cases import Case
from ted_policy.tools.testing.reading import read_cases
from ted_policy.tools.testing.running import run_cases
from ted_policy.tools.watch.background import BackgroundTraining
from ted_policy.tools.watch.carried_cache import CarriedCache
from ted_policy.tools.watch.changes import CaseChanges, FindingChanges, Results, StepChanges
from ted_policy.tools.watch.preview import acting_policies, has_texts, preview_model, why_no_preview
from ted_policy.tools.watch.story_memory import StoryMemory
from ted_policy.tools.watch.versions import SETS, ChatExchange, Version, talk

Shown = Union[str, TedPolicyError, FindingChanges, StepChanges, CaseChanges, ChatExchange, Report]

_FILES_NAMED = 3
SERVED_NAME = "watch.tar.gz"


class WatchOptions(NamedTuple):
    """The flags of `ted-policy watch`."""

    augmentation: int | None = None
    ignore: Collection[str] = ()
    out: Path | None = None  # the folder that gets a whole model after each save
    cache: Path | None = None  # Rasa's, which spares that model's NLU a training


class NeedsNetwork(Exception):
    """A typed line must wait for the training."""


class WatchSession:
    """The state of `ted-policy watch`: the newest version, its training and the typed lines."""

    def __init__(
        self,
        files: BotFiles,
        show: Callable[[Shown], None],
        on_trained: Callable[[], None],
        options: WatchOptions,
    ) -> None:
        """Start with no version of the bot.

        `on_trained` is called on another thread, and should lead to a call of `collect`.
        """
        self._files, self._show, self._on_trained = files, show, on_trained
        self._options = options
        self._contents: dict[Path, bytes] = {}
        self._results, self._nlu, self._stories = Results(), Nlu(), StoryMemory()
        self.version: Version | None = None
        self._last_trained: Version | None = None
        self._training: BackgroundTraining | None = None
        self._saved_at = 0.0
        self._conversation: list[str] = []
        self._typed: deque[str] = deque()

    @property
    def owes_answers(self) -> bool:
        return bool(self._typed)

    def read_save(self) -> None:
        """Check and replay the bot if a file has changed, and start a training if one is needed."""
        started, contents = time.perf_counter(), self._files.contents()
        before, self._contents = self._contents, contents
        changed = sorted(str(f) for f in {*before, *contents} if before.get(f) != contents.get(f))
        if not changed:
            return
        if before:
            more = len(changed) - _FILES_NAMED
            names = ", ".join(changed[:_FILES_NAMED]) + f" and {more} more" * (more > 0)
            self._show(f"\n{time.strftime('%X')} Saved {names}")
        try:
            with seldom_collecting(0):  # that can wait until the builder has the report
                self._take(started)
        except TedPolicyError as error:
            self._show_failure(error)
        self._answer()

    def collect(self) -> None:
        """Load the model of a training that has ended, and report what it changes."""
        if not (self._training and self._training.has_ended and self.version):
            return
        try:
            model = load_model(self._training.archive())
            self.version.trained = ReplayCache(replace(model, archive=Path("the last save")))
            self._last_trained = self.version
            if self._options.out:
                served = self._options.out / SERVED_NAME
                write_file(served, self._training.archive().read_bytes())
                self._show(f"Wrote {served}.")
            self._report_steps(self.version, self._saved_at)
        except TedPolicyError as error:
            self.version = self._last_trained
            self._show_failure(error)
        finally:
            self.close()
        self._answer()
        gc.collect()  # the model before this one is a reference cycle

    def read_line(self, line: str) -> None:
        """Answer a typed line, or keep it until the network is trained."""
        self._typed.append(line)
        if not self._answer() and len(self._typed) == 1:
            self._show("That needs the network, and will be answered once it is trained.")

    def close(self) -> None:
        """Stop the background training, if there is one."""
        if self._training:
            self._training.close()
        self._training = None

    def _take(self, started: float) -> None:
        files, earlier = self._files, self.version
        assert files.config and files.tests
        config = read_config(files.config)
        bot = read_bot(files.domain, files.data, files.config, self._stories.read)
        findings = find_all(
            bot,
            self._options.ignore,
            faults_in_tests(bot, files.tests) if files.tests.exists() else (),
        )
        self._show(self._results.enter_findings(findings))
        tests = read_test_stories(files.tests, bot.domain) if has_stories(files.tests) else []
        out = self._options.out
        with_nlu = bool(out) or has_texts(bot)
        inputs = config.settings, bot.domain.as_dict(), bot.stories, bot.rules
        cases = read_cases([files.tests])
        version = Version(bot, findings, tests, cases, (*inputs, with_nlu and self._contents))
        if earlier and earlier.inputs == version.inputs:  # only tests, NLU data or comments
            self.version = replace(version, preview=earlier.preview, trained=earlier.trained)
            self._last_trained = self.version if earlier.trained else self._last_trained
            self._report_steps(self.version, started)
            return

        policies = acting_policies(config)
        nodes = {f"policy{number}": node for number, (_, node) in enumerate(policies)}
        settings = _training_config(config, [policy for policy, _ in policies], with_nlu)
        if out:  # a model to serve has the bot's own id, and all its policies
            settings = {**settings, **config.settings}
        reason = why_no_preview(bot, nodes)
        if not reason:
            version.preview = CarriedCache(
                preview_model(bot, nodes), earlier.preview if earlier else None
            )
        self.close()
        self.version, self._saved_at = version, started
        if reason:
            self._show(f"The stories are replayed after training, because {reason}.")
        self._report_steps(version, started)
        if out or reason or any(is_learned(node.uses) for node in nodes.values()):
            augmentation, cache = self._options.augmentation, self._options.cache
            job = TrainingJob(
                Path.cwd(),
                files.domain,
                files.data[0],
                settings,
                augmentation,
                with_nlu,
                cache,
                is_ours=True,
            )
            self._training = BackgroundTraining(job, files.data, self._contents, self._on_trained)

    def _report_steps(self, version: Version, started: float) -> None:
        if version.model:
            changes = self._results.enter_steps(*version.replay(), bool(version.trained))
            seconds = time.perf_counter() - started
            self._show(replace(changes, seconds=seconds))
            if version.cases and (version.trained or not version.bot.config.has_learner):
                self._report_cases(version.model, version.cases)

    def _report_cases(self, model: TrainedModel, cases: Sequence[Case]) -> None:
        """Play the test cases. Their texts go through the NLU of the newest archive in models/."""
        newest = Nlu(newest_archive(Path("models")))
        if newest.source != self._nlu.source:
            self._nlu = newest
        playable = [case for case in cases if self._nlu.can_read(case.messages, model.domain)]
        results = run_cases(model, self._nlu, playable, progress=False)
        self._show(self._results.enter_cases(results, len(cases) - len(playable)))

    def _show_failure(self, error: TedPolicyError) -> None:
        self._show(error)
        self._show("The last good model stays." if self.version else "Waiting for the next save.")

    def _answer(self) -> bool:
        """Answer the typed lines in their order, and return whether none is left waiting."""
        while self._typed:
            try:
                self._obey(self._typed[0])
            except NeedsNetwork:
                return False
            except TedPolicyError as error:
                self._show(error)
            self._typed.popleft()
        return True

    def _obey(self, line: str) -> None:
        version = self.version
        if line == "new":
            self._conversation = [told for told in self._conversation if told.startswith(SETS)]
            self._show("A new conversation.")
        elif version is None:
            raise ModelError("There is no model yet. Mend the error above, and save.")
        elif line == "findings":
            self._show(FindingChanges(list(version.findings), [], list(version.findings), True))
        elif version.model is None:
            raise NeedsNetwork
        elif line == "wrong":
            self._show(self._wrong(version))
        elif line == "why":
            self._show(self._why(version))
        else:
            lines = self._conversation if line == "again" else [*self._conversation, line]
            exchanges, _ = talk(version.model, lines)
            if any(version.is_undecided(acted.step) for each in exchanges for acted in each.reply):
                raise NeedsNetwork
            self._conversation = lines
            if line.startswith(SETS):
                self._show("Noted.")
                return
            for exchange in exchanges if line == "again" else exchanges[-1:]:
                self._show(exchange if line == "again" else replace(exchange, message=""))

    def _why(self, version: Version) -> Report:
        if all(line.startswith(SETS) for line in self._conversation):
            raise InputError("Send a message first. 'wrong' explains the stories' wrong steps.")
        explainer = self._explainer(version)
        _, tracker = talk(explainer.model, self._conversation)
        start = max(at for at, event in enumerate(tracker.events) if isinstance(event, UserUttered))
        report = explain(explainer, [tracker], MESSAGES, False, lambda m: m.position > start, False)
        return report.only(lambda step: bool(step.top_actions))

    def _wrong(self, version: Version) -> Report | str:
        tests, stories = version.replay()
        replayed = list(zip([*version.tests, *version.stories], [*tests, *stories]))
        if any(version.is_undecided(s) for _, r in replayed for s in r.steps):
            raise NeedsNetwork
        wrong = [story for story, result in replayed if not result.is_right]
        if not wrong:
            return "No step is wrong."
        report = explain(self._explainer(version), wrong, STORY, False, is_wrong, False)
        return report.only_wrong_steps()

    def _explainer(self, version: Version) -> Explainer:
        if not version.trained and self._training:
            raise NeedsNetwork
        if not (version.trained and version.trained.model.find(is_ours)):
            raise ModelError(
                "Only ted_policy's policies can be explained, and the config has none."
            )
        return Explainer(version.trained.model, Sources(version.bot, version.findings))


def _training_config(config: Config, policies: list[Any], with_nlu: bool) -> dict[str, Any]:
    if config.has_own_importer:
        raise InputError(f"{config.title}: watch reads the files itself, and runs no 'importers'.")
    return {
        "recipe": "default.v1",
        "assistant_id": "watch",
        "language": config.settings.get("language") or "en",
        "pipeline": config.settings.get("pipeline") if with_nlu else [],
        "policies": policies,
        "importers": [{"name": "ted_policy.FastImporter"}],
    }
