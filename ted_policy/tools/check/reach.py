"""Stories that never reach training, and those that reach it very many times."""

from __future__ import annotations

from typing import Any, Iterator

from rasa.shared.core.events import SlotSet
from rasa.shared.core.training_data.structures import (
    GENERATED_CHECKPOINT_PREFIX,
    STORY_START,
    Checkpoint,
)

from ted_policy.errors import nearest
from ted_policy.rasa_io.bot import Bot
from ted_policy.rasa_io.expansion import MOST_EXTRA_PATHS, expand
from ted_policy.rasa_io.findings import Finding, Place
from ted_policy.rasa_io.story_files import WrittenStory, place_of
from ted_policy.stories.conflicts import StoryStep
from ted_policy.support.wording import quoted

MANY_PATHS = 200  # that end in one story


def lost_stories(bot: Bot) -> Iterator[Finding]:
    """Yield the stories and rules that never train or are never followed, and loose checkpoints."""
    trained = {place_of(e) for path in (*bot.story_paths, *bot.rule_paths) for e in path.events}
    for is_rule in (False, True):  # Rasa joins stories to stories, and rules to rules
        alike = [written for written in bot.written if written.is_rule == is_rule]
        blocks = [block for written in alike for block in written.blocks]
        starts = {point.name for block in blocks for point in block.start_checkpoints}
        ends = {point.name for block in blocks for point in block.end_checkpoints}
        reached = _reached(blocks)
        for written in alike:
            if not written.blocks:
                yield _empty(written)
            elif not any(point.name in reached for point in written.blocks[0].start_checkpoints):
                yield _unreachable(bot, written, ends)
            else:
                yield from _loose_checkpoints(written, starts, ends)
                if trained.isdisjoint(filter(None, map(place_of, written.events))):
                    yield from _untrained(bot, written)
    rules = [written for written in bot.written if written.is_rule]
    if rules and not bot.config.has_rules:
        message = "No rule is followed, because the config has no RulePolicy."
        yield Finding("dropped-story", rules[0].place, message, "Add RulePolicy to the policies.")


def many_paths(bot: Bot) -> Iterator[Finding]:
    """Yield a finding for each story that `or` and checkpoints multiply into very many paths."""
    fix = (
        "Shorten its `or` lists, let it start without the checkpoint, or end it where checkpoints "
        "loop. Each multiplies the paths."
    )
    counts = {written: n for written, n in bot.path_counts.items() if n >= MANY_PATHS}
    if bot.is_sampled:  # the worst stands for all
        worst = bot.story_with_most_paths
        counts = {worst: bot.path_counts[worst]}
    for written, count in counts.items():
        message = (
            f"`or` and checkpoints make up to {count:,} paths that end in the {written.title}."
        )
        if bot.is_sampled:
            message += f" Past {MOST_EXTRA_PATHS:,} in all, only some are checked."
        if bot.is_endless:
            message += " Rasa's training will not end."
        yield Finding("many-paths", written.place, message, fix)


def _reached(blocks: list[Any]) -> set[str]:
    reached, count = {STORY_START}, 0
    while count < len(reached):
        count = len(reached)
        for block in blocks:
            if any(point.name in reached for point in block.start_checkpoints):
                reached.update(point.name for point in block.end_checkpoints)
    return reached


def _empty(written: WrittenStory) -> Finding:
    why, fix = "it has no steps", "Give it steps, or remove it."
    if written.checkpoints:
        why = f"it has nothing but checkpoints: {quoted(written.checkpoints)}"
        fix = "Remove it, and use one name for these checkpoints. Or give it a step."
    return Finding("dropped-story", written.place, f"Rasa drops the {written.title}: {why}.", fix)


def _unreachable(bot: Bot, written: WrittenStory, ends: set[str]) -> Finding:
    name = written.blocks[0].start_checkpoints[0].name
    dropped = [other for other in bot.written if not other.blocks and name in other.checkpoints]
    why, fix = "no story ends with it", f"End a story with '{name}', or start without it."
    if name in ends:
        why, fix = "only stories that are never reached end with it", "Mend those first."
    elif dropped:
        why, fix = f"only the {dropped[0].title} has it, which Rasa drops", "Mend that one first."
    elif named := _named(ends):
        fix += f" The nearest ending is '{nearest(name, named)}'."
    message = (
        f"The {written.title} is never reached. It starts at the checkpoint '{name}', and {why}."
    )
    related = tuple(other.place for other in dropped)
    return Finding("unreachable-story", _place(written, name), message, fix, related)


def _loose_checkpoints(
    written: WrittenStory, starts: set[str], ends: set[str]
) -> Iterator[Finding]:
    for block in written.blocks:
        for name in _named({point.name for point in block.end_checkpoints} - starts):
            message = (
                f"No story goes on from the checkpoint '{name}', so the {written.title} "
                "does not teach that the bot waits at its end."
            )
            fix = f"Start a story with '{name}', or remove the checkpoint."
            yield Finding("loose-checkpoint", _place(written, name), message, fix)
        for name in _named({point.name for point in block.start_checkpoints} - ends):
            message = f"No story ends with the checkpoint '{name}'."
            fix = f"End a story with '{name}', or remove the checkpoint."
            yield Finding("loose-checkpoint", _place(written, name), message, fix)


def _untrained(bot: Bot, written: WrittenStory) -> Iterator[Finding]:
    """Yield why a reachable story never trains: a condition fails, or it is empty or a repeat."""
    starts = written.blocks[0].start_checkpoints
    if not any(_can_hold(bot, point) for point in starts):
        message = (
            f"The {written.title} is never reached. No story comes to the checkpoint "
            f"'{starts[0].name}' with the slots {starts[0].conditions}."
        )
        fix = "Set these slots in a story that ends there, or change the condition."
        yield Finding("unreachable-story", _place(written, starts[0].name), message, fix)
        return
    if starts[0].name != STORY_START:
        return
    for path in expand([written], bot.domain).paths[:1]:
        if not any(path.story.labels[1:]):
            message = f"The {written.title} teaches nothing, because it has no step to predict."
            yield Finding("dropped-story", written.place, message, "Give it steps, or remove it.")
            continue
        twin = bot.find(StoryStep(path.story, len(path.story.states) - 1))
        if twin and (other := bot.written_at(bot.line_before(twin, True))):
            first, last = sorted([written, other], key=lambda story: story.place)
            message = f"To a policy, the {last.title} repeats the {first.title} ({first.place})."
            fix = "Remove one. Rasa keeps only one anyway."
            yield Finding("duplicate-story", last.place, message, fix, (first.place,))


def _can_hold(bot: Bot, point: Checkpoint) -> bool:
    """Return whether any path that passes the checkpoint ever has the values that it asks for."""
    if not point.conditions:
        return True
    before = [
        {place_of(event) for event in block.events}
        for written in bot.written
        for block in written.blocks
        if point.name in {end.name for end in block.end_checkpoints}
    ]
    for path in bot.story_paths:
        slots = {slot.name: slot.initial_value for slot in bot.domain.slots}
        has_come = False
        for event in path.events:
            slots.update({event.key: event.value} if isinstance(event, SlotSet) else {})
            has_come = has_come or any(place_of(event) in places for places in before)
            if has_come and all(slots.get(n) == value for n, value in point.conditions.items()):
                return True
    return False


def _named(checkpoints: set[str]) -> list[str]:
    """Return the checkpoints that the builder named, without those that Rasa generates."""
    return sorted(
        c for c in checkpoints - {STORY_START} if not c.startswith(GENERATED_CHECKPOINT_PREFIX)
    )


def _place(written: WrittenStory, checkpoint: str) -> Place:
    return written.checkpoints.get(checkpoint, written.place)
