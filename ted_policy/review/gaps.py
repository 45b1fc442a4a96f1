"""Signs grouped by their place in the story graph. Memory grows with places, not conversations."""

from __future__ import annotations

import pickle
import zlib
from collections import Counter
from dataclasses import dataclass, field
from typing import Hashable, NamedTuple, Sequence

from ted_policy.checking.drawing.diagram import Diagram
from ted_policy.conversations.conversation import Conversation, EventDict
from ted_policy.review.known import KnownBot
from ted_policy.review.replaying import Featurizer, SessionReplay
from ted_policy.review.signs import ABANDONED, OF_NLU, Sign, SignFinder
from ted_policy.stories.situations import NLU_FALLBACK
from ted_policy.stories.states import Slots

MAX_WAYS = 8  # of reaching a place, each with an example
MAX_WORDINGS = 3


class GapPlace(NamedTuple):
    question: str | None  # the open one, or ""; None where it makes no difference
    intent: str = ""  # empty for a message that counts as text, and where none came
    entities: tuple[str, ...] = ()
    reply: tuple[str, ...] = ()  # so far
    slots: Slots = ()  # those that the last action set; an empty value if it unset one
    form: str = ""
    task: str = ""  # the request that began it; only in the middle of a reply


@dataclass
class Way:
    """Like histories that led to a gap, and the shortest of those that had no gap before."""

    count: int = 0
    rank: tuple[int, int] | None = None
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
    wordings: list[str] = field(default_factory=list)
    ways: dict[Hashable, Way] = field(default_factory=dict)

    @property
    def commonest_ways(self) -> list[Way]:
        return sorted(self.ways.values(), key=lambda way: (-way.count, way.rank))


class GapCount:
    """Add each conversation, then read the ranking."""

    def __init__(self, bot: KnownBot, now: float, diagram: Diagram | None = None) -> None:
        """With a diagram, `traffic` has the conversations that took each of its arrows."""
        self._bot, self._finder, self._diagram = bot, SignFinder(bot, now), diagram
        self._featurizer = Featurizer(bot.domain)
        self._gaps: dict[tuple[str, GapPlace], Gap] = {}
        self.traffic: Counter[int] = Counter()
        self.conversations = 0
        self.affected: Counter[str] = Counter()  # conversations, by "stories" and "nlu"

    def add(self, conversation: Conversation) -> None:
        met: set[tuple[str, GapPlace]] = set()
        arrows: set[int] = set()
        for session in conversation.sessions():
            replay = SessionReplay(self._bot, self._featurizer)
            for earlier, sign in enumerate(self._finder.signs(session, replay)):
                key = self._key(sign)
                gap = self._gaps.get(key) or self._gaps.setdefault(key, Gap(key[1]))
                gap.conversations += key not in met
                met.add(key)
                _note(gap, sign, conversation.sender, session, earlier)
            if self._diagram:
                taken = self._diagram.follow([beat.state for beat in replay.beats()])
                arrows.update(arrow.number for turn, arrow in taken if arrow and turn.reply)
        self.traffic.update(arrows)
        self.conversations += 1
        self.affected.update({"nlu" if family == "nlu" else "stories" for family, _ in met})

    def ranked(self, of_nlu: bool) -> list[Gap]:
        gaps = [gap for (family, _), gap in self._gaps.items() if (family == "nlu") == of_nlu]
        return sorted(gaps, key=lambda g: (-g.conversations, -g.left, repr(g.place)))

    def _key(self, sign: Sign) -> tuple[str, GapPlace]:
        here = sign.situation
        if sign.kind in (*OF_NLU, ABANDONED):
            return "nlu" if sign.kind in OF_NLU else ABANDONED, GapPlace(here.question)
        intent, _, entities = here.message
        if intent and not here.reply and not self._bot.has_intent(intent):
            return "", GapPlace(None, intent)
        values = dict(here.state.slots)
        slots = tuple((n, values.get(n, ())) for n in sorted(sign.beat.sets) if n and here.reply)
        form, task = here.state.loop, here.task.intent if here.reply else ""
        return "", GapPlace(here.question, intent, entities, here.reply, slots, form, task)


def _note(gap: Gap, sign: Sign, sender: str, session: Sequence[EventDict], earlier: int) -> None:
    gap.kinds[sign.kind] += 1
    gap.left += sign.is_last
    here, said = sign.situation, sign.beat.said
    if said and sign.kind != ABANDONED:
        text = said.get("text")
        if text and len(gap.wordings) < MAX_WORDINGS and text not in gap.wordings:
            gap.wordings.append(text)
        gap.guesses.update(_best_guess(said) if sign.kind in OF_NLU else ())
    key = here.question or here.prompt, here.task.intent, sign.beat.state.entities, here.state.slots
    if key not in gap.ways and len(gap.ways) >= MAX_WAYS:
        return  # a common way is likely to be among the first
    way = gap.ways.setdefault(key, Way())
    way.count += 1
    if way.rank is None or (earlier, sign.position) < way.rank:
        way.rank, way.position = (earlier, sign.position), sign.position
        way.sender, way.kind, way.reason = sender, sign.kind, sign.reason
        way.packed = zlib.compress(pickle.dumps(session[: sign.position + 1]), 1)


def _best_guess(message: EventDict) -> list[str]:
    parsed = message["parse_data"]
    ranking = parsed.get("intent_ranking")
    intents = [parsed.get("intent"), *(ranking if isinstance(ranking, list) else ())]
    names = (intent.get("name") for intent in intents if isinstance(intent, dict))
    return [name for name in names if isinstance(name, str) and name != NLU_FALLBACK][:1]
