"""Signs grouped by their place in the story graph. Memory grows with places, not conversations."""

from __future__ import annotations

import math
import pickle
import zlib
from collections import Counter
from dataclasses import dataclass, field
from typing import Hashable, NamedTuple, Sequence, Tuple

from ted_policy.stories.states import NLU_FALLBACK, Slots
from ted_policy.tools.drawing.diagram import Diagram
from ted_policy.tools.review.drop_offs import DropOffs
from ted_policy.tools.review.known import KnownBot
from ted_policy.tools.review.replaying import Featurizer, SessionReplay
from ted_policy.tools.review.sign_kinds import ABANDONED, DROP_OFF, FALLBACK, OF_NLU, SILENCE
from ted_policy.tools.review.signs import Sign, SignFinder
from ted_policy.tools.stores.conversation import Conversation, EventDict

MAX_WAYS = 8  # of reaching a place, each with an example
MAX_WORDINGS = 3
_NLU, _UNANSWERED = "nlu", (FALLBACK, SILENCE)


class GapPlace(NamedTuple):
    question: str | None  # the open one, or for a text the last action; None if it is any
    intent: str = ""  # empty for a message that counts as text, and where none came
    entities: tuple[str, ...] = ()
    reply: tuple[str, ...] = ()  # so far
    slots: Slots = ()  # those that the last action set, or that no story has here; empty if unset
    form: str = ""
    task: str = ""  # the request that began it; only in the middle of a reply
    choice: str = ""  # the doubtful action, after a text


_Key = Tuple[str, GapPlace]  # with the family of its signs


@dataclass
class Way:
    """Like histories that led to a gap, and the shortest of those that had no gap before."""

    count: int = 0
    rank: tuple[float, int] = (math.inf, 0)  # the gaps before it, and its position
    sender: str = ""
    kind: str = ""
    reason: str = ""
    position: int = 0
    packed: bytes = b""

    @property
    def session(self) -> list[EventDict]:
        return pickle.loads(zlib.decompress(self.packed))


@dataclass
class Gap:
    place: GapPlace
    conversations: int = 0
    left: int = 0  # sessions that ended here
    kinds: Counter[str] = field(default_factory=Counter)  # turns
    guesses: Counter[str] = field(default_factory=Counter)  # NLU's best intents
    questions: Counter[str] = field(default_factory=Counter)  # that were open
    reason: str = ""  # where no one example shows it
    wordings: list[str] = field(default_factory=list)
    ways: dict[Hashable, Way] = field(default_factory=dict)

    @property
    def commonest_ways(self) -> list[Way]:
        """Those with no gap before this one come first."""
        return sorted(self.ways.values(), key=lambda way: (way.rank[0] > 0, -way.count, way.rank))


class GapCount:
    """Add each conversation, then read the ranking."""

    def __init__(self, bot: KnownBot, now: float, diagram: Diagram | None = None) -> None:
        """With a diagram, `traffic` has the conversations that took each of its arrows."""
        self._bot, self._finder, self._diagram = bot, SignFinder(bot, now), diagram
        self._featurizer = Featurizer(bot.domain)
        self._gaps: dict[_Key, Gap] = {}
        self._drop_offs = DropOffs()
        self.traffic: Counter[int] = Counter()
        self.conversations = self._with_stories = self._with_nlu = 0
        self._undecided: Counter[frozenset[GapPlace]] = Counter()  # those with only drop-offs

    def add(self, conversation: Conversation) -> None:
        met: set[_Key] = set()
        arrows: set[int] = set()
        for session in conversation.sessions():
            replay, earlier = SessionReplay(self._bot, self._featurizer), 0
            for sign in self._finder.signs(session, replay):
                keys = [self._key(sign)] if sign.kind else self._suspects(sign)
                for key in keys:
                    gap = self._gaps.get(key) or self._gaps.setdefault(key, Gap(key[1]))
                    gap.conversations += key not in met
                    met.add(key)
                    noted = sign._replace(kind=sign.kind or DROP_OFF)
                    _note(gap, noted, conversation.sender, session, earlier)
                earlier += bool(keys)
            if self._diagram:
                taken = self._diagram.follow([beat.state for beat in replay.beats()])
                arrows.update(arrow.number for turn, arrow in taken if arrow and turn.reply)
        if arrows:
            self.traffic.update(arrows)
        self.conversations += 1
        families = {family for family, _ in met}
        self._with_nlu += _NLU in families
        if families - {_NLU, DROP_OFF}:
            self._with_stories += 1
        elif DROP_OFF in families:
            self._undecided[frozenset(place for family, place in met if family == DROP_OFF)] += 1

    @property
    def affected(self) -> dict[str, int]:
        """Conversations, by "stories" and "nlu"."""
        is_unusual = self._drop_offs.is_unusual
        more = sum(n for places, n in self._undecided.items() if any(map(is_unusual, places)))
        return {"stories": self._with_stories + more, "nlu": self._with_nlu}

    def ranked(self, of_nlu: bool) -> list[Gap]:
        gaps = [
            gap
            for (family, _), gap in self._gaps.items()
            if family != DROP_OFF and (family == _NLU) == of_nlu
        ]
        gaps += [] if of_nlu else self._unusual_drop_offs()
        return sorted(gaps, key=lambda g: (-g.conversations, -g.left, repr(g.place)))

    def _suspects(self, turn: Sign) -> list[_Key]:
        """Where it may be a drop-off. Only the whole store tells if leaving there is unusual."""
        bot, state, question = self._bot, turn.situation.state, turn.situation.question
        if not turn.reply:
            return []
        first = turn.reply[0]
        is_ours = first != state.loop and (state.cue, first) not in bot.ruled
        places = [
            GapPlace(question, state.intent, state.entities, (), slots, state.loop)
            for slots in (bot.guesses.unshown(state, question, first) if is_ours else ())
        ]
        self._drop_offs.add(places, turn.reply[-1], turn.is_last)
        return [(DROP_OFF, place) for place in places] if turn.is_last else []

    def _unusual_drop_offs(self) -> list[Gap]:
        """For each message and question, the one slot that best explains them, or none."""
        best: dict[GapPlace, Gap] = {}
        drop_offs = self._drop_offs
        places = [p for family, p in self._gaps if family == DROP_OFF and drop_offs.is_unusual(p)]
        for place in sorted(places, key=lambda p: (-drop_offs.excess(p), p.slots)):
            gap = best.setdefault(place._replace(slots=()), self._gaps[DROP_OFF, place])
            gap.reason = drop_offs.describe(gap.place)
        return list(best.values())

    def _key(self, sign: Sign) -> _Key:
        """Places that one story would close are one place."""
        bot, here = self._bot, sign.situation
        if sign.kind in (*OF_NLU, ABANDONED):
            return _NLU if sign.kind in OF_NLU else ABANDONED, GapPlace(here.question)
        intent, text, entities = here.message
        if text:  # the graph knows no tasks here, and only the bot's choice says what was meant
            return "", GapPlace(here.prompt, reply=here.reply, choice="".join(sign.reply))
        if intent and not here.reply:
            is_aside = not entities and bot.wants_value(here.question) and sign.kind in _UNANSWERED
            if not bot.has_intent(intent) or (is_aside and bot.has_one_reply(intent)):
                return "", GapPlace(None, intent)
        if here.reply and (new := bot.guesses.new_values(sign.beat.sets, here.state)):
            return "", GapPlace(None, reply=here.reply[-1:], slots=new)
        values = dict(here.state.slots)
        slots = tuple((n, values.get(n, ())) for n in sorted(sign.beat.sets) if n and here.reply)
        form, task = here.state.loop, here.task.intent if here.reply else ""
        return "", GapPlace(here.question, intent, entities, here.reply, slots, form, task)


def _note(gap: Gap, sign: Sign, sender: str, session: Sequence[EventDict], earlier: int) -> None:
    gap.kinds[sign.kind] += 1
    gap.left += sign.is_last
    here, said = sign.situation, sign.beat.said
    gap.questions[here.question] += 1
    if said and sign.kind != ABANDONED:
        text = said.get("text")
        if text and len(gap.wordings) < MAX_WORDINGS and text not in gap.wordings:
            gap.wordings.append(text)
        gap.guesses.update(_best_guess(said) if sign.kind in OF_NLU else ())
    key: Hashable = (
        here.question or here.prompt,
        here.task.intent,
        sign.beat.state.entities,
        here.state.slots,
    )
    if here.message.text:  # a model that has learned one text may still fail on the others
        key = zlib.crc32(ascii(here.message.text).encode()) % MAX_WAYS
    if key not in gap.ways and len(gap.ways) >= MAX_WAYS:
        return  # a common way is likely to be among the first
    way = gap.ways.setdefault(key, Way())
    way.count += 1
    if (earlier, sign.position) < way.rank:
        way.rank, way.position = (earlier, sign.position), sign.position
        way.sender, way.kind, way.reason = sender, sign.kind, sign.reason
        way.packed = zlib.compress(pickle.dumps(session[: sign.position + 1]), 1)


def _best_guess(message: EventDict) -> list[str]:
    parsed = message["parse_data"]
    ranking = parsed.get("intent_ranking")
    intents = [parsed.get("intent"), *(ranking if isinstance(ranking, list) else ())]
    names = (intent.get("name") for intent in intents if isinstance(intent, dict))
    return [name for name in names if isinstance(name, str) and name != NLU_FALLBACK][:1]
