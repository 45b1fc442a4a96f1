"""Which files of a repository are read, and as what."""

import json

import pytest

from ted_policy.cli.main import main
from ted_policy.errors import InputError
from tests.corpora.samples import STORY, load

DOMAIN = "intents: [hi]\ntemplates: {utter_hi: [Hello]}\n"
BOT = {"domain.yml": DOMAIN, "data/stories.md": STORY}
NLU = "## intent:hi\n- hello\n"
FAILED = "## s\n* hi\n- utter_hi  <!-- predicted: utter_bye -->\n"
MANUAL = f"# Usage\nWrite a story:\n```\n{STORY}```\nThen train.\n"
NEITHER = "neither stories nor NLU data"


def uses(summary):
    return {file["path"]: file["reason"] or file["use"] for file in summary["files"]}


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


@pytest.mark.parametrize(
    ("path", "content", "use"),
    [
        ("data/licence.md", STORY + "a stray line\n", "training"),
        ("data/results/exams.md", STORY, "training"),
        ("data/evaluation.md", STORY, "training"),
        ("data/test_drive.md", STORY, "training"),
        ("data/ending.md", "## s\n- utter_hi\n", "training"),
        ("data/plain.md", "## s\n* hi\n- wave\n", "training"),
        ("data/mended.md", STORY + FAILED, "training"),
        ("docs/todo.md", STORY, "training"),
        ("more_stories.txt", STORY, "training"),
        ("data/test_cases.md", STORY, "tests"),
        ("evaluation/stories.md", STORY, "tests"),
        ("unit_tests/booking.md", STORY, "tests"),
        ("data/real.md", "## s\n* hi: hello\n- utter_hi\n", "tests"),
        ("tests/nlu.md", NLU, "NLU test data"),
        ("data/failed_stories.md", STORY, "a test report"),
        ("out/run1.md", FAILED + FAILED, "a test report"),
        ("README.md", MANUAL, NEITHER),
        ("guide.md", MANUAL, NEITHER),
        ("README.md", "# Needs\n* python\n  - numpy\n", NEITHER),
        ("data/ideas.md", "# Ideas\n* Add more jokes\n  - ask the team\n", NEITHER),
        ("data/stories.md.bak", STORY, "not a bot's data"),
        ("models/nlu/training_data.json", '{"rasa_nlu_data": {}}', "part of a trained model"),
        ("notes.md", "Résumé".encode("latin-1"), "notes.md, line 1: not UTF-8"),
        ("data/rules.yml", "rules:\n- rule: a\n", "YAML data of Rasa 2"),
        ("domain_old.yml", "intents: []", "a further domain"),
        ("actions.py", "print 'old'", "not Python 3, at line 1"),
    ],
)
def test_a_file_is_taken_for_what_it_is(repository, out, path, content, use):
    found = uses(repository({**BOT, path: content}))
    assert use in found.pop(path)
    assert found == {"domain.yml": "domain", "data/stories.md": "training"}
    assert (len(load(out / "data/stories.yml")["stories"]) > 1) == (use == "training")
    assert (out / "tests").exists() == (use == "tests")
    assert not (out / "data/nlu.yml").exists()


def test_stories_that_cannot_be_decoded_stop_the_conversion(repository):
    with pytest.raises(InputError, match=r"more\.md, line 1: not UTF-8"):
        repository({**BOT, "more.md": STORY.replace("s", "é").encode("latin-1")})


def test_the_user_has_the_last_word(repository):
    files = dict.fromkeys(("tests/a.md", "data/b.md", "data/old/c.md", "failed_stories.md"), STORY)
    summary = repository(
        {**BOT, **files, "tests/failed_stories_2.md": FAILED},
        as_training=["tests/", "failed_stories.md"],
        as_tests=["b.*"],
        leave_out=["./data/old"],
    )
    assert uses(summary) == {
        "data/b.md": "tests",
        "data/old/c.md": "named by --leave-out",
        "data/stories.md": "training",
        "domain.yml": "domain",
        "failed_stories.md": "training",
        "tests/a.md": "training",
        "tests/failed_stories_2.md": "a test report",
    }
    with pytest.raises(InputError, match="nothing that fits --as-tests gone"):
        repository(BOT, as_tests=["gone"])


@pytest.mark.parametrize("other", [BOT, {"data/stories.md": STORY}])
def test_several_bots_are_named_and_one_can_be_chosen(repository, other):
    files = {**under("dev", BOT), **under("lessons/two", other)}
    with pytest.raises(InputError, match=r"holds 2 bots: dev, lessons/two\. .* --bot"):
        repository(files)
    found = uses(repository(files, bot="dev"))
    assert found["dev/data/stories.md"] == "training"
    assert found["lessons/two/data/stories.md"] == "outside the folder of --bot"


def test_a_bot_within_the_bot_is_left_out(repository):
    summary = repository({**BOT, **under("examples/demo", {**BOT, "data/nlu.md": NLU})})
    assert uses(summary)["examples/demo/data/nlu.md"] == "part of the bot in examples/demo"
    assert summary["splits"]["train"]["dialogues"]["read"] == 1
    assert summary["warnings"] == ["examples/demo holds another bot, which is left out."]


@pytest.mark.parametrize(
    "paths",
    [
        ("config/domain.yml", "data/core/stories.md", "data/nlu/nlu.md"),
        ("dialogue/domain.yml", "dialogue/data/stories.md", "understanding/data/nlu.md"),
        ("shop.yml", "stories.md", "data/nlu.md"),
        ("models/dialogue/domain.yml", "stories.md", "data/nlu.md"),
        ("models/shop/domain.yml", "models/shop/data/stories.md", "nlu.md"),
    ],
)
def test_one_bot_may_be_spread_over_folders(repository, paths):
    found = uses(repository(dict(zip(paths, (DOMAIN, STORY, NLU)))))
    assert [found[path] for path in paths] == ["domain", "training", "NLU"]


@pytest.mark.parametrize("written", ["data/lists/town.txt", "lists/town.txt", r"C:\lists\town.txt"])
def test_a_lookup_table_is_the_one_at_its_path(repository, out, written):
    tables = {"data/lists/town.txt": "Oban\n", "data/town.txt": "Mull\n", "a/town.txt": "Tiree\n"}
    repository({**BOT, **tables, "data/nlu.md": f"## lookup:town\n{written}\n"})
    assert load(out / "data/nlu.yml")["nlu"] == [{"lookup": "town", "examples": "- Oban\n"}]


def test_a_missing_lookup_table_costs_only_itself(repository):
    (warning,) = repository({**BOT, "data/nlu.md": f"{NLU}## lookup:a\ngone.txt"})["warnings"]
    assert "nlu.md, line 4: the lookup table 'gone.txt' is missing" in warning


def test_the_summary_accounts_for_every_file(repository, tmp_path, out, capsys):
    pictures = {f"pictures/{number:02}.png": b"\x89" for number in range(30)}
    files = {**BOT, **pictures, "data/nlu.md": NLU, "data/x.md": STORY, "README.md": MANUAL}
    repository(files)
    command = ["convert", "markdown", str(tmp_path / "bot"), "--out", str(out), "--force"]
    assert main([*command, "--as-tests", str(tmp_path / "bot/data/x.md")]) == 0
    printed = capsys.readouterr().out
    for line in (
        "data/nlu.md: NLU (examples: 1)",
        "data/x.md: tests (stories: 1)",
        f"README.md: {NEITHER}",
        "and 22 more for that reason",
    ):
        assert line in printed
    main([*command, "--json"])
    assert uses(json.loads(capsys.readouterr().out)).keys() == files.keys()
