"""The signs in a session that something went wrong: at most one for each turn."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Iterator, NamedTuple, Sequence

from rasa.shared.core import constants

from ted_policy.guard import Situation
from ted_policy.stories.states import LISTEN, NLU_FALLBACK
from ted_policy.tools.review.known import KnownBot
from ted_policy.tools.review.replaying import Beat, SessionReplay, action_of, intent_of
from ted_policy.tools.review.sign_kinds import (
    ABANDONED,
    CUT_SHORT,
    DOUBTFUL,
    DOUBTS,
    FALLBACK,
    GUESS,
    LOOPING,
    NOT_UNDERSTOOD,
    SILENCE,
    UNSURE,
)
from ted_policy.tools.stores.conversation import EventDict, times_of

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
    kind: str  # empty for a turn in which nothing went wrong
    position: int  # of the action's event in the session; for `ABANDONED`, the session's length
    beat: Beat
    situation: Situation
    reason: str = ""  # as the policy logged it, if it did
    is_last: bool = False  # the user wrote nothing more
    reply: tuple[str, ...] = ()  # the doubtful action, or all of a turn in which none was


@dataclass
class _Turn:
    message: EventDict
    opening: Sign | None = None  # its first decision, of no kind yet
    reply: list[str] = field(default_factory=list)
    sign: Sign | None = None
    reason: str = ""
    has_spoken: bool = False
    is_over: bool = False


class SignFinder:
    def __init__(self, bot: KnownBot, now: float) -> None:
        self._bot = bot
        idle = bot.domain.session_config.session_expiration_time or IDLE_MINUTES
        self._gone_before = now - 60 * idle
        stories = bot.graph.stories
        asked = Counter(a for story in stories for a in (s.action for s in story.states[:-1]))
        ends = Counter(story.states[-1].action for story in stories if not story.states[-1].loop)
        self._farewells = {action for action in ends if ends[action] >= asked[action]}

    def signs(self, session: Sequence[EventDict], replay: SessionReplay) -> list[Sign]:
        """One for each turn. `replay` is a new one, and is left at the end of the session."""
        signs: list[Sign] = []
        last, run, previous = None, 0, None
        for last in self._turns(session, replay):
            if last.opening is None:
                continue
            here, reply = last.opening.situation, tuple(last.reply)
            outline = here.message, reply, self._wording(session, last)
            run, previous = run + 1 if outline == previous else 1, outline
            if run == REPEATS and last.sign is None and self._is_stuck(here, replay):
                last.sign = last.opening._replace(kind=LOOPING)
            signs.append(self._blamed(last) or Sign(*last.opening[:-1], reply))
        if last and last.opening and max(times_of(session[-1:]), default=0) < self._gone_before:
            signs[-1] = signs[-1]._replace(is_last=True)
            if not signs[-1].kind and last.is_over and self._awaits_answer(replay.situation):
                signs.append(Sign(ABANDONED, len(session), replay.beat, replay.situation, "", True))
        return signs

    def _turns(self, session: Sequence[EventDict], replay: SessionReplay) -> Iterator[_Turn]:
        turn = None
        for position, event in enumerate(session):
            kind = event["event"]
            if kind == "user":
                if turn:
                    yield turn
                turn = _Turn(event)
            elif turn is None or turn.is_over:
                pass
            elif kind == "action" and event.get("name") != constants.ACTION_UNLIKELY_INTENT_NAME:
                self._judge(turn, event, Sign("", position, replay.beat, replay.situation))
            elif kind == "bot":
                turn.has_spoken = True
            elif kind == "entities":
                turn.reason = _abstention(event) or turn.reason
            replay.take(event)
        if turn:
            yield turn

    def _judge(self, turn: _Turn, event: EventDict, step: Sign) -> None:
        action = action_of(event)
        turn.opening = turn.opening or step
        if turn.sign is None or turn.sign.kind in DOUBTS:
            cue, abstention = step.beat.state.cue, _abstention(event)
            kind, reason = (
                self._kind(turn, event, step.situation, cue, bool(abstention)),
                abstention or turn.reason,
            )
            if kind in (None, UNSURE) and (cue, action) not in self._bot.ruled:
                guess = self._bot.guesses.why(step.beat.sets, step.situation, action)
                kind, reason = (GUESS, guess) if guess else (kind, reason)
            if kind and not (turn.sign and kind in DOUBTS):
                if kind == UNSURE:
                    reason = f"it chose '{action}' with a confidence of {event['confidence']:.2f}"
                turn.sign = step._replace(
                    kind=kind, reason=reason, reply=(action,) * (kind in DOUBTS)
                )
        turn.reason = ""
        turn.is_over = action == LISTEN or action in _RESETS
        turn.reply += [action] * (action != LISTEN)
        turn.has_spoken |= action.startswith("utter_") or not event.get("name")

    def _kind(
        self, turn: _Turn, event: EventDict, here: Situation, cue: str, has_abstained: bool
    ) -> str | None:
        action, bot = action_of(event), self._bot
        if action == LISTEN and has_abstained:
            return CUT_SHORT if turn.has_spoken else SILENCE
        if action == LISTEN and not turn.has_spoken and not bot.shows(cue, action):
            return SILENCE
        # With the fallback turned off, a policy that abstains sends its likeliest response.
        if has_abstained or (action in bot.fallbacks and not bot.shows(cue, action)):
            return FALLBACK
        if action in turn.reply and turn.reply.count(action) + 1 >= REPEATS:
            return LOOPING if self._is_endless(turn, action) else None
        return UNSURE if is_unsure(bot, here, event.get("confidence")) else None

    def _is_endless(self, turn: _Turn, action: str) -> bool:
        edges = self._bot.graph.edges_after(action)
        return all(edge.situation.reply.count(action) <= turn.reply.count(action) for edge in edges)

    def _is_stuck(self, here: Situation, replay: SessionReplay) -> bool:
        """Whether the bot keeps asking one question, more often than any story does."""
        edges = self._bot.graph.edges_after(here.state.cue)
        is_shown = any(edge.situation.repeats + 1 >= REPEATS for edge in edges)
        return bool(here.question) and replay.situation.question == here.question and not is_shown

    def _wording(self, session: Sequence[EventDict], turn: _Turn) -> Any:
        """What a form asks for next: its turns all have the same action."""
        start = turn.opening.position if turn.opening and turn.opening.beat.state.loop else None
        for position in range(len(session) if start is None else start, len(session)):
            event = session[position]
            if event["event"] == "user":
                break
            if event["event"] == "slot" and event["name"] == constants.REQUESTED_SLOT:
                return event.get("value")
        return None

    def _blamed(self, turn: _Turn) -> Sign | None:
        """No story mends a message that NLU did not understand."""
        opening, intent = turn.opening, intent_of(turn.message)
        if opening is None or (opening.beat.state.text and (intent or self._reads_text)):
            return turn.sign
        loop = opening.beat.state.loop
        if intent in (NLU_FALLBACK, ""):
            is_taken = loop in self._bot.graph.kinds.forms and turn.reply[:1] == [loop]
            return turn.sign if is_taken else opening._replace(kind=NOT_UNDERSTOOD)
        if loop == constants.ACTION_TWO_STAGE_FALLBACK_NAME:
            return None  # it has been counted, at the message that began this
        confidence = turn.message["parse_data"]["intent"].get("confidence")
        if turn.sign and _is_under(confidence, SURE_INTENT):
            return opening._replace(kind=DOUBTFUL)
        return turn.sign

    @property
    def _reads_text(self) -> bool:
        return "/" in self._bot.graph.followers

    def _awaits_answer(self, here: Situation) -> bool:
        is_asked = here.question in self._bot.graph.roles.answers or bool(here.state.loop)
        return bool(here.question) and is_asked and here.question not in self._farewells


def is_unsure(bot: KnownBot, here: Situation, confidence: Any) -> bool:
    if not _is_under(confidence, SURE_ACTION):
        return False
    return confidence < SURE_AMONG_ALL or not bot.is_open(here)


def _abstention(event: EventDict) -> str:
    return str((event.get("metadata") or {}).get("abstained") or "")


def _is_under(confidence: Any, least: float) -> bool:
    """Rasa logs a confidence of 0 or none for what nothing predicted."""
    return isinstance(confidence, (int, float)) and 0 < confidence < least
