"""Stories that go on differently where a policy cannot tell them apart."""

from __future__ import annotations

from itertools import combinations
from typing import Iterator, Sequence

from ted_policy.checking.bot import WrittenBot
from ted_policy.checking.differences import hidden_difference
from ted_policy.checking.findings import Finding
from ted_policy.checking.wording import doing, situation
from ted_policy.stories.conflicts import StepIndex, StoryStep, history_to_tell_apart
from ted_policy.stories.recorded import counted_as_recorded


def conflicts_between_stories(bot: WrittenBot) -> Iterator[Finding]:
    """Once for each set of lines, however many paths lead to them."""
    whole = max((len(story.states) for story in bot.stories), default=0) + 1
    recorded = counted_as_recorded(bot.stories, bot.is_corpus)
    if recorded:
        message = (
            f"{len(recorded)} of {len(bot.stories)} stories count as recorded conversations, "
            "so their disagreements are no faults."
        )
        fix = "If they are written stories, set data_kind: stories on the policy."
        yield Finding("corpus", bot.line_before(StoryStep(recorded[0], 0)), message, fix)
    excused = set(map(id, recorded))
    conflicts = StepIndex([s for s in bot.stories if id(s) not in excused], whole).conflicts()
    seen = set()
    is_guarded = bot.config.has_learner and bot.config.settings.abstain
    for conflict in conflicts:
        if is_guarded and bot.guard.is_settled_by_values(conflict.steps):
            continue
        # The later line is likelier the new one.
        steps = sorted(conflict.steps, key=lambda s: bot.line_before(s, True), reverse=True)
        places = tuple(bot.line_before(step, True) for step in steps)
        if places not in seen:
            seen.add(places)
            yield _conflict(bot, steps)


def short_histories(bot: WrittenBot) -> Iterator[Finding]:
    """The guard reads the whole session, so `max_history` limits only what goes without it."""
    config = bot.config
    if bot.is_corpus or (config.has_learner and config.settings.abstain):
        yield from _memoization_gap(bot)
        return
    windows = {"memoization": config.memoization_history or 0} if config.memoization else {}
    if config.has_learner:
        windows["max_history"] = config.settings.history
    if not windows or not all(windows.values()):
        return
    key = max(reversed(list(windows)), key=windows.__getitem__)
    who = config.memoization if key == "memoization" else "With abstain: false, the policy"
    for one, other, needed in _cut_off(bot, windows[key]):
        message = (
            f"{situation(one)}, {doing(bot, one)}, but {doing(bot, other, True)}. {who} reads "
            f"only the last {windows[key]} states, and those are the same."
        )
        fix = f"Set max_history: {needed} or more, or keep what differs in a slot."
        related = (bot.line_before(other, True), *filter(None, [config.places.get(key)]))
        subjects = one.action, other.action
        yield Finding(
            "history-too-short", bot.line_before(one, True), message, fix, related, subjects
        )


def _conflict(bot: WrittenBot, steps: Sequence[StoryStep]) -> Finding:
    first, *others = steps
    sides = ", and ".join(doing(bot, step, True) for step in others)
    hidden = next(filter(None, (hidden_difference(bot, first, step) for step in others)), None)
    why = hidden.why if hidden else "They are the same conversation up to there."
    fix = (
        hidden.fix
        if hidden
        else ("Give them one action, or tell them apart earlier by an intent, an entity or a slot.")
    )
    related = [*(bot.line_before(step, True) for step in others), hidden and hidden.place]
    return Finding(
        "story-conflict",
        bot.line_before(first, True),
        f"{situation(first)}, {doing(bot, first)}, but {sides}. {why}",
        fix,
        tuple(filter(None, related)),
        (first.story.states[first.position].cue, *sorted(step.action for step in steps)),
    )


def _memoization_gap(bot: WrittenBot) -> Iterator[Finding]:
    config = bot.config
    history = config.memoization_history
    pairs = _cut_off(bot, history) if history and not bot.is_corpus else []
    if pairs:
        message = (
            f"With max_history: {history}, {config.memoization} cannot tell stories apart in "
            f"{len(pairs)} {'place' if len(pairs) == 1 else 'places'}, and leaves them to the "
            "learned policy."
        )
        fix = (
            f"Nothing is lost with our policy. max_history: {max(p[2] for p in pairs)} covers all."
        )
        related = tuple(sorted({bot.line_before(one, True) for one, *_ in pairs}))
        yield Finding("memoization-gap", config.places["memoization"], message, fix, related)


def _cut_off(bot: WrittenBot, history: int) -> list[tuple[StoryStep, StoryStep, int]]:
    """Pairs of steps that differ only beyond `history`, and the history that they need."""
    pairs: dict[object, tuple[StoryStep, StoryStep, int]] = {}
    for conflict in StepIndex(bot.stories, history).conflicts():
        for other, one in combinations(conflict.steps, 2):
            if needed := history_to_tell_apart(one, other):
                key = frozenset(bot.line_before(step, True) for step in (one, other))
                if key not in pairs or needed > pairs[key][2]:
                    pairs[key] = one, other, needed
    return list(pairs.values())
