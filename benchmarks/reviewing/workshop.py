"""A scripted bot in a folder of its own, trained, talked to and reviewed as its builder would."""

from __future__ import annotations

import asyncio
import contextlib
import io
import json
import logging
import os
from pathlib import Path
from typing import Any, Sequence

import yaml
from rasa.core.agent import Agent
from rasa.model_training import train_core
from rasa.shared.core.trackers import EventVerbosity

from benchmarks.harness.outcomes import Judge
from benchmarks.harness.processor import WatchedProcessor
from benchmarks.scripted.playing import play
from benchmarks.scripted.program import Program, Turn
from benchmarks.scripted.project import domain_of, training_data
from ted_policy.cli.main import main as ted_policy
from ted_policy.rasa_io.output import quiet_rasa

POLICY = "ted_policy.TransformerPolicy"


class Workshop:
    def __init__(
        self, folder: Path, bot: type[Program], stories: Sequence[Sequence[Turn]], keys: dict
    ) -> None:
        """Trains on the conversations in `stories`. `keys` are the policy's."""
        quiet_rasa()
        logging.getLogger("rasa").setLevel(logging.ERROR)
        os.environ.update(RASA_MAX_CACHE_SIZE="0", RASA_CACHE_DIRECTORY=str(folder / "cache"))
        self.folder, self.archive = folder, folder / "model.tar.gz"
        config = {
            "assistant_id": "bench",
            "importers": [{"name": "ted_policy.FastImporter"}],
            "policies": [{"name": "RulePolicy"}, {"name": POLICY, **keys}],
        }
        self._files = [folder / name for name in ("domain.yml", "config.yml", "data/stories.yml")]
        (folder / "data").mkdir(parents=True)
        for file, content in zip(
            self._files, (domain_of(bot), config, training_data(bot, stories))
        ):
            file.write_text(yaml.safe_dump(content, sort_keys=False), encoding="utf-8")
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            train_core(*map(str, (*self._files, folder)), "model", {"augmentation_factor": 0})
        self._agent = Agent()
        self._agent.processor = WatchedProcessor(self.archive, self._agent, f"run_{POLICY}1")
        self._agent.domain = self._agent.tracker_store.domain = self._agent.processor.domain
        self._agent.nlg.responses = self._agent.domain.responses
        self._judge = Judge((), (), bot.custom_actions)

    def talk(self, turns: Sequence[Turn], sender: str) -> tuple[dict | None, dict[str, Any]]:
        """The first bad turn, if any, and the tracker. The user leaves after a bad turn."""

        async def converse() -> tuple[dict | None, dict[str, Any]]:
            failure = await play(self._agent, self._judge, turns, sender)
            tracker = await self._agent.tracker_store.retrieve(sender)
            return failure, tracker.current_state(EventVerbosity.ALL)

        return asyncio.run(converse())

    def review(self, trackers: Sequence[dict], top: int) -> tuple[dict, dict[str, list[dict]]]:
        """The command's JSON, and the steps of each draft by its name."""
        log, out = self.folder / "trackers.json", self.folder / "drafts.yml"
        for file in (out, out.with_name(f"test_{out.name}")):
            file.unlink(missing_ok=True)  # an earlier round's
        log.write_text(json.dumps(trackers), encoding="utf-8")
        flags = zip(
            ("-d", "-c", "--data", "-m", "-s", "--out", "--top"),
            (*self._files, self.archive, log, out, top),
        )
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            if ted_policy(["review", "--json", *(str(word) for flag in flags for word in flag)]):
                raise SystemExit("The review failed.")
        text = out.read_text(encoding="utf-8") if out.exists() else "stories: []"
        drafts = yaml.safe_load(text.replace("\n  # ", "\n  "))["stories"]  # open ones too
        return json.loads(printed.getvalue()), {draft["story"]: draft["steps"] for draft in drafts}
