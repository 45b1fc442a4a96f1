"""Finding the files of an old bot, and converting them together."""

from __future__ import annotations

import re
from pathlib import PurePosixPath
from typing import Any, Callable, Optional

from ted_policy.corpora.dialogue import E2E, MODULAR, TEST, TRAIN, Skipped, join_label
from ted_policy.corpora.fields import expect, list_field
from ted_policy.corpora.markdown.domain import SECTIONS, DomainConverter
from ted_policy.corpora.markdown.nlu import NluReader, is_nlu, is_responses, read_responses
from ted_policy.corpora.markdown.sections import Section, read_sections
from ted_policy.corpora.markdown.stories import StoryParser, is_end_to_end, is_stories
from ted_policy.corpora.markdown.values import plain_data
from ted_policy.corpora.markdown.yaml_reading import read_yaml
from ted_policy.corpora.project.contents import Project
from ted_policy.corpora.project.escaping import Escaper
from ted_policy.corpora.source import File, Source, SourcePath, only
from ted_policy.corpora.splits import split_of_path
from ted_policy.errors import InputError

# Gives a story file's split, or None to leave the file out.
SplitOf = Callable[[PurePosixPath], Optional[str]]

_DOMAIN_FILE = r"(.*[-_.])?domain([-_.].*)?\.ya?ml"
_PROSE = re.compile(r"readme|licen[cs]e|change(s|log)|contributing|code_of_conduct|todo", re.I)
_GENERIC_WORDS = re.compile(r"stories|story|conversations?|nlu|core|data|e2e|\d")
_NOT_DATA = frozenset({"doc", "docs", "models", "results", "venv"})
_NO_WHITESPACE_TOKENS = ("zh", "ja", "th")


def read_markdown_bot(source: SourcePath, mode: str | None) -> Project:
    with Source(source, inner_archives=False) as tree:
        return convert_bot(tree, Project("markdown", mode or ""), _split_by_name)


def convert_bot(tree: Source, project: Project, split_of: SplitOf) -> Project:
    """Fill `project`. Its mode may be empty, and is then the one that the stories are in."""
    _narrow_to_one_bot(tree, project.mode or MODULAR)
    story_files, response_texts = _sort_files(tree, project)
    end_to_end = is_end_to_end([section for _, sections in story_files for section in sections])
    mode = E2E if end_to_end else MODULAR
    if project.mode and project.mode != mode:
        held = (
            "texts, not intents and actions" if end_to_end else "action names, not the bot's text"
        )
        raise InputError(
            f"{tree.name}: cannot serve --mode {project.mode}: its stories hold {held}."
        )
    project.mode = mode

    parser = StoryParser(project, end_to_end)
    for file, sections in story_files:
        split = split_of(file.path)
        for section in sections:
            story = parser.story(section, split or "unlisted")
            if story.steps and split:
                project.stories.append(story)
            else:
                reason = "no steps" if split else f"{file.path.name} is in neither split"
                project.skipped.append(Skipped(story.name, story.split, story.turns, reason))
    if not any(story.turns for story in project.stories):
        raise InputError(
            f"{tree.name}: holds no Markdown stories (a '## name', then '* intent' and '- action')."
        )

    name, old = _old_domain(tree, project)
    DomainConverter(project, old, name).convert(parser.requested_slots, response_texts)
    _read_language(tree, project)
    if end_to_end:
        _read_labels(tree, project)
    return project


def domain_file(tree: Source) -> File | None:
    found = tree.find(_DOMAIN_FILE)
    if not found:
        return tree.companion(r"domain\.ya?ml")

    def rank(file: File) -> tuple[int, bool]:
        return len(file.path.parts), file.path.stem != "domain"

    best = min(map(rank, found))
    return only([file for file in found if rank(file) == best])


def _narrow_to_one_bot(tree: Source, mode: str) -> None:
    """Of a folder with one bot for each mode, keep one. Drop the folders around the bot."""
    chosen = [file for file in tree.find(_DOMAIN_FILE) if file.path.parent.name == mode]
    if len(chosen) == 1 and len(tree.find(_DOMAIN_FILE)) > 1:
        root = chosen[0].path.parent
        tree.files = [file for file in tree.files if root in file.path.parents]
    tree.drop_common_folders()


def _sort_files(
    tree: Source, project: Project
) -> tuple[list[tuple[File, list[Section]]], dict[str, list[str]]]:
    """Read the NLU data into the project. Return the story files and the retrieval responses."""
    nlu = NluReader(project, tree)
    story_files, response_texts = [], {}
    for file in sorted(tree.files, key=lambda file: file.path):
        suffix = file.path.suffix.lower()
        if _NOT_DATA & set(file.path.parent.parts):
            continue
        trains = _split_by_name(file.path) == TRAIN
        if suffix == ".json" and b'"rasa_nlu_data"' in file.content().replace(b"\0", b""):
            if trains:
                nlu.read_json(file, file.json())
            else:
                project.notes[f"NLU test data left out: {file.path}"] += 1
        elif tree.is_one_file or (
            suffix in (".md", ".markdown") and not _PROSE.match(file.path.stem)
        ):
            sections = read_sections(file)
            if is_nlu(sections) and trains:
                nlu.read_markdown(sections)
            elif is_nlu(sections):
                project.notes[f"NLU test data left out: {file.path}"] += 1
            elif is_responses(sections):
                response_texts.update(read_responses(sections))
            elif is_stories(sections):
                story_files.append((file, sections))
            else:
                project.notes[f"neither stories nor NLU data, left out: {file.path}"] += 1
    return story_files, response_texts


def _split_by_name(path: PurePosixPath) -> str:
    # Rasa 1.x's documentation calls its test file e2e_stories.md.
    if path.stem == "e2e_stories":
        return TEST
    # test_stories.md holds tests, but test_drive.md holds a topic.
    names = [_GENERIC_WORDS.sub("", part.lower()) for part in (*path.parent.parts, path.stem)]
    return split_of_path(PurePosixPath(*filter(str.isalpha, (name.strip("_-") for name in names))))


def _old_domain(tree: Source, project: Project) -> tuple[str, dict[str, Any] | None]:
    file = domain_file(tree)
    if file is None:
        return tree.name, None
    document = expect(read_yaml(file) or {}, dict, file.name, "a domain")
    if not SECTIONS & document.keys():
        raise InputError(f"{file.name}: not a Rasa domain: it has no intents, slots or actions.")
    return file.name, plain_data(document, Escaper(project.substitutions), file.name)


def _read_language(tree: Source, project: Project) -> None:
    for file in tree.find(r"(nlu_)?config\.ya?ml"):
        if len(file.path.parts) > 1:
            continue
        project.notes[f"pipeline and policies of {file.path} not carried over"] += 1
        config = read_yaml(file)
        language = str(config.get("language")) if isinstance(config, dict) else ""
        if re.fullmatch("[a-z]{2}", language) and language not in _NO_WHITESPACE_TOKENS:
            project.language = language


def _read_labels(tree: Source, project: Project) -> None:
    file = tree.companion(r"action_map\.json")
    if file is None:
        return
    acts = expect(file.json(), dict, file.name, "the map from texts to acts")
    escape = Escaper(project.substitutions.copy())  # the stories have counted these
    labels = {
        escape.bot(text.strip()): escape.characters(
            join_label(list_field(acts, text, str, file.name))
        )
        for text in acts
    }
    texts = {step["bot"] for story in project.stories for step in story.steps if "bot" in step}
    project.label_map = {text: labels[text] for text in texts if text in labels}
    if texts - labels.keys():
        project.notes["bot texts that action_map.json lacks"] = len(texts - labels.keys())
