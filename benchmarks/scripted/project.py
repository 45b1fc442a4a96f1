"""A program's domain, rules and stories, as the contents of Rasa's YAML files."""

from __future__ import annotations

from itertools import count, islice
from random import Random
from typing import Any, Sequence

from benchmarks.scripted.program import Program, Turn, converse

COURTESIES = {"greet": "Hello!", "thank": "You are welcome.", "bye": "Goodbye."}


def domain_of(bot: type[Program]) -> dict[str, Any]:
    moves = [move for moves in bot.moves.values() for move in moves]
    texts = {f"utter_{intent}": text for intent, text in COURTESIES.items()}
    texts.update(bot.responses, utter_default="Sorry, I did not get that.")

    def mapping(slot: str) -> dict[str, str]:
        is_entity = slot in bot.entities
        return {"type": "from_entity", "entity": slot} if is_entity else {"type": "custom"}

    return {
        "version": "3.1",
        "intents": sorted({*COURTESIES, *(move.split("+")[0] for move in moves)}),
        "entities": list(bot.entities),
        "slots": {
            slot: {**kind, "mappings": [mapping(slot)]} for slot, kind in bot.slot_types.items()
        },
        "responses": {name: [{"text": text}] for name, text in texts.items()},
        "actions": list(bot.custom_actions),
        "forms": {form: {"required_slots": list(slots)} for form, slots in bot.forms.items()},
    }


def rules_of(bot: type[Program]) -> list[dict[str, Any]]:
    return [*map(dict, bot.rules)] + [
        {"rule": intent, "steps": [{"intent": intent}, {"action": action}]}
        for intent, action in bot.faq_rules.items()
    ]


def story_steps(bot: type[Program], turns: Sequence[Turn]) -> list[dict[str, Any]]:
    """As builders write them: without the FAQs of rules, and without a form's happy path."""
    steps: list[dict[str, Any]] = []
    for message, acts, fills_form in turns:
        if message.intent in bot.faq_rules:
            continue
        entities = [{name: value} for name, value in message.entities.items()]
        if fills_form:
            steps.append({"slot_was_set": entities})
        else:
            steps.append({"intent": message.intent, **({"entities": entities} if entities else {})})
        for act in acts:
            if not (fills_form and act is acts[0]):
                steps.append({"action": act.name})
            if act.slots:
                steps.append({"slot_was_set": [{name: v} for name, v in act.slots.items()]})
            steps += [{"active_loop": form} for form in act.loops]
    return steps


def draw(bot: type[Program], number: int, seed: str) -> list[list[Turn]]:
    """Conversations that need a story. A longer draw starts with the shorter one."""
    drawn = (converse(bot, Random(f"{bot.__name__} {seed} {place}")) for place in count())
    return list(islice((turns for turns in drawn if story_steps(bot, turns)), number))


def training_data(bot: type[Program], conversations: Sequence[Sequence[Turn]]) -> dict[str, Any]:
    stories = [
        {"story": f"drawn {number}", "steps": story_steps(bot, turns)}
        for number, turns in enumerate(conversations, 1)
    ]
    return {"version": "3.1", "stories": stories, "rules": rules_of(bot)}
