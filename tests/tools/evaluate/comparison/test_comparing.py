import shutil
import sys
from contextlib import redirect_stdout

import pytest

from ted_policy.cli.compare import _ratio
from ted_policy.errors import InputError, TrainingError
from ted_policy.rasa_io import training
from ted_policy.rasa_io.bot_files import BotFiles
from ted_policy.rasa_io.loading import load_domain
from ted_policy.rasa_io.processes import ChildProcess
from ted_policy.rasa_io.testing_stories import needs_nlu, read_test_stories
from ted_policy.rasa_io.training import TrainingCost, TrainingJob, train_bot
from ted_policy.tools.evaluate import compare as comparison
from ted_policy.tools.evaluate.folds import write_folds
from ted_policy.tools.evaluate.latency import Latency, measure_latency
from tests.release.json_keys import assert_pinned
from tests.tools.evaluate.bots import (
    MEMOIZATION,
    OURS,
    RULES,
    STORIES,
    WATCHER,
    train,
    write_bot,
    write_stories,
    write_yaml,
)

pytestmark = pytest.mark.slow


def contents(folder):
    """Folders too: an empty cache folder left in the bot is a change."""
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def in_process(monkeypatch, tmp_path, our_archive):
    """The bot's folder. Models are real, but made the cheapest way, and their costs are made up."""

    def train_here(job, archive, title):
        policies = job.config["policies"]
        if policies == [RULES, MEMOIZATION, OURS]:
            shutil.copy(our_archive, archive)
        else:  # stock TED takes half a minute to trace, however small the bot
            policies = [WATCHER if p["name"] == "TEDPolicy" else p for p in policies]
            config = write_yaml(archive.with_name("c.yml"), {**job.config, "policies": policies})
            with redirect_stdout(sys.stderr):
                train(config, job.domain, job.stories, archive)
        return TrainingCost(60.0, {"GreetingWatcher": 40.0, "TransformerPolicy": 2.0}, 900.0)

    monkeypatch.setattr(comparison, "train_bot", train_here)
    monkeypatch.setattr(comparison, "measure_latency", lambda *paths: Latency(2.0, 0.004, 0.001))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_stock_and_ours_side_by_side(in_process, command):
    write_bot(in_process, [RULES, MEMOIZATION, {"name": "TEDPolicy"}])
    before = contents(in_process)
    status, out, _ = command("compare")
    rows = {line.split("  ")[0]: " ".join(line.split()) for line in out.splitlines()}

    assert status == 0 and contents(in_process) == before
    assert rows["Training the learned policies"].endswith("40.0 s 2.0 s 20.0x faster")
    assert "4.0 ms" in rows["One prediction, median"]
    assert "Stories right without memoization" in rows
    assert "stock       wrong " in out and "ted-policy  right utter_hello" in out
    assert "To switch, change config.yml:" in out
    assert out.endswith("  - - name: TEDPolicy\n  + - name: ted_policy.TransformerPolicy\n")


def test_given_configs_are_cross_validated_without_test_stories(in_process, command):
    stories = {f"order {n}": "/greet utter_hello " * n + "/order:small utter_small" for n in (1, 2)}
    write_bot(in_process, [RULES], stories=stories, tests=None)
    short_memory = {**MEMOIZATION, "max_history": 1}
    write_yaml(
        in_process / "other.yml", {"assistant_id": "cafe", "policies": [RULES, short_memory]}
    )
    _, report, _ = command("compare", "-c", "config.yml", "other.yml", "--json")

    assert_pinned("compare", report)
    assert report["cross_validated"]
    rules_only, memorising = report["configs"]
    assert [c["scores"]["stories"] for c in report["configs"]] == [2, 2]
    assert (rules_only["scores"]["stories_right"], memorising["scores"]["stories_right"]) == (0, 2)
    assert len(report["disagreements"]) == rules_only["scores"]["steps"]
    assert memorising["scores_without_memoization"] == rules_only["scores"]
    assert memorising["policy_seconds"] is None and memorising["edits"]


def test_a_missing_response_is_reported_unless_it_is_a_retrieval_action(tmp_path, caplog):
    bot = write_bot(tmp_path, [], tests={"asks": "/inform utter_inform /order utter_order"})
    write_yaml(bot / "data/nlu.yml", {"nlu": [{"intent": "inform/hours", "examples": "- when\n"}]})
    comparison.compare(BotFiles(bot / "domain.yml", [bot / "data"], tests=bot / "tests"), [])
    assert "'utter_order' is not in" in caplog.text and "'utter_inform' is not" not in caplog.text


def test_each_story_is_tested_once_and_never_trained_on(tmp_path):
    stories = {
        **STORIES,
        "opening": "/inform utter_noted @noted",
        "thanks": "@noted /thank utter_welcome",
        "sorry": "@noted /order|/greet utter_sorry",
    }
    bot = write_bot(tmp_path / "bot", [], stories=stories)
    domain = load_domain(bot / "domain.yml")
    names = [story.sender_id for story in read_test_stories(bot / "data", domain)]
    tested = []
    for fold in write_folds(bot / "data", 3, tmp_path):
        trained = {story.sender_id for story in read_test_stories(fold.training, domain)}
        held_out = [name for name in names if fold.tests(name)]
        assert trained - {"opening"} == set(names) - set(held_out)
        assert list(fold.training.rglob("rules.yml"))
        tested += held_out
    assert sorted(tested) == sorted(names)


def test_one_story_cannot_be_cross_validated(tmp_path):
    stories = write_stories(tmp_path / "one.yml", {"only": "/greet utter_hello"})
    with pytest.raises(InputError, match="too few stories"):
        write_folds(stories, 3, tmp_path)


@pytest.mark.parametrize(
    "step, needed",
    [({"user": "hi"}, True), ({"bot": "Hi"}, True), ({"user": "hi", "intent": "greet"}, False)],
)
def test_only_text_stories_need_nlu(tmp_path, step, needed):
    domain = load_domain(write_bot(tmp_path, []) / "domain.yml")
    stories = write_yaml(tmp_path / "s.yml", {"stories": [{"story": "s", "steps": [step]}]})
    assert needs_nlu(stories, domain) == needed


def test_rasas_own_command_trains_a_custom_policy_and_leaves_the_bot_alone(tmp_path):
    bot = write_bot(tmp_path / "bot", [])
    (bot / "mine.py").write_text(
        "from rasa.core.policies.memoization import MemoizationPolicy\n"
        "from rasa.engine.recipes.default_recipe import DefaultV1Recipe as Recipe\n"
        "@Recipe.register(Recipe.ComponentType.POLICY_WITHOUT_END_TO_END_SUPPORT, True)\n"
        "class MyPolicy(MemoizationPolicy): pass\n"
    )
    before = contents(bot)
    config = {"policies": [RULES, {"name": "mine.MyPolicy"}]}
    job = TrainingJob(bot, bot / "domain.yml", bot / "data", config, augmentation=0)
    cost = train_bot(job, tmp_path / "model.tar.gz")
    assert set(cost.component_seconds) == {"RulePolicy", "MyPolicy"}
    assert (tmp_path / "model.tar.gz").is_file() and contents(bot) == before


def test_latency_is_measured_in_a_process_of_its_own(our_archive):
    bot = our_archive.parents[1]
    assert min(vars(measure_latency(our_archive, bot / "tests", bot)).values()) > 0


@pytest.mark.parametrize("program", ["raise ValueError('no domain')", "print('no domain')"])
def test_failed_training_gives_the_cause_without_a_traceback(tmp_path, monkeypatch, program):
    (tmp_path / "program.py").write_text(f"import warnings; warnings.warn('old'); {program}")
    monkeypatch.setattr(training, "_command", lambda job: ["program"])
    with pytest.raises(TrainingError, match="no domain") as failure:
        train_bot(TrainingJob(tmp_path, tmp_path, tmp_path, {}), tmp_path / "model.tar.gz")
    assert "Traceback" not in str(failure.value) and "Warning" not in str(failure.value)


def run_child(program, folder, *while_waiting):
    (folder / "program.py").write_text(program, "utf-8")
    child = ChildProcess(["program"], folder, folder)
    child.wait(*while_waiting)
    assert child.finish() == 0
    return child


def test_peak_memory_is_the_childs_own(tmp_path):
    program = "import time; block = b'x' * 100 * 2**20; time.sleep(1)"
    peak = run_child(program, tmp_path).peak_megabytes
    if peak is None:
        pytest.skip("needs /proc")
    assert 100 < peak < 150  # this process, with TensorFlow, holds far more


GRAPH_LOG = "1.5 Node 'train_TEDPolicy1' loading 'TEDPolicy.create' and kwargs: '{}'."


@pytest.mark.parametrize(
    "graph_log, last_line, shown",
    [
        ("", "", "reading the bot"),
        (GRAPH_LOG, "Processed trackers:  50%|█████     | 5/10 [00:01<00:01]", "TEDPolicy"),
        (GRAPH_LOG, "Epochs:   0%|          | 0/100 [00:00<?, ?it/s]", "TEDPolicy"),
        (
            GRAPH_LOG,
            "Epochs:   3%|▎         | 3/100 [02:00<1:04:40, 40.00s/it, t_loss=2.1]",
            "TEDPolicy, epoch 3 of 100, 1:04:40 left",
        ),
    ],
)
def test_a_long_training_says_how_long_it_has_left(graph_log, last_line, shown):
    assert training.stage(graph_log, last_line) == shown


def test_whoever_waits_sees_the_newest_state_of_a_progress_bar(tmp_path):
    program = (
        "import os, time; os.write(2, ('█' * 5000 + '\\r1/9\\r2/9').encode())\n"
        "for _ in range(1200): os.path.exists('seen') or time.sleep(0.05)"
    )
    seen = []

    def note(line):
        if line:
            seen.append(line)
            (tmp_path / "seen").touch()

    run_child(program, tmp_path, note)
    assert set(seen) == {"2/9"}


@pytest.mark.parametrize(
    "seconds, said",
    [([3, 2], "1.5x faster"), ([2, 4], "2.0x slower"), ([2, 2.01], "the same"), ([2, None], "")],
)
def test_a_ratio_claims_only_a_difference_that_it_shows(seconds, said):
    assert _ratio(seconds, "s") == said
