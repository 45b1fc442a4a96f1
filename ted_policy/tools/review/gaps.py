"""Groups signs into gaps. Memory grows with the number of gaps, and not of conversations."""

from __future__ import annotations

import math
import pickle
import zlib
from collections import Counter
from dataclasses import dataclass, field
from typing import Hashable, NamedTuple, Sequence, Tuple

from rasa.shared.core.events import UserUttered

from ted_policy.rasa_io.sessions import Featurizer, SessionReader
from ted_policy.stories.states import NLU_FALLBACK, Slots
from ted_policy.tools.drawing.diagram import Diagram
from ted_policy.tools.review.drop_offs import DropOffs
from ted_policy.tools.review.model import ReviewedModel
from ted_policy.tools.review.report import Kind
from ted_policy.tools.review.signs import Sign, SignFinder
from ted_policy.tools.stores.conversation import Conversation, EventDict

MAX_EXAMPLES = 8  # kept for one gap, each for another way of reaching it
MAX_WORDINGS = 3
_NLU, _UNANSWERED = "nlu", (Kind.FALLBACK, Kind.SILENCE)


class GapKey(NamedTuple):
    """Where in the story graph a gap lies."""

    question: str | None  # the open one, or for a text the last action; None if it is any
    intent: str = ""  # empty for a message that counts as text, and where none came
    entities: tuple[str, ...] = ()
    reply: tuple[str, ...] = ()  # so far
    slots: Slots = ()  # those that the last action set, or that no story has here; empty if unset
    form: str = ""
    task: str = ""  # the request that began it; only in the middle of a reply
    choice: str = ""  # the doubtful action, after a text


_Filed = Tuple[str, GapKey]  # with the family of its signs


@dataclass
class GapExample:
    """The shortest conversation among alike histories that led to a gap."""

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
    """A place at which conversations went wrong, with counts and examples."""

    key: GapKey
    conversations: int = 0
    left: int = 0  # sessions that ended here
    kinds: Counter[str] = field(default_factory=Counter)  # turns
    guesses: Counter[str] = field(default_factory=Counter)  # NLU's best intents
    questions: Counter[str] = field(default_factory=Counter)  # that were open
    reason: str = ""  # where no one example shows it
    wordings: list[str] = field(default_factory=list)
    examples: dict[Hashable, GapExample] = field(default_factory=dict)

    @property
    def commonest_examples(self) -> list[GapExample]:
        """The examples, with those that had no earlier gap first."""
        return sorted(
            self.examples.values(),
            key=lambda example: (example.rank[0] > 0, -example.count, example.rank),
        )


class GapCount:
    """Counts gaps. Add each conversation, and then read the ranking."""

    def __init__(self, model: ReviewedModel, now: float, diagram: Diagram | None = None) -> None:
        """Start at zero. With a diagram, `traffic` counts the conversations on each arrow."""
        self._model, self._finder, self._diagram = model, SignFinder(model, now), diagram
        self._gaps: dict[_Filed, Gap] = {}
        self._drop_offs, self._featurized = DropOffs(), Featurizer.of(model.domain).slots
        self.traffic: Counter[int] = Counter()
        self.conversations = self._with_stories = self._with_nlu = 0
        self._undecided: Counter[frozenset[GapKey]] = Counter()  # those with only drop-offs

    def add(self, conversation: Conversation) -> None:
        met: set[_Filed] = set()
        arrows: set[int] = set()
        for session in conversation.sessions():
            reader, earlier = SessionReader(self._model.domain, self._model.guard), 0
            for sign in self._finder.signs(session, reader):
                keys = [self._key(sign)] if sign.kind else self._suspects(sign)
                for key in keys:
                    gap = self._gaps.get(key) or self._gaps.setdefault(key, Gap(key[1]))
                    gap.conversations += key not in met
                    met.add(key)
                    noted = sign._replace(kind=sign.kind or Kind.DROP_OFF)
                    _note(gap, noted, conversation.sender, session, earlier)
                earlier += bool(keys) and sign.kind != Kind.INTERRUPTED
            if self._diagram:
                taken = self._diagram.follow(reader.states)
                arrows.update(arrow.number for turn, arrow in taken if arrow and turn.reply)
        if arrows:
            self.traffic.update(arrows)
        self.conversations += 1
        families = {family for family, _ in met}
        self._with_nlu += _NLU in families
        if families - {_NLU, Kind.DROP_OFF}:
            self._with_stories += 1
        elif Kind.DROP_OFF in families:
            self._undecided[
                frozenset(place for family, place in met if family == Kind.DROP_OFF)
            ] += 1

    @property
    def affected(self) -> dict[str, int]:
        """The number of conversations with a gap in the "stories", and with a failure of "nlu"."""
        is_unusual = self._drop_offs.is_unusual
        more = sum(n for places, n in self._undecided.items() if any(map(is_unusual, places)))
        return {"stories": self._with_stories + more, "nlu": self._with_nlu}

    def ranked(self, of_nlu: bool) -> list[Gap]:
        """Return the failures of NLU, or else the gaps in the stories, the commonest first."""
        gaps = [
            gap
            for (family, _), gap in self._gaps.items()
            if family not in (Kind.DROP_OFF, Kind.INTERRUPTED) and (family == _NLU) == of_nlu
        ]
        gaps += [] if of_nlu else self._unusual_drop_offs()
        return sorted(gaps, key=_rank)

    def interrupted(self) -> list[Gap]:
        """Return the custom actions that ran after an interruption, the commonest first."""
        return sorted((g for (f, _), g in self._gaps.items() if f == Kind.INTERRUPTED), key=_rank)

    def _suspects(self, turn: Sign) -> list[_Filed]:
        """Return the keys under which the turn may be a drop-off. Only the whole store can tell."""
        model, state, question = self._model, turn.situation.state, turn.situation.question
        if not turn.reply:
            return []
        first = turn.reply[0]
        is_ours = first != state.loop and (state.cue, first) not in model.ruled
        places = [
            GapKey(question, state.intent, state.entities, (), slots, state.loop)
            for slots in (model.guesses.unshown(state.plain(), question, first) if is_ours else ())
        ]
        self._drop_offs.add(places, turn.reply[-1], turn.is_last)
        return [(Kind.DROP_OFF, place) for place in places] if turn.is_last else []

    def _unusual_drop_offs(self) -> list[Gap]:
        """Return one gap for each message and question, with the slot that explains it best."""
        best: dict[GapKey, Gap] = {}
        drop_offs = self._drop_offs
        places = [
            p for family, p in self._gaps if family == Kind.DROP_OFF and drop_offs.is_unusual(p)
        ]
        for place in sorted(places, key=lambda p: (-drop_offs.excess(p), p.slots)):
            gap = best.setdefault(place._replace(slots=()), self._gaps[Kind.DROP_OFF, place])
            gap.reason = drop_offs.describe(gap.key)
        return list(best.values())

    def _key(self, sign: Sign) -> _Filed:
        """Return the sign's family and key. Signs that one story would remove share a key."""
        model, here = self._model, sign.situation
        if sign.kind == Kind.INTERRUPTED:
            return sign.kind, GapKey(None, here.said.intent, choice=sign.reply[0])
        if sign.kind in (*Kind.OF_NLU, Kind.ABANDONED):
            return _NLU if sign.kind in Kind.OF_NLU else Kind.ABANDONED, GapKey(here.question)
        intent, text, entities = here.message
        if text:  # the graph knows no tasks here, and only the model's choice says what was meant
            return "", GapKey(here.prompt, reply=here.reply, choice="".join(sign.reply))
        if intent and not here.reply:
            is_aside = (
                not entities and model.wants_value(here.question) and sign.kind in _UNANSWERED
            )
            if not model.has_intent(intent) or (is_aside and model.has_one_reply(intent)):
                return "", GapKey(None, intent)
        if here.reply and (new := model.guesses.new_values(here.state)):
            return "", GapKey(None, reply=here.reply[-1:], slots=new)
        values = dict(here.state.slots)
        just_set = [name for name in here.state.detail.sets if name in self._featurized]
        slots = tuple((name, values.get(name, ())) for name in just_set if here.reply)
        form, task = here.state.loop, here.task.intent if here.reply else ""
        return "", GapKey(here.question, intent, entities, here.reply, slots, form, task)


def _note(gap: Gap, sign: Sign, sender: str, session: Sequence[EventDict], earlier: int) -> None:
    gap.kinds[sign.kind] += 1
    gap.left += sign.is_last
    here, said = sign.situation, sign.message
    gap.questions[here.question] += 1
    if sign.kind != Kind.ABANDONED:
        text = said.text
        if text and len(gap.wordings) < MAX_WORDINGS and text not in gap.wordings:
            gap.wordings.append(text)
        gap.guesses.update(_best_guess(said) if sign.kind in Kind.OF_NLU else ())
    key: Hashable = (
        here.question or here.prompt,
        here.task.intent,
        sign.state.entities,
        here.state.slots,
    )
    if here.message.text:  # a model that has learned one text may still fail on the others
        key = zlib.crc32(ascii(here.message.text).encode()) % MAX_EXAMPLES
    if key not in gap.examples and len(gap.examples) >= MAX_EXAMPLES:
        return  # a common example is likely to be among the first
    example = gap.examples.setdefault(key, GapExample())
    example.count += 1
    if (earlier, sign.position) < example.rank:
        example.rank, example.position = (earlier, sign.position), sign.position
        example.sender, example.kind, example.reason = sender, sign.kind, sign.reason
        example.packed = zlib.compress(pickle.dumps(session[: sign.position + 1]), 1)


def _best_guess(message: UserUttered) -> list[str]:
    parsed = message.parse_data
    ranking = parsed.get("intent_ranking")
    intents = [parsed.get("intent"), *(ranking if isinstance(ranking, list) else ())]
    names = (intent.get("name") for intent in intents if isinstance(intent, dict))
    return [name for name in names if isinstance(name, str) and name != NLU_FALLBACK][:1]


def _rank(gap: Gap) -> tuple:
    return -gap.conversations, -gap.left, repr(gap.key)
