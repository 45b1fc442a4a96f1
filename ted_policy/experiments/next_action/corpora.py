"""The three policies on corpora that Dialogue Transformers did not use."""

from __future__ import annotations

from typing import Any, NamedTuple, Sequence

from ted_policy.corpora import convert
from ted_policy.corpora.dialogue import E2E, MODULAR
from ted_policy.corpora.project.writing import TEST_FILE
from ted_policy.experiments.next_action.contests import chosen
from ted_policy.experiments.next_action.jobs import Converted, measured, run_rows, spread
from ted_policy.experiments.next_action.pinned import OURS, POLICIES, settings_of
from ted_policy.experiments.reports import ExperimentReport, Options, Table

SEEDS = (1,)
HISTORY = 256  # the whole dialogue
OOV_FILE = "test_oov/stories.yml"


class CorpusTask(NamedTuple):
    format: str
    folder: str
    mode: str | None = None  # by default, modular where the source has acts
    babi_task: int | None = None


TASKS = {
    "dstc2": CorpusTask("dstc2", "dstc2/simplified"),
    "sim-R": CorpusTask("m2m", "m2m/sim-R", MODULAR),
    "sim-M": CorpusTask("m2m", "m2m/sim-M", MODULAR),
    "babi5": CorpusTask("babi", "dialog-babi", E2E, 5),
    "babi6": CorpusTask("babi", "dialog-babi", E2E, 6),
}
_MEASURES = {
    "next action": "accuracy",
    "without listens": "reply_accuracy",
    "dialogues": "story_accuracy",
}


def run(options: Options, only: Sequence[str] = ()) -> ExperimentReport:
    """Run the policies on the corpora that `only` names, or else on all, and return the report."""
    jobs, modes = {}, {}
    for name in chosen(only, TASKS, "corpus"):
        data, modes[name] = project(options, name)
        for policy in POLICIES:
            jobs[name, policy] = [
                data.job(
                    f"{name}/{policy}/seed {seed}",
                    policy,
                    settings_of(policy, "corpus", HISTORY, seed, OURS, options.quick),
                    tests=held_out_files(data),
                )
                for seed in SEEDS
            ]
    by_row, results, settings = run_rows(jobs, options)
    rows = [
        [name, modes[name], split, policy]
        + [spread(measured(runs, measure, split)) for measure in _MEASURES.values()]
        for (name, policy), runs in by_row.items()
        for split in runs[0]["scores"]
    ]
    note = "End to end, a turn is one action, so 'without listens' is the per-turn accuracy."
    table = Table("Accuracy", ["corpus", "mode", "split", "policy", *_MEASURES], rows, note)
    return ExperimentReport("corpora", options.quick, SEEDS, results, [table], settings)


def held_out_files(data: Converted) -> dict[str, str]:
    return {"test": TEST_FILE, **({"test OOV": OOV_FILE} if data.has(OOV_FILE) else {})}


def project(options: Options, name: str) -> tuple[Converted, str]:
    task, folder = TASKS[name], options.out / "data" / name
    own: dict[str, Any] = {"task": task.babi_task} if task.babi_task else {}
    source = options.corpus / task.folder
    summary = convert(task.format, source, folder, task.mode, force=True, **own)
    return Converted(folder, options.quick), summary["mode"]
