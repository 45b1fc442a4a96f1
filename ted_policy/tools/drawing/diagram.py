"""The story graph by whole turns: for each task, the replies and the messages that lead to them."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Callable, Iterator, Mapping, Sequence, Tuple

from ted_policy.guard import Situation, StoryGraph
from ted_policy.rasa_io.findings import Place
from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.states import State, Story
from ted_policy.stories.turns import StoryTurn, split_turns
from ted_policy.support.pages import fill_page

MOST_SOURCES = 12  # named for one arrow

Actions = Tuple[str, ...]
# A turn's task, the reply that it answers (None for a request), its message and its own reply.
Way = Tuple[str, "Actions | None", str, Actions]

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
    sources: dict[tuple[str, bool], Place | None] = field(default_factory=dict)  # (name, is a rule)


class Diagram:
    def __init__(
        self,
        graph: StoryGraph,
        rules: Sequence[Story] = (),
        place: Callable[[StoryStep], Place | None] = lambda step: None,
    ) -> None:
        """The graph is a bot's or a model's. `place` gives lines, as `Bot.place` does."""
        self._graph = graph
        self.arrows: list[Arrow] = []
        self._by_way: dict[Way, Arrow] = {}
        self._by_ends: dict[tuple[str, Actions | None, Actions], Arrow] = {}
        self._by_turn: dict[tuple[str, Actions], Arrow] = {}
        self._by_step: dict[tuple[int, int], Arrow] = {}
        for is_rule, stories in ((False, graph.stories), (True, rules)):
            for story in stories:
                for turn, way in self._ways(story.states, is_rule):
                    arrow = self._add(way)
                    arrow.entities.update(turn.entities)
                    self._by_step.update({(id(story), at): arrow for at in range(*turn[:2])})
                    if (story.name, is_rule) not in arrow.sources:
                        arrow.sources[story.name, is_rule] = place(StoryStep(story, turn.start))

    def arrow_of(self, step: StoryStep) -> Arrow | None:
        """For a step of one of the stories or rules that were drawn."""
        return self._by_step.get((id(step.story), step.position))

    def follow(self, states: Sequence[State]) -> Iterator[tuple[StoryTurn, Arrow | None]]:
        """Each turn of any conversation, and its arrow: the same way, or else the same turn."""
        for turn, way in self._ways(states):
            yield turn, self._by_way.get(way) or self._by_turn.get(way[2:])

    def to_json(self) -> list[dict[str, Any]]:
        """What `drawGraph` in graph.js takes."""
        kinds = self._graph.kinds

        def kind(action: str) -> str:
            if action in kinds.forms:
                return "form"
            if kinds.is_custom(action):
                return "custom"
            return "question" if kinds.asks.get(action) else "response"

        return [
            {
                "task": arrow.task,
                "source": arrow.source,
                "reply": arrow.reply,
                "kinds": [kind(action) for action in arrow.reply],
                "messages": arrow.messages,
                "entities": sorted(arrow.entities),
                "isRule": any(is_rule for _, is_rule in arrow.sources),
                "count": len(arrow.sources),
                "sources": [
                    {"name": name, "isRule": is_rule, "place": str(place or "")}
                    for (name, is_rule), place in list(arrow.sources.items())[:MOST_SOURCES]
                ],
            }
            for arrow in self.arrows
        ]

    def _add(self, way: Way) -> Arrow:
        if way not in self._by_way:
            task, source, message, reply = way
            if (task, source, reply) not in self._by_ends:
                self.arrows.append(Arrow(len(self.arrows), task, source, reply))
                self._by_ends[task, source, reply] = self.arrows[-1]
            self._by_way[way] = arrow = self._by_ends[task, source, reply]
            self._by_turn.setdefault((message, reply), arrow)
            arrow.messages += [message] if message else []
        return self._by_way[way]

    def _ways(
        self, states: Sequence[State], is_rule: bool = False
    ) -> Iterator[tuple[StoryTurn, Way]]:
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
    """`weights` by arrow, such as counts of turns, are drawn as bars and order the tasks."""
    return {
        "arrows": diagram.to_json(),
        "marks": [asdict(mark) for mark in marks],
        "weights": weights,
        "unit": unit,
    }


def render_graph_page(title: str, summary: str, data: Mapping[str, Any]) -> str:
    """`data` is from `graph_data`."""
    page = _HERE / "page"
    return fill_page(
        page.with_suffix(".html"),
        [page.with_suffix(".css"), GRAPH_STYLE],
        [GRAPH_SCRIPT, page.with_suffix(".js")],
        {"title": title, "summary": summary, **data},
    )
