from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ted_policy.cli.main import main
from ted_policy.corpora import convert, read_star
from ted_policy.corpora.readers.star.schemas import Edge, _covering_paths
from ted_policy.errors import InputError
from tests.corpora.samples import DATA, contents, edit_json, load, steps

STAR = DATA / "star"


def answer(message, result):
    return {"slot_was_set": [{"database_message": message}, {"database_result": result}]}


def splits(corpus):
    return {dialogue.id: dialogue.split for dialogue in corpus.dialogues}


def test_each_query_is_followed_by_its_own_answer(out):
    convert("star", STAR, out, task="kayak_hire")
    assert steps(out, 1) == [
        {"user": "A kayak for Friday, please"},
        {"action": "utter_query_check"},
        answer(None, "nothing"),
        {"action": "utter_query_check"},
        answer("all out", "found"),
        {"action": "utter_kayak_none_left"},
        {"user": "What a pity"},
        {"action": "utter_typed_reply"},
        {"user": "Bye"},
        {"action": "utter_goodbye"},
    ]
    assert steps(out, file="test_unhappy/stories.yml")[-1] == answer("all out", "found")
    slot = load(out / "domain.yml")["slots"]["database_message"]
    assert slot["influence_conversation"] and slot["values"] == ["all out", "free", "held"]


def test_nothing_that_holds_the_answer_is_written(out):
    convert("star", STAR, out)
    source, written = (b"".join(contents(folder).values()).lower() for folder in (STAR, out))
    for secret in (b"secretly", b"out_of_scope"):
        assert secret in source and secret not in written


def test_a_task_keeps_the_split_of_the_whole_corpus(tmp_path):
    whole = splits(read_star(STAR))
    assert list(whole.values()) == ["train"] * 3 + ["test", "test_unhappy", "test_multitask"]
    assert splits(read_star(STAR, "kayak_hire")) == {number: whole[number] for number in "1245"}
    (tmp_path / "ids.json").write_text("[2, 1, 5]")
    listed = read_star(STAR, "kayak_hire", happy_ids=tmp_path / "ids.json")
    assert splits(listed) == {"1": "train", "2": "test", "5": "test_unhappy"}
    assert [item.id for item in listed.skipped] == ["4"]


def test_schemas_train_and_every_dialogue_tests(out):
    flags = ["--task", "kayak_hire", "--schemas", str(STAR), "--out", str(out)]
    assert main(["convert", "star", str(STAR), *flags]) == 0
    assert len(load(out / "data/stories.yml")["stories"]) == 2
    assert len(load(out / "tests/test_stories.yml")["stories"]) == 3
    assert steps(out, 1)[-4:] == [
        {"user": "On [DAY]."},
        {"action": "utter_query_check"},
        answer("all out", "found"),
        {"action": "utter_kayak_none_left"},
    ]


@given(st.lists(st.tuples(st.sampled_from(["", *"abcd"]), st.sampled_from("abcd")), max_size=9))
def test_the_stories_of_a_schema_take_every_edge_and_no_other(pairs):
    edges = [Edge(before, f"user_{n}", after) for n, (before, after) in enumerate(pairs)]
    paths = list(_covering_paths(edges))
    assert {edge for path in paths for edge in path} == set(edges)
    assert all(a.after == b.before for path in paths for a, b in zip(path, path[1:]))


def test_turns_alternate_even_where_a_speaker_goes_on(copy):
    source = copy("star")
    twice = lambda d: d.update(Events=[d["Events"][n] for n in (0, 0, 1, 2, 3, 3)])  # noqa: E731
    edit_json(source / "dialogues/3.json", twice)
    message, reply = read_star(source, "tide_times").dialogues[0].turns
    assert message.text == "When is high water? When is high water?"
    assert (reply.calls, reply.acts) == (("query", "tide_inform"), ("tide_inform",))


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("dialogues/3.json", lambda d: d["Events"].pop(1), "3.json, event 2: .* no query"),
        ("dialogues/3.json", lambda d: d["Events"][0].pop("Text"), "event 1: .*'Text' is missing"),
        ("tasks/tide_times/tide_times.json", lambda d: d["replies"].clear(), "'user_ask' is miss"),
        ("tasks/tide_times/tide_times.json", lambda d: d.pop("r_graph"), "no schema for 'tide_t"),
    ],
)
def test_faults_are_named(copy, file, change, message):
    source = copy("star")
    edit_json(source / file, change)
    with pytest.raises(InputError, match=message):
        read_star(source, "tide_times", schemas=source)


def test_force_never_replaces_the_schemas(copy):
    schemas = copy("star")
    with pytest.raises(InputError, match="would replace the source"):
        convert("star", STAR, schemas, force=True, schemas=schemas)


def test_the_published_sizes(shared):
    folder = shared / "corpora/star"
    corpus = read_star(folder / "STAR.tar.gz", happy_ids=folder / "sam_happy_ids.json")
    choices = Counter()
    for dialogue in corpus.dialogues:
        names = [name for turn in dialogue.turns for name in (*turn.calls, *turn.acts)]
        choices[dialogue.split] += sum(name != "typed_reply" for name in names)
    assert len(corpus.dialogues) + len(corpus.skipped) == 6652
    assert (choices["train"], choices["test"], choices["test_unhappy"]) == (8670, 2102, 13893)
