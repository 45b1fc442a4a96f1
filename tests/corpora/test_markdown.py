import json

import pytest

from ted_policy.corpora import convert
from ted_policy.errors import InputError
from tests.corpora.samples import DATA, STORY, load, steps


def test_sample_stories(out):
    summary = convert("markdown", DATA / "markdown", out)
    assert steps(out)[4:] == [
        {
            "or": [
                {"intent": "inform", "entities": [{"title": "Emma"}, {"branch": "Café Corner"}]},
                {"intent": "borrow", "entities": [{"title": "Ulysses"}]},
            ]
        },
        {"action": "action_check_shelf"},
        {"checkpoint": "checked"},
    ]
    assert steps(out, 2)[4:8] == [
        {"action": "loan_form"},
        {"active_loop": "loan_form"},
        {"slot_was_set": [{"requested_slot": "card_number"}]},
        {"active_loop": None},
    ]
    assert steps(out, 3)[1] == {"action": "utter_faq"}
    assert steps(out, file="tests/test_stories.yml")[2:5:2] == [
        {"intent": "borrow"},
        {"intent": "inform", "user": "the one called [Persuasion](title)"},
    ]
    assert summary["splits"]["train"]["dialogues"]["read"] == 4
    assert summary["notes"]["lines left out that begin with 'form:', which the form handles"] == 2


def test_sample_domain_and_nlu(out):
    convert("markdown", DATA / "markdown", out)
    domain = load(out / "domain.yml")
    assert (
        "yes" in domain["intents"] and {"inform": {"use_entities": ["title"]}} in domain["intents"]
    )
    assert domain["slots"]["branch"] == {
        "type": "any",
        "influence_conversation": False,
        "mappings": [{"type": "from_entity", "entity": "branch"}],
    }
    assert domain["slots"]["on_shelf"]["mappings"] == [{"type": "custom"}]
    assert domain["forms"] == {"loan_form": {"required_slots": ["card_number"]}}
    assert domain["responses"]["utter_on_loan"] == [{"text": "Sorry, {title} is on loan."}]
    assert domain["responses"]["utter_offer_loan"][0]["buttons"][0]["title"] == "Yes"
    assert domain["responses"]["utter_faq/hours"] == [{"text": "We are open from nine to six."}]
    rule = load(out / "data/rules.yml")["rules"][0]
    assert rule["steps"] == [{"intent": "help"}, {"action": "utter_help"}]
    assert load(out / "data/nlu.yml")["nlu"][-2:] == [
        {"regex": "card_number", "examples": "- \\d{8}\n"},
        {"lookup": "title", "examples": "- Emma\n- Persuasion\n- Ulysses\n"},
    ]


@pytest.mark.parametrize(
    ("line", "step"),
    [
        ('* /a@0.9{"x": [1, "2"]}', {"intent": "a", "entities": [{"x": 1}, {"x": "2"}]}),
        ('* a {"x": "b OR c: d"}', {"intent": "a", "entities": [{"x": "b OR c: d"}]}),
        ("* a[x=1, y=b c]", {"intent": "a", "entities": [{"x": "1"}, {"y": "b c"}]}),
        ('* a: /a{"x": null}', {"intent": "a", "entities": [{"x": None}]}),
        ("* a: tea OR coffee at 9:30", {"intent": "a", "user": "tea OR coffee at 9:30"}),
        ("* a: [x][y] [b](c)", {"intent": "a", "user": "［x］［y］ [b](c)"}),
        ("* ORDER OR b", {"or": [{"intent": "ORDER"}, {"intent": "b"}]}),
        ('* a{"role": "admin"}', {"intent": "a", "entities": ["role"]}),
        ('> c{"x": true}', {"checkpoint": "c", "slot_was_set": [{"x": True}]}),
        ('-slot{"x": {"y": [1.5]}}', {"slot_was_set": [{"x": {"y": [1.5]}}]}),
        ("- action_deactivate_form", {"action": "action_deactivate_loop"}),
        ("- reset_slots", {"action": "reset_slots"}),
    ],
)
def test_line(bot, out, line, step):
    bot(STORY + line)
    assert steps(out)[2:] == [step]


def test_the_earliest_intent_syntax(bot, out):
    bot("## s\n* _hi OR _inform[a=b]\n- utter_hi\n")
    assert [step["intent"] for step in steps(out)[0]["or"]] == ["hi", "inform"]


def test_file_names_give_the_split_unless_they_name_a_topic(bot):
    files = dict.fromkeys(("test_drive_md", "test_stories_md", "e2e_stories_md", "dev_md"), STORY)
    splits = bot(**files)["splits"]
    written = {name: counts["dialogues"]["written"] for name, counts in splits.items()}
    assert written == {"train": 2, "dev": 1, "test": 2}


def test_what_is_left_out_is_counted(bot):
    summary = bot(STORY + '- export\n- utter_hi{"a": 1}\nstray\n## empty\n- export\n')
    assert [item["reason"] for item in summary["skipped"]] == ["no steps"]
    notes = "\n".join(summary["notes"])
    for expected in ("'export' events", "arguments of", "stories.md, line 6"):
        assert expected in notes


def test_comments_and_chapter_titles_are_no_stories(bot):
    summary = bot(f"#### Keep these short.\n# Greetings\n## Part one\n{STORY}#- utter_bye\n")
    assert summary["splits"]["train"]["dialogues"] == {"read": 1, "written": 1, "skipped": 0}


def test_only_a_section_heading_ends_an_intent(bot, out):
    bot(
        nlu_md="# My data\n## intent:hi\n- a\n#- b\n- c\n# note: new\n- d\n## Formal\n- e\n"
        "## story:x\n- f\n### Intent: bye\n- g\n# ## intent:old\n#- h\n"
    )
    assert load(out / "data/nlu.yml")["nlu"] == [
        {"intent": "hi", "examples": "- a\n- c\n- d\n- e\n"},
        {"intent": "bye", "examples": "- g\n"},
    ]


@pytest.mark.parametrize(
    ("line", "step"),
    [
        ("* a{'x': y}", {"intent": "a"}),
        ('* a{"x": } OR b', {"or": [{"intent": "a"}, {"intent": "b"}]}),
        ("* a: [b]{c} [d](e)", {"intent": "a", "user": "b [d](e)"}),
        ('* a: [b]{"entity": "c", "role": 1}', {"intent": "a", "user": "b"}),
    ],
)
def test_a_bad_annotation_costs_only_itself(bot, out, line, step):
    (note,) = [note for note in bot(STORY + line)["notes"] if "annotation left out" in note]
    assert steps(out)[2:] == [step] and "stories.md, line 4" in note


@pytest.mark.parametrize(
    "bad", [{"start": 9, "end": 99}, {"start": 4, "end": 8}, {"start": "3", "end": 6}, {}]
)
def test_a_bad_span_costs_only_itself(bot, out, bad):
    entities = [{"start": 3, "end": 6, "entity": "city"}, {**bad, "entity": "day"}]
    example = {"text": "to NYC today", "intent": "hi", "entities": entities}
    summary = bot(nlu_json=json.dumps({"rasa_nlu_data": {"common_examples": [example]}}))
    assert load(out / "data/nlu.yml")["nlu"][0]["examples"] == "- to [NYC](city) today\n"
    assert sum("annotation left out" in note for note in summary["notes"]) == 1


def test_of_a_repeated_key_the_last_counts_and_is_named(bot, out):
    summary = bot(domain_yml="templates:\n  utter_hi: [Old]\n  utter_hi: [New]\n")
    assert load(out / "domain.yml")["responses"] == {"utter_hi": [{"text": "New"}]}
    assert summary["warnings"] == [
        "domain.yml, line 3: 'utter_hi' is repeated, and its earlier value left out."
    ]


def test_retrieval_responses_need_no_spaces(bot, out):
    bot(responses_md="## a\n* faq/hours\n- 九点开门\n")
    assert load(out / "domain.yml")["responses"]["utter_faq/hours"] == [{"text": "九点开门"}]


def test_domain_is_inferred(bot, out):
    bot(
        '## s\n* hi{"city": "Rome"}\n- slot{"city": "Rome"}\n- action_look\n'
        '- slot{"ok": true, "n": 1, "kind": "A", "all": []}\n- slot{"n": 5, "kind": "b"}\n'
        "- utter_hi\n- restart\n- action_restart\n"
    )
    domain = load(out / "domain.yml")
    assert (domain["intents"], domain["entities"]) == (["hi"], ["city"])
    assert (domain["actions"], list(domain["responses"])) == (["action_look"], ["utter_hi"])
    assert {name: slot["type"] for name, slot in domain["slots"].items()} == {
        "all": "list",
        "city": "text",
        "kind": "categorical",
        "n": "float",
        "ok": "bool",
    }


def test_old_domain_oddities(bot, out):
    bot(
        domain_yml="entities: [a]\nslots:\n  a: {type: text, auto_fill: false}\n"
        "  b: {type: my.Slot, initial_value: 2020-01-02}\n"
        'templates:\n  utter_hi:\n  - "\\ud83d\\ude00"\n  - image: x.png\n  - custom: [1]\n'
        "  - text: {a}\n",
        config_yml="language: de\n",
    )
    domain = load(out / "domain.yml")
    assert domain["slots"]["a"]["mappings"] == [{"type": "custom"}]
    assert domain["slots"]["b"]["initial_value"] == "2020-01-02"
    assert domain["responses"]["utter_hi"] == [
        {"text": "😀"},
        {"image": "x.png", "text": ""},
        {"custom": {"custom": [1]}},
        {"text": "{a}"},
    ]
    assert load(out / "config.yml")["language"] == "de"


def test_json_nlu_data(bot, out):
    entity = {"start": 3, "end": 6, "entity": "city", "value": "New York"}
    example = {"text": "to NYC", "intent": "hi", "entities": [entity]}
    bot(nlu_json=json.dumps({"rasa_nlu_data": {"common_examples": [example]}}))
    assert load(out / "data/nlu.yml")["nlu"] == [
        {"intent": "hi", "examples": '- to [NYC]{"entity": "city", "value": "New York"}\n'}
    ]


def test_text_stories_with_their_labels(bot, out):
    stories = '## s\n* Note: tea OR [a](b)\n - slot{"x": "NA"}\n - None left {sorry}\n - Bye now\n'
    labels = {"None left {sorry}": ["sorry_b", "inform_a"], "unused": ["x"]}
    summary = bot(stories, action_map_json=json.dumps(labels))
    assert steps(out)[:3] == [
        {"user": "Note: tea OR ［a］(b)"},
        {"slot_was_set": [{"x": "NA"}]},
        {"bot": "None left {sorry}"},
    ]
    assert load(out / "label_map.json") == {"None left {sorry}": "inform_a_sorry_b"}
    assert summary["notes"]["bot texts that action_map.json lacks"] == 1
    with pytest.raises(InputError, match="cannot serve --mode modular"):
        bot(stories, "modular")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"stories": STORY + '- slot{"x": }'}, "stories.md, line 4: not valid JSON"),
        ({"stories": STORY + "<!-- a\n* b"}, "line 4: this comment is never closed"),
        ({"stories": STORY + "* a/b/c"}, "line 4: .* name of an intent"),
        ({"stories": STORY + '- slot{"a": 1} x'}, "line 4: expected a name"),
        ({"stories": "just prose"}, "holds no Markdown stories"),
        ({"domain_yml": "intents: [a\n"}, "domain.yml, line 2: not valid YAML"),
        ({"domain_yml": "slots: {a: {}}"}, "slot 'a': the field 'type' is missing"),
        ({"domain_yml": "name: x"}, "not a Rasa domain"),
        ({"mode": "e2e"}, "cannot serve --mode e2e"),
    ],
)
def test_bad_input(bot, out, files, message):
    with pytest.raises(InputError, match=message):
        bot(**files)
    assert not out.exists()


def test_redp_keeps_to_the_authors_files(copy, out):
    source = copy("redp")
    (source / "test/for_a_plot.md").write_text(STORY)
    summary = convert("redp", source, out)
    written = {name: counts["dialogues"]["written"] for name, counts in summary["splits"].items()}
    assert written == {"train": 4, "test": 1, "unlisted": 0}
    (source / "domain.yml").unlink()
    with pytest.raises(InputError, match="slot settings, is missing"):
        convert("redp", source, out, force=True)
