from ted_policy.rasa_io.findings import Finding, Place
from ted_policy.tools.results import StepResult, StoryResult
from ted_policy.tools.watch.changes import Results
from ted_policy.tools.watch.preview import UNDECIDED

RIGHT, WRONG, OPEN = (
    StepResult("a", "a"),
    StepResult("a", "b"),
    StepResult("a", "b", guard=UNDECIDED),
)


def test_a_step_is_news_only_when_its_verdict_changes():
    ledger = Results()

    def news(*steps, line=1):
        story = StoryResult("story", steps, "s.yml", [f"s.yml:{line}"] * len(steps))
        told = ledger.enter_steps([story], [], is_trained=False)
        return len(told.now_wrong), len(told.now_right), len(told.now_undecided), told.gone

    assert news(RIGHT) == (0, 0, 0, 0)
    assert news(WRONG) == (1, 0, 0, 0)
    assert news(WRONG, line=9) == (0, 0, 0, 0)
    assert news(OPEN) == (0, 0, 1, 0)
    assert news(RIGHT) == (0, 1, 0, 0)
    assert news(RIGHT, WRONG) == (1, 0, 0, 0)
    assert news(RIGHT) == (0, 0, 0, 1)


def test_a_finding_that_moves_is_not_new():
    def conflict(line):
        return Finding("story-conflict", Place("s.yml", line), f"See s.yml:{line + 5}.", "Mend it.")

    ledger = Results()
    assert len(ledger.enter_findings([conflict(1)]).new) == 1
    assert len(ledger.enter_findings([conflict(7), conflict(20)]).new) == 1
    assert len(ledger.enter_findings([]).mended) == 2
