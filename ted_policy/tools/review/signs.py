"""The signs in a session that something went wrong: at most one for each turn."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Iterator, NamedTuple, Sequence

from rasa.shared.core import constants
from rasa.shared.core.constants import DEFAULT_ACTION_NAMES
from rasa.shared.core.events import (
    ActionExecuted,
    BotUttered,
    ConversationPaused,
    DefinePrevUserUtteredFeaturization,
    EntitiesAdded,
    Event,
    SlotSet,
    UserUttered,
)

from ted_policy.guard import Situation
from ted_policy.rasa_io.applied import action_of
from ted_policy.rasa_io.sessions import SessionReader
from ted_policy.stories.states import LISTEN, NLU_FALLBACK, State
from ted_policy.tools.review.model import ReviewedModel
from ted_policy.tools.review.report import Kind
from ted_policy.tools.stores.conversation import EventDict, times_of
from ted_policy.tools.stores.events import as_event

SURE_ACTION, SURE_INTENT = 0.7, 0.5  # confidences
SURE_AMONG_ALL = 0.5  # where any response may be chosen, and the stories often disagree
REPEATS = 3  # of an action in a turn, or of a turn, that make a loop
IDLE_MINUTES = 60  # after which a user has gone, where the domain's sessions never expire

_RESETS = (
    constants.ACTION_RESTART_NAME,
    constants.ACTION_SESSION_START_NAME,
    constants.ACTION_BACK_NAME,
)


class Sign(NamedTuple):
    """One decision of the bot, and what was wrong with it."""

    kind: str  # empty for a turn in which nothing went wrong
    position: int  # of the action's event in the session; for `ABANDONED`, the session's length
    state: State
    situation: Situation
    message: UserUttered
    reason: str = ""  # as the policy logged it, if it did
    is_last: bool = False  # the user wrote nothing more
    reply: tuple[str, ...] = ()  # the doubtful action, or all of a turn in which none was


@dataclass
class _Turn:
    message: UserUttered
    opening: Sign | None = None  # its first decision, of no kind yet
    reply: list[str] = field(default_factory=list)
    sign: Sign | None = None
    interrupted: Sign | None = None
    reason: str = ""
    requested_slot: Any = None  # what a form asks for next: its turns all have the same action
    has_spoken: bool = False
    is_over: bool = False


class SignFinder:
    """A reader of sessions, which finds the sign of what went wrong in each turn."""

    def __init__(self, model: ReviewedModel, now: float) -> None:
        self._model = model
        idle = model.domain.session_config.session_expiration_time or IDLE_MINUTES
        self._gone_before = now - 60 * idle
        stories = model.graph.stories
        asked = Counter(a for story in stories for a in (s.action for s in story.states[:-1]))
        ends = Counter(story.states[-1].action for story in stories if not story.states[-1].loop)
        self._farewells = {action for action in ends if ends[action] >= asked[action]}

    def signs(self, session: Sequence[EventDict], reader: SessionReader) -> list[Sign]:
        """Return a sign for each turn, and another for each action after an interruption.

        `reader` must be a new one, and is left at the end of the session.
        """
        signs: list[Sign] = []
        interrupted: list[Sign] = []
        last, run, previous = None, 0, None
        for last in self._turns(session, reader):
            if last.opening is None:
                continue
            here, reply = last.opening.situation, tuple(last.reply)
            outline = here.message, reply, last.requested_slot
            run, previous = run + 1 if outline == previous else 1, outline
            if run == REPEATS and last.sign is None and self._is_stuck(here, reader.situation):
                last.sign = last.opening._replace(kind=Kind.LOOPING)
            signs.append(self._blamed(last) or last.opening._replace(reply=reply))
            interrupted += filter(None, [last.interrupted])
        if last and last.opening and max(times_of(session[-1:]), default=0) < self._gone_before:
            signs[-1] = signs[-1]._replace(is_last=True)
            if not signs[-1].kind and last.is_over and self._awaits_answer(end := reader.situation):
                signs.append(
                    Sign(Kind.ABANDONED, len(session), end.state, end, last.message, "", True)
                )
        return signs + interrupted

    def _turns(self, session: Sequence[EventDict], reader: SessionReader) -> Iterator[_Turn]:
        logs_messages = any(event["event"] == "bot" for event in session)
        turn, unread = None, []
        for position, event in enumerate(map(as_event, session)):
            if isinstance(event, UserUttered):
                if turn:
                    yield turn
                turn = _Turn(event)
            elif turn is None or turn.is_over:
                pass
            elif isinstance(event, ActionExecuted):
                state = reader.state
                if state and event.action_name != constants.ACTION_UNLIKELY_INTENT_NAME:
                    step = Sign("", position, state, reader.situation, turn.message)
                    self._judge(turn, event, step, logs_messages)
            elif isinstance(event, (BotUttered, ConversationPaused)):
                turn.has_spoken = True
            elif isinstance(event, EntitiesAdded):
                turn.reason = _abstention(event) or turn.reason
            elif isinstance(event, SlotSet) and event.key == constants.REQUESTED_SLOT:
                turn.requested_slot = event.value
            unread.append(event)
            if not hides_text(event):
                reader.take(*unread)
                unread.clear()
        if turn:
            yield turn

    def _judge(self, turn: _Turn, event: ActionExecuted, step: Sign, logs_messages: bool) -> None:
        action, model = action_of(event), self._model
        turn.opening = turn.opening or step
        if not turn.interrupted and follows_interruption(model, step.situation, action):
            turn.interrupted = step._replace(kind=Kind.INTERRUPTED, reply=(action,))
        if turn.sign is None or turn.sign.kind in Kind.DOUBTS:
            kind = self._kind(turn, event, step, logs_messages)
            reason = _abstention(event) or turn.reason
            if kind in (None, Kind.UNSURE) and (step.state.cue, action) not in model.ruled:
                guess = model.guesses.why(step.situation, action)
                kind, reason = (Kind.GUESS, guess) if guess else (kind, reason)
            if kind == Kind.UNSURE:
                reason = f"it chose '{action}' with a probability of {event.confidence:.2f}"
            if kind and not (turn.sign and kind in Kind.DOUBTS):
                doubted = (action,) if kind in Kind.DOUBTS else ()
                turn.sign = step._replace(kind=kind, reason=reason, reply=doubted)
        turn.reason = ""
        turn.is_over = action == LISTEN or action in _RESETS
        if action != LISTEN:
            turn.reply.append(action)
        turn.has_spoken |= action.startswith("utter_") or not event.action_name

    def _kind(
        self, turn: _Turn, event: ActionExecuted, step: Sign, logs_messages: bool
    ) -> str | None:
        action, model, has_abstained = action_of(event), self._model, bool(_abstention(event))
        is_shown = model.shows(step.state.cue, action)
        if action == LISTEN and has_abstained:
            return Kind.CUT_SHORT if turn.has_spoken else Kind.SILENCE
        # A story cannot show whether its custom action speaks, but a log with messages does.
        if (
            action == LISTEN
            and not turn.has_spoken
            and (not is_shown or (turn.reply and logs_messages))
        ):
            return Kind.SILENCE
        # With the fallback turned off, a policy that abstains sends its likeliest response.
        if has_abstained or (action in model.fallbacks and not is_shown):
            return Kind.FALLBACK
        if action in turn.reply and turn.reply.count(action) + 1 >= REPEATS:
            return Kind.LOOPING if self._is_endless(turn, action) else None
        return Kind.UNSURE if is_unsure(model, step.situation, event.confidence) else None

    def _is_endless(self, turn: _Turn, action: str) -> bool:
        edges = self._model.graph.edges_after(action)
        return all(edge.situation.reply.count(action) <= turn.reply.count(action) for edge in edges)

    def _is_stuck(self, here: Situation, after: Situation) -> bool:
        """Return whether the bot keeps asking one question, more often than any story does."""
        edges = self._model.graph.edges_after(here.state.cue)
        is_shown = any(edge.situation.repeats + 1 >= REPEATS for edge in edges)
        return bool(here.question) and after.question == here.question and not is_shown

    def _blamed(self, turn: _Turn) -> Sign | None:
        """Return the turn's sign, or one against NLU if that did not understand the message."""
        opening, intent, graph = turn.opening, turn.message.intent_name or "", self._model.graph
        if opening is None or (opening.state.text and (intent or "/" in graph.followers)):
            return turn.sign
        loop = opening.state.loop
        if intent in (NLU_FALLBACK, ""):
            is_taken = loop in graph.kinds.forms and turn.reply[:1] == [loop]
            return turn.sign if is_taken else opening._replace(kind=Kind.NOT_UNDERSTOOD)
        if loop == constants.ACTION_TWO_STAGE_FALLBACK_NAME:
            return None  # it has been counted, at the message that began this
        if turn.sign and _is_under(turn.message.intent.get("confidence"), SURE_INTENT):
            return opening._replace(kind=Kind.DOUBTFUL)
        return turn.sign

    def _awaits_answer(self, here: Situation) -> bool:
        is_asked = here.question in self._model.graph.roles.answers or bool(here.state.loop)
        return bool(here.question) and is_asked and here.question not in self._farewells


def follows_interruption(model: ReviewedModel, here: Situation, action: str) -> bool:
    """Return whether a custom action runs on an answer that came apart from its question."""
    graph, intent = model.graph, here.said.intent
    if not graph.kinds.is_custom(action) or action in DEFAULT_ACTION_NAMES or here.said.text:
        return False
    steps = [e for e in graph.edges_after(here.state.cue) if e.step.action == action]
    if not steps or any(edge.is_request for edge in steps) or here.question in graph.kinds.forms:
        return False
    return (here.prompt, intent, action) not in model.shown_turns and (
        bool(here.task.since.turns) or not here.said.entities
    )


def hides_text(event: Event) -> bool:
    """Return whether the event hides a message's text, which the policy saw when it decided."""
    is_featurization = isinstance(event, DefinePrevUserUtteredFeaturization)
    return is_featurization and not event.use_text_for_featurization


def is_unsure(model: ReviewedModel, here: Situation, confidence: Any) -> bool:
    """Return whether the confidence is low enough to doubt the action in this situation."""
    if not _is_under(confidence, SURE_ACTION):
        return False
    return confidence < SURE_AMONG_ALL or not model.allows_any_response(here)


def _abstention(event: Event) -> str:
    return str(event.metadata.get("abstained") or "")


def _is_under(confidence: Any, least: float) -> bool:
    """Return whether a logged confidence is low. Rasa logs 0 or none where nothing predicted."""
    return isinstance(confidence, (int, float)) and 0 < confidence < least
