import re

import pytest
import yaml

from ted_policy.errors import InputError
from ted_policy.rasa_io import expansion
from ted_policy.rasa_io.findings import CODES
from ted_policy.rasa_io.loading import load_domain
from ted_policy.tools.check.linter import find_all
from tests.conftest import ROOT
from tests.policies.bots import slot
from tests.tools.check.bots import MEMOIZATION, OURS, RULES, found, line, read, write

LOST = ("dropped-story", "unreachable-story", "loose-checkpoint", "duplicate-story")


def test_the_docs_list_every_code_with_its_severity():
    text = (ROOT / "docs" / "editing-stories.md").read_text("utf-8")
    assert dict(re.findall(r"(?m)^\| `([a-z-]+)` \| (error|warning|note) ", text)) == CODES


@pytest.mark.parametrize(
    ("stories", "expected"),
    [
        (["/a|/b utter_a >x", ">x /b utter_b >x", ">x /c utter_c"], []),
        (["/a utter_a", ""], [("dropped-story", "story: story 1")]),
        (["/a utter_a", "/a utter_a"], [("duplicate-story", "story: story 1")]),
        (["/a utter_a >x"], [("loose-checkpoint", "checkpoint: x")]),
        (
            ["/a utter_a", ">x /b utter_b >y", ">y /c utter_c"],
            [("unreachable-story", "checkpoint: x"), ("unreachable-story", "checkpoint: y")],
        ),
        (
            ["/a utter_a >x", ">x >y", ">y /b utter_b"],
            [
                ("loose-checkpoint", "checkpoint: x"),
                ("dropped-story", "story: story 1"),
                ("unreachable-story", "checkpoint: y"),
            ],
        ),
    ],
)
def test_stories_that_training_never_sees(tmp_path, stories, expected):
    assert [(f.code, line(f.place)) for f in found(write(tmp_path, stories), *LOST)] == expected


@pytest.mark.parametrize(("wanted", "count"), [("x", 0), ("y", 1)])
def test_a_checkpoints_condition_that_never_holds(tmp_path, wanted, count):
    def with_condition(bot):
        bot.data["stories"][1]["steps"][0]["slot_was_set"] = [{"s": wanted}]

    stories = ["/a utter_a $s=x >on", ">on /b utter_b", ">on /c utter_c"]
    write(tmp_path, stories, edit=with_condition, slots={"s": slot("any")})
    assert len(found(tmp_path, *LOST)) == count


def test_rasas_own_remarks_get_a_line(tmp_path):
    def misfiled(bot):
        bot.data["rules"].append({"rule": "r", "steps": [{"intent": "/a"}]})

    (finding,) = found(write(tmp_path, ["/a utter_a"], edit=misfiled), "misread-step")
    assert finding.message == "Rasa says: User intent '/a' starts with '/'. This is not required."


def test_an_action_that_rasa_takes_for_an_event(tmp_path):
    (finding,) = found(write(tmp_path, ["/a utter_a export"]), "misread-step")
    assert line(finding.place) == "action: export"


def test_very_many_paths_are_counted_and_not_walked(tmp_path, monkeypatch):
    monkeypatch.setattr(expansion, "MOST_EXTRA_PATHS", 100)
    write(tmp_path, ["/a|/b|/c utter_a " * 20, "/a utter_b"])
    paths, conflict = found(tmp_path, "many-paths"), found(tmp_path, "story-conflict")
    assert [f"{3**20:,} paths" in finding.message for finding in paths] == [True]
    assert len(conflict) == 1


def test_names_that_the_domain_lacks_or_nothing_uses(tmp_path):
    def misspelt(bot):
        bot.data["stories"][0]["steps"] = [{"intent": "helo"}, {"action": "utter_helo"}]

    responses = ["utter_ask_town", "utter_default", "utter_in_code"]
    policies = [{**OURS, "strict_actions": ["utter_hullo"]}]
    mapping = {"type": "from_intent", "intent": "here", "value": "Rome"}
    slots = {"town": {"type": "text", "mappings": [mapping]}}
    details = {"actions": responses, "slots": slots, "intents": ["here"]}
    write(tmp_path, ["/hello utter_hello"], (), policies, misspelt, **details)
    (tmp_path / "actions.py").write_text("send(response='utter_in_code')")
    assert {(f.code, line(f.place)) for f in find_all(read(tmp_path))} == {
        ("unknown-action", "action: utter_helo"),
        ("unknown-name", "intent: helo"),
        ("unused-intent", "hello"),
        ("unused-response", "utter_hello:"),
        ("config-unknown-name", "strict_actions:"),
    }


def test_a_rules_question_that_memoization_mistakes(tmp_path):
    stories, rules = ["/close utter_ask_sure /yes action_close"], ["/news utter_ask_subscribe"]
    policies = [MEMOIZATION, RULES, OURS]
    (finding,) = found(write(tmp_path, stories, rules, policies), "memoized-answer")
    assert "/yes runs action_close" in finding.message
    assert line(finding.place) == "action: utter_ask_subscribe"
    assert found(write(tmp_path, stories, rules), "memoized-answer") == []
    mended = [*stories, "/news utter_ask_subscribe /yes utter_done"]
    assert found(write(tmp_path, mended, rules, policies), "memoized-answer") == []


def test_a_form_that_nothing_resumes(tmp_path):
    forms, rules = {"a_form": {"required_slots": []}}, ["/book a_form @a_form"]
    write(tmp_path, ["/hours utter_hours"], rules, [MEMOIZATION, RULES, OURS], forms=forms)
    (finding,) = found(tmp_path, "form-not-resumed")
    assert "MemoizationPolicy does not see the form" in finding.message
    mended = ["/hours utter_hours", "/book a_form @a_form /hours utter_hours a_form"]
    assert found(write(tmp_path, mended, rules, forms=forms), "form-not-resumed") == []


def test_the_line_that_a_close_call_proposes_settles_it(tmp_path):
    stories = ["/hi utter_ask_help /balance action_balance", "/hours utter_hours"]
    (finding,) = found(write(tmp_path, stories), "close-call")
    assert "'anywhere_intents: [balance]'" in finding.fix
    settled = [{**OURS, "anywhere_intents": ["balance"]}]
    assert found(write(tmp_path, stories, (), settled), "close-call") == []


@pytest.mark.parametrize(("asking", "count"), [("action_quote", 1), ("action_ask_quote", 0)])
def test_a_custom_question_that_cannot_be_asked_again_is_named(tmp_path, asking, count):
    stories = [f"/buy {asking} /affirm action_buy", f"/buy {asking} /deny utter_ok"]
    assert len(found(write(tmp_path, stories), "unrepeatable-question")) == count


@pytest.mark.parametrize(
    ("rule", "count"),
    [
        ("/bill utter_bill", 1),
        ("/other action_close", 1),
        ("$known=true /bill utter_bill", 0),
        ("$known=false /bill utter_log_in_first", 0),
        ("/bill utter_ask_pin", 0),
    ],
)
def test_a_rule_that_bypasses_a_requirement_is_an_error(tmp_path, rule, count):
    requires = [
        {"slots": {"known": True}, "for": ["bill", "action_close"], "otherwise": "utter_ask_pin"}
    ]
    policies = [{"name": "RulePolicy"}, {**OURS, "requires": requires}]
    stories = ["/in utter_ask_pin /pin action_close"]
    folder = write(tmp_path, stories, [rule], policies, slots={"known": slot("bool")})
    assert len(found(folder, "requires-bypassed")) == count


@pytest.mark.parametrize(("mapping", "count"), [({}, 1), ({"not_intent": ["stop"]}, 0)])
def test_a_slot_that_takes_any_text_swallows_a_cancellation(tmp_path, mapping, count):
    policies = [{**OURS, "repair": {"cancel": {"intents": ["stop"], "action": "utter_ok"}}}]
    domain = {
        "slots": {"note": {"type": "text", "mappings": [{"type": "from_text", **mapping}]}},
        "forms": {"note_form": {"required_slots": ["note"]}},
    }
    stories = ["/note note_form @note_form @ utter_ok"]
    findings = found(
        write(tmp_path, stories, (), policies, intents=["stop"], **domain), "swallowed-intent"
    )
    assert ["'not_intent: [stop]'" in finding.fix for finding in findings] == [True] * count


def test_the_proposed_repair_lines_are_valid_and_are_not_proposed_twice(tmp_path):
    stories = ["/close utter_ask_sure /affirm action_close", "/never_mind utter_cancelled"]
    names = {"intents": ["huh", "cancel_order"], "actions": ["action_hand_over"]}
    folder = write(tmp_path, stories, (), [OURS], **names)
    nlu = 'nlu:\n- intent: huh\n  examples: "- Wie bitte?\\n- was"\n'
    (folder / "data" / "nlu.yml").write_text(nlu, "utf-8")
    (finding,) = found(folder, "repair-proposal")
    repair = yaml.safe_load(finding.fix.partition("'repair': ")[2].replace("; ", "\n"))
    assert repair == {
        "cancel": {"intents": ["never_mind"], "action": "utter_cancelled"},
        "repeat": {"intents": ["huh"]},
        "give_up": {"after": 3, "action": "action_hand_over"},
    }
    codes = {
        f.code
        for f in find_all(read(write(tmp_path, stories, (), [{**OURS, "repair": repair}], **names)))
    }
    assert codes.isdisjoint(["repair-proposal", "config-error", "config-unknown-name"])


def test_every_bad_key_has_its_line(tmp_path):
    policies = [
        {"name": "MemoisationPolicy"},
        {**OURS, "max_histroy": 3, "width": "wide", "old": 1, "older": 2, "epochs": 5},
        {"name": "TEDPolicy", "epochs": "many", "max_epoch": 3},
        {"name": "my.OwnPolicy", "anything": 1},
    ]
    findings = find_all(read(write(tmp_path, ["/a utter_a"], policies=policies)))
    assert [(f.severity, line(f.place)) for f in findings] == [
        ("error", "name: MemoisationPolicy"),
        ("error", "max_histroy: 3"),
        ("error", "width: wide"),
        ("error", "epochs: many"),
        ("warning", "old: 1"),
        ("warning", "max_epoch: 3"),
    ]
    assert "'old' and 'older'" in findings[4].message


def test_checkpoints_that_loop_are_counted_and_not_walked(tmp_path):
    rooms = [f">r{a} /go{b} utter_r{b} >r{b}" for a in range(4) for b in range(4) if a != b]
    (finding,) = found(write(tmp_path, ["/play utter_r0 >r0", *rooms]), "many-paths")
    assert "will not end" in finding.message
    assert not found(
        write(tmp_path, ["/play utter_r0 >r0", ">r0 /again utter_r0 >r0"]), "many-paths"
    )


@pytest.mark.parametrize("entry", ["intents:\n- a\n-", "actions:\n- a\n-", "entities:\n- a\n- b:"])
def test_a_half_typed_domain_is_refused_with_its_line(tmp_path, entry):
    (tmp_path / "domain.yml").write_text(f'version: "3.1"\n{entry}\n', "utf-8")
    with pytest.raises(InputError, match=r"domain\.yml:4: "):
        load_domain(tmp_path / "domain.yml")


@pytest.mark.parametrize("other_rule", [None, "/b action_look utter_b"])
def test_an_edit_that_would_cause_an_error_is_not_advised(tmp_path, other_rule):
    stories = ["/go action_find $vip=true utter_x", "/go action_find $vip=false utter_y"]
    rules = ["/a action_look $vip=true utter_a", *filter(None, [other_rule])]
    slots = {"vip": slot("bool", influence_conversation=False)}
    (finding,) = found(write(tmp_path, stories, rules, slots=slots), "story-conflict")
    assert ("incomplete-rule" if other_rule else "Set influence_conversation") in finding.fix
