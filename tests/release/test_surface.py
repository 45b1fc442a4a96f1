"""surface.txt pins what the user docs show. A line of it, once released, stays."""

import argparse
import inspect
import re
from dataclasses import fields

import ted_policy
from ted_policy import corpora, errors, seq2seq
from ted_policy.cli.main import build_parser
from ted_policy.seq2seq.response_generator import _Config
from tests.conftest import ROOT
from tests.release.json_keys import PINNED

POLICIES = ("TransformerPolicy", "LSTMPolicy", "REDPPolicy", "UnlikelyIntentPolicy")
METHODS = {
    seq2seq.Generator: ("load", "respond", "respond_all"),
    seq2seq.Settings: ("preset",),
    corpora.Corpus: ("split",),
}
_DOCS = "\n".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
_CODE = re.findall(r"```.*?```|`[^`]+`", _DOCS, re.S)
SHOWN = set(re.findall(r"[\w-]+", " ".join(_CODE)))


def signature(name, function):
    """Names, order and kinds of the arguments. `=` marks the optional ones."""
    marks = {inspect.Parameter.VAR_KEYWORD: "**", inspect.Parameter.KEYWORD_ONLY: "*"}
    arguments = [
        marks.get(p.kind, "") + p.name + "=" * (p.default is not p.empty)
        for p in inspect.signature(function).parameters.values()
        if p.name != "self"
    ]
    return f"python {name}({', '.join(arguments)})"


def python_names():
    for name in ted_policy.__all__:
        yield f"class ted_policy.{name} in {getattr(ted_policy, name).__module__}"
    for name in ("TedPolicyError", "InputError", "ModelError", "TrainingError"):
        yield f"class ted_policy.errors.{name} of {getattr(errors, name).__base__.__name__}"
    for module in (corpora, seq2seq):
        for name in module.__all__:
            found, full = getattr(module, name), f"{module.__name__}.{name}"
            if found is not seq2seq.Generator:  # it is only ever trained or loaded
                yield signature(full, found)
            for method in METHODS.get(found, ()):
                yield signature(f"{full}.{method}", getattr(found, method))


def config_keys():
    for name in POLICIES:
        policy = getattr(ted_policy, name)
        yield from (f"key {name} {key}" for key in policy.get_default_config())
    ignored = {key for name in POLICIES for key in getattr(ted_policy, name).ignored_keys}
    yield from (f"accepted key {key}" for key in sorted(ignored))
    yield from (f"key nlg {field.name}" for field in fields(_Config))


def flags(parser):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from flags(command)
        elif action.dest != "help":
            for name in action.option_strings or [action.dest.upper()]:
                for choice in action.choices or [""]:
                    yield f"flag {parser.prog} {name} {choice}".rstrip()


def surface():
    return [*python_names(), *config_keys(), *flags(build_parser())]


def earlier_forms(line):
    """A signature also serves the calls made before its last optional arguments were added."""
    while True:
        yield line
        line, dropped = re.subn(r"(, )?\*?\w+=\)$", ")", line)
        if not dropped:
            return


def test_only_optional_arguments_at_the_end_may_be_added():
    forms = earlier_forms("python f(a, b=, *c=)")
    assert list(forms) == ["python f(a, b=, *c=)", "python f(a, b=)", "python f(a)"]


def is_documented(line):
    """Whether the docs show the line's last name, and for a JSON key all the keys around it."""
    last = line.split("(")[0].split(" in ")[0].split(" of ")[0].split()[-1]
    names = last.split(".") if line.startswith("json ") else [last.rpartition(".")[2]]
    is_setting = line.startswith("flag ted-policy seq2seq train --")  # the docs name the setting
    spellings = [last[2:].replace("no-", "").replace("-", "_")] if is_setting else []
    return SHOWN.issuperset(names) or not SHOWN.isdisjoint(spellings)


def test_nothing_public_has_gone():
    pinned = {line for line in PINNED.read_text().splitlines() if not line.startswith("json ")}
    served = {form for line in surface() for form in earlier_forms(line)}
    assert sorted(pinned - served) == [], "users' programs and configs depend on these"


def test_all_that_the_docs_show_is_pinned_and_nothing_else():
    pinned = set(PINNED.read_text().splitlines())
    assert sorted(set(filter(is_documented, surface())) - pinned) == []
    assert sorted(line for line in pinned if not is_documented(line)) == []
