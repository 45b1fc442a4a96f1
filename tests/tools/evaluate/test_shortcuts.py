"""The replay's shortcuts change no prediction."""

import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rasa.shared.core import events as e
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.rasa_io.archives import is_learned, load_model
from ted_policy.rasa_io.replay_tracker import Reach, ReplayTracker, recent_part
from ted_policy.rasa_io.sessions import OpenSessions, read_session
from ted_policy.rasa_io.testing_stories import read_test_stories
from ted_policy.tools.replay import ReplayCache, replay


@pytest.fixture(scope="module")
def model(our_archive):
    return load_model(our_archive)


def turn(intent, *actions, hidden=False):
    listen = e.ActionExecuted("action_listen", hide_rule_turn=hidden)
    events = [
        e.ActionExecuted(a, hide_rule_turn=hidden) if isinstance(a, str) else a for a in actions
    ]
    return [e.UserUttered(intent=({"name": intent})), *events, listen]


TURNS = [
    turn("greet", "utter_hello"),
    turn("order", e.SlotSet("size", "small"), "utter_small"),
    turn("thank", "utter_welcome", e.AllSlotsReset()),
    turn("hours", "utter_hours", hidden=True),
    turn("complain", "name_form", e.ActiveLoop("name_form")),
    turn("inform", "name_form"),
    turn("inform", "name_form", e.SlotSet("name", "Zoë"), e.ActiveLoop(None), "utter_noted"),
    turn("thank", e.ActionExecutionRejected("name_form"), "utter_welcome", "name_form"),
    turn("inform", "action_default_fallback", e.UserUtteranceReverted()),
]


@given(st.lists(st.sampled_from(TURNS), min_size=20, max_size=30), st.integers(1, 4), st.booleans())
def test_the_recent_part_has_the_same_last_states(model, turns, states, sees_rule_turns):
    events = [e.ActionExecuted("action_listen"), *(event for each in turns for event in each)]
    tracker = ReplayTracker.from_events("ann", events, model.domain.slots)
    short = recent_part(tracker, Reach(states, sees_rule_turns))
    whole, part = (
        t.past_states(model.domain, ignore_rule_only_turns=not sees_rule_turns)[-states:]
        for t in (tracker.copy(), short)
    )
    assert whole == part


ODD_EVENTS = [
    e.ActionReverted(),
    e.UserUtteranceReverted(),
    e.Restarted(),
    e.ActionExecuted("name_form"),
    e.ActionExecuted("action_unlikely_intent"),
    e.ActionExecutionRejected("name_form"),
    e.UserUttered(intent={"name": "greet"}),
    e.FollowupAction("utter_hello"),
    e.BotUttered("Yes?"),
]


@given(st.lists(st.sampled_from([*TURNS, *([event] for event in ODD_EVENTS)]), max_size=25))
def test_the_replay_tracker_stands_where_rasas_does_after_each_event(model, turns):
    domain = model.domain
    ours, rasas = (kind("ann", domain.slots) for kind in (ReplayTracker, DialogueStateTracker))

    def standing(tracker):
        state = tracker.current_state()
        state["active_loop"].pop("trigger_message", None)  # only an action server reads it
        return state, list(map(id, tracker.applied_events())), read_session(tracker, domain)

    for event in [e.ActionExecuted("action_listen"), *(event for each in turns for event in each)]:
        ours.update(event := copy.copy(event))  # no tracker has one object twice
        rasas.update(event)
        assert standing(ours) == standing(rasas)


def test_rasas_policies_get_no_more_of_a_longer_conversation(model):
    def given_events(turns):
        events = [event for _ in range(turns) for event in (*TURNS[0], *TURNS[1])]
        tracker = ReplayTracker.from_events("ann", events, model.domain.slots)
        policies = model.only(lambda policy: not is_learned(policy)).policies
        return [len(recent_part(tracker, policy.reach).events) for policy in policies]

    assert given_events(20) == given_events(80) != []


def test_shared_steps_are_decided_once_and_alike(model, our_archive):
    stories = read_test_stories(our_archive.parent.parent / "tests", model.domain)
    known = ReplayCache(model)
    replayed = [known.replay(story) for story in stories]
    assert replayed == [[moment.step for moment in replay(model, s)] for s in stories]
    assert len(known.steps) < sum(map(len, replayed))


@given(
    st.lists(st.sampled_from([*TURNS, *([event] for event in ODD_EVENTS)]), max_size=15),
    st.booleans(),
)
def test_reading_only_what_is_new_gives_the_same_states_and_position(model, turns, is_stored):
    domain, guard = model.domain, model.find(is_learned)[0].model.guard
    tracker, sessions = DialogueStateTracker("ann", domain.slots), OpenSessions()
    for event in [e.ActionExecuted("action_listen"), *(event for each in turns for event in each)]:
        tracker.update(copy.deepcopy(event))
        # A tracker store hands out new objects each time.
        given = copy.deepcopy(tracker) if is_stored else tracker
        with sessions.reading(given, domain, guard) as reader:
            states, before = reader.states, reader.position(len(reader.states) - 1)
        assert tuple(states) == read_session(tracker, domain)
        assert vars(before) == vars(guard.read(states[:-1]))


def test_an_edited_history_is_read_again(model):
    events = [e.ActionExecuted("action_listen"), *TURNS[1], *TURNS[0]]
    sessions, sizes = OpenSessions(), []
    for size in ("small", "large"):
        events[2] = e.SlotSet("size", size, timestamp=1)
        tracker = DialogueStateTracker.from_events("ann", events, model.domain.slots)
        with sessions.reading(tracker, model.domain) as reader:
            sizes.append(dict(reader.state.slots)["size"])
    assert sizes[0] != sizes[1]
