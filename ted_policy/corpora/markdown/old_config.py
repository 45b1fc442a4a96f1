"""The language, policies and fallback of an old bot, from its configs or its training script."""

from __future__ import annotations

import re
from typing import Any, Sequence

from ted_policy.corpora.markdown.python_code import PythonCode
from ted_policy.corpora.markdown.reading import read_yaml
from ted_policy.corpora.project.contents import Fallback, Project
from ted_policy.corpora.project.escaping import Escaper
from ted_policy.corpora.source import File
from ted_policy.errors import InputError

_DEFAULT_ACTION = "action_default_fallback"
_TWO_STAGES = "action_two_stage_fallback"
_FALLBACKS = ("FallbackPolicy", "TwoStageFallbackPolicy")
_RULE_POLICIES = (*_FALLBACKS, "MappingPolicy", "FormPolicy", "RulePolicy")
_LEARNED = re.compile("(Keras|Embedding|TED|Sklearn|(Augmented)?Memoization)Policy")
# These found entities without being trained, so the NLU data cannot stand in for them.
_PRETRAINED = re.compile("duckling|SpacyEntityExtractor|ner_spacy", re.I)
# Also "pt-BR", and the name of a spaCy model such as "de_core_news_sm".
_LANGUAGE = re.compile(r"([a-z]{2,3})([-_].*)?", re.I)


def read_config(files: Sequence[File], code: PythonCode, project: Project) -> None:
    """Set the project's language and fallback from an old bot's configs or training script.

    Old bots may keep NLU and policies in two files, and further configs for experiments.
    """
    taken: dict[str, tuple[File, Any]] = {}
    for file in sorted(files, key=lambda file: (file.path.stem != "config", len(file.path.parts))):
        config = _document(file, project)
        for key in ("language", "pipeline", "policies"):
            if config.get(key) and key not in taken:
                taken[key] = (file, config[key])
                project.count_file(file, "config")
    script, calls = code.policies()
    if script and "policies" not in taken:
        taken["policies"] = (script, [{**call.keywords, "name": call.name} for call in calls])
        project.count_file(script, "config")
        if any(call.arguments for call in calls if call.name in _FALLBACKS):
            project.warn(f"{script.path} sets its fallback without keywords. Check config.yml")

    if "language" in taken:
        file, language = taken["language"]
        if known := _LANGUAGE.fullmatch(str(language)):
            project.language = known[1].lower()
        else:
            project.warn(f"The language {language!r} of {file.path} is no code, and became 'en'")
    if "pipeline" in taken:
        _pipeline(*taken["pipeline"], project)
    if "policies" in taken:
        _policies(*taken["policies"], project)


def _document(file: File, project: Project) -> dict[str, Any]:
    try:
        config = (
            file.json() if file.path.suffix.lower() == ".json" else read_yaml(file, project.warn)
        )
    except InputError as error:
        if file.path.name in ("config.yml", "config.yaml") and len(file.path.parts) == 1:
            raise
        project.leave_out(file, str(error))
        project.warn(f"A config is left out: {error}")
        return {}
    project.leave_out(file, "a config that adds nothing to the ones that are read")
    return config if isinstance(config, dict) else {}


def _components(listed: Any) -> list[dict[str, Any]]:
    items = listed if isinstance(listed, list) else [listed]
    return [item if isinstance(item, dict) else {"name": item} for item in items]


def _pipeline(file: File, pipeline: Any, project: Project) -> None:
    project.notes[f"pipeline of {file.path} replaced by one that needs no download"] += 1
    for name in (str(component.get("name")) for component in _components(pipeline)):
        if _PRETRAINED.search(name) or "." in name:
            project.warn(f"{name} of {file.path} is not carried over. Add its like to config.yml")


def _policies(file: File, policies: Any, project: Project) -> None:
    for policy in _components(policies):
        name = str(policy.get("name")).rpartition(".")[2]
        project.needs_rule_policy |= name in _RULE_POLICIES
        if name in _FALLBACKS and project.fallback is None:
            _fallback(file, policy, name == "TwoStageFallbackPolicy", project)
        elif _LEARNED.fullmatch(name):
            project.notes[f"{name} replaced by ted_policy.TransformerPolicy"] = 1
        elif name not in _RULE_POLICIES:
            project.warn(f"{policy.get('name')} of {file.path} is not carried over")


def _fallback(file: File, policy: dict[str, Any], has_two_stages: bool, project: Project) -> None:
    def setting(key: str, default: Any) -> Any:
        value = policy.get(key, default)
        if isinstance(default, str) and isinstance(value, str) and value:
            return Escaper(project.substitutions).characters(value)
        if isinstance(default, float) and type(value) in (int, float) and 0 <= value <= 1:
            return value
        project.warn(f"The {key} of {file.path} cannot be read, and is now {default}")
        return default

    key = "fallback_core_action_name" if has_two_stages else "fallback_action_name"
    action = setting(key, _DEFAULT_ACTION)
    # The defaults are those of Rasa 1.10.
    project.fallback = Fallback(
        action,
        core_threshold=setting("core_threshold", 0.3),
        nlu_threshold=setting("nlu_threshold", 0.3),
        ambiguity_threshold=setting("ambiguity_threshold", 0.1),
    )
    answer = [{"action": action}]
    if has_two_stages:
        answer = [{"action": _TWO_STAGES}, {"active_loop": _TWO_STAGES}]
        fixed = {
            "fallback_nlu_action_name": _DEFAULT_ACTION,
            "deny_suggestion_intent_name": "out_of_scope",
        }
        for key, value in fixed.items():
            if setting(key, value) != value:
                project.warn(
                    f"Rasa 3's two-stage fallback always uses {value}, where {file.path} has "
                    f"{key}: {policy[key]}"
                )
    steps = [{"intent": "nlu_fallback"}, *answer]
    project.rules.append({"rule": "fall back when NLU is unsure", "steps": steps})
    if action != _DEFAULT_ACTION:  # which undoes the turn. Any other would be predicted again.
        project.rules.append({"rule": f"listen after {action}", "steps": [{"action": action}]})
