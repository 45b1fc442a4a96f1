"""A variation must never teach something that the stories contradict."""

from ted_policy.guard import Guard
from ted_policy.next_action.settings import KINDS
from ted_policy.next_action.training.story_set import without_contradictions
from ted_policy.next_action.training.variations import Variations
from ted_policy.stories.conflicts import StepIndex
from tests.guard.chats import bot_of
from tests.guard.test_conversations import POST
from tests.policies.bots import Bot, slot


def varied(stories, kinds=KINDS, **domain):
    variations = Variations(Bot(stories, **domain).graph(), kinds, seed=0)
    return [variations.draw() for _ in range(300)]


def steps(stories, intent):
    return [
        (s, a)
        for story in stories
        for s, a in zip(story.states, story.labels)
        if s.intent == intent and a
    ]


def test_no_step_is_taught_against_a_guarantee():
    """Only the question is asked again before a custom action, which the network need not know."""
    graph = bot_of(POST).graph()
    variations, guard = Variations(graph, KINDS, seed=0), Guard(graph)
    stories = [variations.draw() for _ in range(200)]
    assert len({story.states for story in stories}) > 100
    for story in stories:
        for at, label in zip(guard.follow(story.states), story.labels):
            verdict = guard.decide(at)
            assert label == verdict.action or label not in verdict.barred


def test_a_slot_that_decides_is_left_alone_and_another_is_not():
    stories = varied(
        ["$vip=true /pay utter_free", "/pay utter_bill", "/name $name=x utter_hello"],
        slots={"vip": slot("bool"), "name": slot("text")},
    )
    paid = {(tuple(name for name, _ in s.slots), action) for s, action in steps(stories, "pay")}
    assert paid == {
        (("vip",), "utter_free"),
        (("name", "vip"), "utter_free"),
        ((), "utter_bill"),
        (("name",), "utter_bill"),
    }


def test_a_slot_at_its_initial_value_is_varied_too():
    stories = varied(
        ["/join $member=true utter_joined", "/hours utter_hours", "/where utter_where"],
        slots={"member": slot("bool", initial_value=False)},
    )
    values = {state.slots for state, _ in steps(stories, "hours")}
    assert values == {(("member", (1.0, 0.0)),), (("member", (1.0, 1.0)),)}


def test_an_entity_that_decides_is_left_alone():
    stories = varied(
        ["/go+city utter_there", "/go utter_where", "/hi+name utter_hi", "/hi utter_hi"]
    )
    taught = {(state.entities, action) for state, action in steps(stories, "go")}
    assert taught == {(("city",), "utter_there"), ((), "utter_where")}


def test_a_digression_stays_in_the_topic_that_its_reply_is_about():
    stories = varied(
        [
            f"/{topic} utter_ask_day /why utter_why_{topic} utter_ask_day /inform utter_{topic}"
            for topic in ("hotel", "taxi")
        ],
        ["digressions"],
    )
    assert max(len(steps([story], "why")) for story in stories) > 5
    for story in stories:
        assert {a for _, a in steps([story], "why")} == {f"utter_why_{story.states[1].intent}"}


def test_digressions_that_stories_count_are_not_multiplied():
    once = "/order utter_ask /chat utter_chat utter_ask"
    stories = varied(
        [f"{once} /inform utter_done", f"{once} /chat utter_hand_off"], ["digressions"]
    )
    seconds = [steps([story], "chat")[1:2] for story in stories]
    assert {action for second in seconds for _, action in second} == {"utter_hand_off"}


def test_topics_are_not_glued_against_a_story():
    written = ["/greet utter_hi", "/greet utter_hi /greet utter_again", "/faq utter_faq"]
    index = StepIndex(Bot(written).stories(), 256)
    stories = [without_contradictions(story, index) for story in varied(written)]
    pairs = {story.labels[1:4:2] for story in stories}
    assert ("utter_faq", "utter_hi") in pairs and ("utter_hi", "utter_hi") not in pairs


def test_an_intent_that_interrupts_a_form_still_starts_its_topic_after_that_form():
    pay = "/pay pay_form @pay_form"
    stories = varied(
        [f"{pay} @ utter_paid", f"{pay} /send utter_ask_switch", "/send utter_sent"],
        forms={"pay_form": {"required_slots": []}},
    )
    pairs = {pair for story in stories for pair in zip(story.labels, story.labels[2:])}
    assert ("utter_paid", "utter_sent") in pairs


def test_topics_behind_a_greeting_also_stand_alone():
    stories = varied([f"/greet utter_hi /{topic} utter_{topic}" for topic in "abc"])
    assert {story.states[1].intent for story in stories} == {"greet", "a", "b", "c"}


def test_a_topic_shown_only_after_another_also_stands_alone():
    stories = varied(
        ["/a $done=x utter_a /b utter_ask /inform utter_b", "/a $done=x utter_a"],
        ["topics"],
        slots={"done": slot("text")},
    )
    assert ("b", ()) in {(story.states[1].intent, story.states[1].slots) for story in stories}


def test_with_every_kind_off_only_the_stories_are_drawn():
    stories = varied(["/a utter_ask /b utter_b utter_ask /c utter_c", "/d utter_d"], [])
    assert len({story.states for story in stories}) == 2
