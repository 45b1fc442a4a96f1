"""Plays test cases, and checks their assertions against the events of each turn."""

from __future__ import annotations

import re
import time
import uuid
from itertools import chain, islice
from typing import Any, Iterator, Mapping, Sequence

from rasa.shared.core.events import ActionExecuted, BotUttered, Event, SlotSet, UserUttered
from rasa.utils.endpoints import EndpointConfig
from tqdm import tqdm

from ted_policy.errors import nearest
from ted_policy.rasa_io.applied import action_of
from ted_policy.rasa_io.archives import TrainedModel
from ted_policy.rasa_io.domains import domain_names
from ted_policy.rasa_io.findings import Place
from ted_policy.rasa_io.nlu import Nlu
from ted_policy.stories.states import LISTEN
from ted_policy.tools.simulate import Acted, SimulatedBot, StubbedActions
from ted_policy.tools.testing.cases import (
    ANY_VALUE,
    Assertion,
    Case,
    CaseResult,
    CaseTurn,
    TranscriptLine,
)


def run_cases(
    model: TrainedModel,
    nlu: Nlu,
    cases: Sequence[Case],
    server: EndpointConfig | None = None,
    progress: bool = True,
) -> list[CaseResult]:
    """Return each case's result. Only a case without any stub calls the action `server`."""
    nlu.prepare([text for case in cases for text in case.messages], model.domain)
    shown = tqdm(cases, "Testing", unit="case", disable=None if progress else True, leave=False)
    return [_Run(model, nlu, case, None if case.stubs else server).result() for case in shown]


class _Run:
    """One case, played up to its first failure."""

    def __init__(
        self, model: TrainedModel, nlu: Nlu, case: Case, server: EndpointConfig | None
    ) -> None:
        self._domain, self._nlu, self._case = model.domain, nlu, case
        actions = StubbedActions({name: [stub] for name, stub in case.stubs.items()}, server)
        self._bot = SimulatedBot(model, actions, f"test-{uuid.uuid4().hex}")
        self._transcript: list[TranscriptLine] = []

    def result(self) -> CaseResult:
        started, case = time.perf_counter(), self._case
        failures = chain(self._unknown_names(), chain.from_iterable(map(self._play, case.turns)))
        place, failure = next(failures, (case.place, None))
        return CaseResult(
            case.name, place, failure, self._transcript, time.perf_counter() - started
        )

    def _unknown_names(self) -> Iterator[tuple[Place, str]]:
        """Yield the names that the domain lacks. A check on one of them could never fail."""
        known = {**domain_names(self._domain), "response": set(self._domain.responses)}
        checks = [a for turn in self._case.turns for a in (*turn.assertions, *turn.steps)]
        used = [(self._case.place, "slot", name) for name in self._case.slots]
        used += [(check.place, check.subject, check.name) for check in checks if check.name]
        for place, kind, name in used:
            if name not in known[kind] and name not in known["action"]:
                hint = (
                    f" The nearest is '{nearest(str(name), known[kind])}'." if known[kind] else ""
                )
                yield place, f"the {kind} '{name}' is not in the model's domain.{hint}"

    def _play(self, turn: CaseTurn) -> Iterator[tuple[Place, str]]:
        """Play the turn, and yield each failure with its place."""
        bot = self._bot
        first_event, first_call = len(bot.tracker.events), len(bot.actions.called)
        if turn.message is None:
            reply = [acted for acted in [bot.start_session(self._case.slots)] if acted.texts]
        else:
            message = self._nlu.message(turn.message, self._domain, turn.metadata)
            self._transcript.append(TranscriptLine("user", turn.message, _understood(message)))
            reply = bot.answer(message)
        self._transcript += _reply_lines(reply)
        for action in sorted(bot.actions.unanswered):
            remedy = "" if self._case.stubs else ", or name an action server with --endpoints"
            yield (
                turn.place,
                f"{action} ran, and has no stub. Add one to stub_custom_actions{remedy}.",
            )
        yield from ((turn.place, error) for error in bot.errors)
        events = list(islice(bot.tracker.events, first_event, None))
        # A validation or a form's question runs inside another action, and is not logged.
        logged = {action_of(event) for event in events if isinstance(event, ActionExecuted)}
        events += [ActionExecuted(a) for a in bot.actions.called[first_call:] if a not in logged]
        for assertion in _unmet(turn, events):
            order = " at this point of the order" if turn.is_ordered and assertion.is_wanted else ""
            yield (
                assertion.place,
                f"expected {assertion.describe()}{order}{_instead(assertion, events)}.",
            )


def _unmet(turn: CaseTurn, events: Sequence[Event]) -> Iterator[Assertion]:
    start = 0
    for assertion in turn.assertions:
        found = _find(assertion, events, start if assertion.is_wanted else 0)
        if (found is not None) != assertion.is_wanted:
            yield assertion
        elif found is not None and turn.is_ordered:
            start = found + 1
    unused = list(events)
    for step in turn.steps:
        found = _find(step, unused if step.is_wanted else events, 0)
        if (found is not None) != step.is_wanted:
            yield step
        elif found is not None and step.subject == "response" and not _has_twin(step, turn):
            del unused[found]


def _has_twin(step: Assertion, turn: CaseTurn) -> bool:
    """Return whether the turn has both `bot` and `utter` steps, which may mean one message."""
    return any(s.subject == "response" and bool(s.name) != bool(step.name) for s in turn.steps)


def _find(assertion: Assertion, events: Sequence[Event], start: int) -> int | None:
    """Return the position of the first event from `start` on that the assertion speaks of."""
    positions: Sequence[int] = range(start, len(events))
    if assertion.subject == "slot" and not assertion.is_wanted:  # only the last value counts
        positions = [at for at in positions if _sets(events[at], assertion.name)][-1:]
    return next((at for at in positions if _matches(assertion, events[at])), None)


def _matches(assertion: Assertion, event: Event) -> bool:
    if assertion.subject == "action":
        return isinstance(event, ActionExecuted) and action_of(event) == assertion.name
    if assertion.subject == "slot":
        if not _sets(event, assertion.name):
            return False
        is_any = assertion.value is ANY_VALUE
        return event.value is not None if is_any else event.value == assertion.value
    if not isinstance(event, BotUttered):
        return False
    text, name = event.text or "", str(event.metadata.get("utter_action"))
    return (
        assertion.name in ("", name, name.partition("/")[0])
        and (assertion.text is None or assertion.text.strip() == text.strip())
        and (assertion.pattern is None or bool(re.search(assertion.pattern, text)))
        and (assertion.buttons is None or _has_buttons(event, assertion.buttons))
    )


def _has_buttons(event: BotUttered, wanted: Sequence[Mapping[str, Any]]) -> bool:
    buttons = event.data.get("buttons") or []
    pairs = zip(wanted, buttons)
    return len(buttons) == len(wanted) and all(a.items() <= b.items() for a, b in pairs)


def _sets(event: Event, slot: str) -> bool:
    return isinstance(event, SlotSet) and event.key == slot


def _instead(assertion: Assertion, events: Sequence[Event]) -> str:
    """Return what happened to a slot in the turn, since the transcript does not show it."""
    values = [e.value for e in events if assertion.subject == "slot" and _sets(e, assertion.name)]
    return f", but it was set to {values[-1]!r}" if values else ""


def _understood(message: UserUttered) -> str:
    entities = ", ".join(f"{e.get('entity')}: {e.get('value')}" for e in message.entities)
    confidence = message.intent.get("confidence") or 0
    return f"/{message.intent_name} {confidence:.2f}" + (f"; {entities}" if entities else "")


def _reply_lines(reply: Sequence[Acted]) -> Iterator[TranscriptLine]:
    said = [acted for acted in reply if acted.step.predicted != LISTEN or acted.step.abstained]
    for acted in said or reply:
        texts = "".join(f' "{text}"' for text in acted.texts)
        note = ": ".join(filter(None, [acted.step.policy, acted.reason]))
        yield TranscriptLine("bot", acted.step.predicted + texts, note)
