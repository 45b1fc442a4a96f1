import pytest
from hypothesis import given
from hypothesis import strategies as st
from rasa.core.policies.rule_policy import InvalidRule, RulePolicy
from rasa.core.training.story_conflict import find_story_conflicts

from ted_policy.rasa_io.archives import LoadedPolicy, TrainedModel
from ted_policy.tools.replay import replay
from tests.policies.bots import Bot, create, slot
from tests.tools.check.bots import MEMOIZATION, OURS, RULES, found, line, write

FORM = {"forms": {"a_form": {"required_slots": []}}}


def test_a_conflict_is_reported_once_however_many_paths_lead_to_it(tmp_path):
    write(tmp_path, ["/hi|/hey utter_hi >on", ">on /go utter_a", ">on /go utter_b"])
    (finding,) = found(tmp_path, "story-conflict")
    assert [line(finding.place), *map(line, finding.related)] == [
        "action: utter_b",
        "action: utter_a",
    ]
    assert finding.message.startswith(
        "After /go, story 'story 2' runs utter_b, but story 'story 1'"
    )
    assert finding.message.endswith("the same conversation up to there.")


@pytest.mark.parametrize(
    ("definition", "values", "why", "fix"),
    [
        (slot("bool", influence_conversation=False), "true false", "false", "Set influence_conv"),
        (slot("text", influence_conversation=False), "a b", "false", "categorical"),
        (slot("text"), "a b", "only whether a text slot is set", "categorical"),
        (slot("any"), "a b", "type any", "categorical"),
        (slot("categorical", values=["c"]), "a b", "does not list", "Add the values"),
        (slot("float"), "2 3", "range from 0.0 to 1.0", "max_value"),
    ],
)
def test_it_says_why_a_slot_does_not_tell_stories_apart(tmp_path, definition, values, why, fix):
    stories = [f"/go action_look $s={v} utter_{n}" for n, v in enumerate(values.split())]
    (finding,) = found(write(tmp_path, stories, slots={"s": definition}), "story-conflict")
    assert "the slot 's'" in finding.message and why in finding.message and fix in finding.fix
    assert line(finding.related[-1]) == "s:"


def test_it_says_why_an_entity_does_not(tmp_path):
    def ignoring(bot):
        bot.domain_data["intents"] = [{"go": {"use_entities": []}}]

    stories = ["/go+town utter_a", "/go utter_b"]
    assert found(write(tmp_path, stories), "story-conflict") == []
    (finding,) = found(write(tmp_path, stories, edit=ignoring), "story-conflict")
    assert "entity 'town', which the intent 'go' ignores" in finding.message
    by_value = ["/go+town=a utter_a", "/go+town=b utter_b"]
    assert found(write(tmp_path, by_value), "story-conflict") == []  # the guard goes by the value
    unguarded = [{**OURS, "abstain": False}]
    (finding,) = found(write(tmp_path, by_value, policies=unguarded), "story-conflict")
    assert "value of the entity 'town' ('b' and 'a')" in finding.message


@pytest.mark.parametrize(
    ("policies", "codes"),
    [
        ([{**OURS, "max_history": 2}], []),
        ([{**OURS, "max_history": 2, "abstain": False}], ["history-too-short"]),
        ([{**OURS, "max_history": 3, "abstain": False}], []),
        ([{**OURS, "max_history": 2, "abstain": False}, MEMOIZATION], []),
        ([{**MEMOIZATION, "max_history": 2}], ["history-too-short"]),
        ([{**MEMOIZATION, "max_history": 2}, OURS], ["memoization-gap"]),
    ],
)
def test_max_history_is_a_fault_only_without_the_guard(tmp_path, policies, codes):
    write(tmp_path, ["/a utter_q /yes utter_a", "/b utter_q /yes utter_b"], policies=policies)
    findings = found(tmp_path, "history-too-short", "memoization-gap", "story-conflict")
    assert [finding.code for finding in findings] == codes
    assert all("max_history: 3" in finding.fix for finding in findings)


@pytest.mark.parametrize(
    ("story", "rule", "at", "fix"),
    [
        ("/a utter_b", "/a utter_a", "action: utter_b", "condition"),
        ("/a utter_a utter_b", "/a utter_a", "action: utter_b", "wait_for_user_input: false"),
        ("/a $s=x utter_b", "/a $s=y utter_a", "action: utter_b", "categorical"),
        ("/restart utter_b", "/a utter_a", "action: utter_b", "another name"),
        ("/b a_form @a_form utter_b", "/a utter_a", "action: utter_b", "active_loop: null"),
    ],
)
def test_a_rule_overrules_a_story(tmp_path, story, rule, at, fix):
    write(tmp_path, [story], [rule], slots={"s": slot("text")}, **FORM)
    (finding,) = found(tmp_path, "rule-conflict")
    assert line(finding.place) == at and fix in finding.fix


def test_a_rule_may_have_one_message(tmp_path):
    rules = ["/a utter_a /b utter_b"]
    assert len(found(write(tmp_path, [], rules), "long-rule")) == 1
    lenient = [{**RULES, "restrict_rules": False}]
    assert found(write(tmp_path, [], rules, lenient), "long-rule") == []


@pytest.mark.parametrize(
    ("rules", "fix"),
    [
        (["/a action_look $s=true utter_a", "/b action_look utter_b"], "slot_was_set"),
        (["/a a_form @a_form", "/b a_form"], "'- active_loop: a_form'"),
    ],
)
def test_a_rule_must_say_what_an_action_does_in_other_rules(tmp_path, rules, fix):
    domain = {"slots": {"s": slot("bool")}, **FORM}
    (finding,) = found(write(tmp_path, [], rules, **domain), "incomplete-rule")
    assert "'rule 1'" in finding.message and fix in finding.fix
    assert line(finding.place) == f"action: {rules[1].split()[1]}"
    assert line(finding.related[0]).startswith(("slot_was_set", "active_loop"))
    open_ended = [rules[0], " ".join([*rules[1].split()[:2], "..."])]
    assert found(write(tmp_path, [], open_ended, **domain), "incomplete-rule") == []
    lenient = [{**RULES, "check_for_contradictions": False}]
    assert found(write(tmp_path, [], rules, lenient, **domain), "incomplete-rule") == []


MESSAGES = st.sampled_from(["/a", "/b", "/a+e", "/b $s=true"])
ACTIONS = st.sampled_from(["utter_x", "utter_y"])
TURNS = st.tuples(MESSAGES, ACTIONS, st.sampled_from(["", "", "utter_z"])).map(" ".join)
STORIES = st.tuples(
    st.sampled_from(["", "", "/f a_form @a_form", "$s=false"]),
    st.lists(TURNS, min_size=1, max_size=2).map(" ".join),
).map(" ".join)
RULE_LINES = st.tuples(
    st.sampled_from(["", "", "", "utter_x", "$s=true", "$s=null", "@a_form", "@"]),
    TURNS,
    st.sampled_from(["", "", "", "$s=true", "$s=false", "$s=null", "@a_form", "@"]),
    st.sampled_from(["", "..."]),
).map(" ".join)


@given(st.lists(STORIES, min_size=1, max_size=2), st.lists(RULE_LINES, min_size=1, max_size=2))
def test_conflicts_are_those_that_rasa_finds(tmp_path_factory, stories, rules):
    folder, domain = tmp_path_factory.mktemp("bot"), {"slots": {"s": slot("bool")}, **FORM}

    def with_conditions(bot):
        for rule in bot.data["rules"]:
            if not rule["steps"][0].keys() & {"intent", "action"}:
                rule["condition"] = [rule["steps"].pop(0)]

    bot = Bot(stories, rules, **domain)
    with_conditions(bot)
    trackers, refusal = bot.trackers(), ""
    written = [tracker for tracker in trackers if not tracker.is_rule_tracker]
    policy = create(RulePolicy, folder, bot).fresh
    try:
        policy.train(trackers, bot.domain)
    except InvalidRule as error:
        refusal = str(error)
    write(folder, stories, rules, edit=with_conditions, **domain)
    codes = {f.code for f in found(folder, "rule-conflict", "story-conflict", "incomplete-rule")}
    assert ("incomplete-rule" in codes) == ("Incomplete" in refusal)
    if "Incomplete" in refusal:  # Rasa then looks no further
        return
    # Rasa's own check misses a rule that another rule covers, though it does overrule stories.
    model = TrainedModel(
        folder, bot.domain, [LoadedPolicy(policy, ("tracker", "domain"))], {}, None
    )
    steps = (moment.step for story in written for moment in replay(model, story))
    is_overruled = bool(refusal) or any(
        s.confidence == 1 and s.predicted != s.expected for s in steps
    )
    between = find_story_conflicts(written, bot.domain)
    assert ("rule-conflict" in codes, "story-conflict" in codes) == (is_overruled, bool(between))


def test_only_written_stories_conflict_beside_recorded_ones(tmp_path):
    recorded = [f"/a utter_r{n % 2} /b utter_r{n % 3} /c utter_r{n}" for n in range(12)]
    write(tmp_path, [*recorded, "/hours utter_nine", "/hours utter_ten"])
    conflict, note = found(tmp_path, "story-conflict", "corpus")
    assert line(conflict.place) == "action: utter_ten"
    assert note.message.startswith("12 of 14 stories")
