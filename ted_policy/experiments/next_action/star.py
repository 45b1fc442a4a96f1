"""The default policy beside a linear baseline on STAR, with one model for each task."""

from __future__ import annotations

from collections import defaultdict
from statistics import mean
from typing import Any, Mapping, NamedTuple, Sequence

from ted_policy.corpora.dialogue import E2E
from ted_policy.corpora.project.from_corpus import corpus_project
from ted_policy.corpora.project.writing import TEST_FILE, TRAIN_FILE, write_project
from ted_policy.corpora.readers.star.reader import UNHAPPY, read_ids, star_corpus
from ted_policy.corpora.readers.star.recordings import TYPED_REPLY, read_recordings
from ted_policy.corpora.readers.star.schemas import read_schemas
from ted_policy.errors import InputError
from ted_policy.experiments.next_action import contests
from ted_policy.experiments.next_action.jobs import Converted, run_rows, spread
from ted_policy.experiments.reports import ExperimentReport, Options, Table
from ted_policy.stories.states import LISTEN
from ted_policy.support.sweeps import Job

HAPPY_IDS = "sam_happy_ids.json"
UNSCORED = (LISTEN, f"utter_{TYPED_REPLY}")
QUICK_TASKS = 2
_TESTS = {"happy": TEST_FILE, "unhappy": f"{UNHAPPY}/stories.yml"}


class StarRow(NamedTuple):
    size: int | None  # of the training dialogues of each task; by default, all
    test: str = "happy"
    baseline: str = "TF-IDF regression"
    from_schema: bool = False


ROWS = {
    "happy-10": StarRow(10),
    "happy-25": StarRow(25),
    "happy-all": StarRow(None),
    "unhappy": StarRow(25, "unhappy", "TF-IDF regression with earlier actions"),
    "schemas": StarRow(None, baseline="nearest edge", from_schema=True),
}


def run(
    options: Options,
    only: Sequence[str] = (),
    task: Sequence[str] = (),
    draws: int = contests.DRAWS,
    model: str | None = None,
    encoder: str | None = None,
) -> ExperimentReport:
    """Run the contests, and return the report.

    `only` names rows, `task` names tasks, and `model` is "policy" or "baseline". `encoder` names
    the weights of a BERT model, whose sentence vectors the policy then reads.
    """
    rows = {name: ROWS[name] for name in contests.chosen(only, ROWS, "row")}
    numbers = contests.draw_numbers(draws, options.quick)
    recordings = read_recordings(options.corpus)
    ids = options.corpus / HAPPY_IDS
    listed = read_ids(ids) if ids.exists() else None
    happy = [r for r in recordings if r.task and r.is_happy and (not listed or r.number in listed)]
    tasks = contests.chosen(task, sorted({recording.task for recording in happy}), "task")
    kinds = sorted({row.from_schema for row in rows.values()})
    schemas = read_schemas(options.corpus) if True in kinds else None

    # Task by task, so that a worker reads each project once.
    jobs: dict[tuple[str, str, int, str], list[Job]] = {}
    for name in tasks[: QUICK_TASKS if options.quick else None]:
        for from_schema in kinds:
            title = f"{name} schema" if from_schema else name
            data = Converted(options.out / "data" / "star" / title, options.quick)
            written = schemas if from_schema else None
            corpus = star_corpus(str(options.corpus), recordings, name, written, listed)
            write_project(corpus_project(corpus, E2E), data.folder)
            for key, row in rows.items():
                if row.from_schema != from_schema or not data.has(TRAIN_FILE, _TESTS[row.test]):
                    continue
                for who in contests.contestants(row.baseline, model):
                    for draw in numbers if row.size else numbers[:1]:
                        jobs[key, who, draw, name] = [
                            _job(title, data, row, rows, who, draw, encoder)
                        ]
    if not jobs:
        raise InputError(f"{options.corpus}: no task has dialogues both to train and to test on.")
    by_run, results, settings = run_rows(jobs, options)

    pooled: dict[tuple[str, str], dict[int, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for (key, who, draw, _), (result,) in by_run.items():
        pooled[key, who][draw] += result["steps"][rows[key].test]
    domains = {str(recording.number): recording.domain for recording in happy}
    lines = [
        [key, who, *_cells(who, list(by_draw.values()), domains if rows[key].from_schema else None)]
        for (key, who), by_draw in sorted(pooled.items(), key=lambda i: list(rows).index(i[0][0]))
    ]
    note = (
        f"Happy dialogues are those {f'in {HAPPY_IDS}' if listed else 'that the corpus marks so'}. "
        "Listening and freely typed replies are not scored, so where the policy ranks one of "
        "those first, its best other action is taken. A fallback is wrong. Confidence is taken "
        "before any floor. The schemas' accuracy is the mean of the domains."
    )
    header = ["row", "model", "steps", "accuracy", *contests.CONFIDENCE_HEADER]
    table = Table("Next action on STAR", header, lines, note)
    results = contests.without_steps(results)
    return ExperimentReport("star", options.quick, numbers, results, [table], settings)


def _job(
    title: str,
    data: Converted,
    row: StarRow,
    rows: Mapping[str, StarRow],
    model: str,
    draw: int,
    encoder: str | None,
) -> Job:
    names = [row.test]
    if model == contests.POLICY and row.size:  # rows of one size share a training
        names = [other.test for other in rows.values() if other.size == row.size]
    tests = {name: _TESTS[name] for name in names if data.has(_TESTS[name])}
    # A schema keeps its order, since of two equally near edges the first one wins.
    seed = None if row.from_schema else draw
    return contests.entry(f"star/{title}", data, model, row.size, seed, tests, UNSCORED, encoder)


def _cells(model: str, draws: list[list[Any]], domains: Mapping[str, str] | None) -> list[str]:
    """Return a row's cells: the number of steps, the accuracy, and the measures of confidence.

    With `domains`, each domain counts the same, and a dialogue without one is left out.
    """
    draws = [[step for step in steps if domains is None or domains[step[0]]] for steps in draws]
    accuracies = []
    for steps in filter(None, draws):
        groups = defaultdict(list)
        for story, is_right, _ in steps:
            groups[domains[story] if domains else ""].append(float(is_right))
        accuracies.append(mean(map(mean, groups.values())))
    accuracy = spread(accuracies) if accuracies else "-"
    return [f"{len(draws[0]):,}", accuracy, *contests.confidence_cells(model, draws)]
