"""A builder who knows the right replies: the bot's program answers a draft's messages."""

from __future__ import annotations

from random import Random
from typing import Any, Sequence

from benchmarks.scripted.program import IDLE, MAX_TURNS, Message, Program, Turn
from benchmarks.scripted.project import COURTESIES, story_steps
from ted_policy.tools.review.story_yaml import OPEN_LINE

WORLDS = 3000  # tried, for one in which the custom actions find what the draft says
ANSWERS = ("affirm", "deny", "inform")

Steps = Sequence[dict]


def corrected(bot: type[Program], draft: Steps, suggested: int) -> tuple[list[Turn], bool] | None:
    """Return the draft with the right reply, and whether its `suggested` actions were right.

    Return None if the program could never have had the conversation before that reply.
    """
    outline = _outline(draft)
    is_open = outline[-1][0] == OPEN_LINE
    known = outline[: len(outline) - suggested - is_open]
    drafted = [cue for cue, _ in outline if cue != OPEN_LINE]
    starts = [number for number, step in enumerate(draft) if "intent" in step or "action" in step]
    for seed in range(WORLDS):
        turns = _answer(bot, draft[: starts[len(known)]], Random(seed))
        right = _outline(story_steps(bot, turns))
        if len(right) >= len(known) and all(map(_agree, known, right)):
            return turns, [cue for cue, _ in right][: len(drafted) if is_open else None] == drafted
    return None


def finished(bot: type[Program], turns: Sequence[Turn]) -> list[Turn]:
    """With the usual answer to each open question, as the head of the drafts' file asks."""
    turns = list(turns)
    programs = (bot(Random(seed)) for seed in range(WORLDS))
    program = next((p for p in programs if all(p.hear(t.message) == t for t in turns)), None)
    while program and program.question and len(turns) < MAX_TURNS:
        moves = bot.moves[program.question]
        intent, *entities = max(moves, key=moves.__getitem__).split("+")
        turns.append(program.hear(_message(bot, intent, dict.fromkeys(entities))))
    return turns


def _answer(bot: type[Program], steps: Steps, world: Random) -> list[Turn]:
    program, turns = bot(world), []
    in_form: dict[str, Any] = {}
    for step in steps:
        if "intent" in step:
            values = _merged(step.get("entities", ()))
            if not _could_say(bot, program.question, step["intent"], values):
                break
            turns.append(program.hear(_message(bot, step["intent"], values)))
        in_form.update(_merged(step.get("slot_was_set", ())))
        # A story leaves out the messages that fill a form.
        while step == {"active_loop": None} and program.form:
            slot = next(name for name in bot.forms[program.form] if program.slots[name] is None)
            turns.append(program.hear(_message(bot, "inform", {slot: in_form.get(slot)})))
    return turns


def _could_say(bot: type[Program], question: str | None, intent: str, entities: dict) -> bool:
    moves = [move.split("+") for move in bot.moves[question]]
    if question is IDLE and intent not in ANSWERS:  # "stop" has its reply with no question too
        moves += [[move] for others in bot.moves.values() for move in others]
    return intent in COURTESIES or any(m[0] == intent and {*m[1:]} == {*entities} for m in moves)


def _message(bot: type[Program], intent: str, values: dict[str, Any]) -> Message:
    known = bot.entities
    return Message(intent, {e: v if v in known[e] else known[e][0] for e, v in values.items()})


def _outline(steps: Steps) -> list[tuple[str, dict[str, Any]]]:
    """Each intent or action, with the slots that are set after it."""
    outline: list[tuple[str, dict[str, Any]]] = []
    for step in steps:
        if "intent" in step or "action" in step:
            outline.append((step.get("action") or f"/{step['intent']}", {}))
        elif outline:
            outline[-1][1].update(_merged(step.get("slot_was_set", ())))
    return outline


def _agree(drafted: tuple[str, dict], right: tuple[str, dict]) -> bool:
    """A draft has the placeholder "something" for the value of a text slot."""
    pairs = [(value, right[1][name]) for name, value in drafted[1].items() if name in right[1]]
    return drafted[0] == right[0] and all(a == b or (a == "something" and b) for a, b in pairs)


def _merged(items: Sequence[dict]) -> dict[str, Any]:
    return {name: value for item in items for name, value in item.items()}
