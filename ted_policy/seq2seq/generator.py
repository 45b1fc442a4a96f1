"""A trained model that answers conversations, and its folder on disk."""

from __future__ import annotations

import math
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator, Mapping, Optional, Sequence, Tuple, Union

from tqdm import tqdm

from ted_policy.corpora.dialogue import SYSTEM, USER
from ted_policy.errors import InputError, ModelError
from ted_policy.seq2seq.data.batches import group_by_size, source_arrays
from ted_policy.seq2seq.data.dataset import SPEAKERS, Conversation, Utterance
from ted_policy.seq2seq.data.examples import GenerationExample, context_example, plan_example
from ted_policy.seq2seq.data.plans import Plan, PlannedResponse, fill
from ted_policy.seq2seq.data.repertoire import Repertoire
from ted_policy.seq2seq.data.text import EntityFinder, Speller, tokenize, written_words
from ted_policy.seq2seq.data.vocabulary import WordVocabulary
from ted_policy.seq2seq.models.network import Network
from ted_policy.seq2seq.search.beam import beam_search
from ted_policy.seq2seq.search.decoding import CachedDecoding, DecodingGraphs, UncachedDecoding
from ted_policy.seq2seq.settings import Settings
from ted_policy.storage import load_model, save_model
from ted_policy.support.settings import Rule

KIND = "seq2seq"
WIDEST_BEAM = 1000
BEAM_SIZE = Rule(lambda v: type(v) is int and 1 <= v <= WIDEST_BEAM, f"from 1 to {WIDEST_BEAM}")
_BATCH_TOKENS, _MOST_THREADS = 8192, 4
_SECOND_BEAM = 16  # of the search for a reply that keeps to its plan, when the first did not

# Utterances, or texts that alternate between the speakers and end with the user's.
# For a conditioned generator, a plan follows them.
Context = Union[str, Plan, Sequence[Union[str, Utterance, PlannedResponse, Plan]]]
_Asked = Tuple[Conversation, Optional[Plan]]


@dataclass(frozen=True)
class Reply:
    """A generated response."""

    text: str
    words: Sequence[str]  # as the metrics see them
    score: float  # the geometric mean of the words' probabilities, from 0 to 1
    faults: Sequence[str] = ()  # how it departs from its plan, such as "omits {time}"


class Generator:
    """Writes the system's next turn: a network, its vocabulary and the search over it."""

    def __init__(
        self,
        settings: Settings,
        vocabulary: WordVocabulary,
        speller: Speller,
        max_words: int,
        entity_values: Iterable[str] = (),
        record: Mapping[str, Any] | None = None,
        repertoire: Repertoire | None = None,
    ) -> None:
        self.settings, self.vocabulary, self.speller = settings, vocabulary, speller
        self.max_words = max_words
        self.entity_values = sorted(entity_values)
        self.entities = EntityFinder(self.entity_values)
        self.record = dict(record or {})  # how the training went
        self.repertoire = repertoire  # only a conditioned generator has one
        self.network = Network(settings, len(vocabulary))
        self._graphs = DecodingGraphs(self.network)

    def warm_up(self, beam_size: int) -> None:
        """Trace the network now, so that the first answer is as quick as the rest."""
        self.respond(Plan(list(self.repertoire.wordings)[:1]) if self.repertoire else "", beam_size)

    def stand_ins(self, example: GenerationExample) -> dict[str, int]:
        return self.vocabulary.stand_ins(example) if self.copies_new_words else {}

    @property
    def copies_new_words(self) -> bool:
        """Whether unseen words are copied from the context.

        A conditioned generator takes what is new from its plan, never from the user.
        """
        return self.settings.copy and not self.repertoire

    def respond(self, context: Context, beam_size: int = 1) -> Reply:
        """Generate the system's next turn after `context`."""
        return self.respond_all([context], beam_size)[0]

    def respond_all(
        self, contexts: Sequence[Context], beam_size: int = 1, cached: bool = True
    ) -> list[Reply]:
        if not BEAM_SIZE.accepts(beam_size):
            raise InputError(f"The beam size must be {BEAM_SIZE.wanted}, not {beam_size!r}.")
        asked = [self._asked(context) for context in contexts]
        replies = self._search(asked, beam_size, cached)
        faulty = [index for index, reply in enumerate(replies) if reply.faults]
        wider = max(beam_size, _SECOND_BEAM)
        again = self._search([asked[index] for index in faulty], wider, cached, faultless=True)
        for index, reply in zip(faulty, again):
            if reply.words:
                replies[index] = reply
        return replies

    def _search(
        self, asked: Sequence[_Asked], beam_size: int, cached: bool, faultless: bool = False
    ) -> list[Reply]:
        limit = self.settings.max_context
        examples = [
            plan_example(said, plan, limit) if plan else context_example(said, limit)
            for said, plan in asked
        ]
        stand_ins = [self.stand_ins(example) for example in examples]

        def reply(index: int, ids: Sequence[int], log_probability: float = 0.0) -> Reply:
            (said, plan), borrowed = asked[index], stand_ins[index]
            words = self.vocabulary.decode(ids, borrowed)
            text = self.speller.join(words, _spellings(said, borrowed.keys() & words))
            score = math.exp(log_probability / (len(words) + 1))
            return self._realised(Reply(text, words, score), plan)

        def answer(group: Sequence[int]) -> list[Reply]:
            source = source_arrays(
                [examples[n] for n in group], [stand_ins[n] for n in group], self.vocabulary
            )
            found = beam_search(
                (CachedDecoding if cached else UncachedDecoding)(self._graphs, source, beam_size),
                len(group),
                beam_size,
                self.max_words,
                lambda row, ids: not (faultless and reply(group[row], ids).faults),
            )
            return [reply(index, *hypothesis) for index, hypothesis in zip(group, found)]

        # A hypothesis takes about as much room as a few source positions.
        sizes = [example.source_size + 8 * beam_size for example in examples]
        groups = group_by_size(sizes, _BATCH_TOKENS) if sizes else []
        replies: dict[int, Reply] = {}
        answers = zip(groups, _side_by_side(answer, groups))
        is_hidden = len(groups) < 2 or None
        for group, found in tqdm(answers, "Generating", len(groups), False, disable=is_hidden):
            replies.update(zip(group, found))
        return [replies[index] for index in range(len(asked))]

    def _asked(self, context: Context) -> _Asked:
        turns: list[Any] = [context] if isinstance(context, (str, Plan)) else list(context)
        plan = turns.pop() if turns and isinstance(turns[-1], Plan) else None
        if self.repertoire and not (plan and plan.acts):
            raise InputError(
                "This generator is conditioned: tell it what to say, with a Plan that has an act "
                "at the end of the context, or with data that is read as `conditioned`."
            )
        if plan and not self.repertoire:
            raise InputError("This generator takes no plan: it was trained without --conditioned.")
        return _conversation(turns), plan and _in_text(plan)

    def _realised(self, draft: Reply, plan: Plan | None) -> Reply:
        """Return the draft with the plan's values filled in, and checked against the plan."""
        if not plan or not self.repertoire:
            return draft
        wording = self.repertoire.as_written(plan.acts, draft.words) or draft.text
        text = fill(wording, plan.values)
        faults = self.repertoire.faults(wording, plan, self.entities)
        return Reply(text, tokenize(text), draft.score, faults)

    def save(self, folder: str | Path) -> None:
        document: dict[str, Any] = {
            "settings": self.settings.stored(),
            "words": self.vocabulary.words,
            "speller": asdict(self.speller),
            "max_words": self.max_words,
            "entity_values": self.entity_values,
            "record": self.record,
        }
        if self.repertoire:
            document["repertoire"] = {
                "wordings": self.repertoire.wordings,
                "templates": self.repertoire.templates,
            }
        save_model(Path(folder), KIND, document, self.network.get_weights())

    @classmethod
    def load(cls, folder: str | Path) -> Generator:
        if not Path(folder).is_dir():
            raise ModelError(
                f"{folder}: no such folder. `ted-policy seq2seq train --out {folder}` makes one."
            )
        stored = load_model(Path(folder), KIND)
        document = stored.document
        try:
            generator = cls(
                Settings.from_mapping(document["settings"]),
                WordVocabulary(document["words"]),
                Speller(**document["speller"]),
                document["max_words"],
                document["entity_values"],
                document["record"],
                Repertoire(**document["repertoire"]) if "repertoire" in document else None,
            )
            generator.network.set_weights(stored.arrays)
        except (KeyError, TypeError, InputError, ModelError) as error:
            raise ModelError(
                f"{folder}: this ted-policy cannot use the model ({error}). "
                "Upgrade ted-policy, or train again."
            ) from None
        return generator


def _side_by_side(
    answer: Callable[[Sequence[int]], list[Reply]], groups: Sequence[Sequence[int]]
) -> Iterator[list[Reply]]:
    """Yield each group's replies, from several threads, as one group cannot keep the cores busy."""
    if len(groups) < 2:
        yield from map(answer, groups)
        return
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
        yield from threads.map(answer, groups)


def _in_text(plan: Plan) -> Plan:
    values, slots = ({k: str(v) for k, v in given.items()} for given in (plan.values, plan.slots))
    return Plan([plan.acts] if isinstance(plan.acts, str) else plan.acts, values, slots)


def _conversation(turns: Sequence[Any]) -> Conversation:
    conversation = [
        Utterance(USER if (len(turns) - position) % 2 else SYSTEM, turn)
        if isinstance(turn, str)
        else turn
        if isinstance(turn, PlannedResponse)
        else Utterance(*turn)
        for position, turn in enumerate(turns)
    ]
    for turn in conversation:
        if turn.speaker not in SPEAKERS:
            raise InputError(f"A speaker is one of {', '.join(SPEAKERS)}, not {turn.speaker!r}.")
    return conversation


def _spellings(conversation: Conversation, words: set[str]) -> dict[str, str]:
    """Return how the conversation last wrote each of `words`."""
    found: dict[str, str] = {}
    for turn in reversed(conversation):
        if len(found) == len(words):
            break
        here = {
            word: written.strip() for word, written in written_words(turn.text) if word in words
        }
        found = {**here, **found}
    return found
