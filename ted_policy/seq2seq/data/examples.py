"""Cutting conversations into what the encoder reads and the responses that follow it."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from functools import lru_cache
from itertools import dropwhile
from typing import Iterable, Iterator, NamedTuple, Sequence

from ted_policy.corpora.dialogue import SYSTEM, USER
from ted_policy.seq2seq.data.dataset import DATABASE, Conversation, Utterance, responses
from ted_policy.seq2seq.data.plans import Plan, PlannedResponse, delexicalise, placeholder
from ted_policy.seq2seq.data.text import tokenize, tokenize_wording
from ted_policy.seq2seq.settings import Settings

LONGEST_RESPONSE = 200  # words
_LONGEST_WORD = 40  # characters, on average: bounds the work that a huge message causes
_TURNS_BEFORE_A_PLAN = 2  # the plan says what matters of the older ones


class TokenizedTurn(NamedTuple):
    """An utterance as words."""

    speaker: str
    words: Sequence[str]

    @property
    def size(self) -> int:
        return len(self.words) + 1  # each turn ends in a marker


class Response(NamedTuple):
    """A system turn to learn, within an example."""

    sees: int  # how many turns of the example come before it
    words: Sequence[str]


@dataclass(frozen=True)
class GenerationExample:
    """The turns that the encoder reads at a go, and the responses learned from them."""

    turns: Sequence[TokenizedTurn]
    responses: Sequence[Response] = ()

    @property
    def source_size(self) -> int:
        return sum(turn.size for turn in self.turns)

    @property
    def target_size(self) -> int:
        return sum(len(response.words) + 1 for response in self.responses)


def context_example(context: Conversation, max_context: int) -> GenerationExample:
    """Return an example to generate from, made of the newest turns that fit in `max_context`."""
    said = _from_first_user_turn(context) or [Utterance(USER, "")]
    newest_first = (_turn(utterance, max_context) for utterance in reversed(said))
    return GenerationExample(_fitting(newest_first, max_context)[::-1])


def plan_example(context: Conversation, plan: Plan, max_context: int) -> GenerationExample:
    """Return an example made of the last turns, the slots, and then the plan.

    The plan's values appear only by their names.
    """
    said = _from_first_user_turn(context)[-_TURNS_BEFORE_A_PLAN:] or [Utterance(USER, "")]
    slots = [f"<{name}={value.lower()}>" for name, value in sorted(plan.slots.items())]
    told = [*(f"<{act}>" for act in sorted(plan.acts)), *map(placeholder, sorted(plan.values))]
    turns = [_turn(utterance, max_context, plan) for utterance in said]
    return GenerationExample([*turns, *(TokenizedTurn(DATABASE, words) for words in (slots, told))])


def training_examples(
    conversations: Iterable[Conversation], settings: Settings
) -> list[GenerationExample]:
    return [
        example for conversation in conversations for example in _examples(conversation, settings)
    ]


def _examples(conversation: Conversation, settings: Settings) -> Iterator[GenerationExample]:
    """Yield an example for each response, or one for as many responses as its context can serve."""
    limit = settings.max_context
    said = _from_first_user_turn(conversation)
    turns = [_turn(utterance, limit) for utterance in said]
    windows: dict[tuple[int, int], list[Response]] = {}
    start = 0
    for position in responses(said):
        planned = said[position]
        if isinstance(planned, PlannedResponse):
            read = plan_example(said[:position], planned.plan, limit).turns
            words = tokenize_wording(planned.wording)[:LONGEST_RESPONSE]
            yield GenerationExample(read, [Response(len(read), words)])
            continue
        oldest = _oldest_fitting(turns, position, limit)
        if not settings.once_a_dialogue:
            start = oldest
        elif oldest > start:
            # Leave room, so that the new window also serves the next few responses.
            start = _oldest_fitting(turns, position, limit * 3 // 4)
        words = tokenize(said[position].text)[:LONGEST_RESPONSE]
        window = (start, 0 if settings.once_a_dialogue else position)
        windows.setdefault(window, []).append(Response(position - start, words))
    for (start, _), served in windows.items():
        yield GenerationExample(turns[start : start + served[-1].sees], served)


def _from_first_user_turn(conversation: Conversation) -> Conversation:
    # An opening greeting is the same every time, and the paper's inputs leave it out.
    return list(dropwhile(lambda utterance: utterance.speaker == SYSTEM, conversation))


def _turn(
    utterance: Utterance | PlannedResponse, max_context: int, plan: Plan | None = None
) -> TokenizedTurn:
    """Tokenize an utterance, keeping only its end if it would take over half of the context."""
    keep = max_context // 2 - 1
    text = utterance.text[-keep * _LONGEST_WORD :]
    words = tokenize_wording(delexicalise(text, plan.values)) if plan else _shared_words(text)
    return TokenizedTurn(utterance.speaker, words[-keep:])


@lru_cache(maxsize=1024)
def _shared_words(text: str) -> list[str]:
    """Tokenize a text once, though it is in the context of every later turn."""
    return [sys.intern(word) for word in tokenize(text)]


def _oldest_fitting(turns: Sequence[TokenizedTurn], end: int, room: int) -> int:
    return end - len(_fitting((turns[at] for at in reversed(range(end))), room))


def _fitting(turns: Iterable[TokenizedTurn], room: int) -> list[TokenizedTurn]:
    """Return the first turns that fit in `room` together. It reads only one turn more."""
    kept = []
    for turn in turns:
        room -= turn.size
        if room < 0:
            break
        kept.append(turn)
    return kept
