"""Trains on drawn stories, and plays new conversations through a live agent."""

from __future__ import annotations

import asyncio
import time
from collections import Counter
from pathlib import Path
from typing import Any, Sequence

from rasa.core.agent import Agent
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import SlotSet
from rasa.shared.core.training_data.story_reader.yaml_story_reader import YAMLStoryReader
from rasa.shared.core.training_data.structures import StoryStep

from benchmarks.harness.outcomes import LISTEN, RIGHT, WRONG_CUSTOM, WRONG_OTHER, Judge, failure
from benchmarks.harness.training import train
from benchmarks.scripted.bots import BOTS
from benchmarks.scripted.program import Program, Turn
from benchmarks.scripted.project import domain_of, draw, training_data


def measure(
    bot: str, stories: int, seed: int, conversations: int, policies: list[dict], out: Path
) -> dict[str, Any]:
    program, title = BOTS[bot], f"{bot}, {stories} stories, seed {seed}"
    drawn = draw(program, stories, f"stories {seed}"), draw(program, conversations, f"new {seed}")
    return {**train_and_play(program, *drawn, policies, title), "bot": bot, "stories": stories}


def train_and_play(
    bot: type[Program],
    stories: Sequence[Sequence[Turn]],
    conversations: Sequence[Sequence[Turn]],
    policies: list[dict],
    title: str,
) -> dict[str, Any]:
    started = time.perf_counter()
    agent, judge = train_on(bot, stories, policies)
    training_seconds = time.perf_counter() - started

    counts: Counter = Counter()
    failures = []
    for number, turns in enumerate(conversations, 1):
        failed = asyncio.run(play(agent, judge, turns, f"{title}, conversation {number}"))
        counts[failed["kind"] if failed else RIGHT] += 1
        if all(judge.knows(turn.story_intent, [act.name for act in turn.acts]) for turn in turns):
            counts.update({"seen": 1, "seen and right": int(not failed)})
        else:
            counts["unseen"] += 1
        if failed:
            failures.append(failed)
    return {
        "title": title,
        "counts": counts,
        "failures": failures,
        "training_seconds": training_seconds,
    }


def train_on(
    bot: type[Program], conversations: Sequence[Sequence[Turn]], policies: list[dict]
) -> tuple[Agent, Judge]:
    return train(*story_blocks(bot, conversations), policies)


def story_blocks(
    bot: type[Program], conversations: Sequence[Sequence[Turn]]
) -> tuple[Domain, list[StoryStep]]:
    domain = Domain.from_dict(domain_of(bot))
    reader = YAMLStoryReader(domain, "stories.yml")
    return domain, reader.read_from_parsed_yaml(training_data(bot, conversations))


async def play(agent: Agent, judge: Judge, turns: Sequence[Turn], sender: str) -> dict | None:
    """Return the first bad turn, if there is one.

    Where the bot asks its question again before a custom action, the user answers again.
    """
    history: list[str] = []
    questions: set[str] = set()
    for turn in turns:
        message, acts = turn.message, turn.acts
        effects = {act.name: act.slots for act in acts}
        agent.processor.events_of = lambda action, effects=effects: [
            SlotSet(*slot) for slot in effects.get(action, {}).items()
        ]
        steps = agent.processor.steps = []
        await agent.handle_text(str(message), sender_id=sender)
        is_confirming = len(steps) == 2 and steps[0].action in questions - effects.keys()
        if is_confirming and not effects.keys().isdisjoint(judge.custom_actions):
            history.append(f"{message} -> {steps[0].action}")
            steps.clear()
            await agent.handle_text(str(message), sender_id=sender)
        questions.update(act.name for act in acts[-1:])

        wanted = [*(act.name for act in acts), LISTEN]
        history.append(f"{message} ->")
        for place, (action, step) in enumerate(zip(wanted, steps)):
            if step.action != action:
                kind = judge.fault(turn.story_intent, action, step.action)
                # The rest of the turn runs too, and may do more harm than its first slip.
                unwanted = {later.action for later in steps[place:]} - set(wanted[place:])
                if kind == WRONG_OTHER and unwanted.intersection(judge.custom_actions):
                    kind = WRONG_CUSTOM
                rest = " ".join(later.action for later in steps[place:] if later.action != LISTEN)
                history[-1] += f" [{rest}]"
                return failure(kind, sender, history, action, step)
            if action != LISTEN:
                history[-1] += f" {action}{effects[action] or ''}"
    return None
