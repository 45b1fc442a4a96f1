"""The robustness benchmark's conversations must be what it says they are."""

from benchmarks.perturbing import Perturber, conversation_of, read_known
from tests.policies.bots import Bot, slot

BOT = Bot(
    [
        "/order utter_ask /chat utter_chat utter_ask /inform+size utter_sure /affirm utter_done",
        "/join $member=true utter_joined",
    ],
    intents=["sing"],
    slots={"member": slot("bool")},
)
KNOWN = sorted(map(conversation_of, BOT.trackers()), key=len, reverse=True)


def intents(conversation):
    return [exchange.message.intent_name for exchange in conversation]


def test_each_kind_changes_only_what_it_names():
    order = KNOWN[0]
    changed = {
        kind: (c, first) for kind, c, first in Perturber(KNOWN, BOT.domain).perturbed([order])
    }

    topics, first = changed["topics"]
    assert first > 0 and topics[first:] == order
    strays, _ = changed["entities"]
    assert [len(exchange.message.entities) for exchange in strays] == [1, 1, 1, 1]
    assert not order[0].message.entities
    assert changed["slots"][0][0].events[0].key == "member"
    assert intents(changed["digressions"][0]).count("chat") >= 5


def test_uncovered_messages_are_in_no_story_at_that_point():
    shown = {("utter_ask", "inform"), ("utter_sure", "affirm")}
    cases = list(Perturber(KNOWN, BOT.domain).uncovered(KNOWN * 10))
    assert {kind for kind, _ in cases} == {"foreign", "shuffled"}
    for kind, conversation in cases:
        prompt, intent = conversation[-2].last_action, intents(conversation)[-1]
        if kind == "foreign":
            assert intent in ("sing", "nlu_fallback", "out_of_scope")
        else:
            assert intent in ("inform", "affirm") and (prompt, intent) not in shown


def test_the_order_of_stories_does_not_change_the_conversations(tmp_path):
    lines = [f"/{intent} utter_{intent}" for intent in "abcdef"]
    Bot(lines[::-1]).write(tmp_path, [])
    known = read_known(tmp_path / "data", Bot(lines).domain)
    assert [intents(conversation) for conversation in known] == [[intent] for intent in "abcdef"]
