"""Names that stories use and the domain lacks, and names that the domain has and nothing uses."""

from __future__ import annotations

from collections import defaultdict
from typing import Collection, Iterator, Sequence

from rasa.shared.core.constants import DEFAULT_INTENTS

from ted_policy.errors import nearest
from ted_policy.rasa_io.bot import Bot
from ted_policy.rasa_io.details import listed
from ted_policy.rasa_io.domains import domain_names, names_in, unknown_config_names
from ted_policy.rasa_io.findings import Finding, Place
from ted_policy.rasa_io.story_files import WrittenStory, place_of
from ted_policy.stories.actions import ASK_PREFIX

_SENT_BY_RASA = ("utter_default", "utter_restart", "utter_back", "utter_ask_rephrase")


def unknown_names_in(bot: Bot, written: Sequence[WrittenStory]) -> Iterator[Finding]:
    """Yield the names that these stories use and the domain lacks."""
    domain = bot.domain
    known = domain_names(domain)
    trained = {place_of(e) for path in (*bot.story_paths, *bot.rule_paths) for e in path.events}
    for (kind, name), places in _uses(written).items():
        is_retrieved = kind == "action" and name.partition("/")[0] in known[kind]
        if name not in known[kind] and not (is_retrieved and trained.isdisjoint(places)):
            is_fatal = kind == "action" and not trained.isdisjoint(places)
            message = f"The {kind} '{name}' is not in the domain"
            message += ", so Rasa will not train." if is_fatal else "."
            choices = domain.form_names if kind == "form" else known[kind]
            fix = f"Add it to the domain{_or_nearest(name, choices)}."
            code, subject = "unknown-action" if is_fatal else "unknown-name", _subject(kind, name)
            yield Finding(code, places[0], message, fix, tuple(places[1:]), (subject,))


def unknown_names(bot: Bot) -> Iterator[Finding]:
    """Yield the names in the stories, the rules and our policy's keys that the domain lacks."""
    yield from unknown_names_in(bot, bot.written)
    for key, kind, name, meant in unknown_config_names(bot.config.settings, bot.domain):
        message = f"{key} names the {kind} '{name}', which is not in the domain."
        fix = f"Remove it{_or_nearest(name, meant)}."
        place, subject = bot.config.places[key], _subject(kind, name)
        yield Finding("config-unknown-name", place, message, fix, (), (subject,))


def unused_names(bot: Bot) -> Iterator[Finding]:
    """Yield a finding for each intent and response of the domain that nothing uses."""
    used, domain = _uses(bot.written), bot.domain
    mappings = [mapping for slot in domain.slots for mapping in slot.mappings]
    excused = set(DEFAULT_INTENTS).union(*(listed(mapping, "intent") for mapping in mappings))
    settings = bot.graph.settings
    excused.update(settings.cancel.intents, settings.repeat.intents)
    for name, place in bot.declared["intents"].items():
        if ("intent", name) not in used and name not in excused:
            message = f"No story or rule has the intent '{name}', so only a form can answer it."
            fix = "Write a story or a rule for it, or remove it."
            yield Finding("unused-intent", place, message, fix, (), (f"/{name}",))
    prefixes = [ASK_PREFIX, *(f"{ASK_PREFIX}{form}_" for form in domain.form_names)]
    excused = {prefix + slot.name for prefix in prefixes for slot in domain.slots}
    excused.update(_SENT_BY_RASA, bot.words_in_code, settings.actions)
    for name, place in bot.declared["responses"].items():
        if ("action", name.partition("/")[0]) not in used and name not in excused:
            message = f"No story, rule or form has the response '{name}'."
            fix = "Use it or remove it, unless a custom action sends it."
            yield Finding("unused-response", place, message, fix, (), (name,))


def _uses(stories: Sequence[WrittenStory]) -> dict[tuple[str, str], list[Place]]:
    places = defaultdict(list)
    for written in stories:
        for event in written.events:
            for name in names_in(event):
                places[name].append(place_of(event) or written.place)
    return places


def _or_nearest(name: str, known: Collection[str]) -> str:
    return f", or correct it. The nearest is '{nearest(str(name), known)}'" if known else ""


def _subject(kind: str, name: str) -> str:
    return f"/{name}" if kind == "intent" else str(name)
