"""Converting the files of an old bot together."""

from __future__ import annotations

from pathlib import PurePosixPath
from typing import Any, Callable, Optional, Sequence

from ted_policy.corpora.dialogue import E2E, MODULAR, TEST, TRAIN, Skipped, join_label
from ted_policy.corpora.fields import expect, list_field
from ted_policy.corpora.markdown import kinds
from ted_policy.corpora.markdown.domain import SECTIONS, DomainConverter
from ted_policy.corpora.markdown.forms import FormEvidence
from ted_policy.corpora.markdown.kinds import DOMAIN_NAME, BotFile
from ted_policy.corpora.markdown.nlu import NluReader, read_responses
from ted_policy.corpora.markdown.old_config import read_config
from ted_policy.corpora.markdown.python_code import PythonCode
from ted_policy.corpora.markdown.reading import read_sections, read_yaml
from ted_policy.corpora.markdown.sorting import Choices, Sorter
from ted_policy.corpora.markdown.stories import StoryParser, is_end_to_end, is_stories
from ted_policy.corpora.markdown.values import plain_data
from ted_policy.corpora.project.contents import Project
from ted_policy.corpora.project.escaping import Escaper
from ted_policy.corpora.source import File, Source, SourcePath, only
from ted_policy.errors import InputError

# Gives a story file's split, or None to skip its stories.
SplitOf = Callable[[PurePosixPath], Optional[str]]

_USES = {TRAIN: "training", TEST: "tests"}

# The authors' folder also holds single stories for plots, which belong to neither split.
_SPLITS = {
    "hotel_happy.md": TRAIN,
    "restaurant_happy.md": TRAIN,
    "simulated_hotel_train.md": TRAIN,
    "simulated_restaurant_train.md": TRAIN,
    "simulated_hotel_test.md": TEST,
}


def read_markdown_bot(source: SourcePath, mode: str | None, **choices: Any) -> Project:
    """Read a Rasa 0.x or 1.x bot as a project. `choices` are the fields of `Choices`."""
    with Source(source, inner_archives=False) as tree:
        project = Project("markdown", mode or "")
        return convert_bot(tree, project, choices=Choices(**choices))


def convert_bot(
    tree: Source, project: Project, split_of: SplitOf | None = None, choices: Choices | None = None
) -> Project:
    """Fill `project` from an old bot's files and return it. An empty mode is set by the stories."""
    tree.drop_common_folders(but="data")
    if split_of:  # a corpus's own files are read wherever they lie
        choices = Choices(as_training=[str(f.path) for f in tree.files if split_of(f.path)])
    files = Sorter(tree, project, choices or Choices()).files()

    def of_kind(kind: str) -> list[BotFile]:
        return [item for item in files if item.kind == kind]

    nlu = NluReader(project, tree)
    for item in of_kind(kinds.NLU):
        nlu.read(item.file, item.sections)
    texts: dict[str, list[str]] = {}
    for item in of_kind(kinds.RESPONSES):
        responses = read_responses(item.sections)
        project.count_file(item.file, "responses", responses=len(responses))
        texts.update(responses)
    if split_of:
        for item in of_kind(kinds.STORIES):
            item.split = split_of(item.path)
    parser = _read_stories(tree, of_kind(kinds.STORIES), project)

    code = PythonCode([item.file for item in of_kind(kinds.CODE)])
    for item in of_kind(kinds.CODE):
        project.leave_out(item.file, code.faults.get(item.file, "Python code, to port by hand"))
    read_config([item.file for item in of_kind(kinds.CONFIG)], code, project)
    name, old = _old_domain(tree, [item.file for item in of_kind(kinds.DOMAIN)], project)
    evidence = FormEvidence(code.actions(), parser.requested_slots, parser.filled_slots)
    DomainConverter(project, old, name).convert(evidence, texts)
    if project.mode == E2E:
        _read_labels(tree, of_kind(kinds.STORIES)[0].path, project)
    return project


def _read_stories(tree: Source, files: Sequence[BotFile], project: Project) -> StoryParser:
    end_to_end = is_end_to_end([section for item in files for section in item.sections])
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
    for item in files:
        before = len(project.stories)
        for section in item.sections:
            if not any(line.marker for line in section.lines):  # a comment, or a chapter's title
                parser.note_stray_lines(section.lines)
                continue
            story = parser.story(section, item.split or "unlisted")
            if story.steps and item.split:
                project.stories.append(story)
            else:
                reason = "no steps" if item.split else f"{item.path.name} is in neither split"
                project.skipped.append(Skipped(story.name, story.split, story.turns, reason))
        if item.split:
            use = _USES.get(item.split, item.split)
            project.count_file(item.file, use, stories=len(project.stories) - before)
        else:
            project.leave_out(item.file, "in neither split")
    if not any(story.turns for story in project.stories):
        raise InputError(
            f"{tree.name}: holds no Markdown stories (a '## name', then '* intent' and '- action')."
        )
    return parser


def _old_domain(
    tree: Source, found: Sequence[File], project: Project
) -> tuple[str, dict[str, Any] | None]:
    file = _main_domain(found) if found else tree.beside(r"domain\.ya?ml")
    if file is None:
        return tree.name, None
    for other in found:
        project.leave_out(other, f"a further domain, beside {file.path}")
    project.count_file(file, "domain")
    document = expect(read_yaml(file, project.warn) or {}, dict, file.name, "a domain")
    if not SECTIONS & document.keys():
        raise InputError(f"{file.name}: not a Rasa domain: it has no intents, slots or actions.")
    return file.name, plain_data(document, Escaper(project.substitutions), file.name)


def _main_domain(found: Sequence[File]) -> File | None:
    def rank(file: File) -> tuple[bool, int, bool]:
        stem = file.path.stem.lower()
        return "domain" not in stem, len(file.path.parts), stem != "domain"

    best = min(map(rank, found))
    advice = "Name the other in --leave-out, with any stories that belong to it."
    return only([file for file in found if rank(file) == best], advice)


def _read_labels(tree: Source, stories: PurePosixPath, project: Project) -> None:
    file = tree.nearest("action_map.json", stories) or tree.beside(r"action_map\.json")
    if file is None:
        return
    acts = expect(file.json(), dict, file.name, "the map from texts to acts")
    project.count_file(file, "labels", texts=len(acts))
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


def read_redp(source: SourcePath, mode: str | None) -> Project:
    with Source(source, inner_archives=False) as tree:
        names = [file.path.name for file in tree.files]
        for name in _SPLITS:
            if names.count(name) != 1:
                fault = "is there more than once" if name in names else "is missing"
                raise InputError(f"{source}: not the REDP data set: {name} {fault}.")
        if not tree.find(DOMAIN_NAME):
            raise InputError(f"{source}: domain.yml, with the authors' slot settings, is missing.")
        for file in tree.files:
            if file.path.name in _SPLITS and not is_stories(read_sections(file)):
                raise InputError(f"{file.name}: holds no stories.")
        return convert_bot(tree, Project("redp", mode or ""), lambda path: _SPLITS.get(path.name))
