"""Faults around the `repair` and `requires` keys, and the `repair` lines that a bot could use."""

from __future__ import annotations

import re
from typing import Iterable, Iterator

from rasa.shared.core.events import SlotSet

from ted_policy.guard.settings import Requirement
from ted_policy.rasa_io.bot import Bot, title
from ted_policy.rasa_io.details import listed
from ted_policy.rasa_io.expansion import StoryPath
from ted_policy.rasa_io.findings import Finding
from ted_policy.stories.conflicts import StoryStep
from ted_policy.support.wording import quoted

# These only word a proposal. No decision of the bot depends on them.
CANCELLING = re.compile(
    r"(user )?(cancel( that| it| task)?|never ?mind|forget it|stop|abort|abbrechen|abbruch|"
    r"vergiss es|annuler?|laisse tomber|cancelar?|olvídalo|annulla|annuleren|отмена|取消|算了)"
)
REPEATING = re.compile(
    r"(ask )?(pardon|repeat( that| please)?|say (that )?again|come again|wiederholen?|wie bitte|"
    r"r[ée]p[ée]te[rz]?|repetir|repite|ripeti|herhalen?|повтори(те)?|再说一遍)"
)
ACTIONS = {
    "cancel": re.compile(r"utter_.*(cancel|stopp|abort|never_?mind|abgebrochen|abbruch|annul)"),
    "resume": re.compile(r"utter_.*(back_to|resum|zurueck_zu)"),
    "give_up": re.compile(r".*(hand_?(off|over)|human|uebergabe|mitarbeiter)"),
}
MISSES = 3


def bypassed_requirements(bot: Bot) -> Iterator[Finding]:
    """Yield the rules that serve what `requires` holds back, since a rule always wins."""
    for requirement in bot.graph.settings.requires if bot.config.has_rules else ():
        for path in bot.rule_paths:
            if step := _bypass(path, requirement):
                name = step.action if step.action in requirement.names else step.state.cue
                wanted = ", ".join(f"{k}: {str(v).lower()}" for k, v in requirement.slots.items())
                message = (
                    f"The {title(bot, step)} serves {name} without {wanted}, and a rule outranks "
                    "'requires'."
                )
                fix = "Make it a story, or give it that condition under slot_was_set."
                place, related = bot.line_before(step, True), (bot.config.places["requires"],)
                yield Finding("requires-bypassed", place, message, fix, related, (name,))


def _bypass(path: StoryPath, requirement: Requirement) -> StoryStep | None:
    for position, (state, action) in enumerate(zip(path.story.states, path.story.labels)):
        before = path.events[: path.actions[position]]
        given = {event.key: event.value for event in before if isinstance(event, SlotSet)}
        if not action or all(given.get(name) == v for name, v in requirement.slots.items()):
            continue
        # A rule that answers the request while the slots differ is the builder's own refusal.
        is_refusal = action == requirement.otherwise or any(
            given.get(name, value) != value for name, value in requirement.slots.items()
        )
        if action in requirement.names or (state.intent in requirement.names and not is_refusal):
            return StoryStep(path.story, position)
    return None


def swallowed_intents(bot: Bot) -> Iterator[Finding]:
    """Yield the slots that would take "never mind" or "pardon?" as their value."""
    settings = bot.graph.settings
    intents = [*settings.cancel.intents, *settings.repeat.intents]
    slots = {slot.name: slot for slot in bot.domain.slots}
    for form, names in bot.kinds.required.items() if intents else ():
        ignored = listed(bot.domain.forms[form], "ignored_intents")
        for name in filter(slots.__contains__, names):
            for mapping in slots[name].mappings:
                excluded, only = listed(mapping, "not_intent"), listed(mapping, "intent")
                taken = [
                    i for i in intents if i not in (*ignored, *excluded) and i in (only or [i])
                ]
                if mapping.get("type") == "from_text" and taken:
                    message = (
                        f"In {form}, the slot '{name}' takes any text, so it takes {quoted(taken)} "
                        "as its value and no repair can act."
                    )
                    joined = ", ".join([*excluded, *taken])
                    fix = f"Give its from_text mapping 'not_intent: [{joined}]'."
                    place = bot.declared["slots"].get(name) or bot.config.places["repair"]
                    yield Finding("swallowed-intent", place, message, fix, (), (form, name))


def repair_proposal(bot: Bot) -> Iterator[Finding]:
    """Yield the `repair` lines that the bot's names and NLU examples suggest, and that it lacks."""
    config = bot.config
    if "" not in config.places or not config.settings.abstain or not bot.graph.roles.answers:
        return
    cancel, repeat = (_intents_like(bot, pattern) for pattern in (CANCELLING, REPEATING))
    replies = [a for intent in cancel for a in sorted(bot.graph.followers.get(f"/{intent}", ()))]
    known = [*bot.domain.responses, *bot.domain.user_actions]
    action = {key: next(filter(pattern.match, known), "") for key, pattern in ACTIONS.items()}
    farewell = action["cancel"] or next(filter(bot.kinds.is_response, replies), "")
    lines = {
        "cancel": cancel and farewell and f"intents: [{', '.join(cancel)}], action: {farewell}",
        "repeat": repeat and f"intents: [{', '.join(repeat)}]",
        "resume": action["resume"] and f"action: {action['resume']}",
        "give_up": action["give_up"] and f"after: {MISSES}, action: {action['give_up']}",
    }
    new = [key for key in lines if lines[key] and key not in (config.settings.repair or {})]
    if new:
        message = f"The policy could handle {quoted(new)} at every question, with no new story."
        fix = "If these names fit, add under 'repair': " + "; ".join(
            f"{k}: {{{lines[k]}}}" for k in new
        )
        yield Finding("repair-proposal", config.places[""], message, fix, (), tuple(new))


def _intents_like(bot: Bot, pattern: re.Pattern) -> list[str]:
    """Return the intents with such a name, or such an example, unless they answer a question."""

    answers = bot.graph.roles.answer_intents
    return [
        intent
        for intent in bot.domain.intents
        if says(pattern, [intent])
        or (intent not in answers and says(pattern, bot.examples.get(intent, ())))
    ]


def says(pattern: re.Pattern, texts: Iterable[str]) -> bool:
    """Return whether any of the texts or names is nothing but the pattern's words."""
    return any(pattern.fullmatch(" ".join(re.findall(r"[^\W_]+", t.casefold()))) for t in texts)
