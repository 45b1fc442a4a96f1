"""Draws the story graph by whole turns, as one HTML page with marks and weights on it."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Callable, Iterator, Mapping, Sequence, Tuple

from rasa.shared.core.domain import Domain

from ted_policy.guard import Situation, StoryGraph
from ted_policy.rasa_io.domains import describe_value
from ted_policy.rasa_io.findings import Place
from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.states import SlotValue, State, Story
from ted_policy.stories.turns import StoryTurn, split_turns
from ted_policy.support.pages import fill_page

MOST_SOURCES = 12  # named for one arrow

Actions = Tuple[str, ...]
# A turn's task, the reply that it answers (None for a request), its message and its own reply.
TurnKey = Tuple[str, "Actions | None", str, Actions]

_HERE = Path(__file__).parent
GRAPH_STYLE, GRAPH_SCRIPT = _HERE / "graph.css", _HERE / "graph.js"


@dataclass(eq=False)
class Arrow:
    """The messages that lead from one reply to another. Its `number` is what overlays refer to."""

    number: int
    task: str
    source: Actions | None
    reply: Actions
    messages: list[str] = field(default_factory=list)  # "/intent", or a text
    entities: set[str] = field(default_factory=set)
    slots: set[tuple[str, SlotValue]] | None = None  # those that all of its stories have here
    sources: dict[tuple[str, bool], Place | None] = field(default_factory=dict)  # (name, is a rule)


class Diagram:
    """For each task, the replies of the stories and the messages that lead from one to the next."""

    def __init__(
        self,
        graph: StoryGraph,
        rules: Sequence[Story] = (),
        domain: Domain | None = None,
        place: Callable[[StoryStep], Place | None] = lambda step: None,
    ) -> None:
        """Draw a bot's graph or a model's. `place` gives a step's line, as `Bot.place` does."""
        self._graph, self._domain = graph, domain
        self.arrows: list[Arrow] = []
        self._by_key: dict[TurnKey, Arrow] = {}
        self._by_ends: dict[tuple[str, Actions | None, Actions], Arrow] = {}
        self._by_turn: dict[tuple[str, Actions], Arrow] = {}
        self._by_step: dict[tuple[int, int], Arrow] = {}
        for is_rule, stories in ((False, graph.stories), (True, rules)):
            for story in stories:
                for turn, key in self._keys(story.states, is_rule):
                    arrow = self._add(key)
                    arrow.entities.update(turn.entities)
                    slots = set(story.states[turn.end - 1].slots)
                    arrow.slots = slots if arrow.slots is None else arrow.slots & slots
                    self._by_step.update({(id(story), at): arrow for at in range(*turn[:2])})
                    if (story.name, is_rule) not in arrow.sources:
                        arrow.sources[story.name, is_rule] = place(StoryStep(story, turn.start))

    def arrow_of(self, step: StoryStep) -> Arrow | None:
        """Return the arrow that has a step of one of the stories or rules."""
        return self._by_step.get((id(step.story), step.position))

    def follow(self, states: Sequence[State]) -> Iterator[tuple[StoryTurn, Arrow | None]]:
        """Yield each turn of any conversation, with the arrow of that turn if there is one."""
        for turn, key in self._keys(states):
            yield turn, self._by_key.get(key) or self._by_turn.get(key[2:])

    def to_json(self) -> list[dict[str, Any]]:
        """Return the arrows as `drawGraph` in graph.js takes them."""
        kinds = self._graph.kinds

        def kind(action: str) -> str:
            if action in kinds.forms:
                return "form"
            if kinds.is_custom(action):
                return "custom"
            return "question" if kinds.asks.get(action) else "response"

        rivals = defaultdict(list)
        for arrow in self.arrows:
            for message in arrow.messages or [""]:
                rivals[arrow.task, arrow.source, message].append(arrow)
        return [
            {
                "task": arrow.task,
                "source": arrow.source,
                "reply": arrow.reply,
                "kinds": [kind(action) for action in arrow.reply],
                "messages": arrow.messages,
                "entities": sorted(arrow.entities),
                "conditions": self._conditions(arrow, rivals),
                "texts": [self._text(action) for action in arrow.reply],
                "isRule": any(is_rule for _, is_rule in arrow.sources),
                "count": len(arrow.sources),
                "sources": [
                    {"name": name, "isRule": is_rule, "place": str(place or "")}
                    for (name, is_rule), place in list(arrow.sources.items())[:MOST_SOURCES]
                ],
            }
            for arrow in self.arrows
        ]

    def _conditions(self, arrow: Arrow, rivals: Mapping[tuple, Sequence[Arrow]]) -> list[str]:
        """Return the slot values that tell the arrow from others with the same message."""
        others = [o for m in arrow.messages or [""] for o in rivals[arrow.task, arrow.source, m]]
        values = {
            slot for other in others for slot in (arrow.slots or set()) - (other.slots or set())
        }
        if not (values and self._domain):
            return []
        slots = {slot.name: slot for slot in self._domain.slots}
        return [
            f"{name} {describe_value(slots[name], value)}"
            for name, value in sorted(values)
            if name in slots
        ]

    def _text(self, action: str) -> str:
        """Return the text of a response's first variation."""
        variations = self._domain.responses.get(action) if self._domain else None
        return str(variations[0].get("text") or "") if variations else ""

    def _add(self, key: TurnKey) -> Arrow:
        if key not in self._by_key:
            task, source, message, reply = key
            if (task, source, reply) not in self._by_ends:
                self.arrows.append(Arrow(len(self.arrows), task, source, reply))
                self._by_ends[task, source, reply] = self.arrows[-1]
            self._by_key[key] = arrow = self._by_ends[task, source, reply]
            self._by_turn.setdefault((message, reply), arrow)
            arrow.messages += [message] if message else []
        return self._by_key[key]

    def _keys(
        self, states: Sequence[State], is_rule: bool = False
    ) -> Iterator[tuple[StoryTurn, TurnKey]]:
        situations = [Situation()]
        for state in states:
            situations.append(self._graph.reader.advance(situations[-1], state))
        turns = split_turns(states)
        latest: dict[str, Actions] = {}  # each task's last reply
        task, first = "", turns[0].start if turns else len(states)
        # A story or a rule may open with actions.
        if opening := tuple(state.action for state in states[:first] if state.action):
            task = opening[0]
            latest[task] = opening
            yield StoryTurn(0, first, None, "", (), opening), (task, None, "", opening)
        for turn in turns:
            here = situations[turn.start + 1]
            message = f"/{turn.intent}" if turn.intent else states[turn.start].text
            if not latest or (here.is_request and not is_rule and turn.intent):
                task = message
                latest.pop(task, None)
            elif f"/{here.task.intent}" in latest:
                task = f"/{here.task.intent}"
            yield turn, (task, latest.get(task), message, turn.reply)
            latest[task] = turn.reply


@dataclass(frozen=True)
class Mark:
    """An entry in the list beside the graph, and a badge on each of its arrows."""

    level: str  # "error", "warning" or "note"
    group: str  # its heading in the list, and the badge's text
    title: str
    text: Sequence[str] = ()  # paragraphs
    arrows: Sequence[int] = ()


def graph_data(
    diagram: Diagram,
    marks: Sequence[Mark] = (),
    weights: Mapping[int, float] | None = None,
    unit: str = "",
) -> dict[str, Any]:
    """Return the page's data. Weights by arrow, such as counts of turns, are drawn as bars."""
    return {
        "arrows": diagram.to_json(),
        "marks": [asdict(mark) for mark in marks],
        "weights": weights,
        "unit": unit,
    }


def render_graph_page(title: str, summary: str, data: Mapping[str, Any]) -> str:
    """Return the page for what `graph_data` gives."""
    page = _HERE / "page"
    return fill_page(
        page.with_suffix(".html"),
        [page.with_suffix(".css"), GRAPH_STYLE],
        [GRAPH_SCRIPT, page.with_suffix(".js")],
        {"title": title, "summary": summary, **data},
    )
