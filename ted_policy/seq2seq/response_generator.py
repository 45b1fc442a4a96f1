"""A trained generator as Rasa's `nlg`, with the bot's templates to fall back on."""

from __future__ import annotations

import asyncio
import logging
import random
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, Iterator, Mapping, Sequence

from rasa.core.nlg.response import TemplatedNaturalLanguageGenerator
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import BotUttered, SessionStarted, UserUttered
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.exceptions import RasaException
from rasa.utils.endpoints import EndpointConfig

from ted_policy.corpora.dialogue import SYSTEM, USER
from ted_policy.errors import TedPolicyError, nearest
from ted_policy.seq2seq.data.dataset import Conversation, Utterance
from ted_policy.seq2seq.data.plans import Plan
from ted_policy.seq2seq.data.repertoire import Repertoire
from ted_policy.seq2seq.data.stories import choices
from ted_policy.seq2seq.data.variations import (
    Variation,
    act_of,
    as_values,
    best_variations,
    templates_by_act,
    text_of,
)
from ted_policy.seq2seq.generator import BEAM_SIZE, Context, Generator, Reply
from ted_policy.support.batching import Batcher
from ted_policy.support.settings import (
    NAME,
    POSITIVE,
    Rule,
    build_settings,
    check_settings,
    list_of,
    number,
    optional,
    setting,
)

logger = logging.getLogger(__name__)

# What Rasa passes along with a response's own arguments.
_NOT_ARGUMENTS = (
    "domain_responses",
    "template",
    "buttons",
    "elements",
    "custom",
    "image",
    "attachment",
)
# A conditioned generator needs none: its replies are checked, and a low score only means that
# many wordings are right.
_MIN_SCORE = 0.7
_MOST_AT_ONCE = 128  # requests in one batch
_FOLDER = Rule(
    lambda v: isinstance(v, str) and v != "", "the folder that `ted-policy seq2seq train` wrote"
)


class SetupError(TedPolicyError, RasaException):
    """The generator cannot start. Rasa shows its own kind of exception as a plain message."""


@dataclass(frozen=True)
class _Config:
    """The keys under `nlg` in endpoints.yml."""

    model: str = setting("", _FOLDER)
    responses: Sequence[str] = setting((), list_of(NAME))
    min_score: float | None = setting(None, optional(number(0, 1)))
    timeout: float = setting(2.0, POSITIVE._replace(wanted="seconds above 0"))
    beam_size: int = setting(1, BEAM_SIZE)

    def __post_init__(self) -> None:
        check_settings(self, vars(self))  # the default of `model` does not pass


class ResponseGenerator(TemplatedNaturalLanguageGenerator):
    """Writes the text of the listed responses. All else in a response comes from its template.

    It is a templated generator because Rasa hands the model's responses to no other kind.
    """

    def __init__(self, endpoint_config: EndpointConfig, domain: Domain | None = None) -> None:
        super().__init__(domain.responses if domain else {})
        try:
            self._config = build_settings(_Config, endpoint_config.kwargs)
            self._generator = Generator.load(self._config.model)
        except TedPolicyError as error:
            raise SetupError(f"'nlg' in the endpoints file: {error}") from None
        if not self._config.responses:
            logger.warning("'nlg' lists no 'responses' to generate, so all use their templates.")
        self._names_checked = False
        self._outdated: set[str] = set()
        default = 0.0 if self._generator.repertoire else _MIN_SCORE
        self._min_score = default if self._config.min_score is None else self._config.min_score
        self._generator.warm_up(self._config.beam_size)  # not during the first user's timeout
        respond_all = partial(self._generator.respond_all, beam_size=self._config.beam_size)
        self._batcher: Batcher[Context, Reply] = Batcher(respond_all, _MOST_AT_ONCE)

    async def generate(
        self, utter_action: str, tracker: DialogueStateTracker, output_channel: str, **kwargs: Any
    ) -> dict[str, Any] | None:
        self._check_names()
        if not any(fnmatchcase(utter_action, name) for name in self._config.responses):
            return await super().generate(utter_action, tracker, output_channel, **kwargs)

        slots, repertoire = tracker.current_slot_values(), self._generator.repertoire
        arguments = {key: value for key, value in kwargs.items() if key not in _NOT_ARGUMENTS}
        templates, plan = self.responses, None
        if repertoire:
            values = as_values({**slots, **arguments})
            fitting = best_variations(self.responses, utter_action, output_channel, slots, values)
            if fitting:
                variation = random.choice(fitting)
                templates = {utter_action: [variation]}
                plan = self._plan(repertoire, utter_action, variation, values, tracker)
        template = await TemplatedNaturalLanguageGenerator(templates).generate(
            utter_action, tracker, output_channel, **kwargs
        )
        if repertoire and not plan:
            return template

        said = _conversation(tracker)
        work = self._batcher.submit([*said, plan] if plan else said)
        try:
            reply = await asyncio.wait_for(asyncio.wrap_future(work), self._config.timeout)
        except asyncio.TimeoutError:
            logger.warning("%s uses its template: generating took too long.", utter_action)
            return template
        except Exception:  # the user still gets an answer
            logger.exception("%s uses its template: generating failed.", utter_action)
            return template
        # A plan's reply has been checked against the plan, and any other is checked here.
        evidence = None if plan else [*_texts([slots, arguments]), *(turn.text for turn in said)]
        if not self._is_trusted(utter_action, reply, evidence):
            return template
        return {**(template or {}), "text": reply.text}

    def _plan(
        self,
        repertoire: Repertoire,
        name: str,
        variation: Variation,
        values: Mapping[str, str],
        tracker: DialogueStateTracker,
    ) -> Plan | None:
        """Return the plan for a variation, or None if its template must be used.

        That is so if it has no text, or if the generator has not learned what the domain now says.
        """
        if not text_of(variation).strip():
            return None
        act = act_of(name, variation)
        current = templates_by_act({name: self.responses[name]})[act]
        if set(current) != set(repertoire.templates.get(act, ())):
            if act not in self._outdated:
                self._outdated.add(act)
                logger.warning(
                    "%s uses its template: the generator in %s has not learned its present "
                    "variations. Train it on this bot again.",
                    act,
                    self._config.model,
                )
            return None
        stated = {key: values[key] for key in repertoire.stated(act) & values.keys()}
        kinds = {key: type(slot) for key, slot in tracker.slots.items()}
        return Plan([act], stated, choices(values, kinds))

    def _is_trusted(self, name: str, reply: Reply, evidence: Sequence[str] | None) -> bool:
        """Return whether the reply may be sent. `evidence` has the values that it may state."""
        faults = list(reply.faults)
        if reply.score < self._min_score:
            faults.append(f"scores {reply.score:.2f}")
        if evidence is not None:
            invented = self._generator.entities.unsupported(reply.text, evidence)
            faults += [f"invents {value}" for value in invented]
        if faults:
            logger.debug("%s uses its template: %r %s.", name, reply.text, ", ".join(faults))
        return not faults

    def _check_names(self) -> None:
        """Warn, once, of each name listed under `responses` that matches none in the domain.

        The check waits for the bot's responses: Rasa builds this object before it loads the model.
        """
        if self._names_checked or not self.responses:
            return
        self._names_checked = True
        for name in self._config.responses:
            if not any(fnmatchcase(response, name) for response in self.responses):
                logger.warning(
                    "'nlg' lists '%s', which matches no response in the domain. Did you mean '%s'?",
                    name,
                    nearest(name, self.responses),
                )


def _conversation(tracker: DialogueStateTracker) -> Conversation:
    """Return what was said in this session, with the form turns that `applied_events` omits."""
    said: list[Utterance] = []
    for event in tracker.events_after_latest_restart():
        if isinstance(event, SessionStarted):
            said = []
        elif isinstance(event, UserUttered):
            said.append(Utterance(USER, event.text or ""))
        elif isinstance(event, BotUttered) and event.text:
            said.append(Utterance(SYSTEM, event.text))
    return said


def _texts(value: Any) -> Iterator[str]:
    """Yield the values inside a slot or an argument, as a response would write them."""
    if isinstance(value, (dict, list, tuple)):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)
    elif value is not None:
        yield str(value)
        if isinstance(value, float) and value.is_integer():
            yield str(int(value))
