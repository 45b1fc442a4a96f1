"""Follows a conversation from state to state, and keeps track of its tasks and open questions."""

from __future__ import annotations

from typing import Collection, Mapping

from ted_policy.guard.roles import Roles
from ted_policy.guard.settings import GuardSettings
from ted_policy.guard.situation import NOTHING, Interruption, Situation, Task
from ted_policy.stories.actions import FORM_QUESTIONS, ActionKinds
from ted_policy.stories.states import (
    APOLOGY,
    ASKED,
    EXTERNAL,
    FALLBACK,
    FOLLOW_UP,
    NLU_FALLBACK,
    SPOKE,
    State,
)

MEMORY = 8  # how many of the latest cues, turns and open questions a situation keeps
RESTART = "action_restart"
NEW_SESSION = ("", "action_session_start", RESTART)


class Reader:
    def __init__(
        self,
        roles: Roles,
        kinds: ActionKinds,
        settings: GuardSettings,
        followers: Mapping[str, Collection[str]],
    ) -> None:
        """Set up a reader. `followers` are the actions of stories and rules after each cue."""
        self._roles, self._kinds, self._settings = roles, kinds, settings
        self._followers = followers
        self._fallbacks = {FALLBACK, APOLOGY, settings.fallback}
        self._detours = {requirement.otherwise for requirement in settings.requires}
        held = {(name, r.otherwise) for r in settings.requires for name in r.names}
        self._introduces = roles.introduces | held

    def advance(self, before: Situation, state: State) -> Situation:
        """Return the situation after `state`."""
        if state.action in NEW_SESSION:
            return Situation(state, before_restart=state.slots * (state.action == RESTART))
        return (self._at_message if state.follows_message else self._at_action)(before, state)

    def awaits_answer(self, here: Situation) -> bool:
        """Return whether the bot's last action is a question that stories or a form answer."""
        action = here.state.action
        return (
            action == here.state.loop
            if action in self._kinds.forms
            else action in self._roles.answers
        )

    def request_again(self, here: Situation) -> Situation:
        """Return the situation as it would be if the user now repeated the task's request."""
        request = here.task.request
        detail = here.state.detail._replace(
            values=request.detail.values, sets=(), changes=(), undone=()
        )
        state = request._replace(slots=here.state.slots, loop=here.state.loop, detail=detail)
        return self._at_message(here, state)._replace(has_spoken=here.has_spoken)

    def open_tasks(self, here: Situation) -> tuple[Task, ...]:
        """Return the tasks whose question is open once this turn has ended, the latest last."""
        if self._settings.give_up.action in here.reply:
            return ()
        harms = (
            here.is_miss,
            here.has_asked,
            here.has_changed,
            *map(self._kinds.is_custom, here.reply),
        )
        is_harmless = self._roles.surely_stays(here.said.intent) and not any(harms)
        tasks = [_interrupted(task, here, is_harmless) for task in here.suspended]
        task, loop = here.task, here.state.loop
        if self.awaits_answer(here):
            question, agreed = here.state.action, task.slots & here.filled | task.given
            tasks = [other for other in tasks if not self._replaces(question, other.question)]
            tasks.append(task._replace(question=question, since=Interruption(), agreed=agreed))
        elif loop in task.path:  # the form is still active, though the bot has not come back to it
            tasks.append(_interrupted(task._replace(question=loop), here, is_harmless))
        return tuple(tasks[-MEMORY:])

    def _replaces(self, question: str, earlier: str) -> bool:
        """Return whether a new question takes the place of an earlier one.

        A statement that stories follow up, such as a topic, lasts only until the next one.
        """
        return (
            question == earlier
            or self._kinds.asks.get(question) is self._kinds.asks.get(earlier) is False
        )

    def _at_message(self, before: Situation, state: State) -> Situation:
        values = frozenset(state.detail.values)
        changed = frozenset([*state.detail.changes, *dict(values - before.values)])
        tasks = tuple(_with_changes(task, changed) for task in self.open_tasks(before))
        owner = max(reversed(tasks), key=lambda task: self._fit(task, state), default=Task())
        is_answer = self._roles.is_answer(state.intent, bool(state.entities), owner.question)
        if tasks and is_answer and not state.marks & EXTERNAL:
            task = owner._replace(
                answers=(*owner.answers, (owner.question, state.intent))[-MEMORY * MEMORY :]
            )
            suspended, question = tuple(t for t in tasks if t is not owner), owner.question
        else:
            task, suspended, question = Task(state), tasks, tasks[-1].question if tasks else ""
            if self._roles.closes(state.intent, question) and question != state.loop:
                suspended = tasks[:-1]
        prompt = before.reply[-1] if before.reply else before.prompt
        here = Situation(
            state,
            state,
            prompt,
            task=task._replace(
                given=task.given.union(state.entities),
                slots=task.slots.union(state.detail.sets, state.entities),
            ),
            suspended=suspended,
            open_tasks=tasks,
            question=question,
            has_changed=bool(changed),
            misses=(before.misses + 1)
            * before.is_miss
            * (self._settings.give_up.action not in before.reply),
            last_reply=before.reply,
            cues=before.cues,
            prompts=(prompt, *before.prompts)[:MEMORY],
            tasks=(before.task.intent, *before.tasks)[:MEMORY],
            done=before.done,
            values=values.union(v for v in before.values if v[0] not in dict(values)),
            looked_up=before.looked_up,
            by_forms=before.by_forms,
            before_restart=before.before_restart,
        )
        return _with_cue(here)

    def _fit(self, task: Task, message: State) -> int:
        """Return 2 if the message fits the task's question, 1 if only the task, and else 0."""
        if not message.entities:
            # A question for a yes or a no takes both, whichever of them the stories show.
            answers = self._roles.answers.get(task.question, {})
            is_yes_or_no = self._kinds.asks.get(task.question) and not all(answers.values())
            return 2 * bool(message.intent in answers or is_yes_or_no)
        wanted = {
            *self._roles.takes.get(task.question, ()),
            *self._kinds.required.get(task.question, ()),
        }
        known = task.slots.union(self._roles.task_entities.get(task.intent, ()))
        offered = [*message.entities, *message.detail.sets]
        return max(2 * (not wanted.isdisjoint(offered)), not known.isdisjoint(offered))

    def _at_action(self, before: Situation, state: State) -> Situation:
        action = state.action
        if state.loop and action.startswith(FORM_QUESTIONS) and action not in self._followers:
            action = state.loop  # a form that has refused the message cannot run, so we ask for it
        is_shown = action in self._followers.get(before.state.cue, ())
        if before.task.is_held and action in self._followers.get(before.task.request.cue, ()):
            before = before if is_shown or action in self._detours else self.request_again(before)
            before = before._replace(task=before.task._replace(is_held=False))
        here = self._with_effects(self._with_task(before, action), action, state)

        is_foreign = action not in self._followers and self._kinds.is_custom(action)
        is_follow_up = state.marks & FOLLOW_UP and not (is_shown or action in self._roles.answers)
        if before.reply and (is_follow_up or is_foreign) and action not in self._settings.actions:
            # A follow-up that no story has here is a part of the action that triggered it.
            return here._replace(state=state._replace(action=before.state.action))
        return _with_cue(
            here._replace(state=state._replace(action=action), reply=(*here.reply, action))
        )

    def _with_task(self, here: Situation, action: str) -> Situation:
        """Return the situation with the task that the action belongs to.

        A fallback leaves all questions open, and asking an open question resumes its task.
        """
        intent = here.said.intent
        is_unknown = not (intent in self._roles.request_odds or here.said.entities)
        is_miss = (
            action in self._fallbacks
            or intent == NLU_FALLBACK
            or (is_unknown and action == here.state.loop)
        )
        if is_miss and here.state.follows_message:
            here = here._replace(task=Task(here.said), suspended=here.open_tasks, is_miss=True)
        if not self.resumes(here, action):
            return here
        *others, resumed = sorted(here.suspended, key=lambda task: task.question == action)
        return here._replace(task=resumed, suspended=tuple(others))

    def _with_effects(self, here: Situation, action: str, state: State) -> Situation:
        """Return the situation with what the action has said, asked and set."""
        kinds, task = self._kinds, here.task
        moved = dict(set(state.slots) ^ set(here.state.slots))
        changed, sets = (
            frozenset([*state.detail.changes, *moved]),
            frozenset([*state.detail.sets, *moved]),
        )
        looked_up = sets if kinds.is_custom(action) else NOTHING
        if kinds.is_custom(action) or action in kinds.forms:
            task = task._replace(
                checks={**task.checks, action: kinds.required.get(action, task.slots)}
            )
        is_held = task.is_held or action in self._detours
        # A form that another has displaced is still open. One that was left or finished is not.
        is_displaced = action in kinds.forms and action != here.state.loop
        ended = set() if is_displaced else {here.state.loop} - {state.loop}
        here = here._replace(
            task=task._replace(
                slots=task.slots | sets, looked_up=task.looked_up | looked_up, is_held=is_held
            ),
            suspended=tuple(
                _with_changes(t, changed) for t in here.suspended if t.question not in ended
            ),
            has_asked=any([here.has_asked, state.marks & ASKED, kinds.asks.get(action)]),
            has_spoken=any([here.has_spoken, state.marks & SPOKE, kinds.is_response(action)]),
            has_changed=any([here.has_changed, changed]),
            looked_up=here.looked_up | looked_up,
            by_forms=here.by_forms - looked_up,
        )
        return (
            _after_form(here, action, kinds.required.get(action, ()), state)
            if action in kinds.forms
            else here
        )

    def resumes(self, here: Situation, action: str) -> bool:
        """Return whether the action comes back to another task, and is no part of this one."""
        is_open = any(task.question == action for task in here.suspended)
        is_own = (here.task.intent, action) in self._introduces
        return is_open and (here.is_miss or not is_own)


def _with_cue(here: Situation) -> Situation:
    """Add the state's cue to the history. If the task has been there before, its path goes back."""
    cue, task = here.state.cue, here.task
    path = task.path
    if not here.state.follows_message and cue in path:
        path = path[: path.index(cue)]
    return here._replace(
        task=task._replace(path=(*path, cue)),
        cues=(cue, *here.cues)[:MEMORY],
        done=here.done | {cue},
    )


def _after_form(here: Situation, form: str, required: Collection[str], state: State) -> Situation:
    """Return the situation after a form has run.

    Rasa hides a form's own turns, so whatever follows the form follows a fresh answer to it.
    """
    is_taken_as_filled = not (state.loop == form or state.detail.is_live)
    return here._replace(
        task=here.task._replace(question=form, since=Interruption()),
        question=form,
        has_asked=form == state.loop,  # the user has answered whatever it asked before now
        has_spoken=form == state.loop,
        is_miss=here.is_miss and not state.detail.changes,
        by_forms=here.by_forms.union(required if is_taken_as_filled else ()),
    )


def _with_changes(task: Task, changed: frozenset[str]) -> Task:
    return task._replace(since=task.since._replace(changed=task.since.changed | changed))


def _interrupted(task: Task, turn: Situation, is_harmless: bool) -> Task:
    since = task.since
    return task._replace(
        since=since._replace(
            turns=since.turns | {(turn.said.intent, turn.reply)},
            questions=since.questions + turn.has_asked,
            is_harmless=since.is_harmless and is_harmless,
        )
    )
