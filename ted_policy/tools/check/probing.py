"""Trying every intent after every question, through a trained model's whole ensemble."""

from __future__ import annotations

import copy
import logging
from collections import defaultdict, deque
from itertools import islice, takewhile
from pathlib import Path
from typing import Iterator, NamedTuple, Sequence

from rasa.shared.core.constants import (
    ACTION_DEACTIVATE_LOOP_NAME,
    DEFAULT_ACTION_NAMES,
    RULE_SNIPPET_ACTION_NAME,
    SHOULD_NOT_BE_SET,
)
from rasa.shared.core.events import (
    ActionExecuted,
    ActionExecutionRejected,
    ActiveLoop,
    Event,
    SlotSet,
    UserUttered,
)
from rasa.shared.core.trackers import DialogueStateTracker
from tqdm import tqdm

from ted_policy.rasa_io.applied import action_of
from ted_policy.rasa_io.archives import (
    TrainedModel,
    is_acting,
    is_rules,
    load_model,
)
from ted_policy.rasa_io.bot import Bot
from ted_policy.rasa_io.domains import domain_names
from ted_policy.rasa_io.expansion import StoryPath
from ted_policy.rasa_io.findings import Finding, Place
from ted_policy.stories.actions import SAFE_PREFIX
from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.states import LISTEN
from ted_policy.stories.turns import START, shown_turns, split_turns
from ted_policy.support.wording import counted, quoted
from ted_policy.tools.check.customers import play_customers
from ted_policy.tools.check.rules import BUILT_IN_RULES
from ted_policy.tools.simulate import simulate
from ted_policy.tools.stepping import CIRCUIT_BREAKER, Moment, advance, decide
from ted_policy.tools.testing.writing import Script

logger = logging.getLogger(__name__)

MOST_EFFECTS = 4  # tried for one action
MOST_WAYS = 16  # through one turn
MOST_REQUESTS = 20  # tried at one question, so that the time grows only as the bot does


class Outcome(NamedTuple):
    """How a turn goes wrong: a finding's code, and the custom action that runs, with its policy."""

    code: str
    action: str = ""
    policy: str = ""


def try_model(bot: Bot, archive: Path) -> tuple[list[Finding], list[Script]]:
    """Return what playing the model shows, and a test case for each customer that was played."""
    model = load_model(archive, is_acting)
    ours, theirs = domain_names(bot.domain), domain_names(model.domain)
    if any(ours[kind] - theirs[kind] for kind in ("intent", "action")):
        logger.warning(
            "Warning: %s lacks some of the bot's intents or actions. Train again.", archive
        )
    findings, trials = probe(bot, model), play_customers(bot, model)
    known = {finding.subjects[:2] for finding in findings if finding.code == "unshown-action"}
    played = [trial.finding for trial in trials if trial.finding]
    findings += [f for f in played if f.code != "unshown-action" or f.subjects[:2] not in known]
    return findings, [trial.script for trial in trials]


def probe(bot: Bot, model: TrainedModel) -> list[Finding]:
    """Try every intent after every question, and return findings for the turns that go wrong.

    A custom action or a form is tried with each effect that the stories show for it.
    """
    prober, questions = _Prober(bot, model), _questions(bot)
    findings: list[Finding] = []
    borrowed: dict[tuple[str, str], dict[str, Place]] = defaultdict(dict)
    for question, step in tqdm(
        questions.items(), "Trying", unit="question", disable=None, leave=False
    ):
        place, outcomes = bot.line_before(step), defaultdict(list)
        tried = prober.intents_at(question)
        for intent, outcome in prober.outcomes(question, step, tried):
            outcomes[outcome].append(intent)
        for outcome, intents in outcomes.items():
            if outcome.code == "borrowed-action":
                for intent in intents:
                    borrowed[intent, outcome.action][question] = place
            else:
                findings.append(_finding(question, place, outcome, intents, len(tried)))
    for (intent, action), places in borrowed.items():
        message = (
            f"The request /{intent} also runs {action} in {counted(len(places), 'place')} where no "
            f"story shows it: after {quoted([q or 'the start' for q in places], 2)}."
        )
        fix = f"If that must not be, add {action} to the policy's strict_actions."
        place = prober.written_at[intent, action]
        findings.append(Finding("borrowed-action", place, message, fix, (), (f"/{intent}", action)))
    return findings


def _questions(bot: Bot) -> dict[str, StoryStep]:
    """Return, for the start and for each question, the earliest story step that listens there."""
    found = []
    for story in (*bot.stories, *bot.rules):
        for position, (state, label) in enumerate(zip(story.states, story.labels)):
            prompt = state.action
            asks = bot.kinds.asks.get(prompt) or prompt in bot.graph.roles.answers
            is_question = state.loop == prompt if prompt in bot.kinds.forms else asks
            if label == LISTEN and (is_question or (prompt == START and not state.loop)):
                # A story that opens with an action is no conversation that could take place.
                is_fragment = not story.states[min(1, position)].follows_message and position > 0
                found.append(((is_fragment, position), prompt, StoryStep(story, position)))
    questions: dict[str, StoryStep] = {}
    for _, prompt, step in sorted(found, key=lambda entry: entry[0]):
        questions.setdefault(prompt, step)
    return questions


class _Prober:
    """A player of single turns, which compares the model's replies with the stories."""

    def __init__(self, bot: Bot, model: TrainedModel) -> None:
        self._bot, self._model, self._rules = bot, model, model.only(is_rules)
        self._intents = [intent for intent in model.domain.intents if intent not in BUILT_IN_RULES]
        answers = bot.graph.roles.answer_intents
        self._requests = deque(intent for intent in self._intents if intent not in answers)
        self.written_at: dict[tuple[str, str], Place] = {}  # by intent and action of its reply
        self._shown = shown_turns([*bot.stories, *bot.rules])
        self._messages: dict[tuple[str | None, str], UserUttered] = {}  # by prompt and intent
        self._pairs: set[tuple[str, str]] = set()  # an action and the next
        # By intent (None for any) and action, the slots and forms that it is shown to set.
        self._effects: dict[tuple[str | None, str], dict[str, list[Event]]] = defaultdict(dict)
        for path in (*bot.story_paths, *bot.rule_paths):
            self._note_effects(path)
            for turn in split_turns(path.story.states):
                for position, action in enumerate(turn.reply or [LISTEN], turn.start):
                    if (turn.intent, action) not in self.written_at:
                        step = StoryStep(path.story, position)
                        self.written_at[turn.intent, action] = bot.line_before(step, True)
                said = path.events[path.actions[turn.start - 1] : path.actions[turn.start]]
                for event in (e for e in said if isinstance(e, UserUttered)):
                    for key in ((turn.prompt, turn.intent), (None, turn.intent)):
                        if len(event.entities) <= len(self._messages.get(key, event).entities):
                            self._messages[key] = event
        for edge in bot.graph.edges:  # a question stands through a side turn
            self._shown.add((edge.situation.question or None, edge.intent, edge.step.action))

    def _note_effects(self, path: StoryPath) -> None:
        intent, story = None, path.story
        for state, action, at in zip(story.states, story.labels, path.actions):
            intent = state.intent if state.follows_message else intent
            if not action or action == LISTEN:
                continue
            self._pairs.add((state.action, action))
            after = takewhile(lambda e: not isinstance(e, ActionExecuted), path.events[at + 1 :])
            effect = [_as_live(e) for e in after if isinstance(e, (SlotSet, ActiveLoop))]
            is_left_open = at == path.actions[-2:][0] and story.labels[-1] is None
            if effect or not is_left_open:
                for key in ((intent, action), (None, action)):
                    self._effects[key].setdefault(
                        str([event.as_story_string() for event in effect]), effect
                    )

    def intents_at(self, question: str) -> list[str]:
        """Return the intents to try: every answer, and the requests whose turn it is.

        A request means the same at any question, so on a large bot the questions share them out.
        """
        if question == START or len(self._requests) <= MOST_REQUESTS:
            return self._intents
        self._requests.rotate(-MOST_REQUESTS)
        left_out = set(islice(self._requests, MOST_REQUESTS, None))
        return [i for i in self._intents if i not in left_out or (question, i) in self._messages]

    def outcomes(
        self, question: str, step: StoryStep, intents: Sequence[str]
    ) -> Iterator[tuple[str, Outcome]]:
        """Yield each intent that goes wrong after the question, with each way in which it does."""
        before = self._conversation(step)
        for intent in intents:
            # With the fewest entities that a story gives it here, or else anywhere.
            example = self._messages.get((question, intent)) or self._messages.get((None, intent))
            entities = copy.deepcopy(example.entities) if example else []
            message = UserUttered(f"/{intent}", {"name": intent, "confidence": 1.0}, entities)
            tracker = self._replayed(
                [*before, message, *self._model.domain.slots_for_entities(entities)]
            )
            form = tracker.active_loop_name
            if form and not entities:  # so it fills no slot
                tracker.update(ActionExecutionRejected(form))
            ways, found = [(tracker, "")], {}
            for tracker, last_opaque in islice(ways, MOST_WAYS):  # each turn may add more
                found[self._turn(tracker, question, intent, last_opaque, ways)] = True
            yield from ((intent, outcome) for outcome in found if outcome)

    def _turn(
        self,
        tracker: DialogueStateTracker,
        question: str,
        intent: str,
        behind: str,
        ways: list[tuple[DialogueStateTracker, str]],
    ) -> Outcome | None:
        """Play the turn up to a custom action or a form, and return how it goes wrong, if it does.

        What that action may lead to is added to `ways`. `behind` is the last such action of this
        turn.
        """
        has_spoken, kinds = bool(behind), self._bot.kinds
        for moment in simulate(self._model, tracker):
            action, policy = moment.step.predicted, moment.step.policy or ""
            is_ruled = any(policy == type(rules).__name__ for rules in self._model.find(is_rules))
            is_shown = (question, intent, action) in self._shown or bool(
                behind and (tracker.latest_action_name, action) in self._pairs
            )
            if action == CIRCUIT_BREAKER:
                return None
            if moment.step.fell_back:
                is_meant = is_shown or (is_ruled and moment.step.confidence == 1)
                return None if is_meant else Outcome("fallback", behind)
            if action == LISTEN:
                return None if has_spoken or is_shown or is_ruled else Outcome("silence")
            is_harmless = is_shown or is_ruled or action.startswith(SAFE_PREFIX)
            if kinds.is_custom(action) and not is_harmless:
                return self._unshown(intent, action, policy)
            is_resumed = action == tracker.active_loop_name and tracker.is_active_loop_rejected
            tracker.update(self._executed(action, moment))
            if is_resumed or (
                action in DEFAULT_ACTION_NAMES and action != ACTION_DEACTIVATE_LOOP_NAME
            ):
                return None  # the form only asks again, and Rasa's own actions end the turn
            if kinds.is_custom(action) or action in kinds.forms or action in DEFAULT_ACTION_NAMES:
                effects = self._effects.get((intent, action)) or self._effects[None, action]
                for effect in islice(effects.values(), MOST_EFFECTS):
                    ways.append((self._replayed([*tracker.events, *effect]), action))
                return None
            has_spoken = True
        return None

    def _unshown(self, intent: str, action: str, policy: str) -> Outcome:
        is_request = intent not in self._bot.graph.roles.answer_intents
        if is_request and (intent, action) in self.written_at:
            return Outcome("borrowed-action", action)
        return Outcome("unshown-action", action, policy)

    def _conversation(self, step: StoryStep) -> list[Event]:
        """Return the events up to and including the step, with rules' turns marked as by Rasa."""
        path, tracker = self._bot.path(step.story), self._replayed([])
        for event in path.events[: path.actions[step.position] + 1]:
            if isinstance(event, ActionExecuted):
                if event.action_name == RULE_SNIPPET_ACTION_NAME:
                    continue
                moment = decide(self._rules, tracker, "") if self._rules.policies else None
                event = self._executed(action_of(event), moment)
            advance(tracker, _as_live(event))
        return list(tracker.events)

    def _executed(self, action: str, moment: Moment | None) -> ActionExecuted:
        predictions = moment.predictions if moment and moment.step.predicted == action else ()
        is_hidden = any(p.hide_rule_turn and p.max_confidence == 1 for p in predictions)
        if action in self._bot.domain.action_texts:
            return ActionExecuted(action_text=action, hide_rule_turn=is_hidden)
        return ActionExecuted(action, hide_rule_turn=is_hidden)

    def _replayed(self, events: Sequence[Event]) -> DialogueStateTracker:
        tracker = DialogueStateTracker("probe", self._model.domain.slots)
        for event in events:
            advance(tracker, event)
        return tracker


def _as_live(event: Event) -> Event:
    """Return the event as a live bot has it, with None where a rule wants something unset."""
    if isinstance(event, SlotSet) and event.value == SHOULD_NOT_BE_SET:
        return SlotSet(event.key, None)
    if isinstance(event, ActiveLoop) and event.name == SHOULD_NOT_BE_SET:
        return ActiveLoop(None)
    return event


def _finding(
    question: str, place: Place, outcome: Outcome, intents: Sequence[str], tried: int
) -> Finding:
    where = f"After {question}" if question else "At the start"
    names = [f"/{intent}" for intent in intents]
    subjects = (question or "the start", *filter(None, [outcome.action]), *names)
    if outcome.code == "unshown-action":
        message = (
            f"{where}, {outcome.policy} runs {outcome.action} on {quoted(names)}. "
            "No story shows that."
        )
        fix = (
            f"Write a story for this turn, or add {outcome.action} to our policy's strict_actions."
        )
    else:
        what = "falls back" if outcome.code == "fallback" else "stays silent"
        what += f" after {outcome.action}" if outcome.action else ""
        message = f"{where}, the bot {what} on {len(names)} of {tried} intents: {quoted(names)}."
        fix = "Write a story or a rule for each that users may say here."
    return Finding(outcome.code, place, message, fix, (), subjects)
