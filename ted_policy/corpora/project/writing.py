"""Saving a project in the folder layout that Rasa expects."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ted_policy.corpora.dialogue import DEV, TEST, TRAIN
from ted_policy.corpora.project.config import project_config
from ted_policy.corpora.project.contents import Project
from ted_policy.support.files import whole_folder
from ted_policy.support.yaml_writing import Lines, write_yaml

_VERSION = {"version": "3.1"}
_STORY_FILES = {TRAIN: "data/stories.yml", TEST: "tests/test_stories.yml"}


def story_files(project: Project) -> dict[str, str]:
    """Return the path of each story file, mapped to the split that it holds."""
    splits = dict.fromkeys(story.split for story in project.stories)
    # `rasa test` takes any file named test_*, wherever it lies.
    files = {_STORY_FILES.get(split, f"{split}/stories.yml"): split for split in splits}
    if DEV in splits:
        files.setdefault(_STORY_FILES[TEST], DEV)
    return dict(sorted(files.items()))


def write_project(project: Project, out: Path) -> None:
    """Replace `out` by the project, whole or not at all."""
    with whole_folder(out) as folder:
        write_yaml(folder / "config.yml", project_config(project))
        write_yaml(folder / "domain.yml", {**_VERSION, **project.domain})
        for name, split in story_files(project).items():
            stories = [
                {"story": story.name, "steps": story.steps}
                for story in project.stories
                if story.split == split
            ]
            write_yaml(folder / name, {**_VERSION, "stories": stories})
        if project.nlu:
            nlu = [{**item, "examples": _examples(item)} for item in project.nlu]
            write_yaml(folder / "data/nlu.yml", {**_VERSION, "nlu": nlu})
        if project.rules:
            write_yaml(folder / "data/rules.yml", {**_VERSION, "rules": project.rules})
        if project.label_map:
            text = json.dumps(project.label_map, indent=1, ensure_ascii=False, sort_keys=True)
            (folder / "label_map.json").write_bytes(f"{text}\n".encode())


def _examples(item: dict[str, Any]) -> Any:
    texts = item["examples"]
    if "intent" in item and not all(text.isprintable() for text in texts):
        return [{"text": text} for text in texts]  # a block would split these into lines
    return Lines("".join(f"- {text}\n" for text in texts))
