"""What a file of an old bot holds, told from its content."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from ted_policy.corpora.markdown.nlu import is_nlu, is_responses
from ted_policy.corpora.markdown.reading import Section, read_sections
from ted_policy.corpora.markdown.stories import is_end_to_end, is_stories
from ted_policy.corpora.source import File
from ted_policy.errors import InputError

STORIES, NLU, RESPONSES = "stories", "NLU", "responses"
DOMAIN, CONFIG, CODE = "domain", "config", "code"
REPORT, DOCUMENT, NEW_DATA, OTHER = "report", "document", "Rasa 2 data", "other"

DOMAIN_NAME = r"(.*[-_.])?domain([-_.].*)?\.ya?ml"
# Word vectors and logs are large, and a config or a Python module is not.
_MAX_SNIFFED_BYTES = 8 << 20

_DOCUMENT_NAME = re.compile(r"licen[cs]e|change(s|log)|contributing|code_of_conduct|todo", re.I)
_REPORT_NAME = re.compile(r"(failed|successful)(_test)?_stories|stories_with_warnings", re.I)
_PREDICTION = re.compile(r"<!--\s*predicted:")
_ACTION = re.compile(r"(form: +)?(utter|action|respond)_\S+")
_PLAIN_NAME = re.compile(r"(form: +)?[\w./@+-]+ *([{\[:].*|OR .*)?", re.A)
_DATA_LINE = re.compile(rb"^\s*(##\s*(intent|synonym|regex|lookup) *:|-\s*(utter|action)_)", re.M)
_CONFIG_KEY = re.compile(rb"(^|[{,]\s*\")(policies|pipeline|language)\"? *:", re.M)
_TOP_KEY = re.compile(rb"^(\w+) *:", re.M)


@dataclass
class BotFile:
    file: File
    kind: str
    sections: list[Section] = field(default_factory=list)
    # Whether a story names an action as only a bot would: `utter_greet`, but not `Python 3`.
    names_actions: bool = False
    fault: str = ""  # why it could not be read
    split: str | None = None

    @property
    def path(self) -> PurePosixPath:
        return self.file.path


def identify(file: File, is_chosen: bool) -> BotFile:
    """Return the file with its kind, such as stories, NLU data or a domain.

    `is_chosen` means that the user says it is data, so its name and place raise no doubt.
    """
    suffix = file.path.suffix.lower()
    if re.fullmatch(DOMAIN_NAME, file.path.name, re.I):
        return BotFile(file, DOMAIN)
    if suffix == ".json" and b'"rasa_nlu_data"' in _bytes(file):
        return BotFile(file, NLU)
    if suffix in (".md", ".markdown"):
        return _markdown(file, is_chosen)
    if file.size > _MAX_SNIFFED_BYTES and not is_chosen:
        return BotFile(file, OTHER)
    if suffix in (".yml", ".yaml", ".json"):
        return BotFile(file, _structured_kind(file))
    if suffix == ".py":
        return BotFile(file, CODE)
    if is_chosen or (suffix in ("", ".txt") and _DATA_LINE.search(_bytes(file))):
        return _markdown(file, is_chosen)
    return BotFile(file, OTHER)


def in_data_folder(path: PurePosixPath) -> bool:
    """Return whether the path is under a `data` folder, all of which Rasa 1.x trained on."""
    return "data" in path.parent.parts


def has_plain_names(sections: list[Section]) -> bool:
    """Return whether most list items could be intents and actions rather than someone's notes."""
    texts = [line.text for section in sections for line in section.lines if line.marker]
    return 4 * sum(bool(_PLAIN_NAME.fullmatch(text)) for text in texts) > 3 * len(texts)


def _bytes(file: File) -> bytes:
    """Return the file's bytes without UTF-16 padding or a byte order mark, to search for ASCII."""
    return file.content().replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")


def _structured_kind(file: File) -> str:
    content = _bytes(file)
    keys = set(_TOP_KEY.findall(content))
    if keys & {b"stories", b"rules", b"nlu"} and re.search(rb"- +(story|rule|intent):", content):
        return NEW_DATA
    if b"intents" in keys and keys & {b"templates", b"responses", b"actions"}:
        return DOMAIN
    # Much else has a language, such as a file of translations.
    is_named_so = re.search("conf|polic", str(file.path), re.I)
    found = {key for _, key in _CONFIG_KEY.findall(content)}
    return CONFIG if found - {b"language"} or (found and is_named_so) else OTHER


def _markdown(file: File, is_chosen: bool) -> BotFile:
    try:
        sections = read_sections(file)
    except InputError as error:
        if is_chosen or (_DATA_LINE.search(_bytes(file)) and not is_readme(file.path)):
            raise
        return BotFile(file, DOCUMENT, fault=str(error))
    lines = [line for section in sections for line in section.lines]
    names_actions = not is_end_to_end(sections) and any(
        line.marker == "-" and _ACTION.match(line.text) for line in lines
    )
    prose = [line.text for line in lines if not line.marker]
    is_doubted = not is_chosen and _may_be_document(file.path, prose)
    if not is_chosen and _is_report(file, names_actions):
        kind = REPORT
    elif is_doubted and 10 * len(prose) > len(lines):
        kind = DOCUMENT
    elif is_nlu(sections) and not (names_actions and is_stories(sections)):
        kind = NLU
    elif not names_actions and is_responses(sections):
        kind = RESPONSES
    elif names_actions or (is_stories(sections) and not is_doubted):
        kind = STORIES if 2 * len(prose) < len(lines) or is_chosen else DOCUMENT
    else:
        kind = DOCUMENT
    return BotFile(file, kind, sections, names_actions)


def is_readme(path: PurePosixPath) -> bool:
    return path.stem.lower().startswith("readme")


def _may_be_document(path: PurePosixPath, prose: list[str]) -> bool:
    """Return whether a file's name, folder or code fences suggest that it is documentation.

    A manual may quote a story, so such a file counts as data only if it holds little else.
    """
    return is_readme(path) or (
        not in_data_folder(path)
        and bool(
            _DOCUMENT_NAME.fullmatch(path.stem)
            or {"doc", "docs"} & set(path.parent.parts)
            or path.suffix.lower() not in (".md", ".markdown")
            or any(text.startswith("```") for text in prose)
        )
    )


def _is_report(file: File, names_actions: bool) -> bool:
    if _REPORT_NAME.search(file.path.stem):
        return True
    if names_actions and "results" in file.path.parent.parts and not in_data_folder(file.path):
        return True
    # People paste a failed story among their own, but in a report every story has failed.
    stories = [part for part in re.split(r"(?m)^#", file.text()) if re.search(r"(?m)^ *\*", part)]
    return bool(stories) and all(map(_PREDICTION.search, stories))
