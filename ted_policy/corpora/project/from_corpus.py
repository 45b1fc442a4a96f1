"""A corpus's dialogues as the stories, domain and NLU examples of a project."""

from __future__ import annotations

from collections import Counter, defaultdict
from itertools import zip_longest
from typing import Any, Iterable, Iterator

from ted_policy.corpora.dialogue import (
    MODULAR,
    TRAIN,
    USER,
    Corpus,
    Dialogue,
    OperatorCorpus,
    OperatorTurn,
    Turn,
)
from ted_policy.corpora.project.contents import (
    Project,
    ProjectStory,
    Step,
    slot_mappings,
    slot_step,
    stand_in_response,
)
from ted_policy.corpora.project.escaping import Escaper, response_template

ROWS_SLOT = "database_rows"
_NO_ACT = "no_act"


def corpus_project(corpus: Corpus, mode: str) -> Project:
    project = Project(corpus.format, mode, skipped=corpus.skipped, notes=Counter(corpus.notes))
    from_text = _NamedReplies if isinstance(corpus, OperatorCorpus) else _EndToEnd
    builder = (_Modular if mode == MODULAR else from_text)(corpus, project)
    for dialogue in corpus.dialogues:
        name = builder.escape.characters(dialogue.id) or "unnamed"
        steps = list(builder.steps(dialogue))
        project.stories.append(ProjectStory(name, dialogue.split, steps, len(dialogue.turns)))
    builder.finish()
    return project


class _Builder:
    def __init__(self, corpus: Corpus, project: Project) -> None:
        self.corpus, self.project = corpus, project
        self.escape = Escaper(project.substitutions)
        self.slots: set[str] = set()

    def steps(self, dialogue: Dialogue) -> Iterator[Step]:
        raise NotImplementedError

    def finish(self) -> None:
        raise NotImplementedError

    def set_slots(self, slots: Iterable[tuple[str, str | None]]) -> Iterator[Step]:
        values = {name: value and self.escape.characters(value) for name, value in slots}
        self.slots.update(values)
        if values:
            yield slot_step(values.items())

    def slot_definitions(self, entities: set[str]) -> dict[str, Any]:
        definitions = {}
        for name in sorted(self.slots):
            definition: dict[str, Any] = {"type": "text", "influence_conversation": True}
            if name == ROWS_SLOT:
                definition["influence_conversation"] = False
            elif self.corpus.slot_values.get(name):
                values = map(self.escape.characters, self.corpus.slot_values[name])
                definition.update(type="categorical", values=list(dict.fromkeys(values)))
            definitions[name] = {**definition, "mappings": slot_mappings(name, name in entities)}
        return definitions


class _EndToEnd(_Builder):
    def __init__(self, corpus: Corpus, project: Project) -> None:
        super().__init__(corpus, project)
        # Text -> label -> [times in training, times in all]
        self._labels: dict[str, dict[str, list[int]]] = defaultdict(dict)

    def steps(self, dialogue: Dialogue) -> Iterator[Step]:
        for turn in dialogue.turns:
            statuses = [item for item in turn.slots if item[0] in self.corpus.status_slots]
            if turn.rows:
                yield from self.set_slots([(ROWS_SLOT, "\n".join(turn.rows))])
            if turn.speaker == USER:
                yield {"user": self.escape.user(_wording(turn))}
                yield from self.set_slots(statuses)
                continue
            text = self.escape.bot(_wording(turn))
            yield from self.set_slots(statuses)
            yield {"bot": text}
            if turn.acts:
                times = self._labels[text].setdefault(turn.label, [0, 0])
                times[0] += dialogue.split == TRAIN
                times[1] += 1

    def finish(self) -> None:
        # Rasa refuses a domain that is altogether empty.
        self.project.domain = {
            "slots": self.slot_definitions(set()),
            "session_config": {
                "session_expiration_time": 0,
                "carry_over_slots_to_new_session": False,
            },
        }
        for text, labels in self._labels.items():
            self.project.label_map[text] = max(sorted(labels), key=labels.__getitem__)
            if len(labels) > 1:
                self.project.notes["bot texts with several labels, mapped to the commonest"] += 1


class _Modular(_Builder):
    def __init__(self, corpus: Corpus, project: Project) -> None:
        super().__init__(corpus, project)
        self._intents: set[str] = set()
        self._entities: set[str] = set()
        self._wordings: dict[str, Counter[str]] = defaultdict(Counter)
        self._examples: dict[str, list[tuple[str, Turn]]] = defaultdict(list)
        turns = (turn for dialogue in corpus.dialogues for turn in dialogue.turns)
        self.slots = {name for turn in turns for name, _ in turn.slots}

    def steps(self, dialogue: Dialogue) -> Iterator[Step]:
        state: dict[str, str | None] = {}
        for turn in dialogue.turns:
            state.update(turn.slots)
            if turn.speaker == USER:
                yield from self._user_steps(turn, state, dialogue.split == TRAIN)
            else:
                yield from self._system_steps(turn, state, dialogue.split == TRAIN)

    def _user_steps(self, turn: Turn, state: dict[str, str | None], trains: bool) -> Iterator[Step]:
        intent = "+".join(turn.acts) or _NO_ACT
        self._intents.add(intent)
        self._entities.update(name for name, _ in turn.entities)
        self._entities.update(span.entity for span in turn.spans)
        if trains:
            self._examples[turn.text.strip()].append((intent, turn))
        entities = [{name: self.escape.characters(value)} for name, value in turn.entities]
        yield {"intent": intent, "entities": entities} if entities else {"intent": intent}
        # Rasa fills a slot from its entity. Where the corpus's state says otherwise, it wins.
        corrections = [
            (name, state.get(name))
            for name, value in dict(turn.entities).items()
            if name in self.slots and state.get(name) != value
        ]
        yield from self.set_slots([*turn.slots, *corrections])

    def _system_steps(
        self, turn: Turn, state: dict[str, str | None], trains: bool
    ) -> Iterator[Step]:
        answers = turn.answers if isinstance(turn, OperatorTurn) else ()
        for call, answer in zip_longest(turn.calls, answers):
            yield self._action(call)
            yield from self.set_slots(answer or ())
        yield from self.set_slots(turn.slots)
        if answers and not turn.acts:  # the dialogue broke off before the reply
            return
        names = turn.acts if self.corpus.action_per_act and turn.acts else [turn.label or _NO_ACT]
        yield from map(self._action, names)
        if trains and len(names) == 1 and turn.text.strip():
            known = [span for span in turn.spans if state.get(span.entity) == span.value]
            template = response_template(_wording(turn), () if turn.delexicalised else known)
            self._wordings[f"utter_{names[0]}"][template] += 1

    def _action(self, name: str) -> Step:
        action = f"utter_{name}"
        self._wordings.setdefault(action, Counter())
        return {"action": action}

    def finish(self) -> None:
        self.project.domain = {
            "intents": sorted(self._intents),
            "entities": sorted(self._entities),
            "slots": self.slot_definitions(self._entities),
            "responses": {action: self._response(action) for action in sorted(self._wordings)},
        }
        by_intent = defaultdict(list)
        for text, uses in self._examples.items():
            # Rasa warns of a text under two intents, and no classifier can learn both.
            intents = Counter(intent for intent, _ in uses)
            intent = intents.most_common(1)[0][0]
            if text and len(intents) > 1:
                self.project.notes["NLU examples with several intents, given the commonest"] += 1
            if text:
                turn = max((t for name, t in uses if name == intent), key=lambda t: len(t.spans))
                by_intent[intent].append(self.escape.user(turn.text, turn.spans))
        self.project.nlu = [
            {"intent": intent, "examples": examples}
            for intent, examples in sorted(by_intent.items())
        ]

    def _response(self, action: str) -> list[dict[str, str]]:
        wordings = self._wordings[action]
        if not wordings:
            self.project.notes["responses with stand-in text, as no training turn words them"] += 1
            return stand_in_response(action)
        commonest = min(wordings, key=lambda text: (-wordings[text], len(text), text))
        return [{"text": self.escape.characters(commonest)}]


class _NamedReplies(_Modular):
    """A builder of stories in which the user's turns are text and the system's are actions."""

    def _user_steps(self, turn: Turn, state: dict[str, str | None], trains: bool) -> Iterator[Step]:
        yield {"user": self.escape.user(turn.text)}


def _wording(turn: Turn) -> str:
    return turn.text if turn.delexicalised is None else turn.delexicalised
