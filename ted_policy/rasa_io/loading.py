"""A bot's domain and stories for our own commands, with every fault an `InputError`."""

from __future__ import annotations

import copy
import os
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Iterable, Iterator

from rasa.shared.core.domain import Domain
from rasa.shared.core.training_data.structures import StoryStep
from rasa.shared.data import get_data_files
from rasa.shared.exceptions import RasaException, YamlException

from ted_policy.errors import InputError
from ted_policy.importing.importer import FastImporter
from ted_policy.importing.readers import (
    is_story_file,
    read_document,
    read_domain,
    read_story_file,
)
from ted_policy.rasa_io.bot_files import data_files
from ted_policy.rasa_io.findings import Place
from ted_policy.rasa_io.lines import LineFinder
from ted_policy.rasa_io.output import muted_rasa


def load_domain(path: str | Path) -> Domain:
    """Return the domain in a file, or in all the domain files under a folder."""
    with faults_of(path):
        os.stat(path)
        try:
            domain = read_domain(path)
        except (InputError, YamlException, OSError, UnicodeError):
            raise  # each of these names its own place
        except Exception as error:
            place = _faulty_entry(Path(path), type(error))
            if place is None:
                raise
            is_worded = isinstance(error, RasaException)
            cause = error if is_worded else "this entry is incomplete or malformed."
            raise InputError(f"{place}: {cause}") from None
    if domain.is_empty():
        raise InputError(f"{path}: holds no domain that Rasa 3.6 can read.")
    return domain


def load_story_steps(paths: str | Path | Iterable[str | Path], domain: Domain) -> list[StoryStep]:
    """Return the stories, rules and test stories in files and under folders, in Rasa's order.

    A folder may hold other YAML files, or no stories at all. A file that is named must hold some.
    """
    steps = []
    for file in find_story_files(paths):
        with faults_of(file):
            steps.extend(read_story_file(file, domain))
    return steps


def find_story_files(paths: str | Path | Iterable[str | Path]) -> list[str]:
    files: set[str] = set()
    for path in [paths] if isinstance(paths, (str, Path)) else paths:
        with faults_of(path):
            os.stat(path)
        found = get_data_files(str(path), _is_story_file)
        if not found and not os.path.isdir(path):
            raise InputError(f"{path}: not a .yml or .yaml file with 'stories:' or 'rules:' in it.")
        files.update(found)
    return sorted(files)


def load_retrieval_actions(path: str | Path) -> set[str]:
    """Return the actions that Rasa adds to a domain for the retrieval intents of the NLU data."""
    with faults_of(path):
        intents = FastImporter(training_data_paths=str(path)).get_nlu_data().retrieval_intents
    return {f"utter_{intent}" for intent in intents}


@contextmanager
def faults_of(path: str | Path) -> Iterator[None]:
    """Turn whatever goes wrong while Rasa reads `path` into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except RasaException as error:
        message = _message_of(error)
        is_named = os.path.abspath(path) in message
        raise InputError(message if is_named else f"{path}: {message}") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        if error.encoding == "utf-8":
            raise InputError(
                f"{path}: not UTF-8 text, which Rasa needs. Save it as UTF-8."
            ) from None
        raise InputError(f"{path}: has a \\u or \\U that starts no valid escape.") from None
    except StopIteration:  # from Rasa's search for a slot that is listed without a value
        raise InputError(f"{path}: a 'slot_was_set' names a slot that the domain lacks.") from None
    except Exception as error:
        # Rasa's schemas let through much that its readers trip over, such as an empty `user:`.
        raise InputError(f"{path}: Rasa cannot read it: {type(error).__name__}: {error}") from error


def _message_of(error: RasaException) -> str:
    # Rasa's search for the line of a fault fails on a tagged value, and one error has no text.
    with suppress(TypeError):
        if str(error):
            return str(error)
    details = sorted({str(fault) for fault in getattr(error, "validation_errors", None) or []})
    return "\n  ".join([getattr(error, "message", type(error).__name__), *details])


@muted_rasa()
def _faulty_entry(path: Path, kind: type[Exception]) -> Place | None:
    """Return the entry of a domain on which Rasa trips, by giving it one more at a time."""

    def trips(section: str, entries: Any) -> bool:
        try:
            Domain.from_dict({section: copy.deepcopy(entries)})
        except Exception as error:  # alone, a sound section may lack names from another
            return isinstance(error, kind)
        return False

    for file in map(str, data_files(path)):
        for section, entries in read_document(file).items():
            if isinstance(entries, (dict, list)) and trips(section, entries):
                items = list(entries.items() if isinstance(entries, dict) else enumerate(entries))
                for count, (key, _) in enumerate(items, 1):
                    first = dict(items[:count]) if isinstance(entries, dict) else entries[:count]
                    if trips(section, first):
                        return LineFinder(file).place(section, key)
    return None


def _is_story_file(path: str) -> bool:
    with faults_of(path):
        return is_story_file(path)
