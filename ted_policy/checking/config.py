"""What a config's policies will do with the stories, and every key of theirs that is wrong."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Iterator, Mapping

from ted_policy.checking.findings import Finding, Place, quoted
from ted_policy.checking.lines import LineFinder
from ted_policy.errors import nearest
from ted_policy.next_action.policy_keys import POLICY_KEYS
from ted_policy.next_action.settings import KeyReading, PolicySettings, read_keys
from ted_policy.next_action.stock_keys import IGNORED
from ted_policy.support.config_file import Config, class_name

_STOCK = {"TEDPolicy": "TransformerPolicy", "UnexpecTEDIntentPolicy": "UnlikelyIntentPolicy"}
_MEMOIZATION = ("MemoizationPolicy", "AugmentedMemoizationPolicy")
_RASAS = (*_STOCK, *_MEMOIZATION, "RulePolicy")


@dataclass(frozen=True)
class PolicyConfig:
    """The defaults are those of a bot that names no policies, with ours in TED's place."""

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


def read_policy_config(config: Config | None) -> PolicyConfig:
    """Stock TED's keys are read as they would be with our policy in its place."""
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
