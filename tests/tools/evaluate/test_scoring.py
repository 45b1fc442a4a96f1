import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score

from ted_policy.errors import InputError
from ted_policy.tools.evaluate import confidence, scoring
from ted_policy.tools.results import Choice, StepResult, StoryResult

ACTIONS = st.sampled_from(["action_listen", "a", "b", "c"])


def chosen(*outcomes):
    return [
        StepResult("a", "?", learned=Choice("a" if is_right else "b", value))
        for value, is_right in outcomes
    ]


@given(st.lists(st.tuples(ACTIONS, ACTIONS), max_size=30))
def test_accuracy_and_f1_match_scikit_learn(pairs):
    pairs = [*pairs, ("a", "b")]
    expected, predicted = zip(*pairs)
    scores = scoring.score([StoryResult("s", [StepResult(*pair) for pair in pairs])])
    spoken = sorted(set(expected) - {"action_listen"})
    weighted = {"average": "weighted", "zero_division": 0}
    assert scores.accuracy == pytest.approx(accuracy_score(expected, predicted))
    assert scores.f1 == pytest.approx(f1_score(expected, predicted, **weighted))
    assert scores.f1_without_listen == pytest.approx(
        f1_score(expected, predicted, labels=spoken, **weighted)
    )


def test_fallbacks_count_apart_from_wrong_actions_unless_the_story_expects_them():
    stories = [
        StoryResult("right", [StepResult("a", "a"), StepResult("lost", "lost", fell_back=True)]),
        StoryResult(
            "wrong",
            [StepResult("a", "b"), StepResult("a", "b"), StepResult("a", "lost", fell_back=True)],
        ),
    ]
    scores = scoring.score(stories)
    assert (scores.stories_right, scores.steps_right) == (1, 2)
    assert (scores.wrong_actions, scores.fallbacks) == (2, 1)
    assert scoring.confusions(scoring.all_steps(stories)) == [("a", "b", 2), ("a", "lost", 1)]


def test_texts_with_one_label_count_as_equal():
    steps = [
        StepResult("Hi", "Hello", learned=Choice("Hello", 0.5)),
        StepResult("Bye", "action_listen"),
    ]
    (story,) = scoring.relabel([StoryResult("s", steps)], {"Hi": "greet", "Hello": "greet"})
    assert [step.is_right for step in story.steps] == [True, False]
    assert story.steps[0].learned == Choice("greet", 0.5)


@pytest.mark.parametrize(
    "text, cause", [("[]", "one JSON object"), ('{"Hi": 1}', "label of 'Hi'"), ("{", "line 1")]
)
def test_a_bad_label_map_is_named(tmp_path, text, cause):
    (tmp_path / "map.json").write_text(text)
    with pytest.raises(InputError, match=f"map.json.*{cause}"):
        scoring.read_label_map(tmp_path / "map.json")


def test_calibration_error_weights_each_bin_by_its_steps():
    steps = chosen((1.0, True), (0.9, True), (0.95, False), (0.2, False))
    expected = 3 / 4 * (0.95 - 2 / 3) + 1 / 4 * 0.2
    assert confidence.expected_calibration_error(
        [*steps, StepResult("rule", "rule")]
    ) == pytest.approx(expected)
    assert confidence.expected_calibration_error([StepResult("rule", "rule")]) is None


def test_a_confidence_at_the_threshold_falls_back():
    steps = chosen((0.9, True), (0.6, False), (0.3, True), (0.1, False))
    assert confidence.threshold_table(steps, [0.3]) == [
        confidence.ThresholdRow(
            0.3, coverage=0.5, error=0.5, wrong_actions=1, fallbacks=2, needless_fallbacks=1
        )
    ]
