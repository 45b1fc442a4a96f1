"""Domains, stories and NLU data as Rasa reads them, errors included.

Only parsing and validation are ours. Rasa's classes build every object, and a file that is not
plain, valid YAML goes whole to Rasa's reader.
"""

from __future__ import annotations

import codecs
import json
import logging
import os
from functools import lru_cache
from typing import Any

from rasa.shared.constants import DOMAIN_SCHEMA_FILE
from rasa.shared.core.domain import ALL_DOMAIN_KEYS, Domain
from rasa.shared.core.training_data.story_reader.yaml_story_reader import (
    CORE_SCHEMA_FILE,
    YAMLStoryReader,
)
from rasa.shared.core.training_data.structures import StoryStep
from rasa.shared.data import is_likely_yaml_file
from rasa.shared.exceptions import FileIOException
from rasa.shared.nlu.training_data.formats.rasa_yaml import NLU_SCHEMA_FILE, RasaYAMLReader
from rasa.shared.nlu.training_data.loading import RASA_YAML, guess_format, load_data
from rasa.shared.nlu.training_data.training_data import TrainingData
from rasa.shared.utils.io import read_file, read_yaml_file
from rasa.shared.utils.validation import validate_training_data_format_version

from ted_policy.importing.parsing import NotPlain, check_size, parse_plain
from ted_policy.importing.schemas import schema_check

logger = logging.getLogger(__name__)

_SLOW_CHARACTERS = 30_000  # from here on, Rasa's own reader takes a noticeable time


def read_story_file(path: str, domain: Domain) -> list[StoryStep]:
    reader = YAMLStoryReader(domain, path)
    document = _valid_document(path, CORE_SCHEMA_FILE)
    if document is None:
        return reader.read_from_file(path)
    return reader.read_from_parsed_yaml(document)


def read_story_document(path: str) -> dict[str, Any]:
    """Return a story file as it parses, once it has passed Rasa's schema."""
    document = _valid_document(path, CORE_SCHEMA_FILE)
    if document is None:
        YAMLStoryReader(source_name=path).read_from_file(path)  # for Rasa's verdict
    return document or read_document(path)


def parse_story_text(text: str, path: str) -> dict[str, Any] | None:
    """Return the document in a story file's text, or None if it is not plain and valid."""
    try:
        document = parse_plain(text, path)
    except NotPlain:
        return None
    return document if schema_check(CORE_SCHEMA_FILE)(document) else None


def read_document(path: str) -> dict[str, Any]:
    """Return any YAML file's top mapping, unchecked."""
    document = _plain_document(path) or read_yaml_file(path)
    return document if isinstance(document, dict) else {}


def read_nlu_file(path: str, language: str | None) -> TrainingData:
    is_hidden = hides_key_behind_bom(path, "nlu", "responses")
    if (is_hidden or guess_format(path) == RASA_YAML) and _valid_document(
        path, NLU_SCHEMA_FILE
    ) is not None:
        return _ValidatedNLUReader().read(path)
    return RasaYAMLReader().read(path) if is_hidden else load_data(path, language)


def read_domain(path: str | os.PathLike[str]) -> Domain:
    """Return the domain in a file or a folder, like `Domain.from_path`."""
    path = os.path.abspath(path)
    if os.path.isdir(path):
        return _read_domain_folder(path)
    document = _valid_document(path, DOMAIN_SCHEMA_FILE)
    if document is None:
        return Domain.from_path(path)
    is_readable = validate_training_data_format_version(document, path)
    return Domain.from_dict(document) if is_readable else Domain.empty()


def hides_key_behind_bom(path: str, *keys: str) -> bool:
    """Return whether the file starts with a byte order mark and then one of the keys.

    Rasa looks for `stories:` and the like at the start of a line, and misses it after a BOM.
    """
    with open(path, "rb") as file:
        start = file.read(32)
    return start.startswith(tuple(codecs.BOM_UTF8 + f"{key}:".encode() for key in keys))


def is_story_file(path: str) -> bool:
    """Return whether the file holds stories or rules, even if a byte order mark hides its key."""
    if not is_likely_yaml_file(path):
        return False
    check_size(path)
    return hides_key_behind_bom(path, "stories", "rules") or YAMLStoryReader.is_stories_file(path)


class _ValidatedNLUReader(RasaYAMLReader):
    def validate(self, string: str) -> None:
        """Do nothing, since the caller has validated the file."""


def _read_domain_folder(folder: str) -> Domain:
    # The order of files decides which duplicate wins, so it is the unsorted one that Rasa uses.
    paths = [
        os.path.join(parent, name)
        for parent, _, names in os.walk(folder, followlinks=True)
        for name in names
    ]
    merged: dict[str, Any] = {}
    for path in filter(is_likely_yaml_file, paths):
        part = _plain_document(path)
        is_domain = Domain.is_domain_file(path) if part is None else part.keys() & ALL_DOMAIN_KEYS
        if is_domain:
            read_domain(path)  # each part must be a valid domain by itself
            merged = Domain.merge_domain_dicts(part or read_yaml_file(path), merged)
    return Domain.from_dict(merged)


def _valid_document(path: str, schema_file: str) -> dict[str, Any] | None:
    document = _plain_document(path)
    return document if document is not None and schema_check(schema_file)(document) else None


def _plain_document(path: str) -> dict[str, Any] | None:
    """Return the file's document, or None to leave the file and its faults to Rasa."""
    try:
        check_size(path)
        text = read_file(path)
    except (OSError, FileIOException):
        return None
    try:
        return json.loads(_parsed(text, path))
    except NotPlain as reason:
        level = logging.INFO if len(text) >= _SLOW_CHARACTERS else logging.DEBUG
        logger.log(level, "%s is left to Rasa's slower reader: %s.", path, reason)
        return None


@lru_cache(maxsize=256)
def _parsed(text: str, path: str) -> str:
    """Return the document as JSON. Rasa reads each file several times, and edits what it gets."""
    return json.dumps(parse_plain(text, path))
