"""Tries what customers do around each answer that leads to a custom action, and at each branch."""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import cached_property
from itertools import groupby, takewhile
from typing import Any, Iterator, NamedTuple, Sequence

from rasa.shared.core.constants import DEFAULT_CATEGORICAL_SLOT_VALUE, DEFAULT_INTENTS
from rasa.shared.core.slots import BooleanSlot, CategoricalSlot, Slot
from tqdm import tqdm

from ted_policy.guard.branches import deciding_slots
from ted_policy.rasa_io.archives import TrainedModel
from ted_policy.rasa_io.bot import Bot
from ted_policy.rasa_io.findings import Finding
from ted_policy.rasa_io.sessions import Featurizer
from ted_policy.stories.states import LISTEN, NLU_FALLBACK
from ted_policy.stories.turns import START, rule_steps, shown_turns
from ted_policy.tools.check.repairs import CANCELLING, says
from ted_policy.tools.check.scripts import Customer, Exchange, Plot, is_served, plot_of
from ted_policy.tools.testing.writing import Script, cases_text, payload

MOST_OF_A_KIND = 3  # intents that are tried as a side turn, as a cancellation or as a bare answer
MOST_STORIES = 3  # that are tried, to find one which the live bot follows to an answer
SURELY_A_REQUEST = 0.9
MOST_VALUES = 12  # of one slot


class Trial(NamedTuple):
    """One conversation that was played, and what it showed if that was a fault."""

    script: Script
    finding: Finding | None


class Detour(NamedTuple):
    """What a customer says before an answer, and the finding's code if the action runs even so."""

    title: str
    text: str
    code: str


def play_customers(bot: Bot, model: TrainedModel) -> list[Trial]:
    """Play what customers might do on the model, and return every trial.

    No action server is called: a custom action does what its story shows.
    """
    player = _Player(bot, model)
    plots = [] if bot.is_corpus else [plot_of(bot, path) for path in bot.story_paths]
    answers: dict[tuple, list[tuple[Plot, int]]] = defaultdict(list)
    sources: dict[tuple[str, str], list[Plot]] = defaultdict(list)
    for plot in sorted(plots, key=lambda plot: len(plot.exchanges)):
        for number, exchange in enumerate(plot.exchanges):
            if action := player.confirmed_action(exchange):
                answers[exchange.prompt, exchange.intent, action].append((plot, number))
        for pair in player.branching_slots(plot):
            sources[pair].append(plot)
    trials: list[Trial] = []
    for (*_, action), own in tqdm(answers.items(), "Playing", disable=None, leave=False):
        for plot, number in sorted(own, key=lambda pair: pair[1])[:MOST_STORIES]:
            if played := list(player.around_answer(plot, number, action)):
                trials += played
                break
    for (source, slot), own_plots in sources.items():
        trials += player.with_each_value(own_plots[:MOST_STORIES], source, slot)
    return list({trial.script.name: trial for trial in trials}.values())


class _Player:
    """A player of variations on the stories, which judges the model's reply to each."""

    def __init__(self, bot: Bot, model: TrainedModel) -> None:
        self._bot, self._model, graph = bot, model, bot.graph
        self._roles, self._slots = graph.roles, {slot.name: slot for slot in model.domain.slots}
        self._shown = shown_turns([*bot.stories, *bot.rules])
        self._deciding = set().union(*deciding_slots(graph).values())
        self._intents = [intent for intent in model.domain.intents if intent not in DEFAULT_INTENTS]
        self._cancelling = [
            *graph.settings.cancel.intents,
            *(intent for intent in self._intents if says(CANCELLING, [intent])),
            *sorted(
                filter(self._roles.leaves, self._intents),
                key=self._roles.leaving_odds.__getitem__,
                reverse=True,
            ),
        ]
        bare = Counter(
            i for by in self._roles.answers.values() for i, entities in by.items() if not entities
        )
        self._bare = [intent for intent, _ in bare.most_common() if intent in self._intents]

    def confirmed_action(self, exchange: Exchange) -> str | None:
        """Return the first custom action of the reply, if the message answers a question."""
        kinds, question = self._bot.kinds, exchange.prompt
        is_asked = (
            kinds.asks.get(question) or question in self._roles.answers
        ) and question not in kinds.forms
        if (
            not is_asked
            or exchange.intent in self._roles.replies[START] - self._roles.answer_intents
        ):
            return None
        before_form = takewhile(lambda action: action not in kinds.forms, exchange.reply)
        return next((action for action in before_form if is_served(self._bot, action)), None)

    def around_answer(self, plot: Plot, number: int, action: str) -> Iterator[Trial]:
        """Yield a trial for each detour before the answer, and for the answer out of its place."""
        answer, asked = plot.exchanges[number], Customer(self._bot, self._model, plot)
        at_start = asked.fork()
        if not asked.follows(plot.exchanges[:number]):
            return
        finished = asked.fork()
        if action not in finished.play(answer):
            return
        for title, text, code in self._detours(plot.exchanges[:number], answer):
            customer = asked.fork()
            customer.say(text)
            yield self._trial(customer, answer, action, f"after {title} at {answer.prompt}", code)
        if not answer.entities:
            yield self._trial(at_start, answer, action, "at the start", "withdrawn-action")
            yield self._trial(finished, answer, action, f"again after {action}", "withdrawn-action")
            for intent in [i for i in self._bare if i != answer.intent][:MOST_OF_A_KIND]:
                other = answer._replace(intent=intent)
                yield self._trial(
                    asked.fork(), other, action, f"at {answer.prompt}", "unshown-action"
                )

    def _detours(self, before: Sequence[Exchange], answer: Exchange) -> Iterator[Detour]:
        cancelling = [i for i in dict.fromkeys(self._cancelling) if i != answer.intent]
        for intent in cancelling[:MOST_OF_A_KIND]:
            yield Detour(f"the cancellation /{intent}", f"/{intent}", "withdrawn-action")
        if answer.entities:  # a value means the same after a side turn, but a "yes" may not
            return
        yield Detour("a fallback", f"/{NLU_FALLBACK}", "interrupted-action")
        own = {exchange.intent for exchange in before}.union(cancelling)
        for asks, code in ((False, "interrupted-action"), (True, "withdrawn-action")):
            for intent in [i for i in self._side_turns[asks] if i not in own][:MOST_OF_A_KIND]:
                yield Detour(f"the side turn /{intent}", f"/{intent}", code)
        given = {name: (e.intent, value) for e in before for name, value in e.entities}
        for name, (intent, value) in list(given.items())[-MOST_OF_A_KIND:]:
            text = payload(intent, [(name, self._other_value(name, value))])
            yield Detour(f"a new value of {name}", text, "withdrawn-action")

    @cached_property
    def _side_turns(self) -> dict[bool, list[str]]:
        """The requests that are welcome at the start, by whether their reply asks a question."""
        found: dict[bool, set[str]] = {False: set(), True: set()}
        for prompt, intent, action in self._shown:
            if prompt in (START, None) and intent in self._intents and action != LISTEN:
                found[bool(self._bot.kinds.asks.get(action))].add(intent)
        requests = set(self._intents) - self._roles.answer_intents
        return {
            False: sorted(requests & found[False] - found[True]),
            True: sorted(requests & found[True]),
        }

    def _other_value(self, entity: str, value: Any) -> Any:
        filled = [
            s for s in self._slots.values() if any(m.get("entity") == entity for m in s.mappings)
        ]
        others = (v for slot in filled for v in _values(slot) if not _is_same(v, value))
        return next(others, value + 1 if type(value) in (int, float) else f"another {entity}")

    def _trial(
        self, customer: Customer, answer: Exchange, action: str, where: str, code: str
    ) -> Trial:
        """Send the answer, and return the trial, with a finding if `action` runs out of place.

        The action may run only where a story shows it after the bot's latest prompt.
        """
        prompt, title = customer.prompt, f"/{answer.intent} {where}"
        ran = customer.say(answer.text)
        if action not in ran:
            return Trial(customer.script(title, barred=[action]), None)
        if (prompt or START, answer.intent, action) in self._shown:
            return Trial(customer.script(title, ran), None)
        if self._roles.request_odds.get(answer.intent, 0) >= SURELY_A_REQUEST:
            code = "interrupted-action"  # it may well speak for itself
        script = customer.script(title, barred=[action])
        message = f"{action} runs on {title}, though the bot has not just asked {answer.prompt}."
        if prompt == answer.prompt:
            message = f"{action} runs on {title}. No story shows that."
        fix = f"Add {action} to our policy's strict_actions, or write a story for this turn."
        if self._bot.config.has_rules and (f"/{answer.intent}", action) in rule_steps(
            self._bot.rules
        ):
            fix = f"A rule runs it on every /{answer.intent}. Make that rule a story."
        subjects = answer.prompt, action, f"/{answer.intent}", where
        return Trial(
            script, Finding(code, answer.place, message, fix, (), subjects, cases_text([script]))
        )

    def branching_slots(self, plot: Plot) -> Iterator[tuple[str, str]]:
        """Yield each slot with few values on which the plot may turn, and what sets it."""
        entities = {name for exchange in plot.exchanges for name, _ in exchange.entities}
        for name in self._bot.kinds.discrete:
            slot = self._slots.get(name)
            if slot is None or not slot.influence_conversation:
                continue
            yield from ((action, name) for action, own in plot.effects.items() if name in own)
            if name in self._deciding:
                taken = entities.intersection(mapping.get("entity") for mapping in slot.mappings)
                yield from (
                    (source, name)
                    for source in [*sorted(taken), *([START] if name in plot.slots else [])]
                )

    def with_each_value(self, plots: Sequence[Plot], source: str, name: str) -> Iterator[Trial]:
        """Yield a trial for each value, which ends where the bot first leaves the story."""
        spoken = (plot for plot in plots if plot.exchanges)
        playable = (p for p in spoken if Customer(self._bot, self._model, p).follows(p.exchanges))
        plot = next(playable, None)
        featurizer = Featurizer.of(self._model.domain)
        for value in _values(self._slots[name])[:MOST_VALUES] if plot else ():
            assert plot
            customer = Customer(
                self._bot, self._model, varied := _with_value(plot, source, name, value)
            )
            ran: list[str] = []
            for exchange in varied.exchanges:
                ran = customer.play(exchange)
                if ran != [action for action, _ in groupby(exchange.reply)]:
                    break
            last = customer.last_reply
            script = customer.script(f"{name} is {value}, from {source or 'the start'}", last)
            is_shown = (name, featurizer.slot(name, value)) in self._bot.graph.slots
            finding = None
            if not is_shown:
                setter = f"{source} sets" if source in plot.effects else "a conversation has"
                message = (
                    f"No story shows {name}: {value}. When {setter} that, the bot replies to "
                    f"{customer.messages[-1]} with {', '.join(ran) or 'nothing'}."
                )
                fix = "Write a story for this value, or remove the value from the slot."
                subjects = source, name, str(value)
                finding = Finding(
                    "unshown-value",
                    exchange.place,
                    message,
                    fix,
                    (),
                    subjects,
                    cases_text([script]),
                )
            yield Trial(script, finding)


def _values(slot: Slot) -> list[Any]:
    if isinstance(slot, CategoricalSlot):
        return [value for value in slot.values if value != DEFAULT_CATEGORICAL_SLOT_VALUE]
    return [True, False] if isinstance(slot, BooleanSlot) else []


def _is_same(one: Any, other: Any) -> bool:
    return str(one).casefold() == str(other).casefold()


def _with_value(plot: Plot, source: str, name: str, value: Any) -> Plot:
    """Return the plot with another value where an action, an entity or the start sets the slot."""
    if source in plot.effects:
        return plot._replace(
            effects={**plot.effects, source: {**plot.effects[source], name: value}}
        )
    if source == START:
        return plot._replace(slots={**plot.slots, name: value})
    exchanges = [
        e._replace(entities=tuple((n, value if n == source else v) for n, v in e.entities))
        for e in plot.exchanges
    ]
    return plot._replace(exchanges=exchanges)
