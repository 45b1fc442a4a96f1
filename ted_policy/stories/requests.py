"""The one estimate behind the story graph: is a message a request, or an answer?

A request ("opening hours") gets its reply whatever came before it. An answer ("yes") needs its
question. The *doubt* of an intent and a reply is the chance that the reply depends on a question.
Each place where the stories show the two is evidence, and the doubts that they leave multiply.
"""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict, deque
from functools import lru_cache
from itertools import takewhile
from typing import Collection, Iterator, NamedTuple, Sequence

from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.states import State, Story
from ted_policy.stories.turns import START, split_turns

# The most doubt with which a reply is given in a place where no story shows it.
FOR_A_RESPONSE, FOR_A_CUSTOM_ACTION = 0.35, 0.12

# The doubt that one place leaves. The start of a story leaves none.
AT_A_QUESTION = 0.6
AT_AN_UNKNOWN_PROMPT = 0.6  # such as a custom action, whose wording the domain lacks
AT_A_STATEMENT = 0.5  # or at a question that wants a value, which this message does not give
BETWEEN_STATEMENTS = 0.35  # where its reply asks nothing either
AT_A_MENU = 0.3  # or at a question that the bot then asks again
AT_AN_ENDING = 0.2  # a statement with which some story ends
OPENS_ELSEWHERE = 0.1  # or it follows a greeting
SAME_NAME, RELATED_NAME = 0.2, 0.4  # of the intent and its reply
# The usual names of intents, cut as `_words` cuts them. They only add to what structure shows.
GREETINGS = {"greet", "hello", "hi", "start"}
REFUSALS = {"deny", "no", "negat", "cance", "stop", "abort", "bye", "goodb"}
CONSENTS = {"affir", "yes", "confi"}

EXTERNAL_PREFIX = "EXTERNAL_"  # Rasa's convention for reminders and other events
MENU_CHOICES = 3
RECENT_PROMPTS = 4


class Sighting(NamedTuple):
    """One turn of a story, without its history."""

    place: str  # the prompt, or the question that still stands behind a side turn
    intent: str
    entities: tuple[str, ...]
    action: str  # the first of the reply
    returns: bool  # the reply ends by asking the question again


class Requests:
    """The part that each intent and each prompt plays in a bot's stories."""

    def __init__(
        self,
        stories: Sequence[Story],
        rules: Sequence[Story],
        kinds: ActionKinds,
        anywhere: Collection[str] = (),
    ) -> None:
        self._kinds, self._anywhere = kinds, anywhere
        self._note_outlines(stories, rules)
        self._menus: set[str] = set()  # prompts of a first turn
        self._greetings: set[str] = set()  # those of them that answer a greeting
        self._ahead: dict[str, set[str]] = defaultdict(set)  # intent -> its task's words
        self._kept: set[tuple[str, str, str]] = set()  # a question, and a turn that it outlasts
        self.asked_again: set[str] = set()  # those of the questions that the bot repeats
        # question -> how often its answers have each entity; '' counts the answers
        self._values: dict[str, Counter[str]] = defaultdict(Counter)
        seen = {sighting for story in stories for sighting in self._sightings(story)}
        moving = {sighting[:4] for sighting in seen if not sighting.returns}
        self._by_place: dict[str, list[Sighting]] = defaultdict(list)
        self.by_intent: dict[str, list[Sighting]] = defaultdict(list)
        self._asked_at: dict[str, set[str]] = defaultdict(set)  # intent -> worded questions
        for sighting in sorted({s._replace(returns=s[:4] not in moving) for s in seen}):
            self.by_intent[sighting.intent].append(sighting)
            if not sighting.returns:
                self._by_place[sighting.place].append(sighting)
                if kinds.asks.get(sighting.place):
                    self._asked_at[sighting.intent].add(sighting.place)
        self._choices = {p for p, at in self._by_place.items() if len({s.intent for s in at}) > 1}
        self.entities = {i: {e for s in by for e in s.entities} for i, by in self.by_intent.items()}
        self._value_questions = {
            q for q, n in self._values.items() if 2 * (sum(n.values()) - n[""]) > n[""]
        }

        self._standing = {question for question, *_ in self._kept}
        self._polar = {s.place for s in seen if _words(s.intent) & {"deny", "no", *CONSENTS}}
        others = self._by_place.keys() - self._value_questions - set(kinds.forms)
        self._menus = set(filter(self._is_menu, others))
        later = self.by_intent.keys() - self._openers
        self._answered_menus = {at for intent in later for at in self._menus_answered_by(intent)}

        self.doubts: dict[tuple[str, str], float] = {}  # by intent and first action
        self._only_at_questions: set[tuple[str, str]] = set()
        for intent, sightings in self.by_intent.items():
            self._estimate(intent, sightings)

        self.answers: dict[str, list[Sighting]] = defaultdict(list)  # by question
        for sighting in (*sorted(seen), *self._rule_answers):
            if self.doubts.get((sighting.intent, sighting.action), 1) > FOR_A_RESPONSE:
                self.answers[sighting.place].append(sighting)
        self.answers = dict(self.answers)
        self.answering: dict[str, set[str]] = {}  # intent -> the questions that it answers
        for question, answers in self.answers.items():
            for sighting in answers:
                self.answering.setdefault(sighting.intent, set()).add(question)
        self._left = {(s.place, s.intent, s.action) for s in seen} - self._kept
        self.returning = {(s.intent, s.action) for s in seen if s.returns}
        # The requests that open a task of several turns.
        self.topics = {
            s.intent
            for s in seen
            if self.doubts[s.intent, s.action] <= FOR_A_RESPONSE
            and not (s.returns or self.needs_question(s.intent, s.action))
            and not self.answers.keys().isdisjoint(self._prompts[s.intent, s.action])
        } - {""}
        self.supplies = {question: self._usual_entities(question) for question in self.answers}

    def _usual_entities(self, question: str) -> frozenset[str]:
        """The entity that most answers to the question give, and any that is nearly as usual."""
        counts = dict(self._values[question])
        answers, most = counts.pop("", 0), max(counts.values(), default=0)
        return frozenset(name for name, n in counts.items() if n > 0.6 * most and 3 * n >= answers)

    def has_words_of(self, intent: str) -> bool:
        parts = set(re.split(r"[+,]", intent))
        return len(parts) > 1 and parts <= {p for i in self.by_intent for p in re.split(r"[+,]", i)}

    def opens_task(self, intent: str) -> bool:
        return intent in self.topics or intent in self.rule_intents

    def awaits_answer(self, prompt: str) -> bool:
        return prompt in self.answers or prompt in self._standing

    def is_answer(self, question: str, intent: str, entities: Collection[str]) -> bool:
        """Whether a story answers the question so. A value must be of a kind that it shows."""
        return any(
            s.intent == intent
            and not (s.entities and entities and {*s.entities}.isdisjoint(entities))
            for s in self.answers.get(question, ())
        )

    def suits(self, intent: str, question: str) -> bool:
        """Whether it answers two other questions that share a bare answer with this one."""
        siblings = {
            s.intent for s in self.answers.get(question, ()) if not (s.entities or s.returns)
        }
        own = self.answering.get(intent, set())
        if question in self._kinds.forms:  # all forms are alike
            return not own.isdisjoint(self._kinds.forms)
        return sum(any(s.intent in siblings for s in self.answers[other]) for other in own) > 1

    def needs_question(self, intent: str, action: str) -> bool:
        """Whether it makes sense at any question, as "stop" does, but not without one."""
        is_side_question = (intent, action) in self.returning and intent not in self.answering
        return (intent, action) in self._only_at_questions and not is_side_question

    def leaves(self, question: str, intent: str, action: str) -> bool:
        """Whether a request gives up the question at which it comes."""
        turn = question, intent, action
        may_stand = turn in self._kept or (intent, action) in self.returning
        return turn in self._left or (self.is_reaction(intent, action) and not may_stand)

    def is_reaction(self, intent: str, action: str) -> bool:
        """Whether a request is about the open question, as "no" and "stop" are."""
        is_refusal = bool(_words(intent)) and _words(intent) <= REFUSALS
        is_bound = self.needs_question(intent, action) and (intent, action) not in self.returning
        return is_refusal or is_bound or intent in self.answering

    def _note_outlines(self, stories: Sequence[Story], rules: Sequence[Story]) -> None:
        self.endings = {story.states[-1].action for story in stories if not story.states[-1].loop}
        # (intent or action, next action) where the latter comes up anew, and is not asked again.
        self.fresh: set[tuple[str, str]] = set()
        for story in (*stories, *rules):
            prompts: deque[str] = deque(maxlen=RECENT_PROMPTS)
            for state, following in zip(story.states, story.states[1:]):
                if following.follows_message:
                    prompts.extend({state.action}.difference(prompts))
                elif following.action not in prompts or self._is_its_own(state, following.action):
                    self.fresh.add((state.cue, following.action))
        turns = [turn for story in stories for turn in split_turns(story.states)]
        self._shown = {(turn.prompt, turn.intent, turn.first_action) for turn in turns}
        self._prompts: dict[tuple[str, str], set[str]] = defaultdict(set)  # that end each reply
        for turn in turns:
            if len(turn.reply) < 2 or turn.reply[-2:] in self.fresh:  # and not another task's
                self._prompts[turn.intent, turn.first_action].update(turn.reply[-1:])
        self._openers = {turn.intent for turn in turns if turn.prompt == START}
        of_rules = [turn for rule in rules for turn in split_turns(rule.states)]
        self.rule_intents = {turn.intent for turn in of_rules}
        self.always_ruled = {
            state.intent
            for rule in rules
            for state in rule.states[1:2]
            if rule.labels[0] is None
            if not (state.entities or state.loop or state.slots != rule.states[0].slots)
        }
        self._rule_answers = [
            Sighting(t.prompt, t.intent, t.entities, "", False) for t in of_rules if t.prompt
        ]
        self._asides = self._openers | self.rule_intents
        self._asides.update(i for _, i, action in self._shown if _words(i) == _words(action))

    def _is_its_own(self, state: State, action: str) -> bool:
        """A request that is made twice gets its reply twice, and that asks nothing again."""
        asks = self._kinds.asks.get(action)
        if asks or action in self._kinds.forms or not state.intent:
            return False
        is_closing = asks is False and action in self.endings
        return is_closing or not _words(state.intent).isdisjoint(_words(action))

    def _sightings(self, story: Story) -> Iterator[Sighting]:
        turns, asks = split_turns(story.states), self._kinds.asks.get
        pairs = enumerate(zip(story.states, story.states[1:]))
        again = {b.action: at for at, (a, b) in pairs if (a.cue, b.action) not in self.fresh}
        earlier = START
        for number, (before, turn) in enumerate(zip([None, *turns], turns)):
            place, intent, action = turn.prompt or START, turn.intent, turn.first_action
            if before and before.intent in self._asides and not asks(place):
                # After a side turn, the message may answer the question before it.
                is_over = place in self.endings and asks(earlier)
                may_wait = asks(earlier) or turn.entities or earlier not in self.endings
                is_known = may_wait and (earlier, intent, action) in self._shown
                if (is_over or is_known) and earlier and intent not in self._asides:
                    place = earlier
                    self._kept.add((place, before.intent, before.first_action))
            is_asked_again = again.get(place, -1) >= turn.start
            returns = is_asked_again and turn.reply[-1:] == (place,)
            if is_asked_again and (len(turn.reply) > 1 or not returns):
                self._kept.add((place, intent, action))
                self.asked_again.add(place)
            if number == 1:
                self._menus.add(place)
                self._greetings.update([place] * bool(_words(turns[0].intent) & GREETINGS))
            if turn is not turns[-1]:
                following = takewhile(
                    lambda t: t.intent not in self._asides, turns[number + 1 :][:5]
                )
                if later := [action for t in following for action in t.reply]:
                    self._ahead[intent].update(*map(_words, (*turn.reply, *later)))
            if (
                intent not in self._asides
                and not (returns and len(turn.reply) > 1)
                and not (returns and turn.entities)
            ):
                self._values[place].update(["", *turn.entities])
            earlier = place
            yield Sighting(place, intent, turn.entities, action, returns and len(turn.reply) > 1)

    def _is_menu(self, prompt: str) -> bool:
        """Whether it offers a choice of requests, as "How can I help?" does."""
        moving = [
            s for s in self._by_place[prompt] if (s.place, s.intent, s.action) not in self._kept
        ]
        opening = {s.action for s in moving if s.intent in self._openers}

        def answers_elsewhere(intent: str) -> bool:  # as "yes" does, which is no choice of task
            places = self._asked_at[intent]
            return intent not in self._openers and any(place != prompt for place in places)

        choices = {
            s.intent: s.action for s in moving if not (s.entities or answers_elsewhere(s.intent))
        }
        echoes = any(_words(intent) & _words(prompt) for intent in choices)
        least = 1 if prompt in self._greetings and not echoes else MENU_CHOICES
        if prompt in self._menus - self._polar and len(set(choices.values())) >= least:
            return True
        return len(opening) >= max(2, len({s.action for s in moving}) / 2)

    def _estimate(self, intent: str, sightings: Sequence[Sighting]) -> None:
        moving = [s for s in sightings if not s.returns]
        at_questions = set(filter(self._is_asked, moving))
        # "Yes" with a reply of its own at each of two prompts is an answer wherever it comes.
        opening = {s.action for s in sightings if s.place == START}
        bound = at_questions.union(s for s in moving if self._doubt_at(s, False) >= AT_A_QUESTION)
        free = [s for s in moving if s not in bound]
        free_actions = {s.action for s in free}
        depends = len({s.action for s in bound} - free_actions) > 1
        opens = bool(opening) and not depends
        at_free_places = {s.place: self._doubt_at(s, opens) for s in free if s.place != START}
        gives_values = any(s.entities for s in at_questions) and not opening
        # A form is left by an action of its own, which is no other reply.
        rivals = {s.action for s in bound if s.place not in self._kinds.forms}
        by_action: dict[str, list[Sighting]] = defaultdict(list)
        for sighting in sightings:
            by_action[sighting.action].append(sighting)
        for action, shown in by_action.items():
            # Where no question is open, it is slots that choose among a request's replies.
            is_free = not depends and action in free_actions
            by_place = {s.place: self._doubt_at(s, opens) for s in shown}
            by_place.update(at_free_places if is_free else {})
            names = self._names(intent, action, shown)
            doubt = math.prod(by_place.values()) * names
            # "Yes" may follow two statements too, so those alone never free a custom action.
            is_vouched = opening or names < 1 or not self._menus.isdisjoint(by_place)
            # `/hours` and `utter_hours` need no question, though stories have them only at one.
            is_namesake = names == SAME_NAME and not (
                self._kinds.is_custom(action) or _words(intent) & (REFUSALS | CONSENTS)
            )
            if all(self._is_asked(s) or s.returns for s in shown) and not is_namesake:
                self._only_at_questions.add((intent, action))
                doubt = max(doubt, AT_AN_ENDING * (not any(s.returns for s in shown)))
            is_disputed = action in rivals and len(rivals) > 1 and action not in opening
            if is_disputed and not is_free:
                doubt = max(doubt, AT_A_QUESTION)
            if (depends and action not in opening) or not is_vouched:
                doubt = max(doubt, AT_AN_ENDING)
            if gives_values and any(s.entities for s in shown):
                doubt = 1
            if intent in self._anywhere or intent.startswith(EXTERNAL_PREFIX):
                doubt = 0
                self._only_at_questions.discard((intent, action))
            self.doubts[intent, action] = doubt

    def _is_asked(self, sighting: Sighting) -> bool:
        """Whether it comes at a question. For "yes", one that users often pass over is no menu."""
        return self._is_question(sighting.place) or sighting[:2] in self._answered_menus

    def _menus_answered_by(self, intent: str) -> Iterator[tuple[str, str]]:
        """The worded ones, if it is a consent, or has another reply at another worded question."""
        replies: dict[str, set[str]] = defaultdict(set)
        for s in self.by_intent[intent]:
            if s.place in self._asked_at[intent]:
                replies[s.place].add(s.action)
        for place in self._menus.intersection(replies):
            if is_consent(intent) or any(map(replies[place].isdisjoint, replies.values())):
                yield place, intent

    def _is_question(self, place: str) -> bool:
        if place == START or place in self._menus:
            return False
        is_open_ended = place in self._value_questions and place not in self.endings
        is_awaited = place in self._kinds.forms or place in self._standing
        is_polar = place in self._polar
        return bool(self._kinds.asks.get(place)) or is_awaited or is_open_ended or is_polar

    def _doubt_at(self, sighting: Sighting, opens_stories: bool) -> float:
        place, asks = sighting.place, self._kinds.asks.get(sighting.place)
        if place == START:
            return 0
        if sighting.returns:
            return AT_A_MENU
        if self._is_asked(sighting):
            wants_value = place in self._value_questions or place in self._kinds.forms
            return AT_A_STATEMENT if wants_value and not sighting.entities else AT_A_QUESTION
        is_menu_of_greeting = place in self._greetings and place in self._menus
        if opens_stories or (is_menu_of_greeting and place in self._choices):
            return OPENS_ELSEWHERE
        if place in self.endings and not asks:
            return AT_AN_ENDING if asks is False else AT_A_MENU
        if place in self._menus:
            return AT_A_MENU
        if asks is None:
            return AT_AN_UNKNOWN_PROMPT
        prompts = self._prompts[sighting.intent, sighting.action]
        is_plain = not sighting.entities and {self._kinds.asks.get(p) for p in prompts} == {False}
        return BETWEEN_STATEMENTS if is_plain else AT_A_STATEMENT

    def _names(self, intent: str, action: str, shown: Sequence[Sighting]) -> float:
        """`price` and `action_price` belong together. A word that the prompt has too is no sign."""
        words = _words(intent).difference(*(_words(s.place) for s in shown if s.place != action))
        if words and words == _words(intent) == _words(action):
            return SAME_NAME
        # The name of a lone reply to a question may just echo the answer, as "confirmed" does.
        is_echo = all(self._doubt_at(s, False) >= AT_A_QUESTION for s in shown)
        is_related = words & self._ahead[intent] or (not is_echo and words & _words(action))
        return RELATED_NAME if is_related else 1


@lru_cache(2**16)
def is_consent(intent: str) -> bool:
    return not _words(intent).isdisjoint(CONSENTS)


def _words(name: str) -> frozenset[str]:
    """Cut short, so that "cancel" meets "cancelled". Rasa's prefixes say nothing."""
    words = re.findall(r"[^\W_]+", name.lower())
    return frozenset(word[:5] for word in words if word not in ("utter", "action", "ask"))
