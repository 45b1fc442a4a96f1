"""Findings as a summary, and as marks on the story graph."""

from __future__ import annotations

from collections import Counter
from typing import Sequence

from ted_policy.rasa_io.bot import Bot
from ted_policy.rasa_io.findings import SEVERITIES, Finding, Place
from ted_policy.rasa_io.story_files import place_of
from ted_policy.stories.conflicts import StoryStep
from ted_policy.support.wording import counted
from ted_policy.tools.drawing.diagram import Arrow, Diagram, Mark, graph_data, render_graph_page


def summary(bot: Bot, findings: Sequence[Finding]) -> str:
    """Return a sentence that counts the findings by severity, and the stories and rules."""
    counts = Counter(finding.severity for finding in findings)
    rules = sum(written.is_rule for written in bot.written)
    found = ", ".join(counted(counts[severity], severity) for severity in SEVERITIES)
    stories = counted(len(bot.written) - rules, "story", "stories")
    return f"{found} in {stories} and {counted(rules, 'rule')}."


def render_findings(bot: Bot, findings: Sequence[Finding]) -> str:
    """Return an HTML page with the findings marked on the story graph."""
    diagram = Diagram(bot.graph, bot.rules, bot.domain, bot.line_before)
    arrows = _arrows_by_line(bot, diagram)
    marks = []
    for finding in findings:
        # Two stories that are the same from end to end have no turn to point at.
        places = () if finding.code == "duplicate-story" else (finding.place, *finding.related)
        numbers = dict.fromkeys(arrows[place].number for place in places if place in arrows)
        title = ", ".join(finding.subjects[:3]) or str(finding.place)
        text = str(finding.place), finding.message, f"Fix: {finding.fix}"
        marks.append(Mark(finding.severity, finding.code, title, text, list(numbers)))
    return render_graph_page("ted-policy check", summary(bot, findings), graph_data(diagram, marks))


def _arrows_by_line(bot: Bot, diagram: Diagram) -> dict[Place, Arrow]:
    arrows: dict[Place, Arrow] = {}
    for story, events, actions, _ in (*bot.story_paths, *bot.rule_paths):
        for position, (start, end) in enumerate(zip([-1, *actions], actions)):
            if arrow := diagram.arrow_of(StoryStep(story, position)):
                for place in filter(None, map(place_of, events[start + 1 : end + 1])):
                    arrows.setdefault(place, arrow)
    for written in bot.written:  # a story's heading goes with its first turn
        if first := next((p for p in map(place_of, written.events) if p in arrows), None):
            arrows[written.place] = arrows[first]
    return arrows
