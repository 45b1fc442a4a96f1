import shutil

import pytest

from ted_policy.corpora import Span, read_babi, read_corpus, read_dstc2, read_m2m, resplit
from ted_policy.corpora.readers.collecting import locate
from ted_policy.errors import InputError
from tests.corpora.samples import DATA, SOURCES, edit_json, replace_in

WITHOUT_DEV = ("redp", "markdown", "star")
CORPORA = {name: kind for name, kind in SOURCES.items() if kind not in WITHOUT_DEV}
BABI_TRAIN = "dialog-babi-task5-full-dialogs-trn.txt"


@pytest.mark.parametrize("name", CORPORA)
def test_speakers_alternate_and_the_splits_are_kept(name):
    corpus = read_corpus(CORPORA[name], DATA / name)
    assert all(corpus.split(split) for split in ("train", "dev", "test"))
    for dialogue in corpus.dialogues:
        speakers = [turn.speaker for turn in dialogue.turns]
        assert all(a != b for a, b in zip(speakers, speakers[1:]))


def test_m2m_gives_acts_spans_and_state():
    corpus = read_m2m(DATA / "m2m")
    first, question, answer, *_ = corpus.split("train")[0].turns
    assert first.acts == ("buy_movie_tickets", "greeting")
    assert first.spans == (Span(17, 28, "movie", "paper moons"),)
    assert question.label == "request_num_tickets"
    assert answer.slots == (("num_tickets", "2"),)
    assert {"paper moons", "salt road", "5"} <= corpus.entity_values


def test_dstc2_gives_acts_goals_and_either_text():
    turns = read_dstc2(DATA / "dstc2/official").split("train")[0].turns
    assert [turn.label for turn in turns] == [
        "welcomemsg",
        "inform",
        "request_area",
        "inform",
        "inform_food_offer_name",
        "request_phone",
        "inform_phone_offer_name",
        "bye_thankyou",
    ]
    assert turns[1].spans == (Span(0, 5, "pricerange", "cheap"), Span(6, 10, "food", "thai"))
    assert (turns[3].entities, turns[3].slots) == ((), (("area", "dontcare"),))
    for layout in ("official", "simplified"):
        for user_text, text in (("transcript", "cheap thai food"), ("asr", "cheap tie food")):
            corpus = read_dstc2(DATA / "dstc2" / layout, user_text)
            assert corpus.split("train")[0].turns[1].text == text


def test_dstc2_entity_values_leave_out_postcodes_and_are_found_beside_one_file():
    corpus = read_dstc2(DATA / "dstc2/simplified/data.dstc2.dev.json")
    expected = {"thai", "welsh", "north", "cheap", "green kettle", "01632 960011"}
    assert corpus.entity_values == expected
    assert [dialogue.split for dialogue in corpus.dialogues] == ["dev"]


def test_dstc2_accounts_for_unlisted_calls_and_an_absent_test_set(copy):
    source = copy("dstc2/official")
    (source / "scripts/config/dstc2_dev.flist").unlink()
    shutil.rmtree(source / "data/day1/call-3")
    corpus = read_dstc2(source)
    assert corpus.skipped == [("call-2", "unlisted", 6, "in none of the file lists")]
    assert corpus.notes == {"listed test calls that the source lacks": 1}


def test_babi_keeps_calls_rows_and_silence():
    corpus = read_babi(DATA / "babi")
    found, nothing = corpus.split("train")
    assert [turn.text for turn in found.turns[4:6]] == ["<SILENCE>", "api_call greek oslo"]
    assert found.turns[6].rows[0] == "resto_olive R_cuisine greek"
    assert found.turns[6].slots == (("database_status", "available"),)
    assert nothing.turns[6].slots == (("database_status", "NA"),)
    assert corpus.split("test_oov")[0].turns[6].slots == (("database_status", "unique"),)
    assert {"resto_leek", "lima"} <= corpus.entity_values
    assert not any(value.isdigit() for value in corpus.entity_values)


def test_babi_call_after_an_empty_user_turn_is_not_taken_for_a_row(tmp_path):
    (tmp_path / "one.txt").write_text("1 \tapi_call R_cuisine west cheap\n2 x R_phone y\n")
    corpus = read_babi(tmp_path / "one.txt")
    assert [t.text for t in corpus.dialogues[0].turns] == ["", "api_call R_cuisine west cheap"]
    assert corpus.notes == {"database rows left out, as no turn follows them": 1}


def test_babi_needs_a_task_only_where_there_are_two(copy):
    source = copy("babi")
    (source / "dialog-babi-task6-dstc2-trn.txt").write_text("1 <SILENCE>\thello\n")
    (source / "dialog-babi-task6-dstc2-kb.txt").write_text("1 inn R_cuisine Thai\n")
    with pytest.raises(InputError, match=r"5, 6. Choose one with --task"):
        read_babi(source)
    assert read_babi(source, task=6).entity_values == {"inn", "thai"}


@pytest.mark.parametrize(
    ("name", "file", "old", "new", "message"),
    [
        ("m2m", "dev.json", '"user_acts"', '"x"', "movies_3, turn 1: the field 'user_acts' is"),
        ("m2m", "dev.json", '"how many seats ?"', "7", "turn 2: 'text' should be text"),
        ("m2m", "dev.json", "\n]", "", r"line \d+, column \d+: not valid JSON"),
        ("babi", BABI_TRAIN, "2 greek", "3 greek", "line 2: is numbered 3, but 2 comes next"),
        ("babi", BABI_TRAIN, "\tone", " one", "line 2: is neither a database row nor"),
        ("dstc2/simplified", "data.dstc2.dev.json", '"noise"', "null", "dialogue 1, turn 1"),
        ("dstc2/official", "data/day1/call-2/label.json", "goal-", "", "'goal-labels' is missing"),
        ("dstc2/official", "scripts/config/dstc2_dev.flist", "\n", "\nx/gone\n", "gone, which is"),
        ("multiwoz", "data.json", '"semi"', '"x"', "SNG9001, turn 2: the field 'semi' is missing"),
        ("multiwoz", "data.json", "\n}", "", r"line \d+, column \d+: not valid JSON"),
        ("multiwoz", "data.json", "\n}", "\n} x", "not valid JSON: Extra data"),
    ],
)
def test_damage_is_reported_with_its_file_place_and_cause(copy, name, file, old, new, message):
    source = copy(name)
    replace_in(source / file, old, new)
    with pytest.raises(InputError, match=message) as caught:
        read_corpus(SOURCES[name], source)
    assert str(caught.value).startswith(str(source / file))


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("dstc2/official", "data/day1/call-1/label.json"),
        ("multiwoz", "hotel_db.json"),
        ("multiwoz", "testListFile.txt"),
    ],
)
def test_a_missing_file_is_named(copy, name, file):
    source = copy(name)
    (source / file).unlink()
    with pytest.raises(InputError, match=f"{file.split('/')[-1]}.* is missing"):
        read_corpus(SOURCES[name], source)


def test_repeated_and_empty_dialogues_are_counted(copy):
    source = copy("m2m")
    extra = {"dialogue_id": "bare", "turns": []}
    edit_json(source / "dev.json", lambda dialogues: dialogues.extend([dialogues[0], extra]))
    assert read_m2m(source).skipped == [
        ("movies_3", "dev", 5, "repeats the id of an earlier dialogue"),
        ("bare", "dev", 0, "no turns"),
    ]


def test_a_seeded_split_depends_on_the_seed_and_not_on_the_order():
    corpus = read_m2m(DATA / "m2m")

    def tested(seed):
        return frozenset(d.id for d in resplit(corpus, test_fraction=0.5, seed=seed).split("test"))

    first = tested(0)
    corpus.dialogues.reverse()
    assert tested(0) == first and len(first) == 2
    assert len({tested(seed) for seed in range(10)}) > 1


def test_values_are_located_as_whole_words():
    text = "At 14:30, 4 nights for 4 people, moderately priced, not northern"
    values = [("people", "4"), ("stay", "4"), ("price", "moderate"), ("area", "north"), ("n", "30")]
    spans = locate(text, values, {"people": ("people",)})
    assert [(span.entity, text[span.start : span.end + 2]) for span in spans] == [
        ("stay", "4 n"),
        ("people", "4 p"),
        ("price", "moderately p"),
    ]


def test_a_bad_m2m_span_costs_only_itself(copy):
    def spans(corpus):
        return sum(len(turn.spans) for dialogue in corpus.dialogues for turn in dialogue.turns)

    source = copy("m2m")
    replace_in(source / "dev.json", '"exclusive_end": 6', '"exclusive_end": 60')
    corpus = read_m2m(source)
    assert spans(corpus) == spans(read_m2m(DATA / "m2m")) - 1
    (note,) = corpus.notes
    assert "dev.json, dialogue movies_3, turn" in note and "tokens 4 to 60" in note


def test_m2ms_whole_repository_is_read_without_sim_gen(tmp_path):
    repository = tmp_path / "simulated-dialogue"
    shutil.copytree(DATA / "m2m", repository / "sim-M")
    (repository / "sim-GEN/data").mkdir(parents=True)
    for name in ("data/train.json", "data.zip"):
        (repository / "sim-GEN" / name).write_text("of another layout, and never opened")
    packed = shutil.make_archive(str(tmp_path / "download"), "zip", tmp_path, repository.name)
    for source in (repository, packed):
        corpus = read_m2m(source)
        assert corpus.dialogues == read_m2m(DATA / "m2m").dialogues
        assert list(corpus.notes) == ["sim-GEN left out, as only sim-M and sim-R are read"]
    with pytest.raises(InputError, match="holds only sim-GEN"):
        read_m2m(repository / "sim-GEN/data")
