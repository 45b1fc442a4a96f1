"""Finds the candidate actions at a step, and gives each its probability of being right."""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import lru_cache
from statistics import fmean
from typing import Callable, NamedTuple, Sequence

import numpy as np

from ted_policy.guard.graph import ACTIVE_FORM, ASK_AGAIN, RESUME, Edge, StoryGraph
from ted_policy.guard.guarantees import Guarantees
from ted_policy.guard.matching import Comparison, StepTable, describe
from ted_policy.guard.reader import MEMORY
from ted_policy.guard.role_features import likeness
from ted_policy.guard.situation import Situation
from ted_policy.guard.verdict import Objection, Reason
from ted_policy.stories.states import APOLOGY, DEACTIVATE, EXTERNAL, LISTEN

NETWORK_COLUMNS = 3  # the last ones of a row
NO_NETWORK = -1.0  # in those columns


class Candidate(NamedTuple):
    """An action that might come next, and the nearest story step that stands for it."""

    action: str
    edge: Edge | None = None  # None for listening and for an open question, which need no story
    objection: Objection | None = None  # what a guarantee has against it

    @property
    def is_stale(self) -> bool:
        """Whether the candidate lacks only a fresh answer, which the bot can ask for."""
        return self.objection is not None and self.objection.reason is Reason.STALE_ANSWER


class Shortlist(NamedTuple):
    candidates: list[Candidate]
    rows: np.ndarray  # their features, without the network's
    vetoed: list[Candidate]


class Ranker:
    def __init__(self, graph: StoryGraph, guarantees: Guarantees) -> None:
        self._graph, self._guarantees = graph, guarantees
        self._table = lru_cache(4096)(self._new_table)
        self._of_label = lru_cache(4096)(self._label_features)
        self._in_task: dict[str, list[Edge]] = defaultdict(list)  # its steps after a message
        # How often stories end a side turn by listening, and how often by coming back.
        self._endings: Counter[tuple[str, bool]] = Counter()
        for edge in graph.edges:
            here = edge.situation
            if here.state.follows_message and (edge.is_request or here.state.entities):
                self._in_task[edge.task].append(edge)
            is_last = edge.label in (LISTEN, RESUME, ACTIVE_FORM)
            if is_last and here.reply and here.waiting and not graph.reader.awaits_answer(here):
                for key in ("", here.waiting, here.state.cue, f"/{edge.task}"):
                    self._endings[key, edge.label != LISTEN] += 1

    def probabilities(
        self, shortlist: Shortlist, network: Callable[[str], float] | None
    ) -> np.ndarray:
        rows = with_network(shortlist, network)
        return self._graph.weights.ranker.probabilities(rows)

    def shortlist(self, here: Situation) -> Shortlist:
        """Return the likest candidates that the guarantees leave, each with its features."""
        # A value may lead to any question of its task, whichever intent brings it.
        table = self._table(
            here.state.cue, here.task.intent * bool(here.state.entities), bool(here.state.loop)
        )
        if table is None:
            return Shortlist([], np.zeros((0, 0)), [])
        here = table.with_nearest_quantities(here)
        comparison = table.compare(describe(self._graph, here, False))
        nearest = np.maximum.reduceat(comparison.similarity, table.starts)
        kept, vetoed = [], []
        for label in np.argsort(-nearest, kind="stable")[: 2 * MEMORY].tolist():
            candidate, step = self._candidate(here, table, comparison, label)
            if candidate.objection and not candidate.is_stale:
                vetoed.append(candidate)
            elif candidate.action != LISTEN or here.reply or self._may_be_silent(here):
                kept.append((candidate, label, step))
        candidates, labels, steps = map(list, zip(*kept[:MEMORY])) if kept else ([], [], [])
        matches = _match_features(table, comparison, labels, steps)
        own = [self._of_label(table, label) for label in labels]

        offered = {candidate.action for candidate in candidates}
        others = [LISTEN * here.has_spoken, here.waiting] if here.reply else [here.question]
        candidates += [
            Candidate(a) for a in others if a and a not in offered and self._may(here, a)
        ]
        rows = np.full((len(candidates), matches.shape[1] + len(_NO_LABEL)), -1.0)
        rows[: len(labels)] = np.hstack([matches, np.reshape(own, (-1, len(_NO_LABEL)))])
        shared = [*self._situation_features(here), len(labels), len(table.labels), len(vetoed)]
        shared += [nearest.max(), comparison.similarity[steps].max(initial=0)]
        more = [[*self._action_features(here, c.action), *shared] for c in candidates]
        return Shortlist(
            candidates, np.hstack([rows, np.reshape(more, (len(rows), -1 if more else 0))]), vetoed
        )

    def _may_be_silent(self, here: Situation) -> bool:
        return not (here.question or APOLOGY in self._graph.kinds.asks)

    def _may(self, here: Situation, action: str) -> bool:
        return action == LISTEN or self._guarantees.may_ask_again(here, action)

    def _new_table(self, cue: str, task: str, in_form: bool) -> StepTable | None:
        edges = dict.fromkeys([*self._graph.edges_after(cue), *self._in_task.get(task or "/", ())])
        if not in_form:  # there is none to leave, so a reply begins with what stories do next
            after = self._graph.edges_after(DEACTIVATE)
            edges.update(
                dict.fromkeys(
                    e
                    for e in after
                    if (e.situation.said.cue, *e.situation.reply) == (cue, DEACTIVATE)
                )
            )
        # After a form that is still active, the bot always listens.
        steps = [
            (label, edge)
            for edge in edges
            for label in {edge.label, edge.step.action}
            if edge.situation.state.loop not in (cue, label)
            and (in_form or label != DEACTIVATE or cue[0] != "/")
        ]
        return StepTable(self._graph, steps) if steps else None

    def _candidate(
        self, here: Situation, table: StepTable, comparison: Comparison, label: int
    ) -> tuple[Candidate, int]:
        """Return the label's nearest step that the guarantees allow, or else its least bad one."""
        name, start = table.labels[label], table.starts[label]
        returns = {
            ASK_AGAIN: here.task.question or here.waiting,
            RESUME: here.waiting,
            ACTIVE_FORM: here.state.loop or here.waiting,
        }
        action = returns.get(name, name) or LISTEN
        order = start + np.argsort(
            -comparison.similarity[start:][: table.counts[label]], kind="stable"
        )
        found = []
        for step in order.tolist():
            edge = table.edges[step]
            if name in returns:
                objection = (
                    None if self._may(here, action) else Objection(Reason.UNSAFE_REPEAT, action)
                )
            else:
                objection = self._guarantees.objection(here, edge)
            if objection is None:
                return Candidate(action, edge), step
            found.append((Candidate(action, edge, objection), step))
        return max(found, key=lambda pair: pair[0].is_stale)

    def _label_features(self, table: StepTable, label: int) -> list[float]:
        edges = table.edges[table.starts[label] :][: table.counts[label]]
        name = table.labels[label]
        return [
            len(edges),
            len(edges) / len(table.edges),
            len({edge.situation.prompt for edge in edges}),
            len({edge.situation.question for edge in edges}),
            len({edge.task for edge in edges}),
            fmean(not edge.situation.prompt for edge in edges),
            fmean(edge.is_request for edge in edges),
            fmean(bool(edge.situation.question) for edge in edges),
            fmean(bool(self._graph.kinds.asks.get(edge.situation.prompt)) for edge in edges),
            fmean(bool(edge.situation.state.loop) for edge in edges),
            fmean(edge.label == name for edge in edges),
            fmean(bool(edge.custom) for edge in edges),
            name == ASK_AGAIN,
            name in (RESUME, ACTIVE_FORM),
        ]

    def _action_features(self, here: Situation, action: str) -> list[float]:
        kinds, roles, task = self._graph.kinds, self._graph.roles, here.task
        takes = roles.takes.get(action, frozenset())
        return [
            action == LISTEN,
            kinds.is_custom(action),
            action in kinds.forms,
            action == here.state.loop,
            action == here.waiting,
            action == task.question,
            bool(kinds.asks.get(action)),
            action in roles.answers,
            action in here.done,
            action in task.path,
            action in here.last_reply,
            action in dict(task.answers),
            (task.intent, action) in roles.introduces,
            len(takes),
            len(takes - task.given),
            len(takes - task.given - {name for name, _ in here.state.slots}),
            len(takes.intersection(here.said.entities)),
            likeness(here.said.intent, action),
        ]

    def _situation_features(self, here: Situation) -> list[float]:
        kinds, roles, task, said = self._graph.kinds, self._graph.roles, here.task, here.said
        since = here.suspended[-1].since if here.is_request and here.suspended else task.since
        wanted = roles.takes.get(here.question, frozenset())
        endings = [
            self._endings[key, returns]
            for key in ("", here.waiting or "/", here.state.cue, f"/{task.intent}")
            for returns in (False, True)
        ]
        return [
            len(here.reply),
            roles.request_odds.get(said.intent, -1),
            roles.leaving_odds.get(said.intent, -1),
            max([roles.leaving_odds.get(intent, 0) for intent, _ in since.turns], default=-1),
            here.is_request,
            task.intent in roles.topics,
            bool(said.marks & EXTERNAL),
            bool(here.question),
            bool(here.waiting),
            bool(here.state.loop),
            here.state.action in kinds.forms,
            kinds.is_custom(here.state.action),
            bool(kinds.asks.get(here.prompt)),
            bool(kinds.asks.get(here.question)),
            bool(kinds.asks.get(here.waiting)),
            len(roles.takes.get(here.waiting, ())),
            said.intent in roles.replies.get(here.prompt, ()),
            said.intent in roles.answers.get(here.question, ()),
            len(roles.replies.get(here.prompt, ())),
            len(said.entities),
            len(wanted.difference(said.entities)),
            len(wanted.intersection(said.entities)),
            len(roles.task_entities.get(task.intent, set()) - task.given),
            len(here.corrected),
            len(since.turns),
            since.questions,
            here.has_asked,
            here.has_spoken,
            self._graph.reader.awaits_answer(here),
            here.is_miss,
            *endings,
            *((1 + back) / (2 + back + on) for on, back in zip(endings[::2], endings[1::2])),
        ]


_NO_LABEL = [-1.0] * 14


def _match_features(
    table: StepTable, comparison: Comparison, labels: Sequence[int], steps: Sequence[int]
) -> np.ndarray:
    """Return for each label how its nearest step compares, and its lead over the other labels."""
    shared, missing, extra, similarity, unmet, surprise = comparison
    differing = missing + extra
    totals = [similarity[steps], -unmet[:, labels].sum(0), -surprise[:, labels].sum(0)]
    fewest = np.minimum.reduceat(differing, table.starts, 1)[:, labels]
    scores = np.vstack([*totals, -differing[:, steps], -fewest])
    columns = [shared[:, steps], missing[:, steps], unmet[:, labels], surprise[:, labels]]
    return np.vstack([*columns, scores, _lead(scores)]).T


def _lead(scores: np.ndarray) -> np.ndarray:
    """Return each score less the best other one in its row. A sole score leads by `MEMORY`."""
    padded = np.hstack([scores, np.repeat(scores.min(1, keepdims=True, initial=0) - MEMORY, 2, 1)])
    second, best = np.sort(padded, 1)[:, -2:].T[:, :, None]
    return np.minimum(scores - np.where(scores == best, second, best), MEMORY)


def with_network(shortlist: Shortlist, network: Callable[[str], float] | None) -> np.ndarray:
    """Return the rows with the network's probability, its share among the candidates, and lead."""
    columns = np.full((len(shortlist.rows), NETWORK_COLUMNS), NO_NETWORK)
    if network:
        actions = [candidate.action for candidate in shortlist.candidates]
        odds = np.array(list(map(network, actions))) + np.finfo(np.float32).tiny
        columns = np.stack(
            [odds, odds / sum(dict(zip(actions, odds)).values()), odds / odds.max()], 1
        )
    return np.hstack([shortlist.rows, columns])
