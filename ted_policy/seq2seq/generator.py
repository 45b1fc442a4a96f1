"""A trained model that answers conversations, and its folder on disk."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Iterable, Mapping, Sequence, Union

from tqdm import tqdm

from ted_policy.corpora.dialogue import SYSTEM, USER
from ted_policy.errors import InputError, ModelError
from ted_policy.seq2seq.data.batches import group_by_size, source_arrays
from ted_policy.seq2seq.data.dataset import SPEAKERS, Conversation, Utterance
from ted_policy.seq2seq.data.entities import EntityFinder
from ted_policy.seq2seq.data.examples import context_example
from ted_policy.seq2seq.data.text import Speller, written_words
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
_BATCH_TOKENS = 8192

# Utterances, or texts that alternate between the speakers and end with the user's.
Context = Union[str, Sequence[str], Conversation]


@dataclass(frozen=True)
class Reply:
    """A generated response."""

    text: str
    words: Sequence[str]  # as the metrics see them
    score: float  # the geometric mean of the words' probabilities, from 0 to 1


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
    ) -> None:
        self.settings, self.vocabulary, self.speller = settings, vocabulary, speller
        self.max_words = max_words
        self.entity_values = sorted(entity_values)
        self.entities = EntityFinder(self.entity_values)
        self.record = dict(record or {})  # how the training went
        self.network = Network(settings, len(vocabulary))
        self._graphs = DecodingGraphs(self.network)

    def respond(self, context: Context, beam_size: int = 1) -> Reply:
        """The system's next turn."""
        return self.respond_all([context], beam_size)[0]

    def respond_all(
        self, contexts: Sequence[Context], beam_size: int = 1, cached: bool = True
    ) -> list[Reply]:
        if not BEAM_SIZE.accepts(beam_size):
            raise InputError(f"The beam size must be {BEAM_SIZE.wanted}, not {beam_size!r}.")
        conversations = [_conversation(context) for context in contexts]
        examples = [context_example(said, self.settings.max_context) for said in conversations]
        # A hypothesis takes about as much room as a few source positions.
        sizes = [example.source_size + 8 * beam_size for example in examples]
        groups = group_by_size(sizes, _BATCH_TOKENS)
        replies = {}
        for group in tqdm(groups, "Generating", leave=False, disable=len(groups) < 2 or None):
            batch = [examples[index] for index in group]
            stand_ins = [self.vocabulary.stand_ins(e) if self.settings.copy else {} for e in batch]
            source = source_arrays(batch, stand_ins, self.vocabulary)
            decoding = (CachedDecoding if cached else UncachedDecoding)(
                self._graphs, source, beam_size
            )
            found = beam_search(decoding, len(group), beam_size, self.max_words)
            for index, borrowed, (ids, log_probability) in zip(group, stand_ins, found):
                words = self.vocabulary.decode(ids, borrowed)
                spellings = _spellings(conversations[index], borrowed.keys() & words)
                score = math.exp(log_probability / (len(words) + 1))
                replies[index] = Reply(self.speller.join(words, spellings), words, score)
        return [replies[index] for index in range(len(contexts))]

    def save(self, folder: str | Path) -> None:
        document = {
            "settings": asdict(self.settings),
            "words": self.vocabulary.words,
            "speller": asdict(self.speller),
            "max_words": self.max_words,
            "entity_values": self.entity_values,
            "record": self.record,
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
            )
            generator.network.set_weights(stored.arrays)
        except (KeyError, TypeError, InputError, ModelError) as error:
            raise ModelError(
                f"{folder}: this ted-policy cannot use the model ({error}). "
                "Upgrade ted-policy, or train again."
            ) from None
        return generator


def _conversation(context: Context) -> Conversation:
    turns: Sequence[Any] = [context] if isinstance(context, str) else context
    conversation = [
        Utterance(USER if (len(turns) - position) % 2 else SYSTEM, turn)
        if isinstance(turn, str)
        else Utterance(*turn)
        for position, turn in enumerate(turns)
    ]
    for turn in conversation:
        if turn.speaker not in SPEAKERS:
            raise InputError(f"A speaker is one of {', '.join(SPEAKERS)}, not {turn.speaker!r}.")
    return conversation


def _spellings(conversation: Conversation, words: set[str]) -> dict[str, str]:
    """How the conversation last wrote each of `words`."""
    found: dict[str, str] = {}
    for turn in reversed(conversation):
        if len(found) == len(words):
            break
        here = {
            word: written.strip() for word, written in written_words(turn.text) if word in words
        }
        found = {**here, **found}
    return found
