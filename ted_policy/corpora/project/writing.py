"""Saves a project in the folder layout that Rasa expects, with a config that suits it."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from ted_policy.corpora.dialogue import DEV, E2E, TEST, TRAIN
from ted_policy.corpora.project.contents import Project
from ted_policy.support.files import whole_folder
from ted_policy.support.yaml_writing import Lines, write_yaml

_VERSION = {"version": "3.1"}
TRAIN_FILE, TEST_FILE = "data/stories.yml", "tests/test_stories.yml"
_STORY_FILES = {TRAIN: TRAIN_FILE, TEST: TEST_FILE}

# Thai, Lao, Burmese, Khmer, kana and Han, which put no spaces between words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_EACH_CHARACTER = r"[A-Za-z0-9]+|\S"
# Rasa's one tokenizer that needs no further package refuses the bare codes of these languages.
_REGIONAL_CODES = {"zh": "zh-CN", "ja": "ja-JP", "th": "th-TH"}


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


def project_config(project: Project) -> dict[str, Any]:
    return {
        "recipe": "default.v1",
        "assistant_id": f"{project.format}-{project.mode}",
        "language": _REGIONAL_CODES.get(project.language, project.language),
        "importers": [{"name": "ted_policy.FastImporter"}],
        "pipeline": _pipeline(project),
        "policies": [*_rule_policy(project), {"name": "ted_policy.TransformerPolicy"}],
    }


def _rule_policy(project: Project) -> list[dict[str, Any]]:
    if not (project.needs_rule_policy or project.rules or project.domain.get("forms")):
        return []
    # As in old Rasa: a trigger overrules the stories, and nothing falls back unasked.
    policy = {
        "name": "RulePolicy",
        "check_for_contradictions": False,
        "enable_fallback_prediction": project.fallback is not None,
    }
    if project.fallback:
        policy["core_fallback_threshold"] = project.fallback.core_threshold
        policy["core_fallback_action_name"] = project.fallback.action
    return [policy]


def _pipeline(project: Project) -> list[dict[str, Any]]:
    """Return the lightest pipeline components that put the project's NLU data to use."""
    if not project.nlu and project.mode != E2E:
        return []
    kinds = {kind for item in project.nlu for kind in item}
    names = [item["intent"] for item in project.nlu if "intent" in item]
    intents = {name.partition("/")[0] for name in names}
    texts = [text for item in project.nlu if "intent" in item for text in item["examples"]]
    has_entities = any("](" in text or "]{" in text for text in texts)
    fallback = project.fallback if intents else None
    needed = {
        "WhitespaceTokenizer": True,
        "RegexFeaturizer": bool(kinds & {"regex", "lookup"}),
        "CountVectorsFeaturizer": True,
        # Logistic regression is seldom sure, so an old bot's threshold would reject its examples.
        "ted_policy.IntentClassifier": len(intents) > 1 and not fallback,
        "DIETClassifier": len(intents) > 1 and bool(fallback),
        "KeywordIntentClassifier": len(intents) == 1,
        "CRFEntityExtractor": has_entities,
        "EntitySynonymMapper": has_entities and project.format == "markdown",
        "ResponseSelector": any("/" in name for name in names),
        "FallbackClassifier": bool(fallback),
    }
    # As in the pipeline that Rasa suggests. The default of 300 epochs takes minutes.
    neural = {"epochs": 100, "constrain_similarities": True}
    settings: dict[str, dict[str, Any]] = {
        "DIETClassifier": {**neural, "entity_recognition": False},
        "ResponseSelector": neural,
        # With no intents to learn a vocabulary from, it would fail on Rasa's built-in ones.
        "CountVectorsFeaturizer": {"use_shared_vocab": True} if project.mode == E2E else {},
    }
    if fallback:
        settings["FallbackClassifier"] = {
            "threshold": fallback.nlu_threshold,
            "ambiguity_threshold": fallback.ambiguity_threshold,
        }
    # Many such bots kept the template's "language: en", so the text has a say too.
    unspaced = sum(bool(_UNSPACED.search(text)) for text in texts)
    if project.language in _REGIONAL_CODES or 10 * unspaced > len(texts):
        settings["WhitespaceTokenizer"] = {"token_pattern": _EACH_CHARACTER}
        settings["RegexFeaturizer"] = {"use_word_boundaries": False}
        # Each piece of a split token has the whole of it as its lemma.
        settings["CountVectorsFeaturizer"].update(max_ngram=3, use_lemma=False)
    return [{"name": name, **settings.get(name, {})} for name in needed if needed[name]]
