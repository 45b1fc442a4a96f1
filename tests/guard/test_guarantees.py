"""The guarantees, over generated bots and conversations, with a ranker that is sure of anything."""

from dataclasses import dataclass

from hypothesis import given, settings
from hypothesis import strategies as st

from ted_policy.stories.states import APOLOGY, FALLBACK
from tests.guard.chats import Chat, Replies, bot_of, from_entity, reckless
from tests.policies.bots import LISTEN, slot

ASIDES = ["/hours utter_hours", "/thanks utter_welcome utter_q_more", "/bye utter_bye"]
ASIDES += ["/never_mind utter_fine", "/time action_time"]


@dataclass(frozen=True)
class Task:
    """Perhaps a value and a look-up, then a confirmation and an action that costs money."""

    n: int
    takes_value: bool
    looks_up: bool
    question: str

    @property
    def stories(self):
        n, start = self.n, f"/task_{self.n}"
        start += f" utter_q_value_{n} /inform+value_{n}" * self.takes_value
        refused = [f"{start} action_look_{n} $ok_{n}=false utter_sorry_{n}"] * self.looks_up
        start += f" action_look_{n} $ok_{n}=true" * self.looks_up
        asked = f"{start} {self.question}"
        return [f"{asked} /yes action_pay_{n} utter_done_{n}", f"{asked} /no utter_left", *refused]


@st.composite
def bots(draw):
    tasks = [
        Task(n, draw(st.booleans()), draw(st.booleans()), f"utter_q_sure_{n * draw(st.booleans())}")
        for n in range(draw(st.integers(1, 3)))
    ]
    stories = [story for task in tasks for story in task.stories]
    stories += draw(st.lists(st.sampled_from(ASIDES), min_size=2, unique=True))
    opening = draw(st.sampled_from(["", "", "/hello utter_hello ", "action_session_start "]))
    slots = {f"ok_{task.n}": slot("bool") for task in tasks}
    for task in tasks:
        name = f"value_{task.n}"
        slots[name] = from_entity(name, influence_conversation=draw(st.booleans()))
    names = {"intents": ["noise"], "entities": [f"value_{task.n}" for task in tasks]}
    bot = bot_of([opening + story for story in stories], actions=[APOLOGY], slots=slots, **names)
    for task in filter(lambda task: task.takes_value, tasks):
        bot.domain.responses[f"utter_done_{task.n}"] = [{"text": f"Paid {{value_{task.n}}}."}]
    return tasks, bot


@st.composite
def chats(draw):
    tasks, bot = draw(bots())
    strict = [f"action_pay_{task.n}" for task in tasks if draw(st.booleans())]
    replies = Replies(bot, reckless(draw(st.integers(0, 99))), strict_actions=strict)
    values = [f"+value_{task.n}={value}" for task in tasks for value in "ab"]
    words = [f"/task_{task.n}" for task in tasks] * 3 + ["/yes"] * 5 + ["/no", "/noise"]
    words += [f"/inform{value}" for value in values] + [f"/yes{values[0]}", f"/hours{values[1]}"]
    words += [aside.split()[0] for aside in ASIDES]
    found = iter(
        draw(st.lists(st.sampled_from([True, True, False, None]), min_size=60, max_size=60))
    )

    def effects(action):
        return {f"ok_{action[-1]}": next(found)} if action.startswith("action_look") else {}

    messages = draw(st.lists(st.sampled_from(words), min_size=6, max_size=14))
    opening = [f"/task_{tasks[0].n}", *[f"/inform{values[0]}"] * tasks[0].takes_value]
    return tasks, Chat(replies, effects), [*opening, *messages]


@given(bots(), st.integers(0, 99))
def test_a_story_gets_its_own_next_action(generated, seed):
    _, bot = generated
    guard = Replies(bot, reckless(seed)).guard
    for story in bot.stories():
        for at, label in list(zip(guard.follow(story.detailed_states()), story.labels))[1:]:
            assert guard.decide(at).action == label, story.name


@settings(max_examples=150)
@given(chats())
def test_a_custom_action_needs_a_fresh_answer(generated):
    tasks, chat, messages = generated
    shown = {}  # the slots as they were when the bot last asked

    def check(action):
        if action.startswith("utter_q_sure"):
            shown.update(chat.slots)
        if action.startswith("action_pay"):
            task, ((_, before), (message, _)) = tasks[int(action[-1])], chat.turns[-2:]
            assert message.startswith("/yes") and before[-1:] == [task.question], chat.turns
            is_shared = [other.question for other in tasks].count(task.question) > 1
            assert not is_shared or f"/task_{task.n}" in dict(chat.turns), chat.turns
            name = f"value_{task.n}"
            assert not task.takes_value or shown[name] == chat.slots[name], chat.turns

    for message in messages:
        chat.send(message, check)


@settings(max_examples=60)
@given(chats())
def test_a_slot_that_was_looked_up_decides(generated):
    tasks, chat, messages = generated

    def check(action):
        if action.startswith(("action_pay", "utter_sorry")) and tasks[int(action[-1])].looks_up:
            assert chat.slots[f"ok_{action[-1]}"] is action.startswith("action"), chat.turns

    for message in messages:
        chat.send(message, check)


@given(bots(), st.integers(0, 99))
def test_no_response_goes_out_with_a_hole_in_it(generated, seed):
    tasks, bot = generated
    replies = Replies(bot, reckless(seed))
    for task in filter(lambda task: task.takes_value, tasks):
        paid = task.stories[0].rpartition(" ")[0]
        filled = paid.replace(f"+value_{task.n}", f"+value_{task.n} $value_{task.n}=x")
        verdict = replies.verdict(filled)
        assert verdict.action == f"utter_done_{task.n}", verdict.describe()
        emptied = replies.verdict(f"{filled} $value_{task.n}=null")
        assert emptied.action != f"utter_done_{task.n}"


@settings(max_examples=60)
@given(chats())
def test_the_bot_is_never_silent_and_undoes_at_most_one_turn(generated):
    _, chat, messages = generated
    for message in messages:
        reply = chat.send(message)
        assert reply and LISTEN not in reply and FALLBACK not in reply[1:], chat.turns
        assert not reply[-1].startswith("action_look"), chat.turns


@given(bots(), st.lists(st.sampled_from(["/hours", "/noise", "/time"]), min_size=1, max_size=3))
def test_a_strict_action_is_no_dead_end(generated, asides):
    (task, *_), bot = generated
    paying = f"action_pay_{task.n}"
    chat = Chat(Replies(bot, strict_actions=[paying]), lambda action: {f"ok_{task.n}": True})
    opening = ["/hello"] * ("hello" in bot.domain.intents)
    for message in [
        *opening,
        f"/task_{task.n}",
        *[f"/inform+value_{task.n}"] * task.takes_value,
        *asides,
    ]:
        last = chat.send(message)
    if last[-1] != task.question:
        assert chat.send("/yes")[-1] == task.question, chat.turns
    assert chat.send("/yes")[0] == paying, chat.turns
