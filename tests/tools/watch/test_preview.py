"""What `watch` reports before the network is trained must hold for a model of `rasa train`."""

import pytest
from rasa.shared.importers.importer import TrainingDataImporter

from ted_policy.rasa_io.archives import is_learned, is_rules, load_model
from ted_policy.rasa_io.config import read_config
from ted_policy.rasa_io.reading import read_bot
from ted_policy.rasa_io.testing_stories import read_test_stories
from ted_policy.tools.replay import replay
from ted_policy.tools.watch.carried_cache import CarriedCache
from ted_policy.tools.watch.preview import (
    acting_policies,
    needs_network,
    preview_model,
    why_no_preview,
)
from tests.tools.evaluate.bots import (
    DOMAIN,
    MEMOIZATION,
    OURS,
    RULE_STORIES,
    RULES,
    STORIES,
    write_bot,
    write_stories,
    write_yaml,
)


def read(folder):
    bot = read_bot(folder / "domain.yml", folder / "data", folder / "config.yml")
    policies = acting_policies(read_config(folder / "config.yml"))
    return bot, {str(number): node for number, (_, node) in enumerate(policies)}


def choices(steps):
    return [(step.predicted, step.policy, needs_network(step)) for step in steps]


def test_the_draft_decides_as_the_trained_model_does(our_archive):
    folder = our_archive.parent.parent
    draft, trained = preview_model(*read(folder)), load_model(our_archive)
    settled = 0
    for path in ("tests", "data"):
        for story in read_test_stories(folder / path, trained.domain):
            for step, moment in zip(CarriedCache(draft).replay(story), replay(trained, story)):
                settled += not needs_network(step)
                assert needs_network(step) or choices([step]) == choices([moment.step])
    assert settled > 50
    for ours, rasas in zip(
        *(m.only(lambda p: not is_learned(p)).policies for m in (draft, trained))
    ):
        tables = [policy.policy.lookup for policy in (ours, rasas)]
        if is_rules(type(ours.policy)):
            tables = [{name: set(part) for name, part in table.items()} for table in tables]
        assert tables[0] == tables[1]


def test_a_retrieval_intent_has_the_entities_that_rasa_gives_it(tmp_path):
    domain = {**DOMAIN, "intents": [*DOMAIN["intents"], {"faq": {"use_entities": []}}]}
    folder = write_bot(tmp_path, [RULES], domain=domain)
    write_yaml(folder / "data" / "nlu.yml", {"nlu": [{"intent": "faq/a", "examples": "- hi\n"}]})
    paths = (str(folder / name) for name in ("config.yml", "domain.yml"))
    rasas = TrainingDataImporter.load_from_config(*paths, [str(folder / "data")]).get_domain()
    assert read(folder)[0].domain.intent_properties == rasas.intent_properties


def test_a_conflict_is_left_to_the_network(tmp_path):
    stories = {"one": "/greet utter_hello", "other": "/greet utter_sorry"}
    bot, nodes = read(write_bot(tmp_path, [RULES, MEMOIZATION, OURS], stories))
    steps = CarriedCache(preview_model(bot, nodes)).replay(bot.trackers[0])
    assert [needs_network(step) for step in steps] == [True, False]


@pytest.mark.parametrize(
    "policy, reason",
    [
        ({"name": "TEDPolicy"}, "only training can tell what TEDPolicy does"),
        ({**OURS, "abstain": False}, "abstain: false"),
        ({**OURS, "data_kind": "corpus"}, "corpus"),
    ],
)
def test_without_a_guard_there_is_no_draft(tmp_path, policy, reason):
    assert reason in why_no_preview(*read(write_bot(tmp_path, [RULES, policy])))


UNFEATURIZED = {**DOMAIN["slots"]["size"], "influence_conversation": False}
EDITS = [
    {},
    {"stories": {**STORIES, "new": "/greet utter_sorry"}},
    {
        "stories": {
            **STORIES,
            "new": "/thank utter_noted /greet utter_hello /order:large utter_small",
        }
    },
    {"stories": {name: STORIES[name] for name in ("small", "interrupted")}},
    {"domain": {**DOMAIN, "slots": {**DOMAIN["slots"], "size": UNFEATURIZED}}},
    {"domain": {**DOMAIN, "intents": [{n: {"use_entities": []}} for n in DOMAIN["intents"]]}},
    {"rules": {**RULE_STORIES, "hours": "/hours utter_sorry"}},
    {"rules": {**RULE_STORIES, "hours": "/hours utter_hours utter_noted"}},
    {"policies": [RULES, OURS]},
    {"policies": [RULES, OURS], "stories": {**STORIES, "new": "/greet utter_sorry"}},
]


def test_steps_that_are_carried_over_an_edit_equal_those_decided_anew(tmp_path):
    def replayed(folder, bot, nodes, earlier):
        steps = CarriedCache(preview_model(bot, nodes), earlier)
        stories = read_test_stories(folder / "tests", bot.domain)
        stories.sort(key=lambda story: story.sender_id)  # Rasa's order varies between readings
        return steps, [choices(steps.replay(story)) for story in stories]

    bases, reused = {}, 0
    for number, edit in enumerate(EDITS):
        files = {"policies": [RULES, MEMOIZATION, OURS], **edit}
        rules = files.pop("rules", RULE_STORIES)
        folder = write_bot(tmp_path / str(number), **files)
        write_stories(folder / "data" / "rules.yml", rules, "rule")
        bot = folder, *read(folder)
        fresh, expected = replayed(*bot, None)
        base = bases.setdefault(len(files["policies"]), fresh)
        carried, found = replayed(*bot, base)
        assert found == expected, edit
        reused += sum(known is base.steps.get(key) for key, known in carried.steps.items())
    assert reused > 100
