"""Turns what a user types into a message, by a model's NLU or as a payload such as `/greet`."""

from __future__ import annotations

import copy
from functools import cached_property
from pathlib import Path
from typing import Any, Iterable, Mapping

from rasa.core.channels.channel import UserMessage
from rasa.engine.constants import PLACEHOLDER_MESSAGE, PLACEHOLDER_TRACKER
from rasa.engine.runner.dask import DaskGraphRunner
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import UserUttered
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.core.training_data.story_reader.yaml_story_reader import YAMLStoryReader
from rasa.shared.data import TrainingType
from rasa.shared.nlu.training_data.message import Message as NluMessage

from ted_policy.errors import ModelError
from ted_policy.rasa_io.archives import unpack

_EMPTY_PARSE = {
    "intent": {"name": None, "confidence": 0.0},
    "entities": [],
    "response_selector": {},
}


class Nlu:
    """An archive's NLU. It is loaded only if a text needs it, and parses each text once."""

    def __init__(self, archive: Path | None = None) -> None:
        self.archive = archive
        # Its time counts too, as a new archive may have the old name.
        self.source = (archive, archive.stat().st_mtime_ns) if archive else None
        self._parsed: dict[str, dict[str, Any]] = {}

    def can_read(self, texts: Iterable[str], domain: Domain) -> bool:
        """Return whether all of the texts are payloads, or there is a pipeline for the others."""
        return all(_payload(text, domain) for text in texts) or self._pipeline is not None

    def prepare(self, texts: Iterable[str], domain: Domain) -> None:
        """Parse in one batch all of the texts that are no payloads."""
        new = [t for t in dict.fromkeys(texts) if t not in self._parsed and not _payload(t, domain)]
        if not new:
            return
        if self._pipeline is None:
            whose = f"{self.archive} has no NLU" if self.archive else "There is no model with NLU"
            raise ModelError(
                f"{whose}, and the message '{new[0]}' needs it. Train with `rasa train`, "
                "or write an intent of the domain, as in /greet."
            )
        runner, target = self._pipeline
        inputs = {
            PLACEHOLDER_MESSAGE: list(map(UserMessage, new)),
            PLACEHOLDER_TRACKER: DialogueStateTracker("nlu", []),
        }
        try:
            messages = runner.run(inputs, [target])[target]
        except Exception as error:  # anyone's component, failing in its own way
            raise ModelError(
                f"{self.archive}: its NLU fails: {error.__cause__ or error}"
            ) from error
        for text, message in zip(new, messages):
            self._parsed[text] = message.as_dict(only_output_properties=True)

    def message(
        self, text: str, domain: Domain, metadata: Mapping[str, Any] | None = None
    ) -> UserUttered:
        self.prepare([text], domain)
        parsed = copy.deepcopy({**_EMPTY_PARSE, **(_payload(text, domain) or self._parsed[text])})
        intent, entities = parsed["intent"], parsed["entities"]
        return UserUttered(text.strip(), intent, entities, parsed, metadata=dict(metadata or {}))

    @cached_property
    def _pipeline(self) -> tuple[DaskGraphRunner, str] | None:
        if self.archive is None:
            return None
        with unpack(self.archive) as unpacked:
            if unpacked.metadata.training_type is TrainingType.CORE:
                return None
            target = unpacked.metadata.nlu_target
            return unpacked.runner(target, "its NLU"), target


def _payload(text: str, domain: Domain) -> dict[str, Any] | None:
    """Return the parse of a text that names one of the domain's intents, as Rasa reads it."""
    if not text.strip().startswith("/"):
        return None
    message = NluMessage({"text": text.strip()})
    unpacked = YAMLStoryReader.unpack_regex_message(message, domain, "RegexMessageHandler")
    return unpacked.as_dict(only_output_properties=True) if unpacked.get("intent") else None
