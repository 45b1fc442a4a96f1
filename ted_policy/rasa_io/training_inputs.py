"""Gives a policy the parts of a bot that Rasa's training cache overlooks.

Rasa's fingerprints leave out what an intent does with entities, and the roles and groups of a
story's entities. Taking a domain's fingerprint even erases the former, so `rasa train --force`
trains without it. A component is told nothing else about the bot, so this module finds the
importer among the callers.
"""

from __future__ import annotations

import hashlib
import inspect
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

from rasa.shared.core.domain import USED_ENTITIES_KEY
from rasa.shared.core.events import UserUttered
from rasa.shared.importers.importer import TrainingDataImporter

from ted_policy.errors import InputError
from ted_policy.support.files import write_file

_LOOKUP_FILES = ("rule_policy.json", "memorized_turns.json")  # of Rasa's rules and memoization
_digests: WeakKeyDictionary[TrainingDataImporter, str] = WeakKeyDictionary()


def running_importer() -> TrainingDataImporter | None:
    """Return the importer of the training that this call is part of, if it is part of one."""
    frame = inspect.currentframe()
    while frame:
        if isinstance(importer := frame.f_locals.get("importer"), TrainingDataImporter):
            return importer
        frame = frame.f_back
    return None


def overlooked_fingerprint() -> str:
    """Return a digest of what Rasa's cache overlooks, or an empty text outside a training.

    If it has changed, Rasa's own cached rules and memoization are stale too, and are dropped.
    """
    importer = running_importer()
    if importer is None:
        return ""
    if importer not in _digests:
        domain, steps = importer.get_domain(), importer.get_stories().story_steps
        used = {
            name: sorted(own[USED_ENTITIES_KEY]) for name, own in domain.intent_properties.items()
        }
        messages = (e for step in steps for e in step.events if isinstance(e, UserUttered))
        entities = [message.entities for message in messages if message.entities]
        text = json.dumps([used, entities], sort_keys=True, default=str)
        _digests[importer] = hashlib.sha256(text.encode()).hexdigest()
        _drop_stale_lookups(_digests[importer])
    return _digests[importer]


def _drop_stale_lookups(digest: str) -> None:
    """Remove the cached results of Rasa's rules and memoization, if the digest is new.

    Rasa trains again what it cannot find.
    """
    cache = Path(os.environ.get("RASA_CACHE_DIRECTORY", ".rasa/cache"))
    marker = cache / "ted-policy-entities"
    if not cache.is_dir() or (marker.exists() and marker.read_bytes() == digest.encode()):
        return
    for lookup in [file for name in _LOOKUP_FILES for file in cache.glob(f"*/{name}")]:
        shutil.rmtree(lookup.parent, ignore_errors=True)
    with suppress(InputError):  # a cache that cannot be written
        write_file(marker, digest)
