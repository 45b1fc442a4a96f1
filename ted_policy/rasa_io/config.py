"""A bot's config.yml: what its policies will do with the stories, and which keys are wrong."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterator, Mapping

from ruamel.yaml import YAML, YAMLError

from ted_policy.errors import InputError, nearest
from ted_policy.next_action.keys import IGNORED
from ted_policy.next_action.policy_keys import POLICY_KEYS
from ted_policy.next_action.settings import KeyReading, PolicySettings, read_keys
from ted_policy.rasa_io.findings import Finding, Place
from ted_policy.rasa_io.lines import LineFinder
from ted_policy.stories.states import FALLBACK
from ted_policy.support.files import read_text
from ted_policy.support.wording import quoted
from ted_policy.support.yaml_limits import within_limits

_STOCK = {"TEDPolicy": "TransformerPolicy", "UnexpecTEDIntentPolicy": "UnlikelyIntentPolicy"}
_MEMOIZATION = ("MemoizationPolicy", "AugmentedMemoizationPolicy")
_FILE_IMPORTERS = ("RasaFileImporter", "FastImporter")
_RASAS = (*_STOCK, *_MEMOIZATION, "RulePolicy")


@dataclass(frozen=True)
class Config:
    """A config.yml, as it is written and as it parses."""

    title: str
    text: str
    settings: dict[str, Any]

    @property
    def has_own_importer(self) -> bool:
        """Whether an importer may give other data than the bot's files hold."""
        importers = self.settings.get("importers") or []
        return not all(isinstance(i, dict) and class_name(i) in _FILE_IMPORTERS for i in importers)


def read_config(path: Path) -> Config:
    text = read_text(path)
    settings = parse_yaml(text, str(path)) or {}
    if not isinstance(settings, dict):
        raise InputError(f"{path}: not a Rasa config, which has keys such as 'policies'.")
    policies = settings.get("policies") or []
    if not isinstance(policies, list):
        raise InputError(f"{path}: 'policies' must be a list.")
    for number, policy in enumerate(policies, 1):
        if not isinstance(policy, dict) or not isinstance(policy.get("name"), str):
            raise InputError(f"{path}: policy {number} has no 'name'.")
    return Config(str(path), text, settings)


def parse_yaml(text: str, name: str) -> Any:
    try:
        deque(within_limits(YAML(typ="safe").parse(text), name), maxlen=0)
        return YAML(typ="safe").load(text)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{name}, line {mark.line + 1}" if mark else name
        raise InputError(f"{place}: not valid YAML: {getattr(error, 'problem', error)}.") from None


def class_name(policy: dict[str, Any]) -> str:
    return policy["name"].rpartition(".")[2]


@dataclass(frozen=True)
class PolicyConfig:
    """What a config's policies will do with the stories.

    The defaults are those of a bot that names no policies, with ours in TED's place.
    """

    settings: PolicySettings = field(default_factory=PolicySettings)
    has_learner: bool = True
    has_rules: bool = True
    restricts_rules: bool = True
    validates_rules: bool = True
    memoization: str | None = "MemoizationPolicy"
    memoization_history: int | None = None
    # By key of our policy, with "" for the policy itself. "memoization" is its `max_history`.
    places: Mapping[str, Place] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    has_our_importer: bool = False
    fallback: str = FALLBACK  # the action with which Rasa falls back


def read_policy_config(config: Config | None) -> PolicyConfig:
    """Return the policies' settings, and the faults in their keys.

    Stock TED's keys are read as they would be with our policy in its place.
    """
    if config is None or config.settings.get("policies") is None:
        return PolicyConfig()
    lines = LineFinder(config.title, config.text)
    settings, places, findings = None, {}, []
    memoization = history = None
    policies = config.settings["policies"]
    for number, policy in enumerate(policies):
        name, at = class_name(policy), lines.names("policies", number)
        at[""] = lines.place("policies", number)
        is_ours = policy["name"].startswith("ted_policy.")
        keys = {key: value for key, value in policy.items() if key != "name"}
        if name in _MEMOIZATION:
            memoization = name
            history = read_keys(PolicySettings, keys).settings.max_history
            places["memoization"] = at.get("max_history", at[""])
        elif (is_ours and name not in POLICY_KEYS) or policy["name"] == name not in _RASAS:
            known = [*_RASAS, *(f"ted_policy.{ours}" for ours in POLICY_KEYS)]
            meant = f"ted_policy.{name}" if name in POLICY_KEYS else nearest(policy["name"], known)
            message = f"There is no policy '{policy['name']}'."
            findings.append(Finding("config-error", at[""], message, f"Write {meant}."))
        elif is_ours or name in _STOCK:
            kind, ignored = POLICY_KEYS[_STOCK.get(name, name)]
            reading = read_keys(kind, keys, ignored)
            findings += _key_findings(name, reading, at, is_ours)
            if isinstance(reading.settings, PolicySettings) and (is_ours or not settings):
                settings = reading.settings
                places.update(at)
    names = {class_name(policy) for policy in policies}
    others = names - {*_MEMOIZATION, "RulePolicy", "UnexpecTEDIntentPolicy", "UnlikelyIntentPolicy"}
    fallbacks = (p.get("core_fallback_action_name") for p in policies)
    return PolicyConfig(
        settings or PolicySettings(),
        bool(others),
        "RulePolicy" in names,
        all(policy.get("restrict_rules", True) for policy in policies),
        all(policy.get("check_for_contradictions", True) for policy in policies),
        memoization,
        history,
        places,
        tuple(findings),
        "FastImporter" in str(config.settings.get("importers")),
        next(filter(None, fallbacks), FALLBACK),
    )


def _key_findings(
    name: str, reading: KeyReading[Any], at: Mapping[str, Place], is_ours: bool
) -> Iterator[Finding]:
    unknown = [str(key) for key in reading.unknown]
    for fault in reading.errors:
        if is_ours or fault.key in IGNORED:  # whose rules are those of Rasa's policy
            fix = f"Write {fault.meant}." if fault.meant else "Change the value, or remove the key."
            place = at.get(str(fault.key), at[""])
            yield Finding(
                "config-error", place, f"{name}: {fault.message}", fix, (), (str(fault.key),)
            )
        elif fault.meant:
            unknown.append(str(fault.key))
    if unknown:
        first, *rest = sorted(at.get(key, at[""]) for key in unknown)
        message = f"{name} does not know {quoted(unknown, len(unknown))}, and passes over"
        them = "them" if rest else "it"
        yield Finding(
            "config-unknown-key",
            first,
            f"{message} {them}.",
            f"Remove {them}.",
            tuple(rest),
            tuple(unknown),
        )
