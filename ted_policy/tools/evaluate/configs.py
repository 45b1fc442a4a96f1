"""A bot's config.yml, and the same file with stock policies swapped for ours or back."""

from __future__ import annotations

import difflib
import json
import logging
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

from ruamel.yaml import YAML

from ted_policy.errors import InputError
from ted_policy.rasa_io.config import (
    Config,
    class_name,
    parse_yaml,
    read_config,
    read_policy_config,
)
from ted_policy.rasa_io.findings import ERROR, in_order

logger = logging.getLogger(__name__)

OURS_FOR_STOCK = {
    "TEDPolicy": "ted_policy.TransformerPolicy",
    "UnexpecTEDIntentPolicy": "ted_policy.UnlikelyIntentPolicy",
}
_STOCK_FOR_OURS = {
    "TransformerPolicy": "TEDPolicy",
    "LSTMPolicy": "TEDPolicy",
    "REDPPolicy": "TEDPolicy",
    "UnlikelyIntentPolicy": "UnexpecTEDIntentPolicy",
}


@dataclass(frozen=True)
class ConfigEdit:
    """Lines to replace in one config on the way to another."""

    line: int
    remove: list[str]
    add: list[str]


def stock_and_ours(config: Config) -> tuple[Config, Config]:
    """Return the config with Rasa's stock policies, and the same config with ours."""
    names = [class_name(policy) for policy in config.settings.get("policies") or []]
    if config.settings.get("policies") is None:
        text = _swapped(_with_default_policies(config.text))
    elif any(name in OURS_FOR_STOCK for name in names):
        text = _swapped(config.text)
    elif any(name in _STOCK_FOR_OURS for name in names):
        policies = [_as_stock(policy) for policy in config.settings["policies"]]
        stock = Config("stock", config.text, {**config.settings, "policies": policies})
        return stock, Config("ted-policy", config.text, config.settings)
    else:
        raise InputError(
            f"{config.title}: has no TEDPolicy or UnexpecTEDIntentPolicy to swap. "
            "To compare other configs, name them: -c config.yml other.yml"
        )
    ours = Config("ted-policy", text, parse_yaml(text, config.title))
    return Config("stock", config.text, config.settings), ours


def check_configs(configs: Sequence[Config]) -> None:
    """Raise one `InputError` for all that would stop any training, and warn of the rest."""
    findings = in_order(f for config in configs for f in read_policy_config(config).findings)
    errors = [
        f"{f.place}: {f.message}" + f" {f.fix}" * (not f.subjects)
        for f in findings
        if f.severity == ERROR
    ]
    if errors:
        raise InputError("\n".join(errors))
    for finding in findings:
        logger.warning("Warning: %s: %s", finding.place, finding.message)


def edits(old: Config, new: Config) -> list[ConfigEdit]:
    """Return the changes of lines that turn the old config's text into the new one's."""
    before, after = old.text.splitlines(), new.text.splitlines()
    matcher = difflib.SequenceMatcher(a=before, b=after, autojunk=False)
    return [
        ConfigEdit(start + 1, before[start:end], after[new_start:new_end])
        for operation, start, end, new_start, new_end in matcher.get_opcodes()
        if operation != "equal"
    ]


def _swapped(text: str) -> str:
    """Return the config's text with our policies' names. The user's comments and layout stay."""
    lines = text.split("\n")
    places: set[tuple[int, int, str]] = {
        (policy.lc.value("name")[0], policy.lc.value("name")[1], class_name(policy))
        for policy in YAML().load(text)["policies"]
        if class_name(policy) in OURS_FOR_STOCK
    }
    for row, column, stock in sorted(places, reverse=True):
        start, rest = lines[row][:column], lines[row][column:]
        lines[row] = start + re.sub(rf"[\w.]*{stock}", OURS_FOR_STOCK[stock], rest, count=1)
    return "\n".join(lines)


def _with_default_policies(text: str) -> str:
    """Spell out the policies that Rasa picks for a config that names none."""
    from rasa.engine.recipes import default_recipe

    defaults_file = Path(default_recipe.__file__).parent / "config_files" / "default_config.yml"
    block = ["policies:"]
    for policy in read_config(defaults_file).settings["policies"]:
        block.append(f"  - name: {policy.pop('name')}")
        block += [f"    {key}: {json.dumps(value)}" for key, value in policy.items()]
    spelt_out, found = re.subn(r"(?m)^[\"']?policies[\"']?\s*:.*$", "\n".join(block), text)
    return spelt_out if found else "\n".join([*text.splitlines(), *block, ""])


def _as_stock(policy: dict[str, Any]) -> dict[str, Any]:
    if class_name(policy) not in _STOCK_FOR_OURS:
        return policy
    name = _STOCK_FOR_OURS[class_name(policy)]
    # Stock's own default is a single epoch. These are the values that `rasa init` gives it.
    usual = {"epochs": 100, **({"constrain_similarities": True} if name == "TEDPolicy" else {})}
    return {**usual, **policy, "name": name}
