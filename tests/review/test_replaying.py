import copy

from hypothesis import given, settings
from hypothesis import strategies as st
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.rasa_io.sessions import read_session
from ted_policy.stories.states import SPOKE, State
from ted_policy.tools.review.replaying import Featurizer, SessionReplay
from tests.review.shop import logged

FORM, LISTEN = ({"event": "action", "name": name} for name in ("name_form", "action_listen"))
SCRIPTS = [
    "utter_hello",
    "action_login login=ok",
    "login=unheard price=20 stocked=false basket=a",
    "price=nan name=Ann",
    "/buy",
    "/inform:item",
    "/inform:unknown",
    "/inform:pin name_form",
    "name_form loop=name_form",
    "loop=",
    "/deny FALLBACK",
    "/greet action_unlikely_intent utter_hello",
    "utter_done !undo",
    "!reset_slots",
    "!restart",
]
MESSAGE = logged("/inform")[2:-1]
PIECES = [
    *(logged(script)[2:-1] for script in SCRIPTS),
    [{"event": "action", "name": "utter_hours", "hide_rule_turn": True}],
    [{"event": "action", "name": "action_track"}, {"event": "bot", "text": "Which one?"}],
    [*MESSAGE, {"event": "action_execution_rejected", "name": "name_form"}, FORM],
    [*MESSAGE, {"event": "user_featurization", "use_text_for_featurization": True}],
    [*MESSAGE, {"event": "entities", "entities": [{"entity": "town", "role": "to"}]}],
    [LISTEN, {**MESSAGE[1], "metadata": {"is_external": True}}],
]


@settings(max_examples=100)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=10))
def test_plain_events_give_the_states_that_the_policy_reads_from_a_tracker(shop, pieces):
    # Rasa knows a form by its loop events, and a real one has some from its first run.
    events = [event for piece in [logged("loop=name_form loop="), *pieces] for event in piece]
    tracker = DialogueStateTracker.from_dict("a", copy.deepcopy(events), shop.domain.slots)
    replay = SessionReplay(shop, Featurizer(shop.domain)).take_all(events)
    states = tuple(beat.state for beat in replay.beats())
    live = read_session(tracker, shop.domain)
    assert states == tuple(State(*state[:6], state.marks & ~SPOKE) for state in live)
    assert replay.situation == list(shop.follow(states))[-1]
