"""Bots in the notation of tests/policies/bots.py, written to files.

`>name` is a checkpoint, and `/a|/b` an `or`.
"""

import yaml

from ted_policy.rasa_io.reading import read_bot
from ted_policy.tools.check.linter import find_all
from tests.policies.bots import Bot, steps_of

OURS, RULES = {"name": "ted_policy.TransformerPolicy"}, {"name": "RulePolicy"}
MEMOIZATION = {"name": "MemoizationPolicy"}


def _step(word):
    if word.startswith(">"):
        return [{"checkpoint": word[1:]}]
    return [{"or": steps_of(word.replace("|", " "))}] if "|" in word else steps_of(word)


def write(folder, stories, rules=(), policies=(RULES, OURS), edit=None, **domain):
    plain = [" ".join(w for w in s.replace("|", " ").split() if w[0] != ">") for s in stories]
    bot = Bot(plain, rules, **domain)
    for item, line in zip(bot.data["stories"], stories):
        item["steps"] = [step for word in line.split() for step in _step(word)]
    if edit:
        edit(bot)
    (folder / "data").mkdir(exist_ok=True)
    files = {"domain": bot.domain_data, "data/stories": bot.data}
    for name, document in {**files, "config": {"policies": [dict(p) for p in policies]}}.items():
        (folder / f"{name}.yml").write_text(yaml.safe_dump(document, sort_keys=False), "utf-8")
    return folder


def read(folder):
    return read_bot(folder / "domain.yml", folder / "data", folder / "config.yml")


def found(folder, *codes):
    return [finding for finding in find_all(read(folder)) if finding.code in codes]


def line(place):
    with open(place.file, encoding="utf-8-sig") as file:
        return file.read().split("\n")[place.line - 1].strip(" -")
