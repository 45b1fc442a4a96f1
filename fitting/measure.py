"""Measures the guard on bots that its weights were not fitted on."""

from __future__ import annotations

import asyncio
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from typing import Iterable, NamedTuple

import numpy as np

from benchmarks.harness import outcomes
from fitting.catalogue import FOLDS, Source
from fitting.lessons import Lesson
from fitting.playing import Played, Player
from fitting.projects import read_project, with_opaque_intents
from fitting.workshop import Workshop
from ted_policy.guard import Guard, StoryGraph
from ted_policy.guard.trees import Weights, load_weights
from ted_policy.next_action.decision import Decider
from ted_policy.next_action.settings import PolicySettings
from ted_policy.stories.states import LISTEN
from ted_policy.support.wording import text_table
from ted_policy.tools.evaluate.confidence import expected_calibration_error
from ted_policy.tools.results import Choice, StepResult

OUTCOMES = (
    outcomes.RIGHT,
    outcomes.WRONG_CUSTOM,
    outcomes.WRONG_OTHER,
    outcomes.NEEDLESS_FALLBACK,
    outcomes.SILENCE,
)


class HeldOut(NamedTuple):
    turns: Counter  # by outcome, and "possible" for those whose every action is a candidate
    decisions: list[StepResult]  # those in which the bot did not abstain


def main() -> None:
    workshop = Workshop(__doc__)
    roles = {number: workshop.roles(workshop.fold(number)) for number in range(FOLDS)}
    rows = workshop.ranker_rows(roles)
    weights = {n: workshop.weights(roles[n], rows, workshop.fold(n)) for n in roles}
    weights[None] = load_weights()

    talking = [source for source in workshop.sources if source.conversations]
    cases = [source for source in talking if any("cases" in f.parts for f in source.conversations)]
    play = partial(_play, workshop.out / "played")
    jobs = {f"{s.name} left out": partial(play, s, weights[s.fold], False) for s in talking}
    jobs.update({f"{s.name} opaque": partial(play, s, weights[s.fold], True) for s in talking})
    jobs.update({f"{s.name} shipped": partial(play, s, weights[None], False) for s in cases})
    played = workshop.run("conversations", jobs)
    counts: dict[tuple[str, str], Counter] = defaultdict(Counter)
    for source in talking:
        for way in ("left out", "opaque", "shipped"):
            for each in played.get(f"{source.name} {way}", ()):
                group = (
                    "cases" if each.is_case else "unseen" if source.fold is None else source.group
                )
                if way != "shipped" or each.is_case:
                    counts[group, way][each.outcome] += 1
                    if workshop.arguments.show and each.outcome != outcomes.RIGHT:
                        print(
                            f"{source.name}, {way}, {each.title}: {each.outcome}",
                            *each.transcript[-6:],
                            sep="\n    ",
                        )
    table = [
        [*key, sum(own.values()), *(own[o] for o in OUTCOMES)]
        for key, own in sorted(counts.items())
    ]
    print(text_table(["bots", "weights", "conversations", *OUTCOMES], table))

    public = [source for source in workshop.sources if source.group == "public"]
    replays = {s.name: partial(_replay, workshop.lessons[s.name], weights[s.fold]) for s in public}
    replayed = workshop.run("held-out", replays)
    groups = {"all": public, "unseen": [source for source in public if source.fold is None]}
    table = [[name, *_summary([replayed[s.name] for s in own])] for name, own in groups.items()]
    print(
        text_table(["held-out stories", "turns", "possible", *OUTCOMES, "calibration error"], table)
    )


def _play(archives: Path, source: Source, weights: Weights, is_opaque: bool) -> list[Played]:
    project = read_project(source)
    project = with_opaque_intents(project) if is_opaque else project
    player = Player(project, archives / f"{source.name}-{is_opaque:d}.tar.gz")
    model, graph = player.model, player.model.graph
    parts = graph.stories, graph.rules, graph.kinds, graph.settings, graph.is_corpus
    model.guard = Guard(StoryGraph(*parts, weights))
    vars(model).pop("decider", None)  # it was made for the shipped guard

    async def play() -> list[Played]:
        return [await player.play(conversation) for conversation in project.conversations]

    return asyncio.run(play())


def _replay(lessons: dict[str, Lesson], weights: Weights) -> HeldOut:
    """Each turn counts under its first bad step, and the story's own action joins the history."""
    result = HeldOut(Counter(), [])
    for lesson in (lessons[kind] for kind in lessons if kind.startswith("held-out")):
        guard, turns, impossible = lesson.guard(weights), {}, set()
        for session, now, (wanted,), network, turn in lesson.examples:
            at, scores = guard.read(session), np.log(np.array([*network.values()]) + 1e-30)
            decision = Decider([*network], guard, PolicySettings())(at, now, scores.copy)
            here, falls_back = at.situation, decision.abstained and decision.action != LISTEN
            offered = {*guard.graph.followers.get(here.state.cue, ()), here.waiting, here.question}
            if wanted not in offered and not (wanted == LISTEN and here.reply):
                impossible.add(turn)
            if not decision.abstained:
                choice = Choice(decision.action, decision.confidence)
                result.decisions.append(StepResult(wanted, decision.action, learned=choice))
            if turns.get(turn, outcomes.RIGHT) != outcomes.RIGHT:
                continue
            if falls_back or decision.action == wanted:
                turns[turn] = outcomes.NEEDLESS_FALLBACK if falls_back else outcomes.RIGHT
            elif decision.action == LISTEN:
                turns[turn] = outcomes.SILENCE
            else:
                is_custom = lesson.kinds.is_custom(decision.action)
                turns[turn] = outcomes.WRONG_CUSTOM if is_custom else outcomes.WRONG_OTHER
        result.turns.update([*turns.values(), *["possible"] * (len(turns) - len(impossible))])
    return result


def _summary(bots: Iterable[HeldOut]) -> list[str]:
    """Return the means over the bots, and the calibration error over all their decisions."""
    bots = [bot for bot in bots if bot.turns]
    totals = np.array([sum(bot.turns[outcome] for outcome in OUTCOMES) for bot in bots])
    shares = [np.mean([bot.turns[key] for bot in bots] / totals) for key in ("possible", *OUTCOMES)]
    error = expected_calibration_error(step for bot in bots for step in bot.decisions)
    return [f"{totals.sum():,}", *(f"{share:.1%}" for share in shares), f"{error:.3f}"]


if __name__ == "__main__":
    main()
